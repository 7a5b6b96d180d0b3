"""Turns speech into singing, humming and choirs with the WORLD vocoder, and plays instruments the same way.

The instruments are there so that the vocoder's own sound is no sign of a voice.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyworld
from scipy import ndimage, signal

from audio.clip import Samples
from checks.voice.pieces import RATE
from training.melody import (
    STEPS_PER_S,
    Contour,
    Note,
    level_curve,
    pitch_curve,
    random_notes,
    wander,
)

Style = Literal["words", "vowels", "long_vowels", "hum"]

STEP_MS = 1000 / STEPS_PER_S
# The shortest and the longest usual note.
NOTE_S = {"words": (0.22, 0.8), "vowels": (0.22, 1.3), "long_vowels": (1, 4), "hum": (0.22, 2)}
BINS = 513
HERTZ = np.linspace(0, RATE / 2, BINS)


@dataclass(frozen=True, eq=False)
class Timbre:
    """An analysed sound: log power by (step, bin), pitch in Hz or 0, and each syllable's loudest step."""

    envelope: Contour
    pitch_hz: Contour
    nuclei: list[int]

    @property
    def pitch(self) -> float:
        """The median pitch, as a MIDI number."""
        return float(69 + 12 * np.log2(np.median(self.pitch_hz[self.pitch_hz > 0]) / 440))


def analyse(sound: Samples) -> Timbre:
    """Splits a sound into WORLD's spectral envelope and pitch, and finds its syllables."""
    wave = sound.astype(np.float64)
    rough, times = pyworld.dio(wave, RATE, f0_ceil=1100, frame_period=STEP_MS)
    pitch_hz = pyworld.stonemask(wave, rough, times, RATE)
    power = pyworld.cheaptrick(wave, pitch_hz, times, RATE) + 1e-14
    loudness = ndimage.gaussian_filter1d(np.log(power[:, 16:200].sum(axis=1)), 2)
    peaks, _ = signal.find_peaks(loudness, height=loudness.max() - 4, distance=10, prominence=0.5)
    return Timbre(np.log(power), pitch_hz, [int(peak) for peak in peaks if pitch_hz[peak]])


def sing(rng: np.random.Generator, source: Timbre, style: Style, seconds: float) -> Samples:
    """Sings a random melody in the voice of `source`."""
    steps = round(seconds * STEPS_PER_S)
    centre = source.pitch + rng.uniform(0, 16 if style in ("words", "vowels") else 9)
    note_s = np.exp(rng.uniform(*np.log(NOTE_S[style])))
    return _perform(rng, source, style, random_notes(rng, steps, min(centre, 77), note_s), steps)


def choir(rng: np.random.Generator, sources: list[Timbre], seconds: float) -> Samples:
    """Makes a choir, in which each source sings one part of the same slow chords, several times over."""
    steps = round(seconds * STEPS_PER_S)
    line = random_notes(rng, steps, rng.uniform(46, 55), rng.uniform(0.8, 3))
    style: Style = ("vowels", "vowels", "words", "hum")[rng.integers(4)]
    intervals = (0, 7, 12, rng.choice([15, 16]), 19, 24) if rng.random() < 0.75 else (0, 12, 24)
    total = np.zeros(round(seconds * RATE), np.float32)
    frames = np.arange(len(total))
    for source in sources:
        wanted = source.pitch + rng.uniform(0, 13) - line[0].pitch
        up = intervals[int(np.abs(np.array(intervals) - wanted).argmin())]
        part = _perform(rng, source, style, [Note(n.first, n.end, n.pitch + up, n.tied) for n in line], steps)
        for _ in range(rng.integers(1, 5)):
            delay = signal.resample(wander(rng, steps, 12), len(total)) * rng.uniform(5, 30) + rng.uniform(
                0, 900
            )
            total += np.interp(frames - delay, frames, part).astype(np.float32) / (part.std() + 1e-9)
    return total


def play(rng: np.random.Generator, instrument: Timbre, seconds: float) -> Samples:
    """Plays a melody in the tone of an instrument's analysed notes."""
    steps = round(seconds * STEPS_PER_S)
    notes = random_notes(rng, steps, instrument.pitch, rng.uniform(0.22, 1.3))
    power = instrument.envelope.max(axis=1)
    sounding = np.flatnonzero((instrument.pitch_hz > 0) & (power > np.median(power)))
    first = int(rng.choice(sounding))
    envelope = _read(instrument.envelope, np.clip(first + 3 * wander(rng, steps, 30), 0, len(power) - 1))
    pitch = pitch_curve(rng, notes, steps, rng.uniform(0.1, 0.7))
    return _vocode(rng, _evened(envelope, 1), pitch, level_curve(rng, notes, steps), np.ones(steps, bool))


