// Two ways to sound a loop. Each gives { at(), stop(), isGapless }, where at() is the time being heard:
// in the loop's seconds, below 0 in the intro, and counting on through the repeats.

const KEPT_BUFFERS = 12;
const START_DELAY_S = 0.03;
// Starting or stopping in mid-wave would click, and be taken for a fault in the loop.
const RAMP_S = 0.008;
const WRAP_FILE_SIDE_S = 3;
const contexts = new Map();
const buffers = new Map();
// A page on disk may read only the files that it is handed. These are by their path below loops/.
let handedFiles = null;

const canReadAudio = () => isServed || handedFiles !== null;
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

// `fromS` is as at() counts, and -Infinity is the intro's start.
async function gaplessSound({ loop, cut, fromS, repeats, isWanted }) {
  const context = contextAt(loop.rate);
  const [body, intro] = await Promise.all([
    loadBuffer(cut.audio, loop.rate),
    fromS < 0 && loadBuffer(loop.intro, loop.rate),
    context.resume(),
  ]);
  if (!isWanted()) return null;
  const onFrame = (seconds) => Math.round(seconds * loop.rate) / loop.rate;
  const startsAt = onFrame(context.currentTime + START_DELAY_S);
  const firstS = onFrame(Math.max(fromS, intro ? -intro.duration : 0));
  const fader = new GainNode(context, { gain: 0 });
  fader.gain.setValueAtTime(0, startsAt).linearRampToValueAtTime(1, startsAt + (firstS ? RAMP_S : 0));
  fader.connect(context.destination);
  const sources = [new AudioBufferSourceNode(context, { buffer: body, loop: repeats })];
  sources[0].start(startsAt + Math.max(0, -firstS), Math.max(0, firstS));
  if (intro) {
    sources.push(new AudioBufferSourceNode(context, { buffer: intro }));
    sources[1].start(startsAt, Math.max(0, intro.duration + firstS));
  }
  for (const source of sources) source.connect(fader);
  return {
    isGapless: true,
    at: () => firstS + Math.max(0, context.currentTime - (context.outputLatency || 0) - startsAt),
    stop() {
      fader.gain.cancelScheduledValues(context.currentTime).setTargetAtTime(0, context.currentTime, RAMP_S / 2);
      for (const source of sources) source.stop(context.currentTime + 5 * RAMP_S);
    },
  };
}

// An <audio> element pauses as it repeats. So a start near the wrap plays the file that spans it, and ends.
async function plainSound({ loop, cut, fromS, repeats, isWanted }) {
  const sideS = Math.min(WRAP_FILE_SIDE_S, cut.seconds);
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
    open(cut.audio, 0).catch(() => {});
  };
  player.onloadedmetadata = () => isInIntro && (player.currentTime = Math.max(0, player.duration + fromS));
  if (isInIntro) await open(loop.intro, 0);
  else await (spansWrap ? open(loop.wrapAudio, fromS - cut.seconds + sideS) : open(cut.audio, fromS));
  if (!isWanted()) return player.pause() ?? null;
  return {
    isGapless: spansWrap || !repeats,
    endsAtS: spansWrap ? cut.seconds + sideS : Infinity,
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
