"""Works out which loops the search may try from the user's lengths and steering, or refuses clearly."""

import math
from dataclasses import replace

import numpy as np

from cutter.records import SHORTEST_LOOP_S, Lengths, Steering
from cutter.search.rough import Scope
from cutter.take import AnalysedTake
from support.errors import AudioError

# How far under the body of the take its level may lie: to count as music at all, and as clear of a fade.
AUDIBLE_DB = 25
STEADY_DB = 6
# For the crossfade, and for a start that waits for a beat.
LEAD_S = 0.25
# With less than this to spare, a take offers too few loops of the usual length to be sure of a good one.
SPARE_S = 6
# In a short take, length counts for more.
SHORT_TWICE_AS_LONG = 0.4
# How far from a wanted end the search looks: in bars, or in seconds where there is no pulse.
NEAR_BARS = 0.4
NEAR_S = 0.5


def scope_for(take: AnalysedTake, lengths: Lengths, steering: Steering) -> Scope:
    """Returns the loops that may be tried. Raises AudioError where no loop can be what was asked."""
    seconds, near_s = take.clip.seconds, NEAR_BARS * take.metre.bar_s if take.metre else NEAR_S
    for name, time_s in (("start", steering.start_s), ("end", steering.end_s)):
        if time_s is not None and round(time_s * take.clip.rate) > take.clip.frames:
            raise AudioError(f"the {name}, {time_s:g} s, lies past the end of the take, at {seconds:.3f} s")
    start_s, end_s = (_snapped(take, s, steering.exact) for s in (steering.start_s, steering.end_s))
    if steering.bars:
        if not take.metre:
            raise AudioError("it has no steady pulse, so it has no bars to count")
        wanted_s = steering.bars * take.metre.bar_s
        scope = _of_length(wanted_s, near_s, lengths, f"{steering.bars} bars at {take.metre.bpm:.1f} BPM")
        if wanted_s > (room_s := (end_s or seconds) - (start_s or 0)) + 0.1:
            raise AudioError(f"{steering.bars} bars last {wanted_s:.1f} s, and only {room_s:.1f} s is there")
    elif start_s is not None and end_s is not None:
        if end_s - start_s < SHORTEST_LOOP_S:
            raise AudioError("the start and the end are too close together to hold a bar")
        return replace(_of_length(end_s - start_s, near_s, lengths, "that start and end"), start_s=start_s)
    else:
        scope = _of_any_length(take, lengths, start_s or 0, end_s or seconds)
    if end_s is not None:
        scope = replace(scope, ends_s=(end_s - near_s, end_s + near_s))
    return replace(scope, start_s=start_s)


def _snapped(take: AnalysedTake, time_s: float | None, exact: bool) -> float | None:
    if time_s is None or exact or not take.grid:
        return time_s
    lines_s = take.grid.bar_starts_s
    lines_s = np.append(lines_s, min(lines_s[-1] + take.grid.metre.bar_s, take.clip.seconds))
    return float(lines_s[np.abs(lines_s - time_s).argmin()])


def _of_length(seconds: float, near_s: float, lengths: Lengths, what: str) -> Scope:
    if not lengths.allows(seconds):
        raise AudioError(f"{what} make a loop of {seconds:.1f} s, {outside(seconds, lengths)}")
    shortest_s = max(seconds - near_s, lengths.min_seconds or 0, SHORTEST_LOOP_S)
    return Scope(shortest_s, max(shortest_s, min(seconds + near_s, lengths.max_seconds or math.inf)))


def outside(seconds: float, lengths: Lengths) -> str:
    """Says which of the user's bounds that length breaks."""
    if seconds < lengths.shortest_s:
        return f"under the minimum of {lengths.shortest_s:g} s"
    return f"over the maximum of {lengths.longest_s:g} s"


def _of_any_length(take: AnalysedTake, lengths: Lengths, from_s: float, to_s: float) -> Scope:
    """The usual lengths, and shorter ones where no minimum is set and the music has little room."""
    audible_s, steady_s = (
        _longest_loop_s(take, under_db, from_s, to_s) for under_db in (AUDIBLE_DB, STEADY_DB)
    )
    room_s, shortest_s = max(steady_s, audible_s / 2), max(lengths.shortest_s, SHORTEST_LOOP_S)
    if lengths.min_seconds is None and SHORTEST_LOOP_S <= room_s < shortest_s + SPARE_S:
        shortest_s = max(min(room_s / 3, shortest_s), SHORTEST_LOOP_S)
        return Scope(shortest_s, lengths.longest_s, twice_as_long=SHORT_TWICE_AS_LONG)
    if audible_s < shortest_s:
        raise too_short(to_s - from_s, room_s, lengths, whole=to_s - from_s == take.clip.seconds)
    return Scope(shortest_s, lengths.longest_s)


def too_short(take_s: float, loop_s: float, lengths: Lengths, *, whole: bool = True) -> AudioError:
    """Makes the refusal of too short a take, which names a setting that the music can fill."""
    lasts = f"{'it' if whole else 'the part that was asked for'} lasts {take_s:.1f} s"
    if loop_s < SHORTEST_LOOP_S:
        return AudioError(f"too short for any loop: {lasts}, and little of that is music")
    setting = math.floor(loop_s) if loop_s >= 2 else math.floor(10 * loop_s) / 10
    return AudioError(
        f"too short for a loop of {lengths.shortest_s:g} s: {lasts}; "
        f"--min-seconds {setting:g} would work (min_seconds in pack.toml)"
    )


def _longest_loop_s(take: AnalysedTake, under_body_db: float, from_s: float, to_s: float) -> float:
    comparison = take.comparison
    loud_s = np.flatnonzero(comparison.level_db >= comparison.body_db - under_body_db) * comparison.row_s
    span_s = float(min(loud_s[-1], to_s) - max(loud_s[0], from_s)) - LEAD_S
    if not take.metre:
        return span_s
    return (span_s - take.metre.beat_s) // take.metre.bar_s * take.metre.bar_s
