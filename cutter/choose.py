"""Chooses a take's cuts, without rendering them: the loop that it holds, or else the best that it allows."""

from collections.abc import Sequence
from dataclasses import replace

from audio.records import Span
from checks.table import Limits
from checks.verdict import Stretch, times_in_words
from cutter.held import held_loop
from cutter.ranking import CutSearch, is_clear
from cutter.records import NO_STEERING, Cut, CutChoices, Lengths, ScoredCut, Steering
from cutter.scope import outside, too_short
from cutter.score import scored_cut
from cutter.take import HeardTake

TRIES = 4
KEPT = 6


def choose_cuts(
    take: HeardTake,
    lengths: Lengths,
    limits: Limits,
    *,
    pinned: Cut | None = None,
    steering: Steering | None = None,
    stored_points: Span | None = None,
    avoid_s: Sequence[Stretch] = (),
    count: int = 1,
    is_raw: bool = False,
) -> CutChoices:
    """Enough cuts to finish `count` loops from. Raises AudioError where none can be what was asked.

    A pinned cut is never refused, unless it does not fit the take.
    """
    search = CutSearch(take, lengths, limits, tuple(avoid_s), max(KEPT, count + TRIES))
    if pinned:
        return _choices(take, [scored_cut(take, pinned, limits)], 1, search.cuts_if_any())
    faults_s = take.faults_s
    if steering and steering != NO_STEERING:
        return _choices(take, search.round_faults(steering), TRIES, search.cuts_if_any())
    held, notes = held_loop(take, stored_points, limits)
    if held and not lengths.allows(seconds := held[0].cut.frames / take.clip.rate):
        if take.clip.seconds < lengths.shortest_s and seconds < lengths.shortest_s:
            raise too_short(take.clip.seconds, seconds, lengths)
        held, notes = [], (f"It holds a loop of {seconds:.1f} s, given up as {outside(seconds, lengths)}.",)
    held = [scored for scored in held if is_clear(take, scored.cut, avoid_s)]
    if held and not is_clear(take, held[0].cut, faults_s):
        found = [
            cut for cut in search.cuts_if_any() if is_clear(take, cut.cut, faults_s) and not cut.match.blocks
        ]
        notes = (f"The loop that it holds was given up for a fault, at {times_in_words(faults_s)}.",)
        if best := [
            replace(cut, wrap_score=min(cut.wrap_score, held[0].wrap_score), notes=notes) for cut in found
        ]:
            return _choices(take, best, TRIES)
    if held:
        return _choices(take, held + (search.cuts_if_any() if count > 1 else []), len(held))
    return _choices(take, [replace(cut, notes=notes + cut.notes) for cut in search.round_faults()], TRIES)


def _choices(
    take: HeardTake, cuts: list[ScoredCut], tries: int, others: Sequence[ScoredCut] = ()
) -> CutChoices:
    # A cut that is known to fail is not worth a second try.
    hopeful = [
        not scored.match.blocks and is_clear(take, scored.cut, take.faults_s) for scored in cuts[1:tries]
    ]
    tries = 1 + [*hopeful, False].index(False)
    lines_s = take.grid.bar_starts_s if take.grid else ()
    return CutChoices(tuple(cuts), tries, tuple(round(float(s), 3) for s in lines_s), tuple(others))
