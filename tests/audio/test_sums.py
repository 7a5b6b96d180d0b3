"""The quick sums give what their plain definitions do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from audio.correlation import lagged_sums, sliding_products
from audio.features import Features
from audio.k_weighting import BLOCK, STATES_AT_ONCE, _biquads, weighted_energy


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@given(st.integers(1, 3), st.integers(1, 5000), st.integers(0, 300))
def test_sliding_products(rows, size, more):
    longer, shorter = noise(rows, size + more), noise(rows, size)
    plain = sum(map(np.correlate, longer, shorter))
    assert sliding_products(longer, shorter) == pytest.approx(plain, abs=0.01)


@given(st.integers(1, 500), st.integers(1, 45))
def test_lagged_sums(steps, columns):
    rows = noise(steps, columns)
    plain = np.array([np.sum(rows[lag:] * rows[: steps - lag]) for lag in range(steps)])
    assert lagged_sums(rows) == pytest.approx(plain, abs=0.02)


@given(st.integers(2, 80), st.integers(1, 200), st.booleans())
def test_averages(steps, width, circular):
    rows = noise(steps, 3)
    padded = np.pad(rows, ((width // 2, width), (0, 0)), "wrap" if circular else "reflect")
    plain = np.array([padded[step : step + width].mean(axis=0) for step in range(steps)])
    assert Features(rows, rows, rows, 0.01, circular).averaged(rows, width) == pytest.approx(plain, abs=1e-5)


@pytest.mark.parametrize("rate", [8000, 44_100, 192_000])
def test_the_k_weighting_carries_its_state_from_one_batch_to_the_next(rate):
    weighted = channel = noise(BLOCK * (2 * STATES_AT_ONCE + 700)) + np.float32(0.1)
    for zeros, poles in _biquads(rate):
        weighted = lfilter(zeros, poles, weighted)
    plain = np.square(weighted).reshape(-1, BLOCK).sum(axis=1)
    assert weighted_energy(channel, rate) == pytest.approx(plain, rel=0.01)
