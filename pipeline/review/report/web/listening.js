// What is playing, what has been heard of each loop, and the tour of wraps.

const WRAP_LEAD_S = 3;
const MARK_LEAD_S = 1.5;
const TICK_MS = 50;
// As in the players that `export` writes.
const BAR_FADE_S = 0.25;
const CROSSFADE_S = 2;
// The stretches that have played in one go, by the loop's key.
const heard = new Map();
// The loop that was played last, as it then stood, and for how long it has sounded since the last decision.
let lastHeard = null;
let playing = null;
let currentId = null;
let tourId = null;
let lastMark = null;

const wrapStartOf = ({ cut }) => Math.max(0, cut.seconds - WRAP_LEAD_S);

// With `ends`, the ending follows the loop. With `follows`, it takes over from what is playing, as in a game.
async function play(subject, fromS, { untilS = Infinity, touring, ends = false, follows, isWholeTake } = {}) {
  const { track, take, loop } = subject;
  if (!loop && take?.sha256 && isServed) return tryCut(subject, {});
  const earlier = follows && playing?.sound ? playing : null;
  stop({ sounds: Boolean(earlier) });
  setCurrent(track.id);
  if (!loop) return notify(take ? take.trouble || "Run loopkiln check to hear this take." : `${track.title} has no takes.`);
  Object.assign(rows.get(track.id), { takeName: take.name, wanted: null });
  if (!isLastHeard(subject)) lastHeard = { subject, soundedS: 0 };
  if (!loop.intro.length) fromS = Math.max(fromS, 0);
  const repeats = !(track.playsOnce || ends || isWholeTake);
  const started = (playing = { subject, fromS, untilS, touring, ends, repeats, isWholeTake, earlier });
  showPlaying();
  const audio = isWholeTake ? { ...loop, body: [`whole/${track.id}/${take.sha256}`] } : loop;
  const takeOver = () => playing === started && (earlier ? leaveOnTheBar(earlier) : {});
  try {
    started.sound = await (canReadAudio() ? gaplessSound : plainSound)({ loop: audio, fromS, repeats, ends, takeOver });
  } catch {
    if (playing !== started) return;
    stop();
    return notify(isServed ? "That loop could not be loaded." : "It cannot be played. Keep this page beside its loops folder.", true);
  }
  if (playing !== started) return;
  started.stretch = { fromS: started.sound.at(), toS: started.sound.at(), ends };
  if (!isWholeTake) heard.set(loop.key, [...(heard.get(loop.key) ?? []), started.stretch]);
  // Frames stop in a hidden tab, and the tour must not.
  started.timer = setInterval(keepTime, TICK_MS);
  movePlayhead(started);
  loadAhead(subject);
}

function stop({ sounds } = {}) {
  if (!playing) return;
  playing.earlier?.sound.stop();
  if (!sounds) playing.sound?.stop();
  clearInterval(playing.timer);
  playing = null;
  showPlaying();
}

function playWrap(subject, touring = false) {
  if (!subject.loop || subject.track.playsOnce) return play(subject, 0, { touring });
  const untilS = touring ? 2 * subject.loop.cut.seconds - wrapStartOf(subject.loop) : Infinity;
  return play(subject, wrapStartOf(subject.loop), { touring, untilS });
}

// With `goesOn`, it does not stop after the passage.
function playMark(subject, mark, goesOn) {
  const { seconds } = subject.loop.cut, fromS = mark.startS - MARK_LEAD_S;
  // From disk, only the seconds next to the wrap can be played across it.
  const lapS = fromS < 0 && mark.startS >= 0 && !subject.track.playsOnce && canReadAudio() ? seconds : 0;
  if (mark.inEnding && !canReadAudio()) return notify("Endings play under loopkiln review.");
  lastMark = mark;
  if (!goesOn) notify(markWords(mark));
  const untilS = goesOn ? Infinity : mark.endS + lapS + MARK_LEAD_S;
  return play(subject, Math.max(fromS + lapS, mark.startS < 0 ? -Infinity : 0), { untilS, ends: mark.inEnding });
}

function playNextMark(subject, marks = subject.loop?.marks ?? []) {
  if (!marks.length) return notify("Nothing is marked in this loop.");
  playMark(subject, marks[(marks.indexOf(lastMark) + 1) % marks.length]);
}

function playEnding(subject) {
  if (!subject.loop?.ending.length || !canReadAudio()) return notify("There is no ending to play here.");
  play(subject, wrapStartOf(subject.loop), { ends: true });
}

const nextLoop = (track) => tracksAfter(track).find((other) => other.takes[0]?.isPick && !other.playsOnce);

