// Decisions: sent to the server and confirmed by it.

const POLL_MS = 700;
const POLL_PATIENCE_MS = 15000;
const GONE = "loopkiln review has stopped or is out of reach, so nothing can be saved. Every decision that it confirmed is in the pack. If you start it again, open its new link.";
const READ_ONLY = "This copy only plays and shows. To decide, run loopkiln review.";
let sending = Promise.resolve();
let unanswered = 0;

const needsEar = (offer) => ["approve", "keep"].includes(offer.verb);

// A key must not set off a warning that nobody has seen, so the first press only brings it into view.
function takeUpByKey(subject, verb) {
  if (!isServed) return notify(READ_ONLY);
  const { track, take } = subject;
  const offer = offersOf(subject).find((offer) => offer.verb === verb);
  if (!offer && verb === "approve" && take?.isPick && !subject.isAudition) return moveOn(track);
  if (!offer) {
    show(track, { isOpen: true });
    return notify(`"${capitalised(verb)}" does not apply to ${take?.name ?? track.title}. What can be done is shown under it.`);
  }
  if (offer.warns && !rows.get(track.id).isOpen) {
    show(track, { isOpen: true });
    goTo(track);
    return notify(`${offer.outcome} Press ${VERB_KEYS[verb]} again to go ahead.`, true);
  }
  takeUp(subject, offer);
}

async function takeUp(subject, offer) {
  const { track, take, cut } = subject;
  if (needsEar(offer) && !heard.has(cut.key)) {
    if (playing?.subject.cut.key !== cut.key || !isAboutToBeHeard(playing)) playWrap(subject);
    return notify(`Hear ${track.playsOnce ? "it to the end" : "the wrap"} first: buyers are told that you listened.`);
  }
  if (subject.isAudition) return steer(subject, { cut: cut.key });
  const saving = decide(subject, offer.verb, { told: offer.outcome });
  // The next track starts at once, unless there is reason to doubt that this will be saved.
  if (offer.verb === "approve" && take.isPick) return (!byId("banner").textContent || (await saving)) && moveOn(track);
  if (!(await saving) || !trackById(track.id)) return;
  const now = show(track, { takeName: null, cutKey: null });
  if (playing?.subject.track.id !== track.id) return;
  if (!now.loop || now.take.reasons.length) stop();
  else if (playing.subject.cut.key !== now.cut.key) playWrap(now, playing.touring);
}

function isAboutToBeHeard({ subject: { track, cut }, fromS, sound }) {
  const isNear = !sound || sound.at() >= cut.seconds - WRAP_LEAD_S - 0.1;
  return track.playsOnce ? fromS <= 0 : isNear && fromS <= cut.seconds - HEARD_SIDE_S && sound?.isGapless !== false;
}

// To the next track that is still to be approved.
function moveOn(from) {
  const index = pack.tracks.findIndex((track) => track.id === from.id);
  show(from, { isOpen: false });
  if (playing?.touring) return tourFrom(index + 1);
  const others = [...pack.tracks.slice(index + 1), ...pack.tracks.slice(0, index)];
  const next = others.find(({ takes: [take] }) => take?.isPick && !take.listened);
  if (!next) return stop();
  goTo(next);
  playWrap(show(next, { takeName: null, cutKey: null }));
}

async function steer(subject, where) {
  const { track, take } = subject, { element } = rows.get(track.id);
  element.classList.add("cutting");
  const isSaved = await decide(subject, "cut", where);
  element.classList.remove("cutting");
  if (isSaved && trackById(track.id)) {
    const now = show(track, { takeName: take.name, cutKey: null });
    if (currentId === track.id) playWrap(now);
  }
  return isSaved;
}

async function makeAndPlay({ id, title }) {
  const saving = send(`make-loops/${id}`, {}, title);
  notify("Cutting and checking…");
  const subject = (await saving) && currentId === id && !playing && subjectOf(trackById(id));
  if (subject?.loop) playWrap(subject);
}

function askForMore(subject) {
  const { track } = subject;
  if (!isServed) return notify(READ_ONLY);
  if (track.more === null) return notify(outcomeOfMore(track));
  return decide(subject, "more");
}

// The hashes say which audio was meant, so that the server can refuse if it has changed since.
function decide({ track, take, loop }, verb, more = {}) {
  return send("decide", { verb, track: track.id, take: take?.name, takeSha256: take?.sha256, loopSha256: loop?.sha256, ...more }, track.title);
}

async function undo() {
  if (!isServed) return;
  if (!session.undo && !unanswered) return notify("There is nothing to undo.");
  const answer = await send("undo", {}, "Undo");
  const track = answer && trackById(answer.track);
  if (!track) return;
  stop();
  show(track, { takeName: null, cutKey: null });
  goTo(track);
}

// One at a time, in the order made. Gives the server's answer, or null if nothing was saved.
function send(path, body, about) {
  unanswered++;
  notify("Saving…");
  sending = sending.then(async () => {
    try {
      const response = await fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
      const answer = await response.json();
      if (answer.session) accept(answer);
      notify(response.ok ? answer.said : `${about}: not saved. ${capitalised(answer.said)}`, !response.ok);
      return response.ok ? answer : null;
    } catch {
      notify(`${about}: not confirmed, because the server did not answer.`, true);
      return null;
    } finally {
      unanswered--;
    }
  });
  return sending;
}

async function poll() {
  try {
    const asked = session.revision;
    const answer = await (await fetch(`state?since=${asked}`, { signal: AbortSignal.timeout(POLL_PATIENCE_MS) })).json();
    if (!answer.session) throw new Error(answer.said);
    if (!unanswered && session.revision === asked) accept(answer);
  } catch {
    setText(byId("banner"), GONE);
  }
  setTimeout(poll, POLL_MS);
}

function accept(answer) {
  const hasChanged = answer.pack || `${answer.session.checking}` !== `${session.checking}`;
  session = answer.session;
  pack = answer.pack ?? pack;
  if (hasChanged) draw();
  drawSession();
}

function drawSession() {
  const busy = session.heldBy && `The pack is in use by ${session.heldBy}. You can listen, and decide when it has finished.`;
  setText(byId("banner"), session.trouble ?? busy ?? "");
  Object.assign(byId("undo"), { disabled: !session.undo, title: session.undo ? `Undo: ${session.undo}` : "" });
}
