// A row for each track, and under it, on demand, its takes, cuts, decisions and checks.

const VERB_KEYS = { approve: "y", keep: "f", pick: "c", reject: "x" };
const STATUS_WORDS = { pass: "passed", fail: "failed", waived: "waived by you", not_measured: "not measured", not_applicable: "does not apply" };
const NO_PROMPT = "This needs a genre or a prompt in pack.toml. loopkiln add brings in takes of your own.";
// By track id: its element, what is open in it, the take on show, and any draft, made or still `wanted`.
const rows = new Map();

// What a track's row shows. `take` is the draft where there is one, and `stored` the take as the pack has it.
function subjectOf({ id }) {
  const track = trackById(id), { takeName, draft } = rows.get(id);
  const stored = track.takes.find((take) => take.name === takeName) ?? track.takes[0];
  const take = draft && draft.loop.key !== stored?.loop?.key ? draft : stored;
  return { track, take, stored, loop: take?.loop, isDraft: take !== stored };
}

function show(track, changes) {
  Object.assign(rows.get(track.id), changes);
  drawTrack(track);
  return subjectOf(track);
}

const showTake = (track, take) => show(track, { takeName: take?.name, draft: null, wanted: null });

function showPick(track) {
  bringIntoView(track);
  return showTake(track, null);
}

function setOpen(track, isOpen) {
  show(track, { isOpen });
  if (!playing) setCurrent(track.id);
}

function bringIntoView(track, block = "nearest") {
  const { element } = rows.get(track.id);
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.offsetHeight > byId("dock").getBoundingClientRect().top ? "start" : block });
}

function drawTracks() {
  for (const id of rows.keys()) if (!trackById(id)) rows.delete(id);
  const elements = pack.tracks.map((track, index) => {
    if (!rows.has(track.id)) rows.set(track.id, { element: make("section.track", { id: `track-${track.id}`, tabindex: -1 }) });
    const row = rows.get(track.id), drawn = JSON.stringify([index, canReadAudio(), isBeingChecked(track), track]);
    if (row.drawn !== drawn) show(track, { drawn });
    return row.element;
  });
  const shown = [...byId("tracks").children];
  if (elements.length !== shown.length || elements.some((element, index) => element !== shown[index])) fill(byId("tracks"), elements);
}

const isBeingChecked = (track) => track.settled === "unchecked" && Boolean(session?.checking.includes(track.id));

function drawTrack({ id }) {
  const track = trackById(id), { element, isOpen, isMoving, wanted } = rows.get(id), subject = subjectOf(track);
  // A handle must not be replaced under the hand that is moving it.
  if (isMoving) return;
  const focused = element.contains(document.activeElement) && (document.activeElement.dataset.focus ?? "-");
  Object.assign(element.dataset, { id, settled: track.settled });
  element.classList.toggle("open", Boolean(isOpen));
  element.classList.toggle("cutting", Boolean(wanted));
  fill(element, summaryRow(subject, isOpen), isOpen && panel(subject));
  if (focused) (element.querySelector(`[data-focus="${CSS.escape(focused)}"]`) ?? element).focus({ preventScroll: true });
  showPlaying();
}

function summaryRow(subject, isOpen) {
  const { track, take, stored, loop } = subject, isFirst = stored === track.takes[0];
  const toggleOpen = () => setOpen(track, !isOpen);
  const toggle = () => (playing && currentId === track.id ? stop() : playWrap(subject));
  const whose = take?.isPick && { user: "your pick", release: "as released" }[track.pickedBy];
  const trouble = isOpen || !take || isBeingChecked(track) ? null : isFirst ? track.attention[0] : take.trouble;
  const facts = [!isFirst && take.name, loop?.facts, whose];
  return make("div.row", {},
    make("button.round.play", { disabled: !take, "aria-label": `Play ${track.title}`, "data-focus": "play", onclick: toggle }),
    make("div.names", { onclick: toggleOpen },
      make("h2", {}, make("span.number", {}, `${pack.tracks.indexOf(track) + 1}`), track.title),
      trouble ? make("p.why", {}, trouble) : make("p", {}, facts.filter(Boolean).join(" · ")),
    ),
    make("div.glance", {}, loop && !isOpen && waveform(subject, false)),
    make("div.score", {}, loop && !track.playsOnce && scoreMeter(loop.cut)),
    make("div.verdict", {}, verdict(subject, isOpen)),
    make("button.more", { "aria-expanded": `${Boolean(isOpen)}`, "aria-label": `Takes, cuts and checks of ${track.title}`, "data-focus": "more", onclick: toggleOpen }),
  );
}

