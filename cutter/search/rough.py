"""The rough search: every start against every length, to within 40 ms."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audio.correlation import Curve
from checks.verdict import Stretch
from cutter.search.scope import Scope
from cutter.take import MATCHED_EDGES_DB, AnalysedTake

STARTS_AT_ONCE = 16
LENGTHS_FOR_A_START = 5
MOST_OF_ONE_LENGTH = 4
# Refining moves a cut by up to so much.
MARGIN_S = 0.1
# What each thing gains or costs, where an exact repeat gains the first.
WRAP = 1.5
TWICE_AS_LONG = 0.25
UNDER_USUAL_LENGTH = 0.8
HALF_USUAL_LENGTH = 0.9
LATE_START = 0.2
UNEVEN = 1.5
OFF_A_PEAK = 1.5
LIKELY_TO_FAIL = 4.0


@dataclass(frozen=True)
class Candidate:
    """A rough cut. `merit` is its wrap's quality plus what is preferred; `risk` is of failing a check."""

    start_s: float
    seconds: float
    merit: float
    risk: float = 0.0


def rough_cuts(take: AnalysedTake, scope: Scope, starts_s: Curve) -> Iterator[Candidate]:
    """Yields candidates that start at those times, best first, and only a few of any one length."""
    seen: Counter[int] = Counter()
    for candidate in sorted(_candidates(take, scope, starts_s), key=lambda each: each.risk - each.merit):
        seen[round(candidate.seconds)] += 1
        if seen[round(candidate.seconds)] <= MOST_OF_ONE_LENGTH:
            yield candidate


def _candidates(take: AnalysedTake, scope: Scope, starts_s: Curve) -> Iterator[Candidate]:
    """The best few lengths for each start. Only the allowed lengths are tried, so the cost is linear."""
    row_s, rows = take.comparison.row_s, take.comparison.rows
    shortest, longest = round(scope.shortest_s / row_s), round(scope.longest_s / row_s)
    starts_s = starts_s[np.rint(starts_s / row_s) <= rows - shortest]
    for first in range(0, len(starts_s), STARTS_AT_ONCE):
        some_s = starts_s[first : first + STARTS_AT_ONCE]
        lags = np.arange(shortest, min(longest, rows - round(some_s[0] / row_s)) + 1)
        for start_s, merits, risks in zip(some_s, *_merits(take, scope, some_s[:, None], lags), strict=True):
            for _ in range(LENGTHS_FOR_A_START):
                if np.isfinite(merits[lag := (merits - risks).argmax()]):
                    yield Candidate(float(start_s), float(lags[lag] * row_s), merits[lag], risks[lag])
                    merits[max(lag - 12, 0) : lag + 13] = -np.inf


def _merits(take: AnalysedTake, scope: Scope, starts_s: Curve, lags: np.ndarray) -> tuple[Curve, Curve]:
    """The merit and the risk of each start, in a column, with each lag. Minus infinity rules a cut out."""
    comparison = take.comparison
    starts, seconds = np.rint(starts_s / comparison.row_s).astype(np.int64), lags * comparison.row_s
    ends_s = starts_s + seconds
    # One more lag on each side shows whether a peak lies in range or only leans into it.
    around, mismatch = comparison.likeness(starts[:, 0], np.arange(lags[0] - 1, lags[-1] + 2))
    likeness, short = around[:, 1:-1], np.log2(scope.usual_s / seconds).clip(0)
    merit = (
        WRAP * (likeness - comparison.level_cost(starts, starts + lags))
        + TWICE_AS_LONG * np.log2(seconds)
        - (UNDER_USUAL_LENGTH * (short > 0) + HALF_USUAL_LENGTH * short)
        - LATE_START * (starts_s > scope.early_s)
        - UNEVEN * (comparison.unevenness(starts, starts + lags).max(axis=0) > 0.92)
    )
    # The cut will lie ahead of the beat, so that no part of its attack falls at the loop's end.
    fails = take.edge_step_db(starts_s - 0.03, ends_s - 0.03) > MATCHED_EDGES_DB
    faulty = _touches(starts_s - take.fade_s, ends_s, take.faults_s)
    risk = LIKELY_TO_FAIL * (mismatch[:, 1:-1] + faulty + fails / 2)
    if take.phrasing:
        merit += take.phrasing.worth(starts_s, seconds)
        merit[(likeness < around[:, :-2]) | (likeness < around[:, 2:])] -= OFF_A_PEAK
    allowed = (scope.ends_s[0] <= ends_s) & (ends_s <= min(scope.ends_s[1], take.clip.seconds))
    return np.where(allowed & ~_touches(starts_s - take.fade_s, ends_s, scope.avoid_s), merit, -np.inf), risk


def _touches(starts_s: Curve, ends_s: Curve, stretches_s: list[Stretch]) -> np.ndarray:
    touches = np.zeros(ends_s.shape, bool)
    for from_s, to_s in stretches_s:
        touches |= (ends_s + MARGIN_S > from_s) & (starts_s - MARGIN_S < to_s)
    return touches
