"""Clipping, by the heap of samples that it leaves at one level.

Resampling and lossy coding ripple a flat top, but the heap stays, wherever a later gain has put it.
"""

from dataclasses import dataclass

import numpy as np

from audio.clip import Clip, Samples
from checks.envelope import runs
from checks.verdict import Stretch

WINDOW_S = 2.0
SAMPLES_A_WINDOW = 12_000
# Bins on each side of zero, up to that side's peak. A codec's ripple may overshoot the heap by a half.
BINS = 48
LOWEST_HEAP = 30
HEAP_REACH = 2
# Just under a clip, samples are no more common than further down. They are under the rounded top of a
# sine or of an overdriven guitar.
MOST_SHOULDER = 1.25
LEAST_HEAP = 2.5
# A square wave has next to nothing between its two levels, and a mix of them has only other heaps.
LEAST_SLOPE_SHARE = 0.04
ROUGHEST_SLOPE = 0.6
# A loud master clips its loudest bars, so one passage has this many times the room of the whole.
PASSAGE_WINDOWS = 3
PASSAGE_ROOM = 6


@dataclass(frozen=True)
class FlatTops:
    """The clipping in some audio. `shares` is the share of clipped samples in each window of `window_s`."""

    shares: np.ndarray
    window_s: float

    @property
    def share(self) -> float:
        """The share of clipped samples in the whole, or what the worst passage counts as if that is more."""
        return float(max(self.shares.mean(), self._passages().max() / PASSAGE_ROOM))

    def over(self, limit: float) -> list[Stretch]:
        """The clipped windows, if the whole or their passage is over the limit."""
        width = min(PASSAGE_WINDOWS, len(self.shares))
        in_passage = np.convolve(self._passages() > PASSAGE_ROOM * limit, np.ones(width)) > 0
        clipped = np.transpose(runs((in_passage | (self.shares.mean() > limit)) & (self.shares > limit)))
        return [(start_s, end_s) for start_s, end_s in (clipped * self.window_s).tolist()]

    def _passages(self) -> np.ndarray:
        width = min(PASSAGE_WINDOWS, len(self.shares))
        return np.convolve(self.shares, np.full(width, 1 / width), "valid")


def find_flat_tops(clip: Clip) -> FlatTops:
    """Measures the clipping in each window, in the channel that has most."""
    count = max(1, round(clip.seconds / WINDOW_S))
    size = clip.frames // count
    windows = clip.samples[:, : count * size].reshape(clip.channels, count, size)
    shares = np.zeros((clip.channels, count))
    for channel, rows in enumerate(windows):
        counts = np.array([_histogram(row[:: max(1, size // SAMPLES_A_WINDOW) | 1].copy()) for row in rows])
        for side in (counts[:, BINS:], counts[:, BINS - 1 :: -1]):
            rises = (side - np.minimum.accumulate(side, axis=1))[:, LOWEST_HEAP:]
            for index in np.flatnonzero(rises.max(axis=1) > 0.002):
                shares[channel, index] += _heap(side[index], LOWEST_HEAP + int(rises[index].argmax()))
    return FlatTops(shares.max(axis=0), size / clip.rate)


def _histogram(samples: Samples) -> np.ndarray:
    """The share of the samples in each bin, with each side of zero scaled to its own peak."""
    above, below = max(samples.max(), 1e-12), max(-samples.min(), 1e-12)
    scaled = np.maximum(samples, 0) / above + np.minimum(samples, 0) / below
    return np.bincount((scaled * (BINS - 0.01) + BINS).astype(np.intp), minlength=2 * BINS) / len(samples)


def _heap(counts: np.ndarray, top: int) -> float:
    """The share of samples in a narrow heap at bin `top`, with a smooth slope below it and little above."""
    middle, shoulder = (
        counts[round(low * top) : round(high * top)].mean() for low, high in ((0.35, 0.6), (0.72, 0.88))
    )
    slope, foot = counts[top // 4 : top - HEAP_REACH - 1], counts[top - 3 * HEAP_REACH : top].min()
    share = float(counts[top - HEAP_REACH :].sum() - (HEAP_REACH + 0.5) * foot)
    is_clip = (
        counts[top] > LEAST_HEAP * foot
        and shoulder < MOST_SHOULDER * middle
        and slope.sum() > LEAST_SLOPE_SHARE * share
        and np.abs(np.diff(slope)).max() < ROUGHEST_SLOPE * slope.mean() + 0.001
        and counts[top + HEAP_REACH + 1 :].sum() < share / 5
    )
    return share if is_clip else 0.0
