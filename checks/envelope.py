"""The one pass over the samples that the level and fault checks share: power in blocks of 2 ms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from audio.clip import Clip
from audio.correlation import Curve
from checks.verdict import Stretch

Indices = NDArray[np.int64]

BLOCK_S = 0.002
# A step is five blocks.
STEP = 5
BLOCKS_AT_ONCE = 512
USUAL_S = 0.4
SOUNDING = 1e-5
TINY = 1e-20


@dataclass(frozen=True, eq=False)
class Envelope:
    """The power of some audio, block by block.

    `power` is (channels, blocks). `treble` is the power of the steps between samples, and `shared` the mean
    product of the first two channels.
    """

    power: Curve
    treble: Curve
    shared: Curve
    block_s: float

    @cached_property
    def total(self) -> Curve:
        """The mean power of all channels."""
        return np.asarray(self.power.mean(axis=0))

    @property
    def step_s(self) -> float:
        """The length of a step, about 10 ms."""
        return STEP * self.block_s

    def blocks(self, seconds: float) -> int:
        """How many blocks last so long: at least one."""
        return max(1, round(seconds / self.block_s))

    def stretch(self, first: int, end: int) -> Stretch:
        """A range of blocks, in seconds."""
        return float(first * self.block_s), float(end * self.block_s)

    def relative(self, power: Curve) -> Curve:
        """One of its curves as a share of the usual level, which no rest or loud moment moves."""
        powers = np.sort(pooled(power, self.blocks(USUAL_S)))
        sounding = powers[powers > SOUNDING * powers[-1]]
        return np.asarray(power / sounding[int(0.7 * len(sounding))])

    def taken(self, blocks: Indices | slice) -> "Envelope":
        """The envelope of those blocks alone."""
        return Envelope(self.power[:, blocks], self.treble[blocks], self.shared[blocks], self.block_s)


def block_frames(rate: int) -> int:
    """How many frames make a block at that sample rate."""
    return round(BLOCK_S * rate)


def measure_envelope(clip: Clip) -> Envelope:
    """Measures a clip's envelope. Frames that do not fill a last block are left out."""
    size = block_frames(clip.rate)
    blocks = clip.samples[:, : clip.frames // size * size].reshape(clip.channels, -1, size)
    power, lagged = np.empty((2, *blocks.shape[:2]))
    shared = np.empty(blocks.shape[1])
    for first in range(0, len(shared), BLOCKS_AT_ONCE):
        some = slice(first, first + BLOCKS_AT_ONCE)
        part = blocks[:, some]
        power[:, some] = np.vecdot(part, part)
        lagged[:, some] = (
            np.vecdot(part[..., 1:], part[..., :-1]) + (part[..., 0] ** 2 + part[..., -1] ** 2) / 2
        )
        shared[some] = np.vecdot(part[0], part[min(1, clip.channels - 1)])
    treble = 2 * (power - lagged).mean(axis=0).clip(0)
    return Envelope(power / size + TINY, treble / size + TINY, shared / size, size / clip.rate)


def pooled(curve: Curve, width: int) -> Curve:
    """The mean of each `width` consecutive values, or of all where there are fewer."""
    width = min(width, curve.shape[-1])
    whole = curve[..., : curve.shape[-1] // width * width]
    return np.asarray(whole.reshape(*curve.shape[:-1], -1, width) @ np.full(width, 1 / width))


def runs(flags: NDArray[np.bool_], shortest: int = 1) -> tuple[Indices, Indices]:
    """The first index of each run of true values, and the index after its last."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    firsts, ends = edges[::2], edges[1::2]
    long = ends - firsts >= shortest
    return firsts[long], ends[long]


def clear_of(stretches: list[Stretch], others: Sequence[Stretch]) -> list[Stretch]:
    """The stretches that overlap none of the others."""
    return [(start, end) for start, end in stretches if not any(start < b and a < end for a, b in others)]


def decibels(power: Curve | float) -> Curve:
    """Power in decibels, floored at -200."""
    return np.asarray(10 * np.log10(np.maximum(power, TINY)))
