"""Turns the rough search's candidates into exact, distinct cuts, best first, clear of faults and voices."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from checks.envelope import clear_of
from checks.table import Limits
from checks.verdict import Stretch, times_in_words
from checks.wrap.match import wrap_match
from cutter.compare import MATCHED_EDGES_DB
from cutter.records import NO_STEERING, Cut, Lengths, ScoredCut, Steering
from cutter.score import scored_cut
from cutter.search.refine import align_attacks, crossfaded, exact_cut, fade_s
from cutter.search.rough import Candidate, Scope, shortlist
from cutter.search.scope import scope_for
from cutter.take import AnalysedTake
from support.errors import AudioError

# Cuts are the same to the ear when both their starts and their ends are this near.
SAME_CUT_S = 2.0
# A cut that shares its start or its length with a better one would fail a check for the same reason.
NEIGHBOUR_COST = 0.15
# Refining moves a cut by up to so much.
MARGIN_S = 0.1
# What a candidate loses for failing `wrap_match`, and from what share of the limit it starts to lose it.
MISMATCH_COST = 2.4
NARROW_MATCH = 0.85
# A take with a fault keeps this share of its score, so that the fault cannot help it to win.
FAULTY_SHARE = 0.9
LAST_RESORT_S = 20.0
# So far from whole bars a length has strayed. Near a sixteenth note, the tracker may have slipped instead.
STRAY_S = 0.015
SLIPPED_BEATS = 0.18
SLIGHT_SLIDE_STEPS = 2
BROKEN_BEATS = 0.25


def is_same_cut(one: Cut, other: Cut, rate: int) -> bool:
    """Whether two cuts are the same to the ear."""
    apart = max(abs(one.start_frame - other.start_frame), abs(one.end_frame - other.end_frame))
    return apart < min(SAME_CUT_S * rate, one.frames / 8)


def is_clear(take: AnalysedTake, cut: Cut, stretches_s: Sequence[Stretch]) -> bool:
    """Whether the audio that a cut uses touches none of those stretches of the take."""
    first_s = (cut.start_frame - cut.fade_frames) / take.clip.rate
    last_s = (cut.end_frame + cut.tail_frames) / take.clip.rate
    return bool(clear_of([(first_s, last_s)], stretches_s))


@dataclass(frozen=True)
class CutSearch:
    """Finds up to `count` cuts that keep clear of `avoid_s`."""

    take: AnalysedTake
    lengths: Lengths
    limits: Limits
    avoid_s: tuple[Stretch, ...]
    count: int

    def round_faults(self, steering: Steering = NO_STEERING) -> list[ScoredCut]:
        """Returns cuts that keep clear of the take's faults, if one with a good wrap can."""
        found, faults_s = self.cuts(steering), self.take.faults_s
        if not faults_s:
            return found
        most = found[0].wrap_score
        notes: tuple[str, ...] = ()
        with suppress(AudioError):
            clear = replace(self, avoid_s=(*self.avoid_s, *faults_s)).cuts(steering)
            if is_clear(self.take, found[0].cut, faults_s):
                found = clear
            elif not clear[0].match.blocks:
                found = clear
                notes = (f"It keeps clear of a fault in the take, at {times_in_words(faults_s)}.",)
        return [
            replace(
                cut, wrap_score=round(FAULTY_SHARE * min(cut.wrap_score, most), 3), notes=cut.notes + notes
            )
            for cut in found
        ]

    def cuts_if_any(self) -> list[ScoredCut]:
        """Returns the unsteered cuts, or none where the take allows none."""
        with suppress(AudioError):
            return self.round_faults()
        return []

    def cuts(self, steering: Steering) -> list[ScoredCut]:
        """Returns at least one cut, best first. With no lengths set, a good wrap is worth a shorter loop."""
        scope, is_free = scope_for(self.take, self.lengths, steering), steering == NO_STEERING
        found = self._within(scope, steering)
        may_shorten = is_free and not self.lengths.is_set and scope.shortest_s > LAST_RESORT_S
        if may_shorten and not any(map(self._should_pass, found)):
            shorter = self._within(
                replace(scope, shortest_s=LAST_RESORT_S, longest_s=scope.shortest_s), steering
            )
            # Levels are only estimated here, so the best long cut still gets the first try.
            first = [cut for cut in found[:1] if not cut.match.blocks]
            shorter.sort(key=self._should_pass, reverse=True)
            found = first + [cut for cut in shorter if not cut.match.blocks] + found[len(first) :]
        if not found:
            fits = f"avoids {times_in_words(self.avoid_s)}" if self.avoid_s else "fits where it was asked for"
            raise AudioError(f"no loop of {scope.shortest_s:.3g} to {scope.longest_s:.3g} s {fits}")
        usual_s = self.lengths.shortest_s
        why = "is too short for a" if scope.shortest_s < usual_s else "holds no"
        notes = (f"It {why} good loop of {usual_s:g} s or more, so this one is shorter.",)
        short = int(usual_s * self.take.clip.rate) if is_free else 0
        return [replace(cut, notes=notes) if cut.cut.frames < short else cut for cut in found]

    def _should_pass(self, scored: ScoredCut) -> bool:
        """Whether it passes `wrap_match`, and `edge_levels` with room to spare."""
        comparison, cut = self.take.comparison, scored.cut
        rows = np.rint(
            np.array([[cut.start_frame], [cut.end_frame]]) / self.take.clip.rate / comparison.row_s
        )
        return not scored.match.blocks and comparison.edge_steps_db(*rows.astype(int))[0] < MATCHED_EDGES_DB

    def _within(self, scope: Scope, steering: Steering) -> list[ScoredCut]:
        take = self.take
        if steering.exact and steering.start_s is not None and steering.end_s is not None:
            rough = [Candidate(steering.start_s, steering.end_s - steering.start_s, 0)]
        else:
            rough = self._candidates(scope)
        if not rough and not self.avoid_s and steering == NO_STEERING:
            rough = [Candidate(0, scope.shortest_s, 0)]
        cuts = [_placed(take, candidate, scope, steering) for candidate in _varied(rough, self.count)]
        clear = [cut for cut in dict.fromkeys(cuts) if is_clear(take, cut, self.avoid_s)]
        scored = [scored_cut(take, take.centred(cut), self.limits) for cut in clear]
        return sorted(scored, key=lambda each: each.match.blocks) if steering == NO_STEERING else scored

    def _candidates(self, scope: Scope) -> list[Candidate]:
        take, lead_s = self.take, MARGIN_S + fade_s(self.take.metre)
        scope = replace(
            scope, avoid_s=tuple((first - MARGIN_S, last + lead_s) for first, last in self.avoid_s)
        )
        rough = shortlist(take.comparison, take.phrasing, scope, 6 * self.count)
        # A broken bar is no alternative, even to a cut that fails a check.
        rough = [candidate for candidate in rough if self._is_whole_bars(candidate)] or rough
        refined: list[Candidate] = []
        for candidate in rough:
            refined.append(self._matched(self._in_time(candidate)))
            if len(refined) >= 2 * self.count and candidate.merit < max(each.merit for each in refined):
                break
        return refined

    def _is_whole_bars(self, candidate: Candidate) -> bool:
        if not (phrasing := self.take.phrasing):
            return True
        off_s = min(map(abs, phrasing.off_bars_s(candidate.start_s, candidate.seconds)))
        return off_s < BROKEN_BEATS * phrasing.grid.metre.beat_s

    def _in_time(self, candidate: Candidate) -> Candidate:
        """Aligned on its attacks, unless an echo or a tremolo draws those away from the take's bars."""
        if not (phrasing := self.take.phrasing):
            return candidate
        aligned = align_attacks(self.take.features, candidate)
        tracked_s, steady_s = phrasing.off_bars_s(aligned.start_s, aligned.seconds)
        on_bars = min(abs(tracked_s), abs(steady_s)) < STRAY_S
        if on_bars or abs(tracked_s) > SLIPPED_BEATS * phrasing.grid.metre.beat_s:
            return aligned
        whole = replace(candidate, seconds=aligned.seconds - tracked_s)
        return align_attacks(self.take.features, whole, SLIGHT_SLIDE_STEPS)

    def _matched(self, candidate: Candidate) -> Candidate:
        end_s, limit = candidate.start_s + candidate.seconds, self.limits.wrap_match
        match = wrap_match(self.take.features, candidate.start_s, end_s, self.limits)
        cost = np.interp(
            match.value or 0, (NARROW_MATCH * limit, limit, 1.01 * limit), (0, 0.3, MISMATCH_COST)
        )
        return replace(candidate, merit=candidate.merit - float(cost))


