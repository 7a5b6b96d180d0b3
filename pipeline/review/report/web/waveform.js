// The picture of a take. It spans the take, but every time on it counts from the loop's start, as the checks do.

const RULER_STEPS_S = [1, 2, 5, 10, 20, 30, 60, 120, 300];

const spanOf = ({ cut, takeSeconds }) => [cut.startS, Math.min(cut.startS + cut.seconds, takeSeconds)];

// A rotated loop opens with its last moments. Times outside the loop are in the intro or the ending.
function shareOfTake({ cut, takeSeconds }, loopS) {
  const sinceStartS = loopS < 0 || loopS > cut.seconds ? loopS : modulo(loopS - cut.rotationS, cut.seconds + 1e-6);
  return (cut.startS + sinceStartS) / takeSeconds;
}

function outline(levels, columns) {
  const bytes = Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0));
  const size = bytes.length / columns;
  const height = (x) => 1 + Math.round(Math.max(0, ...bytes.slice(x * size, (x + 1) * size)) / 5.6);
  const path = Array.from({ length: columns }, (_, x) => `M${x + 0.5} ${50 - height(x)}v${2 * height(x)}`).join("");
  return make("svg", { viewBox: `0 0 ${columns} 100`, preserveAspectRatio: "none" }, make("path", { d: path }));
}

function markWords({ words, startS, endS }) {
  const [start, end] = [startS, endS].map((atS) => atS.toFixed(1));
  return `${words}, ${start === end ? start : `${start} to ${end}`} s`;
}

function waveform(subject, isLarge) {
  const { track, loop } = subject;
  const place = (loopS) => percent(shareOfTake(loop, loopS));
  const wave = outline(loop.levels, isLarge ? 240 : 80);
  const picture = make(
    `div.wave.${isLarge ? "large" : ""}`,
    { onclick: (event) => playFromPoint(subject, picture, event) },
    wave,
    isLarge && loop.barStartsS.map((atS) => make("i.bar", { style: { left: percent(atS / loop.takeSeconds) } })),
    make("div.inside", {}, wave.cloneNode(true)),
    loop.marks.filter((mark) => mark.failed || mark.endS > mark.startS).map((mark) =>
      make(`i.mark.${mark.failed ? "failed" : ""}`, {
        title: markWords(mark),
        style: { left: place(mark.startS), width: percent((mark.endS - mark.startS) / loop.takeSeconds) },
      }),
    ),
    make("i.playhead"),
  );
  showSpan(picture, loop, rows.get(track.id).wanted?.span ?? spanOf(loop));
  if (!isLarge) return picture;
  if (canSteer(subject)) picture.append(...handles(subject, picture));
  const step = RULER_STEPS_S.find((seconds) => loop.takeSeconds / seconds < 8) ?? RULER_STEPS_S.at(-1);
  const ticks = Array.from({ length: Math.ceil(loop.cut.seconds / step) }, (_, count) => count * step);
  const ruler = make("div.ruler", {}, ticks.map((atS) => make("span", { style: { left: place(atS) } }, `${atS} s`)));
  return [picture, ruler];
}

function showSpan(picture, loop, [startS, endS]) {
  picture.style.setProperty("--start", percent(startS / loop.takeSeconds));
  picture.style.setProperty("--end", percent(endS / loop.takeSeconds));
}

function playFromPoint(subject, picture, event) {
  const { cut, takeSeconds } = subject.loop, box = picture.getBoundingClientRect();
  const takeS = ((event.clientX - box.left) / box.width) * takeSeconds, loopS = takeS - cut.startS;
  if (loopS >= 0 && loopS < cut.seconds) play(subject, (loopS + cut.rotationS) % cut.seconds);
  else if (isServed) play(subject, takeS, { isWholeTake: true });
  else play(subject, Math.min(loopS, 0));
}
