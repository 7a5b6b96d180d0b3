"""Clipping in the take, which turning the loop down hides but does not mend."""

import numpy as np

from audio.clip import Clip, Samples
from checks.damage.flat_tops import find_flat_tops
from checks.table import Limits
from checks.verdict import Check, Stretch, located

# A flat top may wander by this much of full scale, which allows for 16-bit dither.
FLAT = 2.5 / 32768
FLANK_FRAMES = 5
# A rounded peak that stays within one tolerance for three samples falls by at most six, two samples on.
CORNER = 6


def source_clipping(stretch: Clip, limits: Limits, *, has_heaps: bool = True) -> Check:
    """Fails a stretch of a take with too many samples in flat tops that a moving waveform runs into.

    Overs are not flat, and a square wave jumps to its top from another flat, so neither counts.
    Tops that a codec has rippled count where `flat_tops` would fail; without `has_heaps` it found none.
    """
    clipped = sum(_clipped(row, sign, limits.clipping_run) for row in stretch.samples for sign in (1, -1))
    times: list[Stretch] = []
    if has_heaps and (times := (blurred := find_flat_tops(stretch)).over(limits.flat_tops_share)):
        clipped = max(clipped, round(blurred.shares.mean() * stretch.samples.size))
    share, limit = clipped / stretch.samples.size, limits.source_clipping_share
    fault = f"the take is clipped: {clipped} samples lie in flattened peaks"
    if share > limit:
        return located(times or [(0.0, stretch.seconds)], 100 * share, 100 * limit, "%", fault)
    return located([], 100 * share, 100 * limit, "%", fault)


def _clipped(channel: Samples, sign: int, shortest_run: int) -> int:
    at_top = np.flatnonzero(channel >= channel.max() - FLAT if sign > 0 else channel <= channel.min() + FLAT)
    breaks = np.diff(at_top) > 1
    firsts, lasts = at_top[np.append(True, breaks)], at_top[np.append(breaks, True)]
    long = lasts - firsts + 1 >= shortest_run
    if not long.any():
        return 0
    firsts, lasts, outward = firsts[long], lasts[long], np.arange(FLANK_FRAMES + 1)
    flanks = channel.take([firsts[:, None] - outward, lasts[:, None] + outward], mode="clip")
    steps = np.abs(np.diff(flanks))
    cornered = (steps[:, :, 1] > CORNER * max(FLAT, _resolution(channel))).any(axis=0)
    return int((lasts - firsts + 1)[cornered & (steps > FLAT).all(axis=(0, 2))].sum())


def _resolution(channel: Samples) -> float:
    """The gap between neighbouring sample values, which is coarse in 8-bit audio."""
    return float(np.diff(np.unique(channel[:: 1 + len(channel) // 50_000])).min(initial=1 / 64))