async function playChange(subject) {
  const next = nextLoop(subject.track);
  if (!next || !subject.loop || subject.track.playsOnce || !canReadAudio()) return notify("There is no change of track to play here.");
  if (!playing?.repeats || !isLastHeard(subject)) await play(subject, 0);
  if (playing?.sound && isLastHeard(subject)) play(showPick(next), -Infinity, { follows: true });
}

// Fades out what was playing from its next bar line but a second away, or with no pulse, across the new track.
function leaveOnTheBar({ subject: { loop }, sound }) {
  const { seconds } = loop.cut, barS = seconds / Math.round(seconds / stepOf(loop.barStartsS));
  const hasBars = loop.barStartsS.length > 1, soonS = sound.at() + 1;
  const moment = sound.stop(soonS + (hasBars ? modulo(-soonS, barS) : 0), hasBars ? BAR_FADE_S : CROSSFADE_S);
  return { ...moment, fadeS: hasBars ? 0 : CROSSFADE_S };
}

function keepTime() {
  const { subject, sound, stretch, touring, untilS, isWholeTake } = playing, atS = sound.at();
  if (!isWholeTake) lastHeard.soundedS += atS - stretch.toS;
  stretch.toS = atS;
  // The calm layer dulls what a listener is asked to vouch for.
  if (subject.loop.body.length > 1 && intensity() < 1) stretch.fromS = atS;
  showReadiness();
  if (atS < Math.min(untilS, sound.endsAtS) - 0.01) return;
  if (touring) tourFrom(indexOf(subject.track) + 1);
  else stop();
}

function showPlaying() {
  const row = rows.get(currentId), { track, take, loop, isDraft } = row ? subjectOf(trackById(currentId)) : {};
  for (const element of document.querySelectorAll(".playing")) element.classList.remove("playing");
  const lit = playing ? [byId("dock"), row?.element.querySelector(".play"), row?.element.querySelector(".wave")] : [];
  for (const part of lit) part?.classList.add("playing");
  byId("toggle").ariaLabel = playing ? "Stop" : "Play";
  byId("blend").hidden = !(loop?.body.length > 1 && canReadAudio());
  setText(byId("tour").firstChild, playing?.touring ? "Pause tour" : tourId ? "Resume tour" : "Tour wraps");
  setText(byId("now-title"), track?.title ?? "Nothing to play");
  setText(byId("now-loop"), [isDraft && "Draft", take?.name, loop?.cut.words].filter(Boolean).join(" · "));
  if (!playing?.sound) setText(byId("now-detail"), playing ? "loading…" : row?.wanted ? "cutting and checking…" : "stopped");
  showReadiness();
}

function movePlayhead(started) {
  if (playing !== started) return;
  const { subject: { loop }, sound, repeats, ends, isWholeTake } = started, { seconds, startS } = loop.cut;
  const atS = sound.at(), loopS = isWholeTake ? atS - startS : repeats && atS > 0 ? atS % seconds : atS;
  const playhead = document.querySelector(".wave.playing .playhead");
  if (playhead) playhead.style.left = percent(shareOfTake(loop, loopS));
  byId("progress").firstChild.style.scale = `${clamp(loopS / seconds, 0, 1)} 1`;
  const part = isWholeTake ? "the uncut take, " : atS < 0 ? "intro, " : ends && atS > seconds ? "ending, " : "";
  setText(byId("now-detail"), `${part}${loopS.toFixed(1)} s${sound.mayPause ? " · may pause as it repeats" : ""}`);
  requestAnimationFrame(() => movePlayhead(started));
}

// Loads whatever one key could switch to.
function loadAhead({ track }) {
  const takes = isServed ? [nextLoop(track)?.takes[0], ...track.takes.slice(0, 4)] : [];
  for (const loop of takes.flatMap((take) => take?.loop ?? [])) loadBuffer(loop.body[0], loop.rate);
}

function tourFrom(index) {
  const track = pack.tracks.slice(index).find((track) => track.takes[0]?.isPick);
  tourId = track?.id ?? null;
  if (!track) return stop(), showPlaying(), notify("The tour is over.");
  playWrap(showPick(track), true);
}

function toggleTour() {
  if (playing?.touring) stop();
  else tourFrom(Math.max(0, indexOf({ id: tourId })));
}

// The current track is outlined and named in the bar at the foot. While anything plays, it is that track.
function setCurrent(id) {
  rows.get(currentId)?.element.classList.remove("current");
  rows.get((currentId = id))?.element.classList.add("current");
  showPlaying();
}
