"""Chooses a take's cuts, without finishing them: its existing loop, or else the best that a search finds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from audio.records import Span
from checks.table import Limits
from checks.verdict import Stretch, times_in_words
from cutter.existing.find import existing_loop, stored_loop
from cutter.parts.short_intro import with_short_intro
from cutter.records import NO_STEERING, Cut, CutChoices, Lengths, ScoredCut, Steering
from cutter.score import scored_cut
from cutter.search.ranking import is_clear, search
from cutter.search.scope import outside, scope_for, too_short
from cutter.take import AnalysedTake
from support.errors import AudioError

KEPT = 6


def choose_cuts(
    take: AnalysedTake,
    lengths: Lengths,
    limits: Limits,
    *,
    fixed: Cut | None = None,
    steering: Steering | None = None,
    stored_points: Span | None = None,
    avoid_s: Sequence[Stretch] = (),
    count: int = 1,
    is_raw: bool = False,
) -> CutChoices:
    """Ranks enough cuts to finish `count` loops from. Raises AudioError where none can be what was asked.

    A `fixed` cut is never refused, unless it does not fit the take. A take that `is_raw` came from a
    generator, so it is never kept whole.
    """
    avoid_s, steering = list(avoid_s), steering or NO_STEERING

    def searched(steering: Steering = NO_STEERING) -> list[ScoredCut]:
        scope = replace(scope_for(take, lengths, steering), avoid_s=avoid_s)
        if found := search(take, scope, steering, limits, max(KEPT, count + 3)):
            return [
                replace(s, cut=with_short_intro(take, s.cut, lengths.max_intro_seconds, limits))
                for s in found
            ]
        raise AudioError(
            f"no loop of {scope.shortest_s:.3g} to {scope.longest_s:.3g} s avoids {times_in_words(avoid_s)}"
        )

    def searched_if_any() -> list[ScoredCut]:
        with suppress(AudioError):
            return searched()
        return []

    if fixed:
        return _choices(take, [scored_cut(take, fixed, limits)], others=searched_if_any())
    faults_s = take.faults_s
    if steering != NO_STEERING:
        return _choices(take, searched(steering), others=searched_if_any())
    existing, note = _existing(take, stored_points, lengths, limits, is_raw)
    existing = [scored for scored in existing if is_clear(take, scored.cut, avoid_s)]
    if not existing:
        return _choices(take, _noted(searched(), note))
    is_faulty = not is_clear(take, existing[0].cut, faults_s)
    others = searched_if_any() if is_faulty or count > 1 else []
    if is_faulty and others and _is_hopeful(take, others[0]):
        return _choices(take, _noted(others, "The loop that it holds was given up for a fault."))
    return replace(_choices(take, _noted(existing, note) + others), tries=len(existing))


def _existing(
    take: AnalysedTake, points: Span | None, lengths: Lengths, limits: Limits, is_raw: bool
) -> tuple[list[ScoredCut], str]:
    """The take's existing loop, if it has one that may be used, and a note on any that may not."""
    found, note = stored_loop(take, points, limits) if points else [], ""
    if isinstance(found, str):
        found, note = [], f"Its stored loop points were not used: {found}."
    found = found or existing_loop(take, limits, is_raw=is_raw)
    if not found or lengths.allows(seconds := found[0].cut.frames / take.clip.rate):
        return found, note
    if take.clip.seconds < lengths.shortest_s:
        raise too_short(take.clip.seconds, seconds, lengths)
    return [], f"It holds a loop of {seconds:.1f} s, given up as {outside(seconds, lengths)}."


def _noted(cuts: list[ScoredCut], note: str) -> list[ScoredCut]:
    return [replace(scored, notes=(note, *scored.notes)) for scored in cuts] if note else cuts


def _is_hopeful(take: AnalysedTake, scored: ScoredCut) -> bool:
    return not scored.match.blocks and is_clear(take, scored.cut, take.faults_s)


def _choices(take: AnalysedTake, cuts: list[ScoredCut], others: Sequence[ScoredCut] = ()) -> CutChoices:
    # A cut that is known to fail is not worth a second try.
    tries = 1 + len(list(takewhile(partial(_is_hopeful, take), cuts[1:KEPT])))
    return CutChoices(tuple(cuts), tries, tuple(round(s, 3) for s in take.bar_starts_s), tuple(others))
