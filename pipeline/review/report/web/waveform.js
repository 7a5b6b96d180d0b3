// The picture of a take. It spans the take, but every time on it counts from the loop's start, as the checks do.

const RULER_STEPS_S = [1, 2, 5, 10, 20, 30, 60, 120, 300];
const FREE_STEP_S = 0.25;

// A turned loop opens with its last moments. Times outside the loop are in the intro or the ending.
function shareOfTake(loop, cut, loopS) {
  const sinceStartS = loopS < 0 || loopS > cut.seconds ? loopS : modulo(loopS - cut.turnS, cut.seconds + 1e-6);
  return (cut.startS + sinceStartS) / loop.takeSeconds;
}

function outline(levels, columns) {
  const bytes = Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0));
  const size = bytes.length / columns;
  const height = (x) => 1 + Math.round(Math.max(0, ...bytes.slice(x * size, (x + 1) * size)) / 5.6);
  const path = Array.from({ length: columns }, (_, x) => `M${x + 0.5} ${50 - height(x)}v${2 * height(x)}`).join("");
  return make("svg", { viewBox: `0 0 ${columns} 100`, preserveAspectRatio: "none" }, make("path", { d: path }));
}

const isInEnding = ({ loop, cut }, mark) => Boolean(loop.ending) && mark.endS > cut.seconds + 0.01;

// A fault of the wrap is drawn at both ends of the loop, and is one thing to hear.
function isJoined({ loop, cut }, mark) {
  const own = loop.marks.filter((other) => other.check === mark.check && !mark.check.endsWith("voice"));
  const ends = [own.find((other) => other.startS === 0), own.find((other) => other.endS > cut.seconds - 0.01)];
  return ends.includes(mark) && ends.every(Boolean) && ends[0] !== ends[1];
}

function marksToHear(subject) {
  if (!subject.loop || subject.isAudition) return [];
  return subject.loop.marks.filter((mark) => mark.startS === 0 || !isJoined(subject, mark));
}

function markWords(subject, mark) {
  const [, words] = pack.checks[mark.check];
  const what = !mark.check.endsWith("voice") ? capitalised(words) : mark.failed ? "Suspected voice" : "Most voice-like";
  if (isJoined(subject, mark)) return what;
  if (mark.startS < 0) return `${what} in the intro, ${(-mark.startS).toFixed(1)} s before the loop`;
  const [where, offsetS] = isInEnding(subject, mark) ? [" in the ending", subject.cut.seconds] : ["", 0];
  const [start, end] = [mark.startS, mark.endS].map((atS) => Math.abs(atS - offsetS).toFixed(1));
  return `${what}${where}, ${start === end ? start : `${start} to ${end}`} s`;
}

function waveform(subject, isLarge) {
  const { loop, cut } = subject;
  const place = (loopS) => percent(shareOfTake(loop, cut, loopS));
  const wave = outline(loop.levels, isLarge ? 240 : 80);
  const marks = subject.isAudition ? [] : loop.marks.filter((mark) => mark.failed || mark.endS > mark.startS);
  const picture = make(
    `div.wave.${isLarge ? "large" : ""}`,
    { onclick: (event) => playFromPoint(subject, picture, event) },
    wave,
    isLarge && loop.barStartsS.map((atS) => make("i.bar", { style: { left: percent(atS / loop.takeSeconds) } })),
    make("div.inside", {}, wave.cloneNode(true)),
    marks.map((mark) =>
      make(`i.mark.${mark.failed ? "failed" : ""}`, {
        title: markWords(subject, mark),
        style: { left: place(mark.startS), width: percent((mark.endS - mark.startS) / loop.takeSeconds) },
        onclick: (event) => (event.stopPropagation(), playMark(subject, mark)),
      }),
    ),
    make("i.playhead"),
  );
  picture.dataset.take = subject.take.sha256;
  showSpan(picture, loop, spanOf(subject));
  if (!isLarge) return picture;
  if (canSteer(subject)) picture.append(...[0, 1].map((side) => handle(subject, picture, side)));
  const step = RULER_STEPS_S.find((seconds) => loop.takeSeconds / seconds < 8) ?? RULER_STEPS_S.at(-1);
  const ticks = Array.from({ length: Math.ceil(cut.seconds / step) }, (_, count) => count * step);
  const ruler = make("div.ruler", {}, ticks.map((atS) => make("span", { style: { left: place(atS) } }, `${atS} s`)));
  return [picture, ruler];
}

