"""Telling noise from notes, and finding bursts of it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import Curve
from checks.envelope import STEP, TINY, Envelope, clear_of, decibels, pooled, runs
from checks.verdict import Stretch

MOST_WINDOWS = 48
# A partial stands this far over the median of the bins around it. Averaged noise does not.
PARTIAL_BINS = 15
PARTIAL_RATIO = 4

# Bursts are sought at each of these heights over the music's usual level.
HEIGHTS_DB = (3, 6, 10, 15, 21)
SHORTEST_BURST_S = 0.1
BURST_FLANK_S = 0.12
# A cymbal dies away and a riser grows. A burst starts, holds its level, and stops.
BURST_STEP_DB = 5.0
# A snare or a sung "s" wavers by more than the first, and is no louder than the music's other peaks.
BURST_WAVER_DB = 1.3
SHORTEST_STEADY_S = 0.26
LOUD_WAVER_DB = 2.2
LOUD_DB = 4.0
FAINTEST_BURST_DB = -12
BURST_WINDOW_S = 0.04
MOST_TONAL = 0.3
# So many of one length are a drum.
DRUM_HITS = 3
LONGEST_HIT_S = 0.4


def mean_spectrum(samples: Samples, size: int) -> Curve:
    """Power by frequency, over windows of `size` frames spread through all channels."""
    windows = sliding_window_view(samples, size, axis=1)
    windows = windows[:, :: max(size // 2, windows.shape[1] // MOST_WINDOWS)]
    tapered = (windows - windows.mean(axis=2, keepdims=True)) * np.hanning(size)
    return np.asarray(np.square(np.abs(np.fft.rfft(tapered))).mean(axis=(0, 1)) + TINY)


def partials_of(spectrum: Curve) -> Curve:
    """The bins that stand out from those on both sides, and zero for the rest. Rumble only slopes."""
    padded = np.pad(spectrum, PARTIAL_BINS, "maximum", stat_length=3)
    sides = np.median(sliding_window_view(padded, PARTIAL_BINS), axis=1)
    around = np.maximum(sides[: len(spectrum)], sides[-len(spectrum) :])
    return np.asarray(spectrum * (spectrum > PARTIAL_RATIO * around))


def find_bursts(clip: Clip, envelope: Envelope) -> list[Stretch]:
    """Finds bursts of noise. `envelope` starts where `clip` does, and may run on past it."""
    loudness = decibels(pooled(envelope.relative(envelope.total), STEP))
    bursts: list[Stretch] = []
    for curve in (envelope.treble, envelope.total):
        for first, end in _plateaus(decibels(pooled(curve, STEP)), envelope.step_s):
            start_s, end_s = envelope.stretch(first * STEP, end * STEP)
            is_new = clear_of([(start_s, end_s)], bursts)
            is_loud = np.median(loudness[first:end]) > FAINTEST_BURST_DB
            if is_new and is_loud and _is_noise(clip, start_s, end_s):
                bursts.append((start_s, end_s))
    lengths_s = np.array([end_s - start_s for start_s, end_s in bursts])
    alike = (np.abs(lengths_s[:, None] - lengths_s) < 0.025) & (lengths_s < LONGEST_HIT_S)
    return sorted(burst for burst, like in zip(bursts, alike, strict=True) if like.sum() < DRUM_HITS)


def _plateaus(levels: Curve, step_s: float) -> list[tuple[int, int]]:
    flank, usual, found = round(BURST_FLANK_S / step_s), float(np.median(levels)), []
    padded = np.pad(levels, flank, constant_values=usual)
    flanks = sliding_window_view(padded, flank)
    sums = np.concatenate([[0], levels.cumsum()])
    for height_db in HEIGHTS_DB:
        firsts, ends = runs(levels > usual + height_db, round(SHORTEST_BURST_S / step_s))
        beside = np.sort(flanks[np.array([firsts, ends + flank])])[..., flank // 2].max(axis=0)
        steps = (sums[ends] - sums[firsts]) / (ends - firsts) - beside
        for first, end in zip(firsts[steps > BURST_STEP_DB], ends[steps > BURST_STEP_DB], strict=True):
            ordered = np.sort(levels[first + 1 : end - 1])
            low, middle, high = (ordered[round(share * (len(ordered) - 1))] for share in (0.15, 0.5, 0.85))
            if (high - low < BURST_WAVER_DB and (end - first) * step_s > SHORTEST_STEADY_S) or (
                high - low < LOUD_WAVER_DB
                and middle > np.quantile(np.delete(levels, slice(first, end)), 0.99) + LOUD_DB
            ):
                found.append((int(first), int(end)))
    return found


def _is_noise(clip: Clip, start_s: float, end_s: float) -> bool:
    """Judged on the steps between samples, so that a bass note under the noise does not hide it."""
    steps = np.diff(clip.samples[:, round(start_s * clip.rate) : round(end_s * clip.rate)])
    size = round(BURST_WINDOW_S * clip.rate)
    if steps.shape[1] < 2 * size:
        return False
    spectrum = mean_spectrum(steps, size)
    return bool(partials_of(spectrum).sum() < MOST_TONAL * spectrum.sum())
