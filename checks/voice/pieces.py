"""Cuts a loop into what the detectors take: short, overlapping, levelled, mono pieces."""

import math

import numpy as np
import soxr

from audio.clip import Clip, Samples

RATE = 16_000
PIECE_S = 4
PIECE_FRAMES = PIECE_S * RATE
# At least this much of each end of a piece is only context, and is judged in the next piece.
EDGE_S = 0.2
PIECE_RMS = 0.1
# Where channels cancel to less than this share of the amplitude, only rounding noise is left.
CANCELLED = 0.01


def piece_middles(loop: Clip) -> list[int]:
    """Returns the frame at the middle of each piece, evenly spaced round the loop from its loudest moment.

    The pieces follow the music and not the file's start, so every rotation of a loop scores the same.
    """
    count, first = math.ceil(loop.seconds / (PIECE_S - 2 * EDGE_S)), _loudest_frame(loop)
    return [(first + index * loop.frames // count) % loop.frames for index in range(count)]


def piece_at(loop: Clip, middle: int) -> Clip:
    """Returns one piece, in the loop's own rate and channels. It may run across the wrap."""
    first = middle - PIECE_S * loop.rate // 2
    end = first + PIECE_S * loop.rate
    if first >= 0 and end <= loop.frames:
        return Clip(loop.samples[:, first:end].copy(), loop.rate)
    return Clip(loop.samples.take(np.arange(first, end) % loop.frames, axis=1), loop.rate)


def mixdowns(piece: Clip) -> list[Samples]:
    """Mixes a piece to levelled mono at `RATE`. Opposed channels give two, as either may lose a voice."""
    aligned, plain = piece.mono(), piece.samples.mean(axis=0)
    floor = CANCELLED * aligned.std()
    differs = (aligned - plain).std() > floor and plain.std() > floor
    monos = [aligned, plain] if differs else [aligned]
    return [levelled(soxr.resample(mono - mono.mean(), piece.rate, RATE)) for mono in monos]


def levelled(mono: Samples) -> Samples:
    """Removes the offset, and scales the sound to `PIECE_RMS`."""
    return np.asarray((mono - mono.mean()) * np.float32(PIECE_RMS / max(float(mono.std()), 1e-12)))


def _loudest_frame(loop: Clip) -> int:
    """Finds where the loudest twentieth of a second starts. Between equals, ever longer stretches decide."""
    level = np.abs(loop.samples).sum(axis=0)
    # Whole numbers add up alike wherever the sum starts, and on every CPU.
    totals = np.cumsum(
        (level * (2.0**24 / max(float(np.max(level)), 1e-12))).astype(np.int32), dtype=np.int64
    )
    length = min(loop.rate // 20, loop.frames)
    sums = np.concatenate([totals[length:], totals[:length] + totals[-1]])
    sums -= totals
    firsts = np.flatnonzero(sums == sums.max())
    while len(firsts) > 1 and (length := 2 * length) < 2 * loop.frames:
        laps, ends = np.divmod(firsts + length, loop.frames)
        sums = totals[ends] + laps * totals[-1] - totals[firsts]
        firsts = firsts[sums == sums.max()]
    return int(firsts[0])
