// What is playing, which track is in view, the tour of wraps, and which wraps have really been heard.

const WRAP_LEAD_S = 3;
const MARK_LEAD_S = 1;
// A wrap counts as heard once this much has played on each side of it, in one go.
const HEARD_SIDE_S = 1;
const TICK_MS = 50;
const heard = new Set();
let playing = null;
let currentId = null;
let tourId = null;
let lastMark = null;

async function play(subject, fromS, { untilS = Infinity, touring = false } = {}) {
  const { track, loop, cut, isAudition } = subject;
  stop();
  if (subject.take?.isUnfinished) return isServed ? makeAndPlay(track) : notify("Run `loopkiln check .` to hear this take.");
  if (!loop) return notify(`${subject.take?.name ?? track.title} has no loop to play.`);
  if (isAudition && !isServed) return notify("Other cuts and endings play only under `loopkiln review`.");
  if (!loop.intro || isAudition) fromS = Math.max(fromS, 0);
  const started = (playing = { subject, fromS, touring, untilS: track.playsOnce ? Math.min(untilS, cut.seconds) : untilS });
  showPlaying();
  try {
    const makeSound = canReadAudio() ? gaplessSound : plainSound;
    started.sound = await makeSound({ loop, cut, fromS, repeats: !track.playsOnce, isWanted: () => playing === started });
  } catch {
    if (playing !== started) return;
    stop();
    return notify(isServed ? "That loop could not be loaded." : "It cannot be played. Keep this page beside its loops folder.", true);
  }
  if (playing !== started) return;
  // Frames stop in a hidden tab, and the tour must not.
  started.timer = setInterval(keepTime, TICK_MS);
  movePlayhead(started);
  loadAhead(subject);
}

function stop() {
  if (!playing) return;
  if (playing.sound) noteHearing(playing.sound.at());
  playing.sound?.stop();
  clearInterval(playing.timer);
  playing = null;
  showPlaying();
}

function playWrap(subject, touring = false) {
  if (!subject.loop || subject.track.playsOnce) return play(subject, 0, { touring });
  const { seconds } = subject.cut, sideS = Math.min(WRAP_LEAD_S, seconds);
  return play(subject, seconds - sideS, { touring, untilS: touring ? seconds + sideS : Infinity });
}

function playMark(subject, mark) {
  const { track, loop, cut: { seconds } } = subject;
  const leadS = mark.endS > mark.startS && !isJoined(subject, mark) ? MARK_LEAD_S : 2 * MARK_LEAD_S;
  lastMark = mark;
  notify(markWords(subject, mark));
  if (isInEnding(subject, mark)) {
    const ending = { ...subject, track: { ...track, playsOnce: true }, cut: loop.ending, isAudition: true };
    return play(ending, mark.startS - seconds - leadS, { untilS: mark.endS - seconds + leadS });
  }
  if (track.playsOnce || mark.startS < 0) return play(subject, mark.startS - leadS, { untilS: mark.endS + leadS });
  const fromS = modulo(mark.startS - leadS, seconds), length = mark.endS - mark.startS + 2 * leadS;
  // From disk only a short way past the wrap is in the file that spans it.
  if (!canReadAudio() && fromS + length > seconds + WRAP_FILE_SIDE_S && fromS > mark.startS) {
    return play(subject, mark.startS, { untilS: mark.endS + leadS });
  }
  return play(subject, fromS, { untilS: fromS + length });
}

function playNextMark(subject) {
  const marks = marksToHear(subject);
  if (!marks.length) return notify("Nothing is marked in this loop.");
  playMark(subject, marks[(marks.indexOf(lastMark) + 1) % marks.length]);
}

function toggle(subject) {
  if (playing && playing.subject.track.id === subject.track.id) stop();
  else playWrap(subject);
}

function keepTime() {
  const { subject, sound, touring, untilS } = playing, atS = sound.at();
  noteHearing(atS);
  if (atS < Math.min(untilS, sound.endsAtS ?? Infinity) - 0.01) return;
  if (touring) tourFrom(pack.tracks.findIndex((track) => track.id === subject.track.id) + 1);
  else stop();
}

