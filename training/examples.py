"""Mixes training examples, afresh each time: music, and on it a voice, an instrument or nothing.

Whatever is laid on the music goes through the same effects, so that only being a voice sets a voice apart.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import soxr
from scipy import fft, ndimage

from audio.clip import Samples, db_to_amplitude
from checks.voice.detectors import CHOIR, NO_VOICE, SPEECH, SUNG, TUNED_HOP_FRAMES
from checks.voice.pieces import PIECE_FRAMES, RATE, levelled
from training.banks import Banks

Choice = TypeVar("Choice")

STEP_FRAMES = 2 * TUNED_HOP_FRAMES
UNSURE = -100


@dataclass(frozen=True)
class Layer:
    """A kind of sound to lay on music. Up to `most_lines` of it play at once; `hummed` closes the mouth."""

    bank: str
    label: int
    levels_db: tuple[float, float]
    most_lines: int = 1
    hummed: bool = False


SOLO_DB, ENSEMBLE_DB, DECOY_DB = (-10, 3), (-7, 5), (-8, 8)
# Each with its share.
VOICES = {
    Layer("speech", SPEECH, (-17, -5)): 26,
    Layer("phrases", SPEECH, (-17, -3)): 7,
    Layer("shouts", SPEECH, (-12, 2)): 7,
    Layer("whispers", SPEECH, (-12, 0)): 2,
    Layer("pop", SUNG, SOLO_DB): 12,
    Layer("lead_stems", SUNG, SOLO_DB): 3,
    Layer("chanters", SUNG, (-12, 2)): 6,
    Layer("soloists", SUNG, SOLO_DB): 6,
    Layer("choristers", SUNG, SOLO_DB): 8,
    Layer("transposed", SUNG, SOLO_DB): 3,
    Layer("sung_notes", SUNG, SOLO_DB): 2,
    Layer("long_vowels", SUNG, ENSEMBLE_DB): 6,
    Layer("vocoded_songs", SUNG, SOLO_DB): 2,
    Layer("vocoded_hums", SUNG, ENSEMBLE_DB): 3,
    Layer("hummed_notes", SUNG, ENSEMBLE_DB): 2,
    Layer("chanters", SUNG, ENSEMBLE_DB, hummed=True): 4,
    Layer("soloists", SUNG, ENSEMBLE_DB, hummed=True): 2,
    Layer("choristers", SUNG, ENSEMBLE_DB, hummed=True): 3,
    Layer("pop", SUNG, ENSEMBLE_DB, hummed=True): 3,
    Layer("choir", CHOIR, ENSEMBLE_DB): 10,
    Layer("other_choirs", CHOIR, ENSEMBLE_DB): 3,
    Layer("backing_stems", CHOIR, ENSEMBLE_DB): 3,
    Layer("choristers", CHOIR, ENSEMBLE_DB, most_lines=5): 5,
    Layer("soloists", CHOIR, ENSEMBLE_DB, most_lines=5): 2,
    Layer("pop", CHOIR, ENSEMBLE_DB, most_lines=5): 3,
    Layer("long_vowels", CHOIR, ENSEMBLE_DB, most_lines=5): 3,
    Layer("sung_notes", CHOIR, ENSEMBLE_DB, most_lines=5): 1,
    Layer("choir_notes", CHOIR, ENSEMBLE_DB): 5,
    Layer("sampled_choirs", CHOIR, ENSEMBLE_DB): 4,
    Layer("vocoded_choirs", CHOIR, ENSEMBLE_DB): 3,
    Layer("songs", SUNG, (0, 20)): 2,
}
DECOYS = {
    Layer("solos", NO_VOICE, DECOY_DB): 20,
    Layer("solos", NO_VOICE, DECOY_DB, most_lines=4): 4,
    Layer("solos", NO_VOICE, DECOY_DB, hummed=True): 4,
    Layer("played_notes", NO_VOICE, DECOY_DB): 16,
    Layer("vocoded_solos", NO_VOICE, DECOY_DB): 8,
    Layer("pads", NO_VOICE, DECOY_DB): 10,
    Layer("other_stems", NO_VOICE, DECOY_DB): 8,
    Layer("noises", NO_VOICE, (-14, 6)): 20,
    Layer("glides", NO_VOICE, (-14, 4)): 10,
    Layer("music", NO_VOICE, (-10, 3)): 15,
    Layer("confusing", NO_VOICE, DECOY_DB): 15,
}
BEDS = {"music": 75, "confusing": 12, "solos": 3, "pads": 2}
ALONE_SHARE = 0.05
BARE_SHARE = 0.4
GATED_SHARE = 0.3
# Effects cost more than mixing, so each treated sound stays in a pool and meets about this many others.
USES = 3
POOL = 300


@dataclass(frozen=True, eq=False)
class Overlay:
    """A sound that is ready to lay on music, and the steps in which it sounds."""

    layer: Layer
    sound: Samples
    sounding: np.ndarray


class Examples:
    """An endless, seeded supply of examples that are `frames` long."""

    def __init__(self, banks: Banks, frames: int = PIECE_FRAMES, seed: int = 0) -> None:
        self.rng, self.banks, self.frames = np.random.default_rng([frames, seed]), banks, frames
        self.beds: deque[Samples] = deque(maxlen=POOL)
        self.voices: deque[Overlay] = deque(maxlen=POOL)
        self.decoys: deque[Overlay] = deque(maxlen=POOL)

    def pair(self) -> list[tuple[Samples, np.ndarray]]:
        """Returns the same music with a voice and without, each as a levelled piece and its steps' labels."""
        rng = self.rng
        if len(self.beds) < POOL or rng.random() < 1 / USES:
            self.voices.append(self._overlay(self._drawn(VOICES)))
            self.decoys.append(self._overlay(self._drawn(DECOYS)))
            self.beds.append(self._coloured(self._excerpt(self._drawn(BEDS), 0.2), rng.random() < 0.15))
        voice, decoy = (pool[rng.integers(len(pool))] for pool in (self.voices, self.decoys))
        bed = self.beds[rng.integers(len(self.beds))]
        without = bed if rng.random() < BARE_SHARE else self._laid_on(bed, decoy)
        with_voice = self._laid_on(without if rng.random() < 0.2 else bed, voice)
        labels = np.where(ndimage.maximum_filter1d(voice.sounding, 27, origin=8), UNSURE, NO_VOICE)
        labels[voice.sounding] = voice.layer.label
        drive = np.float32(rng.uniform(3, 8) if rng.random() < 0.1 else 0.1)
        return [
            (levelled(np.tanh(levelled(mix) * drive)), truth)
            for mix, truth in ((with_voice, labels), (without, np.full_like(labels, NO_VOICE)))
        ]

    def _drawn(self, shares: Mapping[Choice, int]) -> Choice:
        odds = np.array(list(shares.values()))
        return list(shares)[self.rng.choice(len(odds), p=odds / odds.sum())]

    def _laid_on(self, bed: Samples, overlay: Overlay) -> Samples:
        level_db = self.rng.uniform(
            *((10, 50) if self.rng.random() < ALONE_SHARE else overlay.layer.levels_db)
        )
        under, over = (_step_powers(sound)[overlay.sounding].sum() + 1e-12 for sound in (bed, overlay.sound))
        return bed + overlay.sound * np.float32(db_to_amplitude(level_db) * np.sqrt(under / over))

    def _overlay(self, layer: Layer) -> Overlay:
        lines = self.rng.integers(min(2, layer.most_lines), layer.most_lines + 1)
        whole = np.sum([levelled(self._excerpt(layer.bank, 0.14)) for _ in range(lines)], axis=0)
        dry = self._gated(whole if layer.label == SPEECH else self._detached(whole))
        power = np.square(dry).reshape(-1, STEP_FRAMES).mean(axis=1)
        reverberant = self.rng.random() < (0.85 if layer.label == CHOIR else 0.55)
        wet = self._coloured(self._doubled(dry), reverberant, layer.hummed)
        return Overlay(layer, wet, ndimage.maximum_filter1d(power > 0.02 * power.max(), 7))

    def _excerpt(self, bank: str, most_speed_change: float) -> Samples:
        sound = self.banks[bank][self.rng.integers(len(self.banks[bank]))]
        speed = round(float(np.exp(self.rng.uniform(-most_speed_change, most_speed_change))), 2)
        needed = int(self.frames * speed) + 8
        first = self.rng.integers(max(1, len(sound) - needed))
        cut = np.resize(sound[first : first + needed], needed).astype(np.float32)
        return np.asarray(soxr.resample(cut, round(RATE * speed), RATE)[: self.frames])

    def _detached(self, sound: Samples) -> Samples:
        """Sometimes breaks the sound into short notes."""
        if self.rng.random() > 0.15:
            return sound
        beats = np.arange(len(sound), dtype=np.float32) * (self.rng.uniform(8, 20) / RATE)
        return np.asarray(sound * np.clip(3 * (np.sin(beats) + self.rng.uniform(0.1, 0.9)), 0, 1))

    def _gated(self, sound: Samples) -> Samples:
        """Sometimes keeps only a stretch of the sound, down to half a second, in which it is not silent."""
        if self.rng.random() > GATED_SHARE:
            return sound
        kept = int(np.exp(self.rng.uniform(np.log(RATE / 2), np.log(len(sound)))))
        since = np.arange(len(sound), dtype=np.float32) - int(self.rng.integers(len(sound) - kept))
        gate = np.clip(np.minimum(since, kept - since) / (self.rng.uniform(0.01, 0.1) * RATE), 0, 1)
        return np.asarray(sound * gate) if np.abs(sound * gate).max() > 0.3 * np.abs(sound).max() else sound

    def _doubled(self, sound: Samples) -> Samples:
        """Sometimes adds a chorus effect or an echo."""
        if self.rng.random() > 0.15:
            return sound
        frames = np.arange(len(sound))
        sway = self.rng.uniform(0, 25) * np.sin(frames * self.rng.uniform(2, 8) / RATE)
        delay = self.rng.choice([self.rng.uniform(150, 600), self.rng.uniform(2000, 6000)]) + sway
        return np.asarray(
            sound + self.rng.uniform(0.3, 0.9) * np.interp(frames - delay, frames, sound), np.float32
        )

    def _coloured(self, sound: Samples, reverberant: bool, hummed: bool = False) -> Samples:
        """Applies a random equaliser, sometimes a band limit, and a room."""
        rng, size = self.rng, len(sound) + 2 * RATE
        hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
        gains = 10 ** (rng.normal(0, 3.5, 8) / 20)
        response = np.interp(hertz, np.geomspace(80, RATE / 2, 8), gains).astype(np.float32)
        if hummed:
            response *= 1 / (1 + np.square(np.square(hertz / rng.uniform(280, 550)))) + rng.uniform(0.01, 0.1)
        elif rng.random() < 0.15:
            response /= 1 + np.square(np.square(hertz / rng.uniform(2500, 7000)))
        spectrum = fft.rfft(sound, size) * response
        if reverberant:
            decay = np.exp(np.arange(2 * RATE, dtype=np.float32) * (-7 / RATE / rng.uniform(0.3, 3)))
            room = rng.standard_normal(2 * RATE, np.float32) * decay
            room *= db_to_amplitude(rng.uniform(-14, 3)) / np.linalg.norm(room)
            room[0] += 1
            spectrum *= fft.rfft(room, size)
        return np.asarray(fft.irfft(spectrum, size)[: len(sound)])


def _step_powers(sound: Samples) -> Samples:
    """Returns the power in each step, leaving out some of the bass as loudness does."""
    tilted = (sound - 0.5 * np.roll(sound, 1)).reshape(-1, STEP_FRAMES)
    return np.asarray(np.vecdot(tilted, tilted))
