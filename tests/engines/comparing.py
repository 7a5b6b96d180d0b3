"""Compares what an engine mixed with the samples of a file."""

import numpy as np
from scipy.signal import correlate

from tests.engines.players import RATE

# Godot records in 16 bits.
SAME = 2e-4
BAR_LINE_S = 0.010


def frames(seconds):
    return round(seconds * RATE)


def found(mixed, wanted, near_s):
    """The frame at which `wanted` begins, within a quarter of a second of `near_s`."""
    first = max(0, frames(near_s - 0.25))
    stretch = mixed[first : frames(near_s + 0.25) + len(wanted)].astype(float)
    energy = np.cumsum(np.concatenate([[0], stretch**2]))
    misfit = energy[len(wanted) :] - energy[: -len(wanted)] - 2 * correlate(stretch, wanted, "valid")
    return first + int(misfit.argmin())


def error(mixed, wanted, from_s=0, to_s=None):
    span = slice(frames(from_s), frames(to_s) if to_s else len(wanted))
    return np.abs(mixed[span] - wanted[span]).max()
