"""Turns the rough search's candidates into exact, distinct cuts, with those that should pass first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from audio.correlation import Curve
from checks.envelope import clear_of
from checks.table import Limits
from checks.verdict import Stretch, times_in_words
from checks.wrap.match import wrap_match
from cutter.records import Cut, ScoredCut, Steering
from cutter.score import scored_cut
from cutter.search.refine import align_attacks, crossfaded, exact_cut
from cutter.search.rough import Candidate, rough_cuts
from cutter.search.scope import Scope
from cutter.take import MATCHED_EDGES_DB, AnalysedTake

# Cuts are the same to the ear when both their starts and their ends are this near.
SAME_CUT_S = 2.0
# What a loop gives up in a pick between takes, for each halving under the usual length.
HANDICAP = 0.15
MOST_REFINED = 60
# A cut that shares its start or its length with a better one would fail a check for the same reason.
NEIGHBOUR_COST = 0.3
# The share of its risk that a cut still loses once it is known to pass.
NARROW_SHARE = 0.1
# The moves, least first, by which a cut may reach a place where `edge_levels` passes.
SLIDES_S = np.outer(np.arange(51) / 100, (-1, 1)).ravel()


@dataclass(frozen=True)
class _Found:
    """An exact cut, its merit, and whether it passes the checks that need no finished loop."""

    cut: Cut
    merit: float
    should_pass: bool


def is_same_cut(one: Cut, other: Cut, rate: int) -> bool:
    """Whether two cuts are the same to the ear."""
    apart = max(abs(one.start_frame - other.start_frame), abs(one.end_frame - other.end_frame))
    return apart < min(SAME_CUT_S * rate, one.frames / 8)


def is_clear(take: AnalysedTake, cut: Cut, stretches_s: list[Stretch]) -> bool:
    """Whether the audio that a cut uses touches none of those stretches of the take."""
    first_s = (cut.start_frame - cut.fade_frames) / take.clip.rate
    last_s = (cut.end_frame + cut.tail_frames) / take.clip.rate
    return bool(clear_of([(first_s, last_s)], stretches_s))


def search(
    take: AnalysedTake, scope: Scope, steering: Steering, limits: Limits, count: int
) -> list[ScoredCut]:
    """Returns up to `count` distinct cuts, best first. There are none if all touch what is to be avoided."""

    def refined(candidate: Candidate, *, may_slide: bool = False) -> _Found:
        candidate = align_attacks(take.features, candidate) if take.grid else candidate
        cut = _placed(take, candidate, scope, steering)
        cut = _level_edged(take, cut) if may_slide else cut
        ends_s = cut.start_frame / take.clip.rate, cut.end_frame / take.clip.rate
        is_sound = bool(
            is_clear(take, cut, take.faults_s)
            and take.edge_step_db(*ends_s) < MATCHED_EDGES_DB + limits.edge_levels_db - Limits.edge_levels_db
            and not wrap_match(take.features, *ends_s, limits).blocks
        )
        return _Found(cut, candidate.merit - candidate.risk * (NARROW_SHARE if is_sound else 1), is_sound)

    def best_from(starts_s: Curve, *, may_slide: bool = False) -> list[_Found]:
        found: list[_Found] = []
        for candidate in islice(rough_cuts(take, scope, starts_s), MOST_REFINED):
            passing = [each.merit for each in found if each.should_pass]
            if len(passing) < count or candidate.merit > max(passing):
                found.append(refined(candidate, may_slide=may_slide))
        return found

    found = best_from(take.starts_s if scope.start_s is None else np.array([scope.start_s]))
    if scope.start_s is None and not steering.end_s and not any(each.should_pass for each in found):
        moved = best_from(take.grid.beats_s if take.grid else take.starts_s, may_slide=True)
        found += [each for each in moved if each.should_pass]
    if not found and not scope.avoid_s:
        found = [refined(Candidate(scope.start_s or 0, scope.shortest_s, 0))]
    clear = [each for each in found if is_clear(take, each.cut, scope.avoid_s)]
    return [_scored(take, cut, scope, limits) for cut in islice(_varied(clear, take.clip.rate), count)]


def _placed(take: AnalysedTake, candidate: Candidate, scope: Scope, steering: Steering) -> Cut:
    """The candidate in frames. An exact time is kept to, and the other end follows it."""
    clip, cut = take.clip, exact_cut(take, candidate, scope)
    if not steering.exact:
        return cut
    start, end = (None if s is None else round(s * clip.rate) for s in (steering.start_s, steering.end_s))
    start = max(0, (end or 0) - cut.frames) if start is None else start
    return crossfaded(clip, start, end or min(start + cut.frames, clip.frames), take.fade_s)


def _level_edged(take: AnalysedTake, cut: Cut) -> Cut:
    """The cut, moved as little as `edge_levels` needs. Decaying chords fail that on every beat."""
    clip = take.clip
    starts_s, ends_s = (frame / clip.rate + SLIDES_S for frame in (cut.start_frame, cut.end_frame))
    fits = (starts_s > take.fade_s) & (ends_s < clip.seconds)
    if not (best := (fits & (take.edge_step_db(starts_s, ends_s) < MATCHED_EDGES_DB)).argmax()):
        return cut
    start = round(starts_s[best] * clip.rate)
    return crossfaded(clip, start, start + cut.frames, take.fade_s)


def _varied(found: list[_Found], rate: int) -> Iterator[Cut]:
    """The best, then the best of those that differ from all before them."""

    def shared(one: Cut, other: Cut) -> int:
        apart = one.start_frame - other.start_frame, one.frames - other.frames
        return sum(abs(frames) < SAME_CUT_S * rate for frames in apart)

    while found:
        yield (best := max(found, key=lambda each: (each.should_pass, each.merit)).cut)
        found = [
            replace(each, merit=each.merit - NEIGHBOUR_COST * shared(each.cut, best))
            for each in found
            if not is_same_cut(each.cut, best, rate)
        ]


def _scored(take: AnalysedTake, cut: Cut, scope: Scope, limits: Limits) -> ScoredCut:
    """The cut with its score, and notes on what is unusual in it."""
    start_s, notes = cut.start_frame / take.clip.rate, []
    if handicap := round(HANDICAP * max(0.0, math.log2(scope.usual_s * take.clip.rate / cut.frames)), 3):
        why = "is too short for a" if take.clip.seconds < scope.usual_s + 6 else "holds no"
        notes.append(f"It {why} good loop of {scope.usual_s:g} s or more, so this one is shorter.")
    if take.faults_s and is_clear(take, cut, take.faults_s):
        notes.append(f"It keeps clear of a fault in the take, at {times_in_words(take.faults_s)}.")
    if scope.start_s is None and min((abs(s - start_s) for s in take.bar_starts_s), default=0) > 0.06:
        notes.append("It starts between bar lines, since no good loop starts on one.")
    return replace(scored_cut(take, take.centred(cut), limits), notes=tuple(notes), handicap=handicap)
