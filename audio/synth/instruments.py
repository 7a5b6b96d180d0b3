"""Single notes and drum hits, as mono samples that start and end at zero."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from audio.clip import Samples

TABLE_SIZE = 4096


@dataclass(frozen=True)
class Tone:
    """An instrument's sound. Harmonic n has the amplitude n ** -rolloff. A struck tone dulls as it dies."""

    rolloff: float
    attack_s: float
    decay_s: float
    release_s: float
    odd_only: bool = False
    struck: bool = False


TONES = {
    "square": Tone(1.0, 0.003, 0.9, 0.02, odd_only=True),
    "triangle": Tone(2.0, 0.004, 2.0, 0.02, odd_only=True),
    "saw": Tone(1.2, 0.006, 0.7, 0.05),
    "pluck": Tone(1.2, 0.002, 0.45, 0.2, struck=True),
    "keys": Tone(1.7, 0.003, 1.0, 0.15, struck=True),
    "bell": Tone(2.2, 0.002, 0.9, 0.5, odd_only=True, struck=True),
    "bass": Tone(1.8, 0.005, 0.9, 0.05, struck=True),
    "strings": Tone(1.7, 0.08, 12.0, 0.25),
    "pad": Tone(2.1, 2.5, 60.0, 3.5),
}


@lru_cache(maxsize=256)
def note(instrument: str, midi_pitch: int, seconds: float, rate: int) -> Samples:
    """Plays one note, which lasts `seconds` and then its release."""
    tone = TONES[instrument]
    hertz = 440 * 2 ** ((midi_pitch - 69) / 12)
    time = np.arange(round((seconds + tone.release_s) * rate)) / rate
    phase = (time * hertz * TABLE_SIZE).astype(np.int64) % TABLE_SIZE
    wave = _wavetable(tone.rolloff, tone.odd_only, hertz, rate)[phase]
    if tone.struck:
        dull = _wavetable(tone.rolloff + 2, tone.odd_only, hertz, rate)[phase]
        wave = dull + (wave - dull) * np.exp(-3 * time / tone.decay_s)
    attack = np.minimum(time / tone.attack_s, 1)
    release = np.clip((time[-1] - time) / tone.release_s, 0, 1)
    return np.asarray(wave * attack * release * np.exp(-time / tone.decay_s), dtype=np.float32)


@lru_cache(maxsize=16)
def drum(name: str, rate: int) -> Samples:
    """Plays one hit of "kick", "snare" or "hat"."""
    time = np.arange(round(0.3 * rate)) / rate
    noise = np.random.default_rng(0).standard_normal(len(time) + 1)
    if name == "kick":
        hit = np.sin(2 * np.pi * (48 * time + 2.2 * (1 - np.exp(-time / 0.025)))) * np.exp(-time / 0.08)
    elif name == "snare":
        hit = (0.3 * noise[1:] + 0.5 * np.sin(2 * np.pi * 190 * time)) * np.exp(-time / 0.05)
    else:
        hit = 0.12 * np.diff(noise) * np.exp(-time / 0.018)
    return np.asarray(hit * np.minimum(time / 0.001, 1) * (1 - time / time[-1]), dtype=np.float32)


def _wavetable(rolloff: float, odd_only: bool, hertz: float, rate: int) -> np.ndarray:
    harmonics = np.arange(1, max(2, min(40, int(0.45 * rate / hertz))), 2 if odd_only else 1)
    spectrum = np.zeros(TABLE_SIZE // 2 + 1, complex)
    spectrum[harmonics] = -1j * harmonics.astype(float) ** -rolloff
    table = np.fft.irfft(spectrum)
    return np.asarray(table / np.abs(table).max())
