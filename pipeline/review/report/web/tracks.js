// A row for each track, and under it, on demand, its takes, cuts, decisions and checks.

const VERB_KEYS = { approve: "y", keep: "f", pick: "c", reject: "x" };
const STATUS_WORDS = { pass: "passed", fail: "failed", waived: "waived by you", not_measured: "not measured", not_applicable: "does not apply" };
const MORE_TAKES = 4;
// By track id: its element, what is open in it, and the take and cut on show if they are not the first.
const rows = new Map();

const trackById = (id) => pack.tracks.find((track) => track.id === id);

// What a track's row shows, and so what its buttons and keys act on.
function subjectOf(track) {
  const { takeName, cutKey } = rows.get(track.id);
  const take = track.takes.find((take) => take.name === takeName) ?? track.takes[0];
  const loop = take?.loop;
  const cut = loop && (loop.cuts.find((cut) => cut.key === cutKey) ?? loop.cuts[0]);
  return { track, take, loop, cut, isAudition: Boolean(cut) && cut !== loop.cuts[0] };
}

function show(track, changes) {
  Object.assign(rows.get(track.id), changes);
  drawTrack(track);
  return subjectOf(trackById(track.id));
}

function drawTracks() {
  for (const id of rows.keys()) if (!trackById(id)) rows.delete(id);
  const elements = pack.tracks.map((track, index) => {
    if (!rows.has(track.id)) rows.set(track.id, { element: make("section.track", { id: `track-${track.id}`, tabindex: -1 }) });
    const row = rows.get(track.id), drawn = JSON.stringify([index, isBeingChecked(track), track]);
    // A handle that is being moved must not be replaced under the hand.
    if (row.drawn !== drawn && !row.element.querySelector(".moving")) show(track, { drawn });
    return row.element;
  });
  const shown = [...byId("tracks").children];
  if (elements.length !== shown.length || elements.some((element, index) => element !== shown[index])) fill(byId("tracks"), elements);
}

const isBeingChecked = (track) => track.settled === "unchecked" && Boolean(session?.checking.includes(track.id));

function drawTrack({ id }) {
  const track = trackById(id), { element, isOpen } = rows.get(id), subject = subjectOf(track);
  const focused = element.contains(document.activeElement) && (document.activeElement.dataset.focus ?? "-");
  Object.assign(element.dataset, { id, settled: track.settled });
  element.classList.toggle("open", Boolean(isOpen));
  fill(element, summaryRow(subject, isOpen), isOpen && panel(subject));
  if (focused) (element.querySelector(`[data-focus="${CSS.escape(focused)}"]`) ?? element).focus({ preventScroll: true });
  showPlaying();
}

