// The keys, and the start.

// The first press starts on the current track, so that none is skipped unheard.
function stepTrack({ track }, step) {
  const next = pack.tracks[indexOf(track) + (hasStepped || heard.size ? step : 0)];
  hasStepped = true;
  if (!next) return;
  const touring = Boolean(playing?.touring && next.takes[0]?.isPick);
  if (touring) tourId = next.id;
  playWrap(showPick(next), touring);
}

function stepTake({ track, stored }, step) {
  const rival = track.takes[track.takes.indexOf(stored) + step];
  if (!rival) return notify(`${track.title} has no ${step > 0 ? "further" : "earlier"} take.`);
  show(track, { isOpen: true });
  playWrap(showTake(track, rival));
}

function stepCut(subject) {
  const { track, take, stored } = subject, count = stored?.loop?.otherCuts.length;
  if (!isServed || !count) return notify(isServed ? "This take has no other cut." : "Other cuts play under loopkiln review.");
  const otherCut = ((rows.get(track.id).wanted ?? take.wanted)?.otherCut ?? -1) + 1;
  show(track, { isOpen: true });
  if (otherCut < count) tryCut(subject, { otherCut });
  else playWrap(showTake(track, stored));
}

function toggleOpen({ track }) {
  setOpen(track, !rows.get(track.id).isOpen);
  bringIntoView(track);
}

const onCurrent = (action) => () => currentId !== null && action(subjectOf({ id: currentId }));
const stopOrPlay = (subject) => (playing ? stop() : playWrap(subject));
const byKey = (verb) => (subject) => takeUp(subject, verb, { byKey: true });

// Each action is given what the current track shows.
const KEYS = {
  j: ["Next track, and play its wrap", (subject) => stepTrack(subject, 1)],
  k: ["Previous track", (subject) => stepTrack(subject, -1)],
  l: ["Next take", (subject) => stepTake(subject, 1)],
  h: ["Previous take", (subject) => stepTake(subject, -1)],
  n: ["Try the next cut of this take", stepCut],
  o: ["Open or close the track", toggleOpen],
  w: ["Jump to just before the wrap", playWrap],
  p: ["Play from the start", (subject) => play(subject, -Infinity)],
  e: ["Play into the ending", playEnding],
  t: ["Change to the next track on the bar", playChange],
  v: ["Next suspected voice or fault", playNextMark],
  a: ["Tour every pick's wrap, or pause", toggleTour],
  space: ["Play or stop", stopOrPlay],
  escape: ["Stop", () => stop()],
  y: ["Approve, and go on", byKey("approve")],
  c: ["Pick this take or cut", byKey("pick")],
  x: ["Reject this take", byKey("reject")],
  f: ["Keep it in spite of a failed check", byKey("keep")],
  m: ["Ask for more takes", askForMore],
  u: ["Undo", () => undo()],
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
  onCurrent(KEYS[key][1])();
}

// Space presses the focused button only for someone who tabbed to it.
let wasPointer = false;

function draw() {
  const anchor = rows.get(currentId)?.element, top = anchor?.getBoundingClientRect().top;
  if (!trackById(currentId)) currentId = null;
  drawOverview();
  drawTracks();
  drawNotes();
  // The list above grows and shrinks, and must not move a button from under the pointer.
  if (anchor?.isConnected && scrollY > 0) scrollBy(0, anchor.getBoundingClientRect().top - top);
  // After a decision, a track may show another loop than the one that is sounding.
  if (playing && !(currentId !== null && isLastHeard(subjectOf({ id: currentId })))) stop();
  if (currentId === null) setCurrent((pack.tracks.find((track) => track.takes.length) ?? pack.tracks[0])?.id ?? null);
}

fill(byId("keys"),
  make("h2", {}, "Keys act on the loop that the bar at the foot names"),
  make("dl", {}, Object.entries(KEYS).map(([key, [words]]) => make("div", {}, make("dt", {}, make("kbd", {}, key)), make("dd", {}, words)))),
);
byId("toggle").onclick = onCurrent(stopOrPlay);
byId("to-wrap").onclick = onCurrent(playWrap);
byId("tour").onclick = toggleTour;
byId("intensity").oninput = () => playing?.sound?.blend?.();
Object.assign(byId("undo"), { onclick: firstClick(() => undo()), hidden: !isServed });
addEventListener("keydown", onKey);
addEventListener("pointerdown", () => (wasPointer = true));
addEventListener("beforeunload", (event) => saving && event.preventDefault());
new ResizeObserver(() => (document.documentElement.style.scrollPaddingBottom = `${byId("dock").offsetHeight + 60}px`)).observe(byId("dock"));
draw();
if (isServed) drawSession(), poll();
