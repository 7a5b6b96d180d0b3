// Two ways to sound a loop. Each gives { at(), stop() }, where at() is the time being heard: in the loop's
// seconds, below 0 in the intro, and counting on through the repeats or the ending.

const KEPT_BUFFERS = 16;
const START_DELAY_S = 0.03;
// Starting or stopping in mid-wave would click, and be taken for a fault in the loop.
const RAMP_S = 0.008;
const BLEND_S = 0.5;
const WRAP_FILE_SIDE_S = 3;
const contexts = new Map();
const buffers = new Map();
// A page on disk may read only the files that it is handed. These are by their path below loops/.
let handedFiles = null;

const canReadAudio = () => isServed || handedFiles !== null;
const intensity = () => byId("intensity").valueAsNumber;
const pathBelowLoops = (url) => decodeURIComponent(url.split("?")[0]).replace("loops/", "");

// At any other rate the loop would be resampled as a one-shot, which leaves a click at its wrap.
function contextAt(rate) {
  if (!contexts.has(rate)) contexts.set(rate, new AudioContext({ sampleRate: rate }));
  return contexts.get(rate);
}

async function readBytes(url) {
  if (!isServed) return handedFiles.get(pathBelowLoops(url)).arrayBuffer();
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return response.arrayBuffer();
}

function loadBuffer(url, rate) {
  const loading = buffers.get(url) ?? readBytes(url).then((bytes) => contextAt(rate).decodeAudioData(bytes));
  loading.catch(() => buffers.delete(url));
  buffers.delete(url);
  buffers.set(url, loading);
  if (buffers.size > KEPT_BUFFERS) buffers.delete(buffers.keys().next().value);
  return loading;
}

// `fromS` is as at() counts, and -Infinity is the intro's start. With `ends`, the ending follows the loop.
// `takeOver` is called once all is loaded. It gives the moment and the fade, or nothing if it is too late.
async function gaplessSound({ loop, fromS, repeats, ends, takeOver }) {
  const context = contextAt(loop.rate);
  const load = (urls) => Promise.all(urls.map((url) => loadBuffer(url, loop.rate)));
  const parts = [fromS < 0 ? loop.intro : [], loop.body, ends ? loop.ending : []];
  const [intro, body, ending] = await Promise.all([...parts.map(load), context.resume()]);
  const entry = takeOver();
  if (!entry) return null;
  const onFrame = (seconds) => Math.round(seconds * loop.rate) / loop.rate;
  const { context: clock = context, at = context.currentTime + START_DELAY_S } = entry;
  const startsAt = onFrame(clock === context ? at : context.currentTime + at - clock.currentTime);
  const introS = intro[0]?.duration ?? 0, bodyS = body[0].duration, firstS = onFrame(Math.max(fromS, -introS));
  const fader = new GainNode(context, { gain: 0 });
  fader.gain.setValueAtTime(0, startsAt).linearRampToValueAtTime(1, startsAt + (entry.fadeS || (firstS ? RAMP_S : 0)));
  const falling = fader.connect(new GainNode(context));
  falling.connect(context.destination);
  const layers = [intensity(), 1 - intensity()].map((gain) => new GainNode(context, { gain }));
  const place = (buffers, atS, loop) => buffers.map((buffer, layer) => {
    const source = new AudioBufferSourceNode(context, { buffer, loop });
    (buffers.length > 1 ? source.connect(layers[layer]) : source).connect(fader);
    source.start(startsAt + Math.max(0, atS - firstS), Math.max(0, firstS - atS));
    return source;
  });
  const sources = [...place(intro, -introS), ...place(body, 0, repeats), ...place(ending, bodyS)];
  let stopsAt = Infinity;
  return {
    endsAtS: repeats ? Infinity : bodyS + (ending[0]?.duration ?? 0),
    // `outputLatency` is not taken off: reading it while a sound starts can hang the tab in Firefox.
    at: () => firstS + Math.max(0, context.currentTime - startsAt),
    blend: () => [intensity(), 1 - intensity()].forEach((gain, layer) => layers[layer].gain.setTargetAtTime(gain, context.currentTime, BLEND_S / 3)),
    // `atS` is as at() counts. The moment is returned, since the clock may have moved on by the next reading.
    stop(atS, fadeS = 2 * RAMP_S) {
      const at = atS === undefined ? context.currentTime : startsAt + atS - firstS;
      if (at > stopsAt) return {};
      stopsAt = at;
      falling.gain.setValueAtTime(1, at).linearRampToValueAtTime(0, at + fadeS);
      for (const source of sources) source.stop(at + fadeS);
      return { context, at };
    },
  };
}

// An <audio> element pauses as it repeats. So a start near the wrap plays the file that spans it, and ends.
async function plainSound({ loop, fromS, repeats, takeOver }) {
  const { cut } = loop, sideS = Math.min(WRAP_FILE_SIDE_S, cut.seconds);
  const spansWrap = repeats && fromS >= cut.seconds - sideS;
  const player = new Audio();
  let isInIntro = fromS < 0, laps = 0, lastS = 0;
  const open = (url, atS) => {
    Object.assign(player, { src: url, currentTime: atS, loop: repeats && !spansWrap && !isInIntro });
    return player.play();
  };
  player.onended = () => {
    if (!isInIntro) return;
    isInIntro = false;
    open(loop.body[0], 0).catch(() => {});
  };
  player.onloadedmetadata = () => isInIntro && (player.currentTime = Math.max(0, player.duration + fromS));
  if (isInIntro) await open(loop.intro[0], 0);
  else await (spansWrap ? open(loop.wrapAudio, fromS - cut.seconds + sideS) : open(loop.body[0], fromS));
  if (!takeOver()) return player.pause() ?? null;
  return {
    mayPause: repeats && !spansWrap,
    endsAtS: spansWrap ? cut.seconds + sideS : repeats ? Infinity : cut.seconds,
    at() {
      if (isInIntro) return player.currentTime - player.duration;
      if (spansWrap) return cut.seconds - sideS + player.currentTime;
      if (player.currentTime < lastS - cut.seconds / 2) laps++;
      lastS = player.currentTime;
      return laps * cut.seconds + lastS;
    },
    stop: () => player.pause(),
  };
}