def transposed(rng: np.random.Generator, singer: Timbre, seconds: float) -> Samples:
    """Sings a real singer's own line, slower and higher, with the vowels unchanged."""
    steps, sung = round(seconds * STEPS_PER_S), np.flatnonzero(singer.pitch_hz)
    positions = np.arange(steps) / rng.uniform(1, 2.2) % (len(singer.pitch_hz) - 1)
    pitch = np.interp(positions, sung, 69 + 12 * np.log2(singer.pitch_hz[sung] / 440))
    vibrato = np.sin(
        np.arange(steps) * 2 * np.pi * rng.uniform(4.8, 6.6) / STEPS_PER_S + wander(rng, steps, 30)
    )
    pitch += min(rng.uniform(2, 14), 79 - singer.pitch) + rng.choice([0, 0.3, 0.7]) * vibrato
    voiced = singer.pitch_hz[np.rint(positions).astype(int)] > 0
    return _vocode(rng, _read(singer.envelope, positions), pitch, np.ones(steps), voiced)


def _perform(
    rng: np.random.Generator, source: Timbre, style: Style, notes: list[Note], steps: int
) -> Samples:
    voiced = np.ones(steps, bool)
    if style == "words":
        positions = _syllable_positions(rng, source, notes, steps)
        envelope = _evened(_read(source.envelope, positions), rng.uniform(0.3, 0.7))
        voiced = source.pitch_hz[np.rint(positions).astype(int)] > 0
    else:
        envelope = _evened(_sustained_sounds(rng, source, style, notes, steps), 1)
    tract = np.exp(rng.normal(0.02, 0.05) + 0.012 * wander(rng, steps, 12))
    bins = np.minimum(np.arange(BINS) / tract[:, None], BINS - 1).astype(int)
    ring = rng.choice([0, 0, 1.5, 3]) * np.exp(-(((HERTZ - rng.uniform(2600, 3300)) / 450) ** 2))
    envelope = np.take_along_axis(envelope, bins, axis=1) + (0 if style == "hum" else ring)
    return _vocode(rng, envelope, pitch_curve(rng, notes, steps), level_curve(rng, notes, steps), voiced)


def _syllable_positions(rng: np.random.Generator, source: Timbre, notes: list[Note], steps: int) -> Contour:
    """Where in the speech each step is: consonants keep their pace, and a vowel fills its note."""
    knots, first = [], int(rng.integers(len(source.nuclei)))
    syllable = first
    for note in notes:
        nucleus, edge = source.nuclei[syllable % len(source.nuclei)], min(9, (note.end - note.first) // 3)
        knots += [(note.first, nucleus - 12), (note.first + edge, nucleus - 2)]
        knots += [(note.end - edge, nucleus + 3), (note.end - 1, nucleus + 8)]
        syllable += 1
    return np.asarray(np.interp(np.arange(steps), *np.transpose(knots)).clip(0, len(source.envelope) - 1))


def _sustained_sounds(
    rng: np.random.Generator, source: Timbre, style: Style, notes: list[Note], steps: int
) -> Contour:
    """Vowels come from syllables' nuclei, and hums from the speaker's most nasal steps."""
    choices = np.array(source.nuclei)
    if style == "hum":
        power = np.exp(source.envelope)
        low, high = power[:, 6:28].sum(axis=1), power[:, 36:250].sum(axis=1)
        steady = ndimage.binary_erosion(source.pitch_hz > 0, iterations=2) & (low > 0.03 * low.max())
        choices = np.argsort(np.where(steady, high / low, np.inf))[: max(1, steady.sum() // 6)]
    positions, changes = np.full(steps, float(rng.choice(choices))), rng.choice([0, 0.3, 1])
    for note in notes:
        if rng.random() < changes:
            positions[note.first :] = rng.choice(choices)
    positions = np.clip(positions + 0.8 * wander(rng, steps, 15), 0, len(source.envelope) - 1)
    return np.asarray(ndimage.uniform_filter1d(_read(source.envelope, positions), 9, axis=0))


def _read(envelope: Contour, positions: Contour) -> Contour:
    below = positions.astype(int)
    share = (positions - below)[:, None]
    return np.asarray(
        envelope[below] * (1 - share) + envelope[np.minimum(below + 1, len(envelope) - 1)] * share
    )


def _evened(envelope: Contour, share: float) -> Contour:
    return np.asarray(envelope - share * np.log(np.exp(envelope).sum(axis=1, keepdims=True)))


def _vocode(
    rng: np.random.Generator, envelope: Contour, pitch: Contour, level: Contour, voiced: np.ndarray
) -> Samples:
    pitch_hz = 440 * 2 ** ((pitch - 69) / 12)
    # A high voice opens its first formant up to the note, so the fundamental is never left weak.
    fundamental = rng.uniform(0, 2) * np.exp(-((HERTZ / pitch_hz[:, None] - 1) ** 2) * 4)
    brightness = np.outer(rng.normal(0, 0.4) + 0.6 * (level - 0.7), np.log2(1 + HERTZ / 500))
    power = np.exp(envelope + fundamental + brightness) * (level[:, None] ** 2 + 1e-8)
    breath = np.interp(
        HERTZ, [0, 3000, 8000], [rng.uniform(-60, -30), rng.uniform(-30, -6), rng.uniform(-10, 0)]
    )
    noise = np.where(voiced[:, None], 10 ** (breath / 20), 0.9999)
    wave = pyworld.synthesize(pitch_hz * voiced, np.ascontiguousarray(power), noise, RATE, STEP_MS)
    return np.asarray(wave / np.abs(wave).max(), np.float32)
