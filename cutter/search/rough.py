"""The rough search: every start against every length, to within 40 ms."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audio.correlation import Curve
from cutter.compare import Comparison
from cutter.records import Stretches
from cutter.search.phrases import Phrasing

STARTS_AT_ONCE = 48
PULSELESS_SPACING_S = 0.5
LENGTHS_FOR_A_START = 3
SHORTLIST_OF_ONE_LENGTH = 5
# What a loop twice as long is worth, against a likeness of 1 for an exact repeat.
TWICE_AS_LONG = 0.25
LIKELY_MISMATCH = 2.2
OFF_A_PEAK = 1.5


@dataclass(frozen=True)
class Scope:
    """The loops that may be tried. With no `start_s`, every beat is a start."""

    shortest_s: float
    longest_s: float
    start_s: float | None = None
    ends_s: tuple[float, float] = (0, math.inf)
    avoid_s: Stretches = ()
    twice_as_long: float = TWICE_AS_LONG


@dataclass(frozen=True)
class Candidate:
    """A rough cut. `merit` is its wrap's quality plus what is preferred, within one take."""

    start_s: float
    seconds: float
    merit: float


def shortlist(comparison: Comparison, phrasing: Phrasing | None, scope: Scope, count: int) -> list[Candidate]:
    """Returns the best candidates, best first, and only a few of any one length."""
    seen: Counter[int] = Counter()
    varied = []
    for candidate in sorted(_candidates(comparison, phrasing, scope), key=lambda candidate: -candidate.merit):
        seen[round(candidate.seconds)] += 1
        if seen[round(candidate.seconds)] <= max(SHORTLIST_OF_ONE_LENGTH, count // 8):
            varied.append(candidate)
    return varied[:count]


def _candidates(comparison: Comparison, phrasing: Phrasing | None, scope: Scope) -> Iterator[Candidate]:
    """The best few lengths for each start. Only the allowed lengths are tried, so the cost is linear."""
    row_s, rows = comparison.row_s, comparison.rows
    shortest, longest = round(scope.shortest_s / row_s), round(min(scope.longest_s / row_s, rows))
    starts_s = phrasing.grid.beats_s if phrasing else np.arange(0, rows * row_s, PULSELESS_SPACING_S)
    if scope.start_s is not None:
        starts_s = np.array([scope.start_s])
    starts_s = starts_s[np.rint(starts_s / row_s) <= rows - shortest]
    for first in range(0, len(starts_s), STARTS_AT_ONCE):
        some_s = starts_s[first : first + STARTS_AT_ONCE]
        starts = np.rint(some_s / row_s).astype(np.int64)
        # One more lag on each side shows whether a peak lies in range or only leans into it.
        lags = np.arange(shortest - 1, min(longest, rows - starts[0]) + 2)
        (around, mismatch), lags = comparison.likeness(starts, lags), lags[1:-1]
        likeness = around[:, 1:-1]
        merit = likeness - comparison.level_cost(starts, lags) + scope.twice_as_long * np.log2(lags)
        merit -= LIKELY_MISMATCH * mismatch[:, 1:-1]
        if phrasing:
            merit += phrasing.worth(some_s[:, None], lags * row_s)
            merit[(likeness < around[:, :-2]) | (likeness < around[:, 2:])] -= OFF_A_PEAK
        ends_s = (starts[:, None] + lags) * row_s
        merit[(ends_s > rows * row_s) | ~_in_scope(some_s[:, None], ends_s, scope)] = -np.inf
        for start_s, merits in zip(some_s, merit, strict=True):
            for _ in range(LENGTHS_FOR_A_START if scope.start_s is None else 4 * LENGTHS_FOR_A_START):
                if np.isfinite(merits[lag := merits.argmax()]):
                    yield Candidate(float(start_s), float(lags[lag] * row_s), float(merits[lag]))
                    merits[max(lag - 2, 0) : lag + 3] = -np.inf


def _in_scope(starts_s: Curve, ends_s: np.ndarray, scope: Scope) -> np.ndarray:
    allowed = (scope.ends_s[0] <= ends_s) & (ends_s <= scope.ends_s[1])
    for from_s, to_s in scope.avoid_s:
        allowed &= (ends_s <= from_s) | (starts_s >= to_s)
    return allowed
