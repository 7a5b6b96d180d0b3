// A decision applies to the loop that was last heard, and every decision can be taken back.

// A loop must sound for this long before each decision, so that no slip of the hand can decide twice.
const LEAST_HEARD_S = 1;
const WRAP_SIDE_S = 1;
const SLACK_S = 0.1;
const WARNING_MS = 500;
const READ_ONLY = "This copy only plays and shows. To decide, run loopkiln review.";
// This tab's own decisions, as [track id, time], oldest first. They outlast a reload.
const decidedHere = isServed ? JSON.parse(sessionStorage.decided ?? "[]") : [];
let warning = null;

const isLastHeard = ({ track, take, loop }) => {
  const last = lastHeard?.subject;
  return Boolean(last) && last.track.id === track.id && last.take.name === take?.name && last.loop.key === loop?.key;
};

function hasHeard({ key, cut }, { startS, endS, inEnding = false }) {
  const laps = startS < 0 || inEnding ? [0] : [0, cut.seconds];
  const covers = ({ fromS, toS, ends }) => ends === inEnding && laps.some((lapS) => fromS <= startS + lapS + SLACK_S && toS >= endS + lapS - SLACK_S);
  return (heard.get(key) ?? []).some(covers);
}

// Returns the passage that must still be heard before a decision. Buyers are told of an approval, so that
// needs the wrap, and keeping a loop that failed needs every stretch that failed too.
function stillToHear(subject, verb) {
  const { track, loop } = subject, { seconds } = loop.cut, sideS = Math.min(WRAP_SIDE_S, seconds / 2);
  const wrap = track.playsOnce ? { words: "All of it", startS: 0, endS: seconds } : { words: "The wrap", startS: seconds - sideS, endS: seconds + sideS };
  const needed = { approve: [wrap], keep: [...loop.marks.filter((mark) => mark.failed), wrap] }[verb] ?? [];
  const isFresh = isLastHeard(subject) && lastHeard.soundedS >= Math.min(LEAST_HEARD_S, seconds - SLACK_S) && !rows.get(track.id).isMoving;
  return needed.find((passage) => !hasHeard(loop, passage)) ?? (isFresh ? null : { ...wrap, words: "This loop", isAnyPart: true });
}

function showReadiness() {
  const subject = rows.has(currentId) && subjectOf(trackById(currentId));
  const isReady = (verb) => Boolean(subject.loop) && !stillToHear(subject, verb);
  setText(byId("now-role"), !isServed || !subject.loop ? "" : isReady() ? "Decisions apply to" : "Listen, then decide about");
  for (const button of document.querySelectorAll("[data-heard=true], .current [data-verb]")) {
    const ready = `${Boolean(button.closest(".current")) && isReady(button.dataset.verb)}`;
    if (button.dataset.heard !== ready) button.dataset.heard = ready;
  }
}

function playWhatIsMissing(subject, passage) {
  notify(`Listen first: ${(passage.check ? markWords(passage) : passage.words).toLowerCase()}.`);
  const { sound, stretch, ends, isWholeTake } = playing ?? {};
  const isNear = sound && passage.startS - WRAP_LEAD_S < sound.at() && sound.at() < passage.endS;
  const isOnItsWay = isNear && ends === Boolean(passage.inEnding) && stretch.fromS <= passage.startS;
  if (playing && !isWholeTake && isLastHeard(subject) && (passage.isAnyPart || (isOnItsWay && intensity() === 1))) return;
  if (!passage.isAnyPart) byId("intensity").value = 1;
  if (passage.check) playMark(subject, passage, true);
  else playWrap(subject);
}

// A button stands beside its outcome. A key does not, so the first press of one that warns only says it.
async function takeUp(subject, verb, { byKey } = {}) {
  const { track, take, loop } = subject, offer = take?.offers.find((offer) => offer.verb === verb);
  if (!isServed) return notify(READ_ONLY);
  if (saving || rows.get(track.id).wanted) return;
  if (!offer && verb === "approve" && take?.isPick) return moveOn(track);
  if (!offer) return notify(`"${capitalised(verb)}" does not apply to ${take?.name ?? track.title}.`);
  const passage = stillToHear(subject, verb), about = `${verb} ${loop.key} ${offer.outcome} ${track.seen}`;
  if (passage) return playWhatIsMissing(subject, passage);
  if (byKey && offer.warns && !(warning?.about === about && performance.now() - warning.at > WARNING_MS)) {
    warning = { about, at: performance.now() };
    return notify(`${offer.outcome} Press ${VERB_KEYS[verb]} again to go ahead.`, true);
  }
  const isSaved = await decide(track, verb, { take: take.name, loop: loop.key, told: offer.outcome });
  // A draft's offers were made for the track as it then stood, so one that is refused is made again.
  if (!isSaved && rows.get(track.id)?.draft) tryCut(subjectOf(track), take.wanted);
  if (!isSaved || currentId !== track.id) return;
  if (verb === "approve" && take.isPick) return moveOn(track);
  const now = ["reject", "auto"].includes(verb) ? show(track, { takeName: null }) : subjectOf(track);
  if (isLastHeard(now) && verb !== "reject") return;
  if (playing && now.loop && !now.take.trouble) playWrap(now, playing.touring);
  else stop();
}

// Goes to the next track that is still to be approved.
function moveOn(from) {
  show(from, { isOpen: false });
  if (playing?.touring) return tourFrom(indexOf(from) + 1);
  const next = tracksAfter(from).find(({ takes: [take] }) => take?.isPick && !take.listened);
  if (next) playWrap(showPick(next));
  else stop();
}

function askForMore({ track }) {
  if (!isServed || !track.more) return notify(isServed ? NO_PROMPT : READ_ONLY);
  decide(track, "more");
}

// Returns whether it was saved. `seen` lets the server refuse if anyone has decided about the track since.
async function decide(track, verb, about = {}) {
  if (saving) return false;
  const answer = await save({ verb, track: track.id, seen: track.seen, ...about });
  if (lastHeard) lastHeard.soundedS = 0;
  if (answer.said) return notify(`${track.title}: ${answer.session ? "not saved" : "not confirmed"}. ${capitalised(answer.said)}`, true);
  const now = trackById(track.id);
  if (verb !== "undo") decidedHere.push([track.id, now.seen]);
  sessionStorage.decided = JSON.stringify(decidedHere);
  notify(verb === "undo" ? `Undone in ${track.title}: ${track.lastDecision}.` : `${track.title}: ${now.lastDecision}.`);
  drawSession();
  return true;
}

// The track of this tab's latest decision that nothing has overtaken. Other tabs' decisions are not its to undo.
const lastDecidedHere = () => trackById(decidedHere.findLast(([id, at]) => trackById(id)?.seen === at)?.[0]);

async function undo(track = lastDecidedHere()) {
  if (!isServed) return notify(READ_ONLY);
  if (!track) return saving || notify("Nothing that was decided in this tab is left to undo. Open a track to undo its last decision.");
  if (!(await decide(track, "undo"))) return;
  stop();
  lastHeard = null;
  showPick(track);
  setCurrent(track.id);
}
