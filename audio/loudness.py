"""Loudness and true peak after ITU-R BS.1770-4, of audio that plays round and round."""

import itertools
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples, amplitude_to_db
from audio.filtergraph import BLOCK_FRAMES
from audio.k_weighting import BLOCK, weighted_energy

CEILING_DBTP = -1.5
# How much louder a mono file is from two speakers than BS.1770 measures its one channel.
MONO_LU = 10 * math.log10(2)

ABSOLUTE_GATE_LUFS = -70.0
RELATIVE_GATE_LU = -10.0
STEP_S = 0.1
STEPS_PER_BLOCK = 4
# In FFmpeg's channel order: surrounds weigh 1.41, and the LFE channel is left out.
CHANNEL_WEIGHTS = {
    4: (1, 1, 1.41, 1.41),
    5: (1, 1, 1, 1.41, 1.41),
    6: (1, 1, 1, 0, 1.41, 1.41),
    7: (1, 1, 1, 0, 1.41, 1.41, 1.41),
    8: (1, 1, 1, 0, 1.41, 1.41, 1.41, 1.41),
}

OVERSAMPLING = 4
PEAK_BLOCK = 32
PEAK_REACH = 16
PASSBAND_RIPPLE = 1.001
_SPAN_STARTS = np.arange(0, BLOCK_FRAMES + 1, 16 * PEAK_BLOCK)


@dataclass(frozen=True)
class Level:
    """How loud some audio is, and how high it peaks."""

    lufs: float
    true_peak_dbtp: float


def measure_before_gain(clip: Clip, *, once: bool = False) -> Level:
    """Measures audio that is yet to be levelled.

    The absolute gate is lowered for a quiet clip, since the gain will lift what the gate would leave out.
    """
    peak_dbtp = true_peak_dbtp(clip, once=once)
    return Level(
        played_lufs(clip, ABSOLUTE_GATE_LUFS + min(0, peak_dbtp - CEILING_DBTP), once=once), peak_dbtp
    )


def played_lufs(clip: Clip, gate_lufs: float = ABSOLUTE_GATE_LUFS, *, once: bool = False) -> float:
    """Measures loudness as an engine plays the clip, which for mono is from both speakers."""
    return integrated_lufs(clip, gate_lufs, once=once) + MONO_LU * (clip.channels == 1)


def integrated_lufs(clip: Clip, gate_lufs: float = ABSOLUTE_GATE_LUFS, *, once: bool = False) -> float:
    """Measures gated loudness, with blocks that run across the wrap unless it plays `once`.

    Silence reads as the absolute gate.
    """
    weights = CHANNEL_WEIGHTS.get(clip.channels, (1,) * clip.channels)
    energy = np.zeros(clip.frames // BLOCK)
    for weight, channel in zip(weights, clip.samples, strict=True):
        energy += weight * weighted_energy(channel, clip.rate)
    if once and clip.seconds >= STEP_S:
        edges = np.arange(0, clip.frames + 0.5, STEP_S * clip.rate)
    else:
        edges = np.linspace(0, clip.frames, max(1, round(clip.seconds / STEP_S)) + 1)
    # The steps' edges lie between blocks, and the sums are read off there.
    sums = np.interp(edges / BLOCK, np.arange(len(energy) + 1), np.concatenate([[0], energy.cumsum()]))
    step_power = np.diff(sums) / np.diff(edges)
    blocks = np.mean([np.roll(step_power, -shift) for shift in range(STEPS_PER_BLOCK)], axis=0)
    blocks = blocks[: max(1, len(blocks) - STEPS_PER_BLOCK + 1)] if once else blocks
    audible = blocks[blocks > 10 ** ((gate_lufs + 0.691) / 10)]
    if not audible.size:
        return gate_lufs
    gated = audible[audible > audible.mean() * 10 ** (RELATIVE_GATE_LU / 10)]
    return -0.691 + 10 * math.log10(gated.mean())


def true_peak_dbtp(clip: Clip, *, once: bool = False) -> float:
    """Measures the highest peak at four times the rate, across the wrap too unless it plays `once`."""
    if once:
        clip = Clip(np.pad(clip.samples, ((0, 0), (0, 2 * PEAK_REACH))), clip.rate)
    interpolate, most_bulge = _interpolation()
    peak = 0.0
    for channel, first in itertools.product(clip.samples, range(0, clip.frames, BLOCK_FRAMES)):
        part = _round_the_wrap(channel, first - PEAK_REACH, first + BLOCK_FRAMES + PEAK_REACH)
        # Between two samples the wave rises only as far as it bends nearby, so most spans can be skipped.
        tops, bends = (np.maximum.reduceat(np.abs(curve), _SPAN_STARTS) for curve in (part, np.diff(part, 2)))
        peak = max(peak, float(tops.max()))
        highest = np.maximum(tops[:-1], tops[1:]) + most_bulge * np.maximum(bends[:-1], bends[1:])
        if (is_suspect := highest * PASSBAND_RIPPLE > peak).any():
            windows = sliding_window_view(part, 2 * PEAK_BLOCK)[::PEAK_BLOCK]
            suspects = windows[is_suspect.repeat(len(windows) // len(highest))]
            peak = float(np.abs(suspects @ interpolate).max(initial=peak))
    return amplitude_to_db(peak)


def _round_the_wrap(channel: Samples, first: int, end: int) -> Samples:
    if first >= 0 and end <= len(channel):
        return channel[first:end]
    laps = range(first // len(channel) * len(channel), end, len(channel))
    return np.concatenate([channel[max(first - lap, 0) : end - lap] for lap in laps])


@cache
def _interpolation() -> tuple[Samples, float]:
    """A Kaiser-windowed sinc that maps a block and its context to the values between the block's samples.

    With it, how far such a value can lie off the straight line, for second differences of at most 1.
    """
    positions = np.arange(PEAK_BLOCK * OVERSAMPLING) / OVERSAMPLING
    distance = np.arange(-PEAK_REACH, PEAK_BLOCK + PEAK_REACH)[:, None] - positions[positions % 1 > 0]
    taper = np.i0(7 * np.sqrt(np.clip(1 - (distance / PEAK_REACH) ** 2, 0, 1))) / np.i0(7)
    sinc = np.sinc(distance) * taper * (np.abs(distance) < PEAK_REACH)
    off_line = sinc - (1 - np.abs(distance)).clip(0)
    return sinc.astype(np.float32), float(np.abs(off_line.cumsum(axis=0).cumsum(axis=0)).sum(axis=0).max())
