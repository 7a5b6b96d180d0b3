"""Works out which loops the search may try from the user's lengths and steering, or refuses clearly."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from checks.verdict import Stretch
from cutter.records import SHORTEST_LOOP_S, Lengths, Steering
from cutter.take import AnalysedTake
from support.errors import AudioError

# With no minimum set, a take that holds no good loop of the usual length may give one as short as this.
LAST_RESORT_S = 6.0
# How far under the body of the take its level may lie: to count as music at all, and as clear of a fade.
AUDIBLE_DB = 25
STEADY_DB = 6
# For the crossfade, and for a start that waits for a beat.
LEAD_S = 0.25
# How far the search may stray: from a count of bars, since the tempo drifts, and from a wanted end.
NEAR_BARS = 0.4
NEAR_S = 0.08


@dataclass(frozen=True)
class Scope:
    """The loops that may be tried. Those of `usual_s` or more are preferred, and starts up to `early_s`."""

    shortest_s: float
    longest_s: float
    usual_s: float = SHORTEST_LOOP_S
    early_s: float = math.inf
    start_s: float | None = None
    ends_s: tuple[float, float] = (0, math.inf)
    avoid_s: list[Stretch] = field(default_factory=list)


def scope_for(take: AnalysedTake, lengths: Lengths, steering: Steering) -> Scope:
    """Returns the loops that may be tried. Raises AudioError where no loop can be what was asked."""
    seconds = take.clip.seconds
    for name, time_s in (("start", steering.start_s), ("end", steering.end_s)):
        if time_s is not None and round(time_s * take.clip.rate) > take.clip.frames:
            raise AudioError(f"the {name}, {time_s:g} s, lies past the end of the take, at {seconds:.3f} s")
    start_s, end_s = (_snapped(take, s, steering.exact) for s in (steering.start_s, steering.end_s))
    if steering.bars:
        if not (metre := take.metre):
            raise AudioError("it has no steady pulse, so it has no bars to count")
        wanted_s, what = steering.bars * metre.bar_s, f"{steering.bars} bars at {metre.bpm:.1f} BPM"
        scope = _of_length(wanted_s, NEAR_BARS * metre.bar_s, lengths, what)
        if wanted_s > (room_s := (end_s or seconds) - (start_s or 0)) + 0.1:
            raise AudioError(f"{steering.bars} bars last {wanted_s:.1f} s, and only {room_s:.1f} s is there")
    elif start_s is not None and end_s is not None:
        if end_s - start_s < SHORTEST_LOOP_S:
            raise AudioError("the start and the end are too close together to hold a bar")
        scope = _of_length(end_s - start_s, NEAR_S, lengths, "that start and end")
    else:
        scope = _of_any_length(take, lengths, start_s or 0, end_s or seconds)
    return replace(scope, start_s=start_s, ends_s=(end_s - NEAR_S, end_s + NEAR_S) if end_s else scope.ends_s)


def _snapped(take: AnalysedTake, time_s: float | None, exact: bool) -> float | None:
    if time_s is None or exact or not take.grid:
        return time_s
    last_s = min(take.bar_starts_s[-1] + take.grid.metre.bar_s, take.clip.seconds)
    return min([*take.bar_starts_s, last_s], key=lambda line_s: abs(line_s - time_s))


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
    """The usual lengths, and shorter ones where no minimum is set."""
    comparison, shortest_s = take.comparison, lengths.shortest_s
    music_s, steady_s = (
        np.flatnonzero(comparison.level_db >= comparison.body_db - under_db) * comparison.row_s
        for under_db in (AUDIBLE_DB, STEADY_DB)
    )

    def room_s(times_s: np.ndarray) -> float:
        span_s, metre = float(min(times_s[-1], to_s) - max(times_s[0], from_s)) - LEAD_S, take.metre
        return (span_s - metre.beat_s) // metre.bar_s * metre.bar_s if metre else span_s

    if lengths.min_seconds is None:
        shortest_s = min(shortest_s, LAST_RESORT_S, room_s(music_s) / 2)
    if room_s(music_s) < (shortest_s := max(shortest_s, SHORTEST_LOOP_S)):
        raise too_short(to_s - from_s, room_s(steady_s), lengths, whole=to_s - from_s == take.clip.seconds)
    early_s = float(music_s[0]) + lengths.max_intro_seconds
    return Scope(shortest_s, lengths.longest_s, max(shortest_s, lengths.shortest_s), early_s)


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
