// Plays the music in this folder with Web Audio. An ES module with no dependencies.
//
//   import { loadMusic } from "./music/music.js";
//   const music = await loadMusic();
//   music.play("town");        // a track's id. A change waits for the next bar
//   music.setIntensity(0.3);   // from 0, the calm layer, to 1, the full mix
//   music.stinger("victory");  // once, over ducked music
//   music.finish();            // on the ending, when the loop next comes round
//   music.stop();
//
// The volume is music.output.gain.value. Browsers keep a page silent until its first click or key press.

const FADE_OUT_S = 0.25;
const CROSSFADE_S = 2;
const SPLICE_S = 0.01;
const BLEND_S = 0.5;
const DUCK_S = 0.15;
const DUCKED = 0.3;
// Nothing is scheduled sooner than this, so that all the layers start on one frame.
const NOTICE_S = 0.05;
// Firefox refuses times much later than this.
const NEVER_S = 4e6;
// A decoded minute takes 23 MB in each layer, so only the tracks that were last used are kept.
const TRACKS_KEPT = 4;

/** Reads music.json beside this file, and returns its Music. `options` are those of the class. */
export async function loadMusic(options) {
  return new Music(JSON.parse(new TextDecoder().decode(await download("music.json"))), options);
}

async function download(name) {
  const response = await fetch(new URL(`./${name}`, import.meta.url));
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  return response.arrayBuffer();
}

/** One playing of a track, an ending or a stinger: all its layers, started on one frame. */
class Voice {
  #sources = [];
  #falling;
  gains = new Map();

