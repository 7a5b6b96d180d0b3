"""The spectral features that the cutter and the wrap checks work on: attacks, timbre and notes.

A step is about 10 ms and a slow step is four of them. Row i of a feature is centred on step i.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import Curve, lagged_sums, spectra

RATE = 12_000
STEP_S = 0.01
SLOW = 4
NOTE_RATE = 4_800
ATTACK_WINDOW_S = 0.032
# The first shows when a note starts; the second parts neighbouring semitones down in the bass.
NOTE_WINDOW_S = 1 / 6
PITCH_WINDOW_S = 1 / 3
BAND_EDGES_HZ = np.concatenate([[0, 90, 180], np.geomspace(280, 5600, 18)])
# MIDI numbers, from C2 to B6.
NOTES = np.arange(36, 96)
# Sound this far under the file's mean is masked, so dither and codec noise change no feature.
FLOOR = 0.05
SECOND_MIX_SHARE = 0.3
FRAMES_AT_ONCE = 1 << 17
FILTERS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Features:
    """A clip's spectrum over time, from which the other features are derived when first asked for.

    All three arrays are RMS amplitudes: `bands` has a row for every step, and `notes` and `pitches` one for
    every slow step, with a column for each semitone. The steps fill the clip exactly.
    """

    bands: Samples
    notes: Samples
    pitches: Samples
    step_s: float
    circular: bool

    @property
    def steps(self) -> int:
        """The number of steps in the clip."""
        return len(self.bands)

    @property
    def seconds(self) -> float:
        """The clip's length."""
        return self.steps * self.step_s

    @cached_property
    def levels(self) -> Samples:
        """The natural log of each band, (steps, bands)."""
        return _compressed(self.bands)

    @cached_property
    def rises(self) -> Samples:
        """How much each band grows over the 20 ms around each step."""
        return self.rise(self.levels)

    @cached_property
    def attacks(self) -> Samples:
        """The onsets in each band: rises less their local mean, so that products measure timing alone."""
        return self.rises - self.averaged(self.rises, 41)

    @cached_property
    def note_rises(self) -> Samples:
        """How much each semitone grows around each slow step."""
        return self.rise(_compressed(self.notes, 0.5))

    @cached_property
    def note_attacks(self) -> Samples:
        """The onsets of each semitone: its rises less their local mean."""
        return self.note_rises - self.averaged(self.note_rises, 25)

    @cached_property
    def attack_sums(self) -> Curve:
        """The autocorrelation of `attacks`, indexed by steps."""
        return lagged_sums(self.attacks)

    @cached_property
    def note_sums(self) -> Curve:
        """The autocorrelation of `note_attacks`, indexed by steps."""
        return lagged_sums(self.note_attacks, SLOW)

    @cached_property
    def power(self) -> Samples:
        """The mean square of the signal at each step."""
        return np.asarray(np.vecdot(self.bands, self.bands))

    @cached_property
    def timbre(self) -> Samples:
        """The log level of each band over 120 ms, (slow steps, bands)."""
        return _compressed(np.sqrt(self.averaged(np.square(self.bands), 13)[::SLOW].clip(0)))

    @cached_property
    def chroma(self) -> Samples:
        """The magnitude of each pitch class, (slow steps, 12)."""
        return pitch_classes(self.notes)

    @cached_property
    def harmony(self) -> Samples:
        """A chroma from a longer window, which is surer of the bass."""
        return pitch_classes(self.pitches)

    @cached_property
    def accents(self) -> Samples:
        """How much new sound starts in the bass, the middle and the treble, (slow steps, 3)."""
        rises = self.rise(np.sqrt(self.notes))
        return np.asarray(rises.reshape(len(rises), 3, -1).sum(axis=2))

    def sides(self, rows: Samples, seconds: float) -> tuple[Samples, Samples]:
        """Returns the mean of slow-step rows over so long before each step, and over so long after it."""
        half = max(1, round(seconds / self.step_s / SLOW / 2))
        means = self.averaged(rows, 2 * half + 1)
        index = np.arange(len(rows))
        mode: Literal["wrap", "clip"] = "wrap" if self.circular else "clip"
        return means.take(index - half - 1, 0, mode=mode), means.take(index + half + 1, 0, mode=mode)

    def change(self, rows: Samples, seconds: float) -> Samples:
        """Returns how far the rows change direction at each slow step, from 0 to 1 for nothing in common."""
        before, after = self.sides(rows, seconds)
        return np.asarray(1 - np.vecdot(unit_rows(before), unit_rows(after)))

    def averaged(self, rows: Samples, width: int) -> Samples:
        """Returns the mean of the `width` rows around each row. An even width reaches further back."""
        padding = [(width // 2, (width - 1) // 2)] + [(0, 0)] * (rows.ndim - 1)
        sums = np.pad(rows, padding, "wrap" if self.circular else "reflect")
        total, span = np.zeros(rows.shape, np.float32), 1
        # Sums of 1, 2, 4... rows make up the width. A running sum would wait for each row in turn.
        while 2 * span <= width:
            if width & span:
                total += sums[: len(rows)]
                sums = sums[span:]
            sums, span = sums[:-span] + sums[span:], 2 * span
        total += sums
        total /= width
        return total

    def rise(self, levels: Samples) -> Samples:
        """Returns how much each row's successor exceeds its predecessor, or zero."""
        padded = np.pad(levels, ((1, 1), (0, 0)), "wrap" if self.circular else "edge")
        return np.asarray(np.maximum(padded[2:] - padded[:-2], 0))


def measure_features(clip: Clip, *, circular: bool) -> Features:
    """Measures a clip's features. A circular clip is taken as a loop, its end running into its start."""
    steps = SLOW * max(1, round(clip.seconds / STEP_S / SLOW))
    places = np.arange(steps) / steps
    bands = np.zeros((steps, len(BAND_EDGES_HZ) - 1), np.float32)
    notes, pitches = np.zeros((2, steps // SLOW, len(NOTES)), np.float32)
    for mix in _main_mixes(clip):
        signal = _resampled(clip, mix)
        low = soxr.resample(signal, RATE, NOTE_RATE, "MQ")
        bands += _power(signal, places, circular, _band_filters())
        notes += _power(low, places[::SLOW], circular, _note_filters(NOTE_WINDOW_S))
        pitches += _power(low, places[::SLOW], circular, _note_filters(PITCH_WINDOW_S))
    return Features(np.sqrt(bands), np.sqrt(notes), np.sqrt(pitches), clip.seconds / steps, circular)


def pitch_classes(notes: Samples) -> Samples:
    """Folds semitones into the magnitude of each pitch class from C, (rows, 12)."""
    return np.asarray(np.sqrt(np.square(notes).reshape(len(notes), -1, 12).sum(axis=1)))


def standing_out(notes: Samples) -> Samples:
    """Keeps the notes that are louder than both neighbours, and sets the rest to zero."""
    beside = np.pad(notes, ((0, 0), (1, 1)), "reflect")
    return np.asarray(notes * (notes > np.maximum(beside[:, :-2], beside[:, 2:])))


def unit_rows(rows: Samples) -> Samples:
    """Scales each row to a length of 1."""
    return np.asarray(rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + np.float32(1e-12)))


def _main_mixes(clip: Clip) -> Samples:
    """Channel weights for the strongest mix, and for a second where the first misses much of the sound.

    These are principal components, so channels in opposite phase add up where a mono mix would cancel.
    """
    powers, mixes = np.linalg.eigh(clip.channel_products())
    kept = mixes.T[powers >= SECOND_MIX_SHARE * powers[-1]][-2:]
    return np.asarray(kept / np.sqrt(clip.channels), dtype=np.float32)


def _resampled(clip: Clip, mix: Samples) -> Samples:
    stream = soxr.ResampleStream(clip.rate, RATE, 1, quality="MQ")
    blocks = [
        stream.resample_chunk(mix @ clip.samples[:, first : first + FRAMES_AT_ONCE])
        for first in range(0, clip.frames, FRAMES_AT_ONCE)
    ]
    return np.concatenate([*blocks, stream.resample_chunk(np.empty(0, np.float32), last=True)])


def _power(signal: Samples, places: np.ndarray, circular: bool, filters: "_Filters") -> Samples:
    """The power that each filter picks out of `size` samples at each place, from 0 to 1 along the signal."""
    size = filters.size
    window = np.hanning(size).astype(np.float32)
    window *= np.sqrt(2) / np.linalg.norm(window)
    windows = sliding_window_view(np.pad(signal, size // 2, "wrap" if circular else "constant"), size)
    centres = np.rint(places * len(signal)).astype(np.int64)
    power = np.empty((len(places), filters.count), np.float32)
    # The FFT works on up to eight rows together, and on any that are left over one by one.
    at_once = FRAMES_AT_ONCE // 2 // size // 8 * 8
    for first in range(0, len(centres), at_once):
        rows = windows[centres[first : first + at_once]]
        rows *= window
        parts = spectra(rows).view(np.float32)
        # The offset keeps squares of near silence from being subnormal, which is many times slower.
        parts += np.float32(1e-12)
        np.square(parts, out=parts)
        for bins, columns, weights in filters.groups:
            np.matmul(parts[:, bins], weights, out=power[first : first + at_once, columns])
    return power


class _Filters:
    """Weights on the bins of a spectrum of `size` samples, in groups, since each filter is narrow."""

    def __init__(self, size: int, weights: np.ndarray) -> None:
        self.size, self.count = size, weights.shape[1]
        # Each filter weighs the real and the imaginary part alike, which spares a square root.
        weights = weights.astype(np.float32).repeat(2, axis=0)
        self.groups = []
        for first in range(0, self.count, FILTERS_AT_ONCE):
            columns = slice(first, first + FILTERS_AT_ONCE)
            used = np.flatnonzero(weights[:, columns].any(axis=1))
            bins = slice(used[0], used[-1] + 1)
            self.groups.append((bins, columns, weights[bins, columns].copy()))


@cache
def _band_filters() -> _Filters:
    size = round(ATTACK_WINDOW_S * RATE)
    hertz = np.fft.rfftfreq(size, 1 / RATE)[:, None]
    return _Filters(size, (hertz >= BAND_EDGES_HZ[:-1]) & (hertz < BAND_EDGES_HZ[1:]))


@cache
def _note_filters(window_s: float) -> _Filters:
    size = round(window_s * NOTE_RATE)
    pitch = 69 + 12 * np.log2(np.fft.rfftfreq(size, 1 / NOTE_RATE).clip(1) / 440)
    return _Filters(size, (1.5 - 2 * np.abs(pitch[:, None] - NOTES)).clip(0, 1))


def _compressed(magnitudes: Samples, floor: float = FLOOR) -> Samples:
    return np.asarray(np.log(magnitudes + np.float32(floor * magnitudes.mean() + 1e-9)))