def _varied(candidates: list[Candidate], count: int) -> Iterator[Candidate]:
    """The best, then the best of those that differ from all before them."""
    chosen: list[Candidate] = []

    def merit(candidate: Candidate) -> float:
        same_s = min(SAME_CUT_S, candidate.seconds / 8) + MARGIN_S
        starts = [abs(candidate.start_s - other.start_s) < same_s for other in chosen]
        lengths = [abs(candidate.seconds - other.seconds) < same_s for other in chosen]
        if any(start and length for start, length in zip(starts, lengths, strict=True)):
            return -math.inf
        return candidate.merit - NEIGHBOUR_COST * (sum(starts) + sum(lengths))

    while candidates and len(chosen) < count and merit(best := max(candidates, key=merit)) > -math.inf:
        chosen.append(best)
        yield best


def _placed(take: AnalysedTake, candidate: Candidate, scope: Scope, steering: Steering) -> Cut:
    """In frames. An exact time is kept to, and the other end follows it."""
    clip = take.clip
    cut = exact_cut(clip, candidate, take.metre, scope)
    if not steering.exact:
        return cut
    start, end = (None if s is None else round(s * clip.rate) for s in (steering.start_s, steering.end_s))
    start = max(0, (end or 0) - cut.frames) if start is None else start
    return crossfaded(clip, start, end or min(start + cut.frames, clip.frames), fade_s(take.metre))