  constructor(into, buffers, { id, loop, bar, ending, isEnding = false, at, from = 0, fadeIn = 0 }) {
    const { context } = into;
    Object.assign(this, { id, loop, bar, ending, isEnding, at, from });
    const rising = new GainNode(context);
    rising.connect((this.#falling = new GainNode(context))).connect(into);
    if (fadeIn) rising.gain.setValueAtTime(0, at).linearRampToValueAtTime(1, at + fadeIn);
    for (const [layer, buffer] of buffers) {
      const points = loop && { loop: true, loopStart: loop.start, loopEnd: loop.end };
      const [source, level] = [new AudioBufferSourceNode(context, { buffer, ...points }), new GainNode(context)];
      source.connect(level).connect(rising);
      source.start(at, from);
      this.#sources.push(source);
      this.gains.set(layer, level.gain);
    }
    this.ended = new Promise((resolve) => (this.#sources[0].onended = () => resolve(this.#falling.disconnect())));
  }

  /** The time of the first bar line from `time` on. With no pulse, that is `time` itself. */
  nextBar(time) {
    const origin = this.at - this.from + this.loop.start;
    return this.bar ? origin + Math.ceil((time - origin) / this.bar) * this.bar : time;
  }

  /** The first time from `time` on at which the loop ends. */
  nextWrap(time) {
    const [first, length] = [this.at - this.from + this.loop.end, this.loop.end - this.loop.start];
    return first + Math.max(0, Math.ceil((time - first) / length)) * length;
  }

  /** Fades out from `at`, in place of any fade that has yet to begin. */
  leave(at, seconds) {
    this.leaves = at;
    this.#falling.gain.cancelScheduledValues(0).setValueAtTime(1, at).linearRampToValueAtTime(0, at + seconds);
    for (const source of this.#sources) source.stop(at + seconds);
  }
}

export class Music {
  #tracks;
  #load;
  #loaded = new Map();
  #duck;
  #intensity = 1;
  #stems = new Map();
  // The music's voices, oldest first. The last may be waiting for its bar.
  #voices = [];
  #stinger;
  // Counts the calls, so that one which was still loading when another came does nothing.
  #calls = 0;
  #stops = 0;

  /** `context` is the game's own AudioContext, and `load` gives an AudioBuffer for a file's name. */
  constructor(score, { context = new AudioContext({ sampleRate: score.rate }), load } = {}) {
    this.context = context;
    this.output = new GainNode(context);
    this.#duck = new GainNode(context);
    this.#duck.connect(this.output).connect(context.destination);
    this.#tracks = new Map(Object.entries(score.tracks));
    this.#load = load ?? (async (name) => context.decodeAudioData(await download(name)));
    for (const event of ["pointerup", "keydown"]) addEventListener(event, () => context.resume(), true);
  }

  /** Plays a track from its intro, on the next bar of the one that is playing. With `from`, jumps to that second. */
  async play(id, from) {
    const call = ++this.#calls;
    const [layers, ending] = await this.preload(id);
    if (call !== this.#calls) return;
    const old = this.#callOffChange();
    const follows = from === undefined && old?.loop;
    if (follows && old.id === id) return;
    const at = follows ? this.#onFrame(old.nextBar(this.#soon())) : this.#soon();
    const fadeIn = from ? SPLICE_S : follows && !old.bar ? CROSSFADE_S : 0;
    old?.leave(at, fadeIn || FADE_OUT_S);
    this.#add(layers, { ...this.#tracks.get(id), id, ending, at, from, fadeIn });
  }

  /** Blends from the calm layer, at 0, to the full mix, at 1. A track with no calm layer stays as it is. */
  setIntensity(intensity) {
    this.#intensity = Math.max(0, Math.min(1, intensity));
    for (const voice of this.#voices) this.#blend(voice);
  }

  /** Sets a stem's level from 0 to 1, in every track that has a stem of that name. */
  setStem(stem, level) {
    this.#stems.set(stem, Math.max(0, Math.min(1, level)));
    this.setIntensity(this.#intensity);
  }

  /** Plays a stinger at once, and turns the music down until it is over. */
  async stinger(id) {
    const stops = this.#stops;
    const [[mix]] = await this.preload(id);
    if (stops !== this.#stops) return;
    const at = this.#soon();
    this.#stinger?.leave(at, SPLICE_S);
    this.#stinger = new Voice(this.output, [mix], { at });
    this.#duck.gain.cancelScheduledValues(at).setTargetAtTime(DUCKED, at, DUCK_S / 3);
    this.#duck.gain.setTargetAtTime(1, at + mix[1].duration, DUCK_S / 3);
  }

  /** Plays the ending in place of the next repeat, or fades out from the next bar. Resolves when that is over. */
  async finish() {
    this.#calls++;
    const old = this.#callOffChange();
    if (!old?.loop) return old?.ended;
    if (!old.ending.length) {
      old.leave(old.nextBar(this.#soon()), CROSSFADE_S);
      return old.ended;
    }
    const at = this.#onFrame(old.nextWrap(this.#soon()));
    old.leave(at, SPLICE_S);
    return this.#add(old.ending, { id: old.id, isEnding: true, at, fadeIn: SPLICE_S }).ended;
  }

  /** Fades everything out now. */
  stop() {
    this.#calls++;
    this.#stops++;
    const at = this.#soon();
    this.#callOffChange()?.leave(at, FADE_OUT_S);
    this.#stinger?.leave(at, FADE_OUT_S);
    this.#stinger = null;
    this.#duck.gain.cancelScheduledValues(at).setTargetAtTime(1, at + FADE_OUT_S, DUCK_S / 3);
  }

  /** Fetches and decodes a track ahead of time. The calls above do so when they must. */
  async preload(id) {
    const track = this.#tracks.get(id);
    if (!track) throw new Error(`There is no track "${id}". There are: ${[...this.#tracks.keys()].join(", ")}`);
    const all = (files) => Promise.all(Object.entries(files ?? {}).map(async ([layer, name]) => [layer, await this.#load(name)]));
    const loading = this.#loaded.get(id) ?? Promise.all([all(track.layers), all(track.ending)]);
    this.#loaded.delete(id);
    this.#loaded.set(id, loading);
    if (this.#loaded.size > TRACKS_KEPT) this.#loaded.delete(this.#loaded.keys().next().value);
    loading.catch(() => this.#loaded.delete(id));
    return loading;
  }

  /** What is heard now, or null: its id, whether that is its ending, and the seconds since its file began. */
  get playing() {
    const now = this.context.currentTime;
    const voice = this.#voices.findLast(({ at }) => at <= now + NOTICE_S);
    return voice ? { id: voice.id, isEnding: voice.isEnding, seconds: now - voice.at + voice.from } : null;
  }

  #soon() {
    return this.#onFrame(this.context.currentTime + NOTICE_S);
  }

  #onFrame(time) {
    return Math.round(time * this.context.sampleRate) / this.context.sampleRate;
  }

  /** Undoes a change that has not begun, and returns the voice that then goes on, if any. */
  #callOffChange() {
    const soon = this.#soon();
    if (this.#voices.at(-1)?.at > soon) this.#voices.pop().leave(0, 0);
    const voice = this.#voices.at(-1);
    if (voice?.leaves <= soon) return undefined;
    voice?.leave(NEVER_S, 0);
    return voice;
  }

  #add(buffers, settings) {
    const voice = new Voice(this.#duck, buffers, settings);
    this.#voices.push(voice);
    voice.ended.then(() => (this.#voices = this.#voices.filter((other) => other !== voice)));
    this.#blend(voice, true);
    return voice;
  }

  // The layers share their waveform, so gains that add up to 1 keep the level. Stems stand in for the mix.
  #blend({ gains }, atOnce) {
    const intensity = gains.has("calm") ? this.#intensity : 1;
    const level = (layer) => this.#stems.get(layer) ?? 1;
    const usesStems = [...gains.keys()].some((layer) => level(layer) < 1);
    for (const [layer, gain] of gains) {
      const value = layer === "calm" ? 1 - intensity : intensity * level(layer) * (usesStems === (layer !== "mix"));
      if (atOnce) gain.value = value;
      else gain.setTargetAtTime(value, this.context.currentTime, BLEND_S / 3);
    }
  }
}
