// What stands above the tracks and below them.

const SETTLED_WORDS = { approved: "approved", passing: "passed", doubtful: "needs a look", unchecked: "not checked", empty: "no loop" };

function linkTo(track, words) {
  const onclick = (event) => {
    event.preventDefault();
    setOpen(track, true);
    bringIntoView(track, "start");
  };
  return make("a", { href: `#track-${track.id}`, onclick }, words);
}

function drawOverview() {
  const picks = pack.tracks.map((track) => track.takes[0]).filter((take) => take?.isPick);
  const approved = picks.filter((take) => take.listened).length;
  const wanting = pack.tracks.filter((track) => track.attention.length && !isBeingChecked(track));
  const need = ([words, tracks]) => {
    const names = tracks.length > 3 ? `${tracks.length} tracks` : tracks.map((track) => track.title).join(", ");
    return make("li", { "data-settled": tracks[0].settled }, linkTo(tracks[0], names), make("span", {}, words));
  };
  const needs = [
    ...[...Map.groupBy(wanting, (track) => track.attention.join(" "))].map(need),
    ...pack.attention.map((words) => make("li", {}, make("b", {}, "The pack"), make("span", {}, words))),
  ];
  const calm = !pack.tracks.length ? "This pack has no tracks yet. Add a [[track]] to pack.toml."
    : approved === pack.tracks.length ? 'Every track is approved by ear, so your description may call the loops "seamless".'
    : "Nothing needs attention. Play a track, and approve it once you have heard its wrap.";
  document.title = `${pack.title}: review`;
  fill(byId("overview"),
    make("h1", {}, pack.title),
    make("p.tally", {}, `${pack.tally} · ${approved}\u00a0approved`),
    make("div.strip", { "aria-hidden": "true" }, pack.tracks.map((track) => make("i", { "data-settled": track.settled, title: `${track.title}: ${SETTLED_WORDS[track.settled]}` }))),
    needs.length ? make("section.attention", {}, make("h2", {}, "Needs attention"), make("ul", {}, needs)) : make("p.calm", {}, calm),
    !isServed && readOnlyNote(),
  );
}

function readOnlyNote() {
  const chooser = make("input", { type: "file", webkitdirectory: true, hidden: true, onchange: () => handOver(chooser.files) });
  return make("p.read-only", {},
    "This copy only plays and shows. To decide, run ",
    make("code", {}, "loopkiln review ."), " in the pack's folder. ",
    !handedFiles && ["From disk, the wrap plays with no gap but a whole loop may pause as it repeats, unless you ",
      make("button.link", { onclick: () => chooser.click() }, "let this page read the loops folder"), ".", chooser],
  );
}

function handOver(files) {
  const belowLoops = (file) => file.webkitRelativePath.split("/").slice(-2).join("/");
  const found = new Map([...files].map((file) => [belowLoops(file), file]));
  const loops = pack.tracks.flatMap((track) => track.takes).flatMap((take) => take.loop?.body ?? []);
  if (!loops.every((url) => found.has(pathBelowLoops(url)))) return notify("That is not this pack's loops folder.", true);
  handedFiles = found;
  draw();
  notify("Loops now repeat with no gap. Nothing leaves this machine.");
}

let notesDrawn;

function drawNotes() {
  if (notesDrawn === (notesDrawn = JSON.stringify([pack.voiceStatement, pack.voiceTable]))) return;
  const [heads, ...lines] = pack.voiceTable;
  const line = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  const table = make("table");
  fill(byId("notes"),
    make("h2", {}, "How the pick is made"),
    make("p", {}, `${pack.pickRule} ${wrapScaleWords()} Voices are looked for in that order until a take is clear; `, make("code", {}, "loopkiln check . --all"), " looks in every take."),
    make("h2", {}, "What the voice detectors miss"),
    make("p", {}, pack.voiceStatement, !pack.voicePlot && [" ", make("code", {}, "loopkiln calibrate ."), " tests them."]),
    pack.voicePlot && [
      make("img.plot", { src: pack.voicePlot, alt: "The share of loops in which each control was caught, by level" }),
      make("details", { ontoggle: () => fill(table, line("th", heads), lines.map((cells) => line("td", cells))) },
        make("summary", {}, "The quietest level at which each control was caught"), table),
    ],
  );
}