function wrapScaleWords() {
  const steps = pack.wrapScale.map(([least, word]) => (least ? `${word} from ${least}` : `otherwise ${word}`));
  return `The wrap score, from 0 to 1, says how alike the two joined places are: ${steps.join(", ")}.`;
}

function scoreMeter(cut) {
  return make("div", { title: wrapScaleWords() },
    make("span", {}, "Wrap ", make("b", {}, cut.score.toFixed(2)), ` ${cut.scoreWord}`),
    make("div.meter", { role: "meter", "aria-label": "Wrap score", "aria-valuemax": 1, "aria-valuenow": cut.score },
      make("i", { style: { width: percent(cut.score) } }),
      pack.wrapScale.map(([least]) => least > 0 && make("u", { style: { left: percent(least) } })),
    ),
  );
}

function verdict(subject, isOpen) {
  const { track, take, isDraft } = subject;
  if (isDraft) return make("span.badge.draft", {}, "Draft, not saved");
  if (isBeingChecked(track)) return make("span.badge", {}, "Checking voices…");
  if (!take) return make("span.badge", {}, "No takes");
  if (!track.takes[0].isPick) return make("span.badge.bad", {}, track.settled === "empty" ? "No loop" : "Not checked");
  if (!take.isPick) return make("span.badge", {}, "Not the pick");
  if (take.listened) return make("span.badge.good", {}, "✓ Approved");
  const approval = isServed && !isOpen && take.offers.find((offer) => offer.verb === "approve");
  return approval ? offerButton(subject, approval) : make("span.badge", {}, "Passed");
}

// The second click of a double click lands on whatever has taken the button's place, so it does nothing.
const firstClick = (action) => (event) => event.detail < 2 && action();

function offerButton(subject, { verb, label, outcome }) {
  const attributes = { title: outcome, "data-focus": verb, "data-verb": verb, "data-heard": "false", onclick: firstClick(() => takeUp(subject, verb)) };
  return make(`button.${verb}`, attributes, label, VERB_KEYS[verb] && make("kbd", {}, VERB_KEYS[verb]));
}

function panel(subject) {
  const { track, take, stored, loop, isDraft } = subject;
  const isAboutTheTrack = !(take?.trouble || isDraft || isBeingChecked(track));
  const remarks = isAboutTheTrack ? track.attention : [take?.trouble && `${isDraft ? "This cut" : take.name} is out. ${take.trouble}`];
  return make("div.panel", {},
    loop && pictures(subject),
    remarks.map((remark) => remark && make("p.why", {}, remark)),
    loop?.notes.map((note) => make("p.remark", {}, capitalised(note))),
    make("dl", {},
      loop && entry("Play", playButtons(subject)),
      take && entry("Takes", track.takes.map((rival) => takeChip(subject, rival))),
      isServed && stored?.loop && (isDraft || stored.loop.otherCuts.length > 0) && entry("Cuts", cutChips(subject)),
    ),
    isServed && make("div.offers", {}, offerCards(subject)),
    loop && checkList(subject),
  );
}

const entry = (term, items) => [make("dt", {}, term), make("dd", {}, items)];

function pictures(subject) {
  const { track, loop } = subject;
  const hint = canSteer(subject) ? " Drag an end, or the bar on top, to try another cut." : "";
  return make("div.pictures", {},
    make("figure", {}, waveform(subject, true), make("figcaption", {}, `The whole take, with the ${track.playsOnce ? "stinger" : "loop"} in colour.${hint}`)),
    !track.playsOnce && make("figure", {},
      make("div.seam", { onclick: () => playWrap(subject) }, make("img", { src: loop.wrapPicture, alt: "Spectrogram across the wrap" })),
      make("div.ruler.ends", {}, make("span", {}, "end"), make("span", {}, "start")),
      make("figcaption", {}, "The wrap, and 3 s on each side."),
    ),
  );
}

