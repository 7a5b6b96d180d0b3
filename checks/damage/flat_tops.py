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
LEAST_HEAP = 1.5
# A loud bass note makes a low heap too, on a slope that does not fall.
FALLING = 0.75
LEAST_LEVEL_HEAP = 4.0
# A square wave has next to nothing between its two levels, and reaches them at a jump.
LEAST_SLOPE_SHARE = 0.04
JUMP_S = 1e-4
RESTING = 0.02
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
        firsts, ends = runs((in_passage | (self.shares.mean() > limit)) & (self.shares > limit))
        return [
            (float(a * self.window_s), float(b * self.window_s)) for a, b in zip(firsts, ends, strict=True)
        ]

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
        some = rows[:, :: max(1, size // SAMPLES_A_WINDOW) | 1].copy()
        peaks = {1: some.max(axis=1).clip(1e-12), -1: (-some.min(axis=1)).clip(1e-12)}
        counts = np.array(list(map(_bin_shares, some, peaks[1], peaks[-1])))
        for sign, side in ((1, counts[:, BINS:]), (-1, counts[:, BINS - 1 :: -1])):
            rises = side - np.minimum.accumulate(side, axis=1)
            tops = LOWEST_HEAP + rises[:, LOWEST_HEAP:].argmax(axis=1)
            for index in np.flatnonzero(rises[:, LOWEST_HEAP:].max(axis=1) > 0.002):
                share, level = _heap(side[index], tops[index]), peaks[sign][index] * tops[index] / BINS
                if share and not _is_square(sign * rows[index], level, clip.rate):
                    shares[channel, index] += share
    return FlatTops(shares.max(axis=0), size / clip.rate)


def _bin_shares(samples: Samples, above: np.float32, below: np.float32) -> np.ndarray:
    """A histogram of the samples, with each side of zero scaled to its own peak."""
    scaled = np.maximum(samples, 0) / above + np.minimum(samples, 0) / below
    return np.bincount((scaled * (BINS - 0.01) + BINS).astype(np.intp), minlength=2 * BINS) / len(samples)


def _heap(counts: np.ndarray, top: int) -> float:
    """The share of samples in a narrow heap at bin `top`, with a smooth slope below and little above."""
    slope = counts[top // 4 : top - HEAP_REACH - 1]
    middle, shoulder = (
        counts[round(low * top) : round(high * top)].mean() for low, high in ((0.35, 0.6), (0.72, 0.88))
    )
    foot = counts[top - 3 * HEAP_REACH : top].min()
    share = float(counts[top - HEAP_REACH :].sum() - (HEAP_REACH + 0.5) * foot)
    is_smooth = np.abs(np.diff(slope)).max() < 0.6 * slope.mean() + 0.001
    is_clip = (
        counts[top] > (LEAST_HEAP if shoulder < FALLING * middle else LEAST_LEVEL_HEAP) * foot
        and shoulder < MOST_SHOULDER * middle
        and slope.sum() > LEAST_SLOPE_SHARE * share
        and counts[top + HEAP_REACH + 1 :].sum() < share / 5
    )
    return share if is_clip and is_smooth else 0.0


def _is_square(samples: Samples, level: float, rate: int) -> bool:
    firsts, ends = runs(samples > 0.7 * level)
    jumps = samples[(firsts - max(1, round(JUMP_S * rate))).clip(0)] < 0.1 * level
    lengths = ends - firsts
    if lengths[jumps].sum() <= (half := lengths.sum() / 2):
        return False
    is_regular = np.abs(np.diff(lengths, prepend=0)) <= 1 + lengths // 20
    # Bright music that is driven hard jumps too, but irregularly, and it never rests half-way.
    steps = np.abs(np.diff(samples))[np.abs(samples[1:]) < 0.7 * level]
    rests = steps.size and np.median(steps) < RESTING * level
    return bool(rests or lengths[is_regular].sum() > half)