function noteHearing(atS) {
  const { subject: { track, cut }, fromS, sound } = playing;
  const sideS = Math.min(HEARD_SIDE_S, cut.seconds / 2);
  const wrapS = cut.seconds * (fromS <= cut.seconds - sideS ? 1 : 2);
  const isHeard = track.playsOnce ? fromS <= 0 && atS >= cut.seconds - 0.05 : sound.isGapless && atS >= wrapS + sideS;
  if (!isHeard || heard.has(cut.key)) return;
  heard.add(cut.key);
  for (const button of document.querySelectorAll(`[data-needs="${cut.key}"]`)) button.dataset.heard = true;
}

function showPlaying() {
  const subject = playing?.subject;
  for (const element of document.querySelectorAll(".playing")) element.classList.remove("playing");
  if (playing) {
    const { element } = rows.get(subject.track.id) ?? {};
    const lit = [byId("dock"), element?.querySelector(".play"), element?.querySelector(`[data-take="${subject.take.sha256}"]`)];
    for (const part of lit) part?.classList.add("playing");
  }
  const current = trackById(currentId);
  byId("toggle").ariaLabel = playing ? "Stop" : "Play";
  setText(byId("tour").firstChild, playing?.touring ? "Pause tour" : tourId ? "Resume tour" : "Tour wraps");
  setText(byId("now-title"), (subject?.track ?? current)?.title ?? "Nothing is playing");
  if (!playing?.sound) setText(byId("now-detail"), playing ? "loading…" : current ? "stopped" : "");
}

function movePlayhead(started) {
  if (playing !== started) return;
  const { subject: { track, take, loop, cut, isAudition }, sound } = started;
  const atS = sound.at(), loopS = atS < 0 || track.playsOnce ? atS : atS % cut.seconds;
  const playhead = document.querySelector(".wave.playing .playhead");
  if (playhead) playhead.style.left = percent(shareOfTake(loop, cut, loopS));
  byId("progress").firstChild.style.scale = `${clamp(loopS / cut.seconds, 0, 1)} 1`;
  const place = atS < 0 ? "intro" : `${loopS.toFixed(1)} of ${cut.seconds.toFixed(1)} s`;
  const caveat = cut === loop.ending ? "its ending" : isAudition ? "another cut" : !sound.isGapless && "may pause as it repeats";
  setText(byId("now-detail"), [place, take.name, caveat].filter(Boolean).join(" · "));
  requestAnimationFrame(() => movePlayhead(started));
}

// Whatever one key could switch to.
function loadAhead({ track, loop }) {
  if (!isServed || !rows.has(track.id)) return;
  const next = pack.tracks.slice(pack.tracks.findIndex((other) => other.id === track.id) + 1).find((other) => other.takes[0]?.loop);
  const loops = [next?.takes[0].loop, ...track.takes.slice(0, 4).map((take) => take.loop)].filter(Boolean);
  for (const other of loops) loadBuffer(other.cuts[0].audio, other.rate);
  if (rows.get(track.id).isOpen) for (const cut of loop.cuts.slice(1)) loadBuffer(cut.audio, loop.rate);
}

function switchTo(track, take, cut) {
  const subject = show(track, { takeName: take.name, cutKey: cut?.key, isOpen: true });
  if (subject.loop || take.isUnfinished) playWrap(subject);
  else stop();
}

function tourFrom(index) {
  const track = pack.tracks.slice(index).find((track) => track.takes[0]?.isPick);
  tourId = track?.id ?? null;
  if (!track) return stop(), showPlaying(), notify("The tour is over.");
  goTo(track);
  playWrap(show(track, { takeName: null, cutKey: null }), true);
}

function toggleTour() {
  if (playing?.touring) stop();
  else tourFrom(Math.max(0, pack.tracks.findIndex((track) => track.id === tourId)));
}

function setCurrent(id) {
  if (id === currentId) return;
  rows.get(currentId)?.element.classList.remove("current");
  rows.get((currentId = id))?.element.classList.add("current");
  showPlaying();
}

function goTo(track, block = "nearest") {
  const { element } = rows.get(track.id);
  setCurrent(track.id);
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.offsetHeight > byId("dock").getBoundingClientRect().top ? "start" : block });
}

// Keys must never act on a track that has scrolled away, so the current one follows the view.
function followView() {
  const floor = byId("dock").getBoundingClientRect().top, leastPx = 40;
  const isInView = (id) => {
    const box = rows.get(id)?.element.getBoundingClientRect();
    return Boolean(box) && box.bottom > leastPx && box.top < floor - leastPx;
  };
  if (!isInView(currentId)) setCurrent(pack.tracks.map((track) => track.id).find(isInView) ?? null);
}