// The marks of one check share a button, which steps through them.
function playButtons(subject) {
  const { track, loop } = subject, next = !track.playsOnce && canReadAudio() && nextLoop(track);
  const chip = (words, key, onclick, tone = "") => make(`button.chip.sounds.${tone}`, { onclick, "data-focus": words }, words, key && make("kbd", {}, key));
  const markChip = ([words, marks]) =>
    chip(marks.length > 1 ? `${words}, in ${marks.length} places` : markWords(marks[0]), null, () => playNextMark(subject, marks), marks[0].failed ? "failed" : "");
  return [
    !track.playsOnce && chip("The wrap", "w", () => playWrap(subject)),
    chip(loop.intro.length ? "From the intro" : "From the start", "p", () => play(subject, -Infinity)),
    loop.ending.length > 0 && canReadAudio() && chip("Into the ending", "e", () => playEnding(subject)),
    next && chip(`Change to ${next.title}`, "t", () => playChange(subject)),
    [...Map.groupBy(loop.marks, (mark) => mark.words)].map(markChip),
  ];
}

function takeChip({ track, stored }, rival) {
  return make("button.chip", { "aria-pressed": `${rival === stored}`, "data-focus": `take${rival.name}`, onclick: () => playWrap(showTake(track, rival)) },
    rival.name,
    make(`small.${rival.isPick ? "good" : rival.trouble ? "bad" : ""}`, {}, rival.isPick ? "pick" : rival.standing),
    rival.loop && !track.playsOnce && make("small", {}, rival.loop.cut.score.toFixed(2)),
  );
}

function cutChips(subject) {
  const { track, take, stored, loop, isDraft } = subject;
  const chip = (cut, isShown, onclick, label) => {
    const [start, end] = spanOf({ ...loop, cut }).map((atS) => percent(atS / loop.takeSeconds));
    return make("button.chip", { "aria-pressed": `${isShown}`, "data-focus": `${label} ${start} ${end}`, onclick },
      make("i.extent", { style: { background: `linear-gradient(90deg, var(--rest) ${start}, var(--wave) 0 ${end}, var(--rest) 0)` } }),
      cut.words, label && make("small", {}, label), make("small", {}, cut.score.toFixed(2)),
    );
  };
  return [
    chip(stored.loop.cut, !isDraft, () => playWrap(showTake(track, stored)), "saved"),
    stored.loop.otherCuts.map((cut, otherCut) => chip(cut, take.wanted?.otherCut === otherCut, () => tryCut(subject, { otherCut }))),
    isDraft && take.wanted.otherCut === undefined && chip(loop.cut, true, () => playWrap(subject), "draft"),
  ];
}

function offerCards(subject) {
  const { track, take, stored, isDraft } = subject;
  const card = (button, outcome, warns) => make("div", {}, button, make(`p.${warns ? "warns" : ""}`, {}, outcome));
  const button = (label, action, disabled) => make("button", { "data-focus": label, onclick: firstClick(action), disabled }, label);
  return [
    take?.offers.map((offer) => card(offerButton(subject, offer), offer.outcome, offer.warns)),
    isDraft && card(button("Drop this draft", () => (stop(), showTake(track, stored))), "Nothing has been saved."),
    card(button("Ask for more takes", () => askForMore(subject), !track.more), track.more ?? NO_PROMPT),
    track.seen && card(button("Undo the last decision", () => undo(track)), `You ${track.lastDecision}, on ${new Date(track.seen).toLocaleString()}.`),
  ];
}

function checkList({ track, loop }) {
  const row = rows.get(track.id);
  const count = (status) => loop.checks.filter((check) => check[1] === status).length;
  const totals = ["fail", "waived", "not_measured", "pass"].filter(count).map((status) => `${count(status)} ${STATUS_WORDS[status]}`);
  const item = ([name, status, value, limit]) =>
    make(`li.${status}`, { title: name },
      make("span", {}, capitalised(pack.checks[name][1])),
      make("small", {}, status.startsWith("not_") ? STATUS_WORDS[status] : [status !== "pass" && STATUS_WORDS[status], value, limit && `limit ${limit}`].filter(Boolean).join(" · ")),
    );
  const group = (kind, heading) =>
    make("div", {}, make("h3", {}, heading), make("ul", {}, loop.checks.filter(([name]) => pack.checks[name][0] === kind).map(item)));
  return make("details.checks", { open: Boolean(row.showsChecks), ontoggle: (event) => (row.showsChecks = event.target.open) },
    make("summary", { "data-focus": "checks" }, `Checks: ${totals.join(", ")}`),
    make("div", {}, group("fault", "Faults looked for"), group("rule", "Rules of delivery")),
  );
}
