"""Plans an intro that keeps to the user's limit, where the take has too much music before its loop."""

from dataclasses import replace

import numpy as np

from checks.table import Limits
from checks.wrap.match import wrap_match
from cutter.records import Cut, IntroSkip
from cutter.search.phrases import PHRASE_BARS
from cutter.search.refine import align_attacks, exact_cut
from cutter.search.rough import Candidate
from cutter.search.scope import Scope
from cutter.take import AnalysedTake

SHORTEST_OPENING_S = 2.0
JOINS_TRIED = 3
# For the moves of a few milliseconds that refining makes.
SPARE_S = 0.15
# An intro that opens on a bar line starts so far ahead of it, and fades in until then.
LEAD_S = 0.02


def with_short_intro(take: AnalysedTake, cut: Cut, longest_s: float, limits: Limits) -> Cut:
    """Returns the cut, with a skip if its intro would be too long.

    The take's opening is joined to the bars before the loop, at two places that pass `wrap_match`.
    Where none do, the opening is dropped, and the intro is the last whole phrases before the loop.
    """
    rate, lines_s = take.clip.rate, take.starts_s
    start_s = cut.start_frame / rate
    if start_s <= longest_s or start_s - (first_s := take.sounding.opening_frame / rate) <= longest_s:
        return cut
    room_s = longest_s - SPARE_S
    leaves_s = lines_s[(lines_s > first_s + SHORTEST_OPENING_S) & (lines_s < first_s + room_s)]
    rejoins_s = lines_s[(lines_s > start_s - room_s) & (lines_s < start_s + SPARE_S)]
    for join in _joins(take, leaves_s, rejoins_s, start_s - first_s - room_s)[:JOINS_TRIED]:
        join = align_attacks(take.features, join) if take.grid else join
        found = exact_cut(take, join, Scope(0, take.clip.seconds))
        late = max(0, found.end_frame - cut.start_frame)
        if not wrap_match(take.features, found.start_frame / rate, found.end_frame / rate, limits).blocks:
            frames = found.start_frame - late, found.end_frame - late, min(found.fade_frames, rate)
            return replace(cut, intro_skip=IntroSkip(*frames, found.fade_correlations))
    bars = len(rejoins_s) - 1
    rejoin = (
        round((rejoins_s[bars % PHRASE_BARS * (bars >= PHRASE_BARS)] - LEAD_S) * rate)
        if bars > 0
        else cut.start_frame
    )
    return replace(cut, intro_skip=IntroSkip(0, rejoin, round((LEAD_S if take.grid else 1) * rate)))


def _joins(
    take: AnalysedTake, leaves_s: np.ndarray, rejoins_s: np.ndarray, least_s: float
) -> list[Candidate]:
    """The skips of at least `least_s` from one list of times to the other, likest places first."""
    if not (pairs := [(a, b - a) for a in leaves_s for b in rejoins_s if b - a > max(least_s, 1)]):
        return []
    starts, lags = np.rint(np.transpose(pairs) / take.comparison.row_s).astype(np.int64)
    rows, columns = np.unique(starts), np.arange(lags.min(), lags.max() + 1)
    likeness, mismatch = take.comparison.likeness(rows, columns)
    merits = (likeness - mismatch)[np.searchsorted(rows, starts), lags - columns[0]]
    return [Candidate(pairs[index][0], pairs[index][1], 0) for index in np.argsort(-merits)]
