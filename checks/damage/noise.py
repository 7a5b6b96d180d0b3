"""Finds bursts of noise, and tells them from cymbals and notes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip
from audio.correlation import Curve, correlation_by_lag, lagged_sums
from checks.envelope import STEP, Envelope, clear_of, decibels, pooled, runs
from checks.verdict import Stretch

# Bursts are sought at each of these heights over the music's usual level.
HEIGHTS_DB = (4, 10, 18)
SHORTEST_BURST_S = 0.1
BURST_FLANK_S = 0.12
# A cymbal dies away and a riser grows. A burst starts, holds its level, and stops.
BURST_STEP_DB = 5.0
# A snare or a sung "s" wavers by more than the first, and is no louder than the music's other peaks.
BURST_WAVER_DB = 1.3
SHORTEST_STEADY_S = 0.26
LOUD_WAVER_DB = 2.2
LOUD_DB = 4.0
# A note resembles itself one period later, or a few. Noise does not.
PERIODS_S = (0.002, 0.05)
MOST_PERIODIC = 0.25


def find_bursts(clip: Clip, envelope: Envelope) -> list[Stretch]:
    """Finds bursts of noise. `envelope` starts where `clip` does, and may run on past it."""
    bursts: list[Stretch] = []
    for first, end in _plateaus(decibels(pooled(envelope.treble, STEP)), envelope.step_s):
        burst = envelope.stretch(first * STEP, end * STEP)
        if clear_of([burst], bursts) and _is_noise(clip, *burst):
            bursts.append(burst)
    return sorted(bursts)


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
    shortest, longest = (round(seconds * clip.rate) for seconds in PERIODS_S)
    if steps.shape[1] <= longest:
        return False
    return bool(correlation_by_lag(lagged_sums(steps.T))[shortest:longest].max() < MOST_PERIODIC)