const canSteer = ({ track, take }) => isServed && !track.playsOnce && take.offers.length > 0;

function spanOf({ loop, cut }) {
  return [cut.startS, Math.min(cut.startS + cut.seconds, loop.takeSeconds)];
}

function showSpan(picture, loop, [startS, endS]) {
  picture.style.setProperty("--start", percent(startS / loop.takeSeconds));
  picture.style.setProperty("--end", percent(endS / loop.takeSeconds));
}

function playFromPoint(subject, picture, event) {
  const { loop, cut } = subject;
  const box = picture.getBoundingClientRect();
  const loopS = ((event.clientX - box.left) / box.width) * loop.takeSeconds - cut.startS;
  play(subject, loopS < 0 ? loopS : loopS < cut.seconds ? (loopS + cut.turnS) % cut.seconds : 0);
}

// `side` is 0 for the loop's start and 1 for its end. It moves by bars, or freely in music that has none.
function handle(subject, picture, side) {
  const { loop } = subject;
  const made = spanOf(subject), span = [...made];
  const free = Array.from({ length: Math.floor(loop.takeSeconds / FREE_STEP_S) + 1 }, (_, n) => n * FREE_STEP_S);
  const stops = (loop.barStartsS.length ? loop.barStartsS : free).filter(
    (atS) => atS >= 0 && atS <= loop.takeSeconds && (side ? atS > made[0] + 1 : atS < made[1] - 1),
  );
  const nearest = (atS) => stops.reduce((a, b) => (Math.abs(b - atS) < Math.abs(a - atS) ? b : a), stops[0] ?? atS);
  const home = nearest(made[side]);
  let keyTimer, grabbedX;

  function moveTo(atS) {
    span[side] = atS;
    picture.classList.add("moving");
    showSpan(picture, loop, span);
    const bars = loop.barStartsS.filter((barS) => barS > span[0] - 0.1 && barS < span[1] - 0.1).length;
    const length = `${bars ? `${counted(bars, "bar")}, ` : ""}${(span[1] - span[0]).toFixed(1)} s`;
    notify(`${length}. ${subject.track.outcomeOfCutting}`);
  }

  async function settle() {
    const hasMoved = nearest(span[side]) !== home;
    if (!(hasMoved && (await steer(subject, { startS: span[0], endS: span[1] })))) putBack();
  }

  function putBack() {
    if (trackById(subject.track.id)) drawTrack(subject.track);
  }

  return make(`div.handle.${side ? "end" : "start"}`, {
    role: "slider",
    tabindex: 0,
    "aria-label": `The loop's ${side ? "end" : "start"}, in seconds of the take`,
    "aria-valuemin": 0,
    "aria-valuemax": loop.takeSeconds.toFixed(1),
    "aria-valuenow": made[side].toFixed(1),
    "data-focus": `handle${side}`,
    onclick: (event) => event.stopPropagation(),
    onpointerdown(event) {
      grabbedX = event.clientX;
      this.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!this.hasPointerCapture(event.pointerId)) return;
      moveTo(nearest(made[side] + ((event.clientX - grabbedX) / picture.clientWidth) * loop.takeSeconds));
    },
    onpointerup: settle,
    onpointercancel: putBack,
    onkeydown(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      moveTo(stops[stops.indexOf(nearest(span[side])) + step] ?? span[side]);
      clearTimeout(keyTimer);
      keyTimer = setTimeout(settle, 600);
    },
  });
}
