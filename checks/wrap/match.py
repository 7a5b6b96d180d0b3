"""The `wrap_match` check: a cut swaps the take's music at its end for that at its start. Are they alike?"""

import numpy as np

from audio.clip import Samples
from audio.correlation import local_peaks, peak_position
from audio.features import SLOW, Features, unit_rows
from checks.envelope import decibels
from checks.table import Limits
from checks.verdict import Check, located

CONTEXT_S = 3.0
LEAST_CONTEXT_S = 2.0
SLIDE_S = 0.25
# What is allowed of each. A value of 1 is any one of them used up.
HARMONY_CORRELATION = 0.67
LEVEL_STEP_DB = 3.0
SLIP_S = 0.01
# Pitch classes that differ less than this are those of rain or wind, which has no notes to lose.
NOTELESS = 0.06
# Attacks that fit less well than this at every slide have no beat to lose.
LEAST_FIT = 0.3


def wrap_match(take: Features, start_s: float, end_s: float, limits: Limits) -> Check:
    """Compares the take around a cut's start and around its end, in harmony, level and timing.

    `take` holds the features of the whole take. The times in the verdict are the loop's.
    """
    before_s, after_s = min(max(start_s, 0), CONTEXT_S), min(take.seconds - end_s, CONTEXT_S)
    if before_s + after_s < LEAST_CONTEXT_S:
        lack = LEAST_CONTEXT_S / max(before_s + after_s, LEAST_CONTEXT_S / 4)
        return _verdict(lack, "have too little of the take around them to compare", end_s - start_s, limits)

    def places(rows: Samples, row_s: float) -> tuple[Samples, Samples]:
        count = int((before_s + after_s) / row_s) - 1
        head, tail = (round((at_s - before_s) / row_s) for at_s in (start_s, end_s))
        return rows[head : head + count], rows[tail : tail + count]

    head, tail = (unit_rows(rows).ravel() for rows in places(take.harmony, SLOW * take.step_s))
    correlation = float(unit_rows(head - head.mean()) @ unit_rows(tail - tail.mean()))
    correlation = correlation if max(head.std(), tail.std()) > NOTELESS else 1.0
    step_db = float(np.ptp(decibels(np.array([rows.mean() for rows in places(take.power, take.step_s)]))))
    apart = (end_s - start_s) / take.step_s
    rounding = round((end_s - before_s) / take.step_s) - round((start_s - before_s) / take.step_s) - apart
    slip_s = _slip(*places(take.attacks, take.step_s), round(SLIDE_S / take.step_s), rounding) * take.step_s
    mismatch, what = max(
        ((1 - correlation) / (1 - HARMONY_CORRELATION), "play different notes"),
        (step_db / LEVEL_STEP_DB, f"differ in level by {step_db:.1f} dB"),
        (slip_s / SLIP_S, f"are {1000 * slip_s:.0f} ms out of step"),
    )
    return _verdict(mismatch, what, end_s - start_s, limits)


def _verdict(mismatch: float, what: str, seconds: float, limits: Limits) -> Check:
    times = [(0.0, min(1.0, seconds)), (max(0.0, seconds - 1), seconds)]
    fault = f"the two places that the wrap joins are not alike enough: they {what}"
    return located(times if mismatch > limits.wrap_match else [], mismatch, limits.wrap_match, "", fault)


def _slip(head: Samples, tail: Samples, reach: int, rounding: float) -> float:
    """The least slide, in steps, that lines up the attacks about as well as any does."""
    fixed = head[reach:-reach].ravel()
    fits = np.array([fixed @ tail[slide:][: len(head) - 2 * reach].ravel() for slide in range(2 * reach + 1)])
    fits /= np.linalg.norm(fixed) * np.linalg.norm(tail) + 1e-9
    peaks = local_peaks(fits)
    if not len(peaks) or fits[peaks].max() < LEAST_FIT:
        return 0.0
    good = peaks[fits[peaks] >= 0.9 * fits[peaks].max()]
    return min(abs(peak_position(fits, int(peak)) - reach + rounding) for peak in good)
