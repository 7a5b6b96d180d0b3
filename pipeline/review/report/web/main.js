// The keys, and the start.

function stepTrack(step) {
  const index = pack.tracks.findIndex((track) => track.id === currentId);
  // The first press starts on the track in view, so that none is skipped unheard.
  const isFresh = !hasStepped && !playing && !heard.size && step > 0;
  const track = pack.tracks[index < 0 ? 0 : isFresh ? index : index + step];
  hasStepped = true;
  if (!track) return;
  const touring = Boolean(playing?.touring && track.takes[0]?.isPick);
  if (touring) tourId = track.id;
  goTo(track);
  playWrap(subjectOf(track), touring);
}

function stepTake({ track, take }, step) {
  const rival = track.takes[track.takes.indexOf(take) + step];
  if (rival) switchTo(track, rival);
  else notify(`${track.title} has no ${step > 0 ? "further" : "earlier"} take.`);
}

function stepCut({ track, take, loop, cut }) {
  if (loop?.cuts.length > 1) switchTo(track, take, loop.cuts[(loop.cuts.indexOf(cut) + 1) % loop.cuts.length]);
  else notify("This take has no other cut.");
}

function toggleOpen({ track }) {
  show(track, { isOpen: !rows.get(track.id).isOpen });
  goTo(track);
}

// Makes an action of one that needs the track in view.
const onTrack = (action) => () => {
  followView();
  if (currentId !== null) action(subjectOf(trackById(currentId)));
  else if (pack.tracks.length) goTo(pack.tracks[0]);
};
const stopOrPlay = () => (playing ? stop() : onTrack(playWrap)());
const onVerb = (verb) => onTrack((subject) => takeUpByKey(subject, verb));

const KEYS = {
  j: ["Next track, and play its wrap", () => stepTrack(1)],
  k: ["Previous track", () => stepTrack(-1)],
  l: ["Next take", onTrack((subject) => stepTake(subject, 1))],
  h: ["Previous take", onTrack((subject) => stepTake(subject, -1))],
  n: ["Next cut of this take", onTrack(stepCut)],
  o: ["Open or close the track", onTrack(toggleOpen)],
  w: ["Jump to just before the wrap", onTrack(playWrap)],
  p: ["Play from the start", onTrack((subject) => play(subject, -Infinity))],
  v: ["Next suspected voice or fault", onTrack(playNextMark)],
  a: ["Tour every pick's wrap, or pause", toggleTour],
  space: ["Play or stop", stopOrPlay],
  escape: ["Stop", stop],
  y: ["Approve, and go on", onVerb("approve")],
  c: ["Pick this take or cut", onVerb("pick")],
  x: ["Reject this take", onVerb("reject")],
  f: ["Keep it in spite of a failed check", onVerb("keep")],
  m: ["Ask for more takes", onTrack(askForMore)],
  u: ["Undo", undo],
  "?": ["These keys", () => byId("keys").togglePopover()],
};
let hasStepped = false;

function onKey(event) {
  const key = event.key === " " ? "space" : event.key.toLowerCase();
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (isChord) return key === "z" && !event.shiftKey && !event.repeat && undo();
  const pressesControl = key === "space" && event.target.matches("button, summary") && !wasPointer;
  if (key === "tab") wasPointer = false;
  // A key that is held down must not decide twice.
  if (!Object.hasOwn(KEYS, key) || pressesControl || (event.repeat && !"jk".includes(key))) return;
  if (key !== "escape") event.preventDefault();
  followView();
  KEYS[key][1]();
}

// Space presses the focused button only for someone who tabbed to it.
let wasPointer = false;

function enterTrack({ target }) {
  const element = target.closest?.(".track");
  if (element) setCurrent(element.dataset.id);
}

function draw() {
  const anchor = rows.get(currentId)?.element, top = anchor?.getBoundingClientRect().top;
  drawOverview();
  drawTracks();
  drawNotes();
  // The list above grows and shrinks, and must not move a button from under the pointer.
  if (anchor?.isConnected && scrollY > 0) scrollBy(0, anchor.getBoundingClientRect().top - top);
  const { track, cut } = playing?.subject ?? {};
  const isStillThere = (take) => take.loop?.cuts.some((other) => other.key === cut.key);
  if (playing && !trackById(track.id)?.takes.some(isStillThere)) stop();
  followView();
}

fill(byId("keys"),
  make("h2", {}, "Keys act on the outlined track"),
  make("dl", {}, Object.entries(KEYS).map(([key, [words]]) => make("div", {}, make("dt", {}, make("kbd", {}, key)), make("dd", {}, words)))),
);
byId("toggle").onclick = stopOrPlay;
byId("to-wrap").onclick = () => (playing ? playWrap(playing.subject) : onTrack(playWrap)());
byId("tour").onclick = toggleTour;
Object.assign(byId("undo"), { onclick: undo, hidden: !isServed });
addEventListener("keydown", onKey);
addEventListener("scroll", followView, { passive: true });
addEventListener("focusin", enterTrack);
addEventListener("pointerdown", (event) => ((wasPointer = true), enterTrack(event)));
addEventListener("beforeunload", (event) => unanswered && event.preventDefault());
new ResizeObserver(() => (document.documentElement.style.scrollPaddingBottom = `${byId("dock").offsetHeight + 60}px`)).observe(byId("dock"));
draw();
if (isServed) drawSession(), poll();
