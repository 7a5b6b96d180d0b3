// The page's controls. This follows music.js, the module that buyers get, and plays everything through it.
const LEAD_IN_S = 4;
const SEAM_S = 0.02;
const find = (selector, within = document) => within.querySelector(selector);
const { score, overrun } = JSON.parse(find("#score").textContent);
const rows = [...document.querySelectorAll("li[data-id]")];
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
let music, wanted;

// Browsers differ in how much of an MP3's padding they trim, so neither end of one can be trusted. A loop's
// runs on past its wrap, and that stretch takes the place of the loop's start. An ending's begins early.
async function load(name) {
  const { textContent, dataset } = find(`script[data-name="${name}"]`);
  const buffer = await music.context.decodeAudioData(Uint8Array.from(atob(textContent), (c) => c.charCodeAt(0)).buffer);
  const frames = (seconds) => Math.round(seconds * buffer.sampleRate);
  const [start, end, copied, seam] = [+dataset.start, +dataset.end, overrun / 2, SEAM_S].map(frames);
  for (let channel = 0; channel < buffer.numberOfChannels; channel++) {
    const samples = buffer.getChannelData(channel);
    if ("ending" in dataset) samples.copyWithin(0, frames(overrun)).fill(0, -frames(overrun));
    for (let at = 0; end && at < copied; at++) {
      samples[start + at] += (samples[end + at] - samples[start + at]) * Math.min(1, (copied - at) / seam);
    }
  }
  return buffer;
}

/** Makes a call on the module for a row, and says so there if the browser cannot. */
async function act(row, call) {
  try {
    music ??= new Music(score, { load });
    music.context.resume();
    applySliders();
    await call(row.dataset.id, score.tracks[row.dataset.id].loop);
  } catch {
    row.dataset.broken = "this browser cannot play it";
  }
}

async function play(id, from) {
  wanted = id;
  await music.play(id, from);
}

function stop() {
  wanted = null;
  music?.stop();
}

function applySliders() {
  music?.setIntensity(+(find("#intensity")?.value ?? 1));
  music?.output.gain.setTargetAtTime(find("#volume").value ** 2, music.context.currentTime, SEAM_S);
}

/** Where the music is: the seconds into its loop, and words for any other part. */
function place({ id, isEnding, seconds }) {
  const { start } = score.tracks[id].loop ?? { start: 0 };
  const length = +find(`li[data-id="${id}"] .seek`).dataset.seconds;
  const rounds = (seconds - start) / length;
  if (isEnding || rounds < 0) return { id, share: +isEnding, time: clock(Math.max(0, seconds)), words: isEnding ? "ending" : start ? "intro" : "" };
  const words = rounds >= 1 && score.tracks[id].loop ? `repeat ${Math.floor(rounds)}` : "";
  return { id, share: rounds % 1, time: `${clock((rounds % 1) * length)} / ${clock(Math.round(length))}`, words };
}

function draw() {
  const now = music?.playing && wanted ? place(music.playing) : null;
  const show = (element, text) => element.textContent === text || (element.textContent = text);
  for (const row of rows) {
    const [isPlaying, seek] = [row.dataset.id === now?.id, find(".seek", row)];
    const words = row.dataset.broken ?? (isPlaying ? now.words : now && row.dataset.id === wanted ? "on the next bar" : "");
    show(find("output", row), words && ` · ${words}`);
    find(".play", row).setAttribute("aria-pressed", isPlaying);
    row.style.setProperty("--played", `${isPlaying ? 100 * now.share : 0}%`);
    if (!seek.matches(":active")) seek.value = isPlaying ? now.share * seek.dataset.seconds : 0;
  }
  show(find("#now"), now ? score.tracks[now.id].title : "Nothing is playing");
  show(find("#time"), now?.time ?? "");
}

for (const row of rows) {
  const on = (selector, event, call) => find(selector, row)?.addEventListener(event, () => act(row, call));
  const toWrap = (id, loop) => play(id, Math.max(loop.start, loop.end - LEAD_IN_S));
  on(".play", "click", (id, loop) => {
    const now = wanted && music.playing?.id;
    if (now === id && wanted === id) return stop();
    return !loop && now && score.tracks[now].loop ? music.stinger(id) : play(id);
  });
  on(".seek", "change", (id, loop) => play(id, (loop?.start ?? 0) + +find(".seek", row).value));
  on(".wrap", "click", toWrap);
  on(".ending", "click", (id, loop) => toWrap(id, loop).then(() => wanted === id && music.finish()));
}
find("#stop").addEventListener("click", stop);
find("#controls").addEventListener("input", applySliders);
setInterval(draw, 50);
