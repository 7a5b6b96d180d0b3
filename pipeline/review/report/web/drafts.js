// Trying is not deciding. Another cut, a moved end or a slid loop is a draft: the server makes and checks it
// outside the pack, and the row shows and plays it until it is confirmed or dropped.

const FREE_STEP_S = 0.25;
const KEY_PAUSE_MS = 250;
// Which of the loop's start and end each handle moves.
const HANDLES = { start: [1, 0], end: [0, 1], whole: [1, 1] };

const canSteer = ({ track, take }) => isServed && !track.playsOnce && take.offers.length > 0;

// `wanted` is { span } or { otherCut }, or neither for a take that has no loop yet. Only the last wish counts.
async function tryCut({ track, take }, wanted) {
  stop();
  lastHeard = null;
  setCurrent(track.id);
  show(track, { takeName: take.name, wanted });
  const answer = await post("try", { verb: "try", track: track.id, seen: track.seen, take: take.name, ...wanted });
  if (answer.session) accept(answer);
  if (rows.get(track.id)?.wanted !== wanted || rows.get(track.id).isMoving) return;
  if (!answer.draft) return show(track, { wanted: null }), notify(capitalised(answer.said), true);
  const subject = show(track, { wanted: null, draft: { ...answer.draft, wanted } });
  if (currentId === track.id) playWrap(subject);
}

// Moves a time by whole bars, so that it keeps its place in the bar, or by free steps in music with no pulse.
function stepped({ barStartsS: lines }, atS, steps) {
  const from = lines.reduce((best, lineS, index) => (Math.abs(lineS - atS) < Math.abs(lines[best] - atS) ? index : best), 0);
  return atS + (lines[from + steps] - lines[from] || steps * stepOf(lines));
}

const stepOf = (lines) => (lines.length > 1 ? (lines.at(-1) - lines[0]) / (lines.length - 1) : FREE_STEP_S);

// The three handles share one span, so that a second move adds to the first however soon it comes.
function handles(subject, picture) {
  const { track, loop } = subject, row = rows.get(track.id), stepS = stepOf(loop.barStartsS);
  let span = row.wanted?.span ?? spanOf(loop), grabbed, keyTimer;

  function move(from, sides, steps) {
    const moved = from.map((atS, side) => stepped(loop, atS, steps * sides[side]));
    const fits = moved[0] >= 0 && moved[1] <= loop.takeSeconds && moved[1] - moved[0] >= 1;
    if (!fits && steps) return move(from, sides, steps - Math.sign(steps));
    showSpan(picture, loop, (span = moved));
    const seconds = span[1] - span[0], bars = loop.barStartsS.length ? `${Math.round(seconds / stepS)} bars, ` : "";
    notify(`${bars}${seconds.toFixed(1)} s`);
  }

  function settle(wanted) {
    row.isMoving = false;
    if (`${wanted}` !== `${spanOf(loop)}`) tryCut(subject, { span: wanted });
    else show(track, { wanted: null });
  }

  return Object.entries(HANDLES).map(([name, sides]) => make(`div.handle.${name}`, {
    role: "slider",
    tabindex: 0,
    "aria-label": `${name === "whole" ? "The whole loop" : `The loop's ${name}`}, in seconds of the take`,
    "aria-valuemax": loop.takeSeconds.toFixed(1),
    "aria-valuenow": span[1 - sides[0]].toFixed(1),
    "data-focus": name,
    onclick: (event) => event.stopPropagation(),
    onpointerdown(event) {
      grabbed = { x: event.clientX, span };
      row.isMoving = true;
      this.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!this.hasPointerCapture(event.pointerId)) return;
      move(grabbed.span, sides, Math.round((((event.clientX - grabbed.x) / picture.clientWidth) * loop.takeSeconds) / stepS));
    },
    onpointerup: () => grabbed && settle(span),
    // The browser has taken the touch for a scroll.
    onpointercancel: () => settle(grabbed.span),
    onkeydown(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      row.isMoving = true;
      move(span, sides, step);
      clearTimeout(keyTimer);
      keyTimer = setTimeout(() => settle(span), KEY_PAUSE_MS);
    },
  }));
}