function summaryRow(subject, isOpen) {
  const { track, take, loop, cut } = subject;
  const toggleOpen = () => show(track, { isOpen: !isOpen });
  const whose = take?.isPick && { user: "your pick", release: "as released" }[track.pickedBy];
  const trouble = isOpen || isBeingChecked(track) ? null : take === track.takes[0] ? track.attention[0] : take.reasons[0];
  const measured = subject.isAudition ? `another cut: ${cut.words}` : isOpen ? loop?.facts : loop?.brief;
  const facts = [take !== track.takes[0] && take.name, measured, whose];
  return make("div.row", {},
    make("button.round.play", { disabled: !loop && !take?.isUnfinished, "aria-label": `Play ${track.title}`, "data-focus": "play", onclick: () => toggle(subject) }),
    make("div.names", { onclick: toggleOpen },
      make("h2", {}, make("span.number", {}, `${pack.tracks.indexOf(track) + 1}`), track.title),
      trouble ? make("p.why", { title: trouble }, trouble) : make("p", {}, facts.filter(Boolean).join(" · ")),
    ),
    make("div.glance", {}, loop && !isOpen && waveform(subject, false)),
    make("div.score", {}, loop && !track.playsOnce && scoreMeter(cut)),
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
  const { track, take, isAudition } = subject;
  if (isBeingChecked(track)) return make("span.badge", {}, "Checking voices…");
  if (!track.takes[0]?.isPick) return make("span.badge.bad", {}, track.settled === "empty" ? "No loop" : "Not checked");
  if (!take.isPick || isAudition) return make("span.badge", {}, "Not the pick");
  if (take.listened) return make("span.badge.good", {}, "✓ Approved");
  const approval = isServed && !isOpen && take.offers.find((offer) => offer.verb === "approve");
  return approval ? offerButton(subject, approval, "row") : make("span.badge", {}, "Passed");
}

function offerButton(subject, offer, where) {
  const button = make(`button.${offer.verb}`, { title: offer.outcome, "data-focus": where + offer.verb, onclick: () => takeUp(subject, offer) },
    offer.label,
    VERB_KEYS[offer.verb] && make("kbd", {}, VERB_KEYS[offer.verb]),
  );
  if (needsEar(offer)) Object.assign(button.dataset, { needs: subject.cut.key, heard: heard.has(subject.cut.key) });
  return button;
}

function panel(subject) {
  const { track, take, loop } = subject;
  const attention = isBeingChecked(track) ? [] : track.attention;
  const unsaid = (take?.reasons ?? []).filter((reason) => !attention.some((words) => words.includes(take.name) && words.includes(reason)));
  const remarks = [...attention, ...unsaid.map((reason) => `${take.name} is out: ${reason}.`)];
  return make("div.panel", {},
    loop && pictures(subject),
    remarks.map((remark) => make("p.why", {}, remark)),
    loop?.notes.map((note) => make("p.remark", {}, capitalised(note))),
    make("dl", {},
      loop && entry("Play", playButtons(subject)),
      take && entry("Takes", track.takes.map((rival) => takeChip(subject, rival))),
      loop?.cuts.length > 1 && entry("Cuts", loop.cuts.map((cut, index) => cutChip(subject, cut, index))),
    ),
    isServed && make("div.offers", {}, offerCards(subject)),
    loop && !subject.isAudition && checkList(subject),
  );
}

const entry = (term, items) => [make("dt", {}, term), make("dd", {}, items)];

function pictures(subject) {
  const { track, loop, isAudition } = subject;
  const hint = canSteer(subject) ? `Drag either end${loop.barStartsS.length ? " along the bars" : ""} to cut it again.` : "";
  return make("div.pictures", {},
    make("figure", {}, waveform(subject, true), make("figcaption", {}, `The whole take, with the ${track.playsOnce ? "stinger" : "loop"} in colour. ${hint}`)),
    !track.playsOnce && make("figure", {},
      make("div.seam", { onclick: () => playWrap(subject) }, !isAudition && make("img", { src: loop.wrapPicture, alt: "Spectrogram across the wrap" })),
      make("div.ruler.ends", {}, make("span", {}, "end"), make("span", {}, "start")),
      make("figcaption", {}, isAudition ? "Drawn once this cut is chosen." : "The wrap, and 3 s on each side."),
    ),
  );
}

function playButtons(subject) {
  const { track, loop, isAudition } = subject;
  const chip = (name, words, key, onclick) => make(`button.chip.sounds.${name}`, { onclick }, words, key && make("kbd", {}, key));
  return [
    !track.playsOnce && chip("", "The wrap", "w", () => playWrap(subject)),
    chip("", loop.intro && !isAudition ? "From the intro" : "From the start", "p", () => play(subject, -Infinity)),
    marksToHear(subject).map((mark) => chip(mark.failed ? "failed" : "", markWords(subject, mark), null, () => playMark(subject, mark))),
  ];
}

function takeChip({ track, take }, rival) {
  const standing = rival.isPick ? "pick" : rival.standing;
  return make("button.chip", { "aria-pressed": `${rival === take}`, "data-focus": `take${rival.name}`, onclick: () => switchTo(track, rival) },
    rival.name,
    make(`small.${rival.isPick ? "good" : rival.reasons.length ? "bad" : ""}`, {}, standing),
    rival.loop && !track.playsOnce && make("small", {}, rival.loop.cuts[0].score.toFixed(2)),
  );
}

function cutChip({ track, take, loop, cut }, other, index) {
  const [start, end] = spanOf({ loop, cut: other }).map((atS) => percent(atS / loop.takeSeconds));
  return make("button.chip", { "aria-pressed": `${other === cut}`, "data-focus": `cut${index}`, onclick: () => switchTo(track, take, other) },
    make("i.extent", { style: { background: `linear-gradient(90deg, var(--rest) ${start}, var(--wave) 0 ${end}, var(--rest) 0)` } }),
    other.words, !index && make("small.good", {}, "in use"), make("small", {}, other.score.toFixed(2)),
  );
}

// Another cut has not been checked, so all that can be done with it is to choose it.
function offersOf({ track, take, cut, isAudition }) {
  if (!isAudition) return take?.offers ?? [];
  return [{ verb: "pick", label: "Use this cut", outcome: track.outcomeOfCutting, warns: true }];
}

function offerCards(subject) {
  const { track } = subject;
  const card = (button, outcome, warns) => make("div", {}, button, make(`p.${warns ? "warns" : ""}`, {}, outcome));
  const cards = offersOf(subject).map((offer) => card(offerButton(subject, offer, "panel"), offer.outcome, offer.warns));
  const label = `Ask for ${MORE_TAKES} more takes`;
  const button = make("button", { disabled: track.more === null, "data-focus": "takes", onclick: () => askForMore(subject) }, label, make("kbd", {}, "m"));
  return [...cards, card(button, outcomeOfMore(track), false)];
}

function outcomeOfMore({ id, more }) {
  if (more === null) return `This needs a genre in pack.toml. Takes of your own go in takes/${id}.`;
  return `${more ? `${counted(more, "take")} still to be made. ` : ""}The next generate makes them.`;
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
