"""The K-weighting of ITU-R BS.1770-4, run on many short blocks at once.

A recursive filter waits for each sample before it can start the next. But a block's output is only its own
samples times one matrix, plus the filter's state at its start times another, and those products are fast.
"""

import math
from functools import cache

import numpy as np

from audio.clip import Samples

BLOCK = 32
# Each is about as many as the CPU's cache holds for that work.
STATES_AT_ONCE = 8192
BLOCKS_AT_ONCE = 512
STATES = 4
# What is left of a state after this much decay changes no reading, and subnormal numbers are slow.
NEGLIGIBLE = 1e-9
ONES = np.ones(BLOCK, np.float32)


def weighted_energy(channel: Samples, rate: int) -> Samples:
    """The weighted signal's sum of squares in each whole `BLOCK` of frames."""
    blocks = channel[: len(channel) // BLOCK * BLOCK].reshape(-1, BLOCK)
    own, into_state, from_state, carries = _matrices(rate)
    states, energy = np.zeros((STATES, STATES_AT_ONCE + 1), np.float32), np.empty(len(blocks), np.float32)
    for start in range(0, len(blocks), STATES_AT_ONCE):
        batch = blocks[start : start + STATES_AT_ONCE]
        states[:, 0] = states[:, -1]
        states[:, 1 : len(batch) + 1] = (batch @ into_state).T
        # Each round doubles how many earlier blocks a state has heard.
        for doublings, carry in enumerate(carries):
            states[:, 1 << doublings :] += carry.T @ states[:, : -(1 << doublings)]
        for first in range(0, len(batch), BLOCKS_AT_ONCE):
            some = slice(first, min(len(batch), first + BLOCKS_AT_ONCE))
            weighted = batch[some] @ own
            weighted += states[:, some].T @ from_state
            np.matmul(np.square(weighted, out=weighted), ONES, out=energy[start:][some])
    return energy


@cache
def _matrices(rate: int) -> tuple[Samples, Samples, Samples, list[Samples]]:
    """From samples to output and to state, from state to output, and to the state 1, 2, 4... blocks on."""
    # One run of the filters for each single sample and each single state.
    signals, states = np.hsplit(np.eye(BLOCK + STATES), [BLOCK])
    for (zeros, poles), state in zip(_biquads(rate), np.hsplit(states, 2), strict=True):
        (b0, b1, b2), (_, a1, a2) = np.divide(zeros, poles[0]), np.divide(poles, poles[0])
        for sample in signals.T:
            out = b0 * sample + state[:, 0]
            state[:, 0], state[:, 1] = b1 * sample - a1 * out + state[:, 1], b2 * sample - a2 * out
            sample[:] = out
    carries = [states[BLOCK:]]
    while np.abs(further := carries[-1] @ carries[-1]).max() > NEGLIGIBLE:
        carries.append(further)
    own, into_state, from_state, *rounded = (
        np.where(np.abs(matrix) < NEGLIGIBLE, 0, matrix).astype(np.float32)
        for matrix in (signals[:BLOCK], states[:BLOCK], signals[BLOCK:], *carries)
    )
    return own, into_state, from_state, rounded


def _biquads(rate: int) -> list[tuple[tuple[float, ...], tuple[float, ...]]]:
    """The standard's two filters, from the analogue prototypes of its 48 kHz coefficients."""
    k, q, high = math.tan(math.pi * 1681.974450955533 / rate), 0.7071752369554196, 1.584864701130855
    band = high**0.4996667741545416
    shelf = (high + band * k / q + k * k, 2 * (k * k - high), high - band * k / q + k * k)
    shelf_poles = (1 + k / q + k * k, 2 * (k * k - 1), 1 - k / q + k * k)
    k, q = math.tan(math.pi * 38.13547087602444 / rate), 0.5003270373238773
    norm = 1 + k / q + k * k
    high_pass_poles = (1, 2 * (k * k - 1) / norm, (1 - k / q + k * k) / norm)
    return [(shelf, shelf_poles), ((1, -2, 1), high_pass_poles)]
