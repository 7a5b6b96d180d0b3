"""Measures how far a loop's rhythm slips at the wrap, from the loop alone.

Inside the file, the music resembles itself a beat, a bar and a phrase later. Across a true wrap it does so
at the same lags. If the end is short by some amount, those lags are all short by as much.
"""

import numpy as np

from audio.correlation import Curve, correlation_by_lag, local_peaks, peak_position
from audio.features import Features

# Short lags place the slip exactly even when the tempo drifts; long ones tell one beat from another.
NEAR_S = 5.0
FAR_S = 20.0
# Under this lag a sound only resembles itself.
SELF_S = 0.15
MOST_SLIPS = 8


def possible_slips(features: Features, bar_s: float) -> dict[float, float]:
    """Returns the seconds that the end may lack (negative for too many), each with its fit, up to 1."""
    reach = min(round(0.55 * bar_s / features.step_s), features.steps // 4)
    near, far, *notes = (
        _fits(features, sums, span_s, reach)
        for sums in (features.attack_sums, features.note_sums)
        for span_s in (NEAR_S, FAR_S)
    )
    fits = near + far + notes[0] + notes[1]
    exact = near + 0.5 * far + 0.5 * notes[0]
    peaks = local_peaks(fits)
    slips = {}
    for peak in peaks[np.argsort(-fits[peaks])[:MOST_SLIPS]]:
        first = max(0, peak - 2)
        steps = peak_position(exact, first + int(exact[first : peak + 3].argmax())) - reach
        slips[float(steps * features.step_s)] = float(fits[peak] / max(fits.max(), 1e-9))
    return slips or {0.0: 0.0}


def _fits(features: Features, sums: Curve, span_s: float, reach: int) -> Curve:
    """For each slip from -reach to reach steps, how well the lags across the wrap match those inside."""
    span = min(round(span_s / features.step_s), features.steps // 2)
    inside = correlation_by_lag(sums)[: span + reach] * np.interp(
        np.arange(span + reach), [0, span / 2, span + reach], [1, 1, 0]
    )
    inside[: round(SELF_S / features.step_s)] = 0
    across = np.concatenate([[0], sums[:-span:-1]]) / (sums[0] / len(sums) + 1e-12)
    across *= np.linspace(1, 0, span)
    fits = np.correlate(np.pad(inside, (reach, 0)), across, "valid")
    expected = np.sum(inside[:span] ** 2 * np.arange(span) * np.linspace(1, 0, span))
    return np.asarray(fits / (expected + 1e-9))
