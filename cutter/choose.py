"""Chooses a take's cuts, without finishing them: its existing loop, or else the best that a search finds."""

from collections.abc import Sequence
from dataclasses import replace

from audio.records import Span
from checks.table import Limits
from checks.verdict import Stretch, times_in_words
from cutter.existing.find import existing_loop, stored_loop
from cutter.records import NO_STEERING, Cut, CutChoices, Lengths, ScoredCut, Steering
from cutter.score import scored_cut
from cutter.search.ranking import CutSearch, is_clear
from cutter.search.scope import outside, too_short
from cutter.take import AnalysedTake

TRIES = 4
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
    search = CutSearch(take, lengths, limits, tuple(avoid_s), max(KEPT, count + TRIES))
    if fixed:
        return _choices(take, [scored_cut(take, fixed, limits)], 1, search.cuts_if_any())
    faults_s = take.faults_s
    if steering and steering != NO_STEERING:
        return _choices(take, search.round_faults(steering), TRIES, search.cuts_if_any())
    existing, note = _existing(take, stored_points, lengths, limits, is_raw)
    existing = [scored for scored in existing if is_clear(take, scored.cut, avoid_s)]
    if existing and not is_clear(take, existing[0].cut, faults_s):
        sound = [s for s in search.cuts_if_any() if is_clear(take, s.cut, faults_s) and not s.match.blocks]
        if sound:
            note = f"The loop that it holds was given up for a fault, at {times_in_words(faults_s)}."
            return _choices(take, _noted(sound, note), TRIES)
    if existing:
        others = search.cuts_if_any() if count > 1 else []
        return _choices(take, _noted(existing, note) + others, len(existing))
    return _choices(take, _noted(search.round_faults(), note), TRIES)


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


def _choices(
    take: AnalysedTake, cuts: list[ScoredCut], tries: int, others: Sequence[ScoredCut] = ()
) -> CutChoices:
    # A cut that is known to fail is not worth a second try.
    hopeful = [
        not scored.match.blocks and is_clear(take, scored.cut, take.faults_s) for scored in cuts[1:tries]
    ]
    tries = 1 + [*hopeful, False].index(False)
    return CutChoices(tuple(cuts), tries, tuple(round(s, 3) for s in take.bar_starts_s), tuple(others))
