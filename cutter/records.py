"""The records of what the cutter is told and what it answers. `status` loads them, so no numpy."""

import math
from dataclasses import dataclass

from checks.verdict import Check, LoopReport, Stretch

# Part of the key of every stored result: raise it when cuts or checks would come out differently.
ANALYSIS_VERSION = 3
SHORTEST_LOOP_S = 1.0
# A day. It bounds every time, length and count that a user gives, so that none overflows as frames.
LATEST_S = 86_400
USUAL_SHORTEST_S = 30.0
USUAL_LONGEST_S = 60.0
USUAL_INTRO_S = 16.0
WRAP_WORDS = ((0.9, "excellent"), (0.7, "good"), (0.55, "fair"), (0.0, "poor"))

Stretches = tuple[Stretch, ...]


@dataclass(frozen=True)
class Lengths:
    """The bounds that the user set. Those bind every loop; the usual ones only guide the search."""

    min_seconds: float | None = None
    max_seconds: float | None = None
    max_intro_seconds: float = USUAL_INTRO_S

    def __post_init__(self) -> None:
        for name, least in (("min_seconds", 0), ("max_seconds", SHORTEST_LOOP_S), ("max_intro_seconds", 1)):
            if (seconds := getattr(self, name)) is not None and not least <= seconds <= LATEST_S:
                raise ValueError(f"{name} must be from {least:g} to {LATEST_S}, not {seconds:g}")
        if self.shortest_s > self.longest_s:
            raise ValueError(f"min_seconds ({self.shortest_s:g}) is above max_seconds ({self.longest_s:g})")

    @property
    def shortest_s(self) -> float:
        """The shortest length to search for. If unset it is 30, and gives way to a maximum that is as low."""
        if self.min_seconds is not None:
            return self.min_seconds
        longest = self.max_seconds or USUAL_LONGEST_S
        return longest / 2 if longest <= USUAL_SHORTEST_S else USUAL_SHORTEST_S

    @property
    def longest_s(self) -> float:
        """The longest length to search for. If unset it is 60, and gives way to a minimum that is as high."""
        if self.max_seconds is not None:
            return self.max_seconds
        return 2 * self.shortest_s if self.shortest_s >= USUAL_LONGEST_S else USUAL_LONGEST_S

    def allows(self, seconds: float) -> bool:
        """Whether a loop of that length is within the bounds that the user set."""
        return (self.min_seconds or 0) <= seconds <= (self.max_seconds or math.inf)


@dataclass(frozen=True)
class Steering:
    """Where the user wants the loop. Times mean "near here" and snap to bar lines, unless `exact`."""

    start_s: float | None = None
    end_s: float | None = None
    bars: int | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        times = {name: s for name, s in (("start", self.start_s), ("end", self.end_s)) if s is not None}
        for name, seconds in times.items():
            if not 0 <= seconds <= LATEST_S:
                raise ValueError(f"the {name} must be from 0 to {LATEST_S} s, not {seconds:g}")
        if self.end_s is not None and self.end_s < (self.start_s or 0) + SHORTEST_LOOP_S:
            raise ValueError(f"the end must be at least {SHORTEST_LOOP_S:g} s after the start")
        if self.bars is not None and not 1 <= self.bars <= LATEST_S:
            raise ValueError(f"bars must be from 1 to {LATEST_S}, not {self.bars}")
        if self.bars and len(times) == 2:
            raise ValueError("a start and an end fix the length, so bars cannot be given with both")
        if self.exact and not times:
            raise ValueError("exact needs a start or an end")


NO_LENGTHS = Lengths()
NO_STEERING = Steering()


@dataclass(frozen=True)
class IntroSkip:
    """The stretch that a shortened intro leaves out. Releases store it, so a field keeps its meaning.

    The `fade_frames` before `leave_frame` fade into those before `rejoin_frame`, as at a loop's end. With a
    `leave_frame` of 0 the intro opens at `rejoin_frame`, and fades in for `fade_frames`.
    """

    leave_frame: int
    rejoin_frame: int
    fade_frames: int
    fade_correlations: tuple[float, ...] = ()


@dataclass(frozen=True)
class Cut:
    """Where a loop lies in its take, and how to render it. Releases store it, so a field keeps its meaning.

    The loop is the take's frames from `start_frame` up to, but not including, `end_frame`. Its last
    `fade_frames` fade into the frames that lead up to `start_frame`, so the wrap is a stretch of the
    take, untouched. `fade_correlations` say how alike the two sides are, in equal parts of the fade.

    `dc_offsets`, one for each channel, are first taken off the take. The `tail_frames` that follow
    `end_frame` are added onto the loop's start. Last, the loop's final `turn_frames` move to its front:
    a rotation, which plays round the same. A start below 0 is a whole take that is rotated by so much.
    A stinger is transposed by `semitones`.
    """

    start_frame: int
    end_frame: int
    fade_frames: int = 0
    fade_correlations: tuple[float, ...] = ()
    dc_offsets: tuple[float, ...] = ()
    tail_frames: int = 0
    turn_frames: int = 0
    semitones: int = 0
    intro_skip: IntroSkip | None = None

    @property
    def frames(self) -> int:
        """The loop's length."""
        return self.end_frame - self.start_frame


@dataclass(frozen=True)
class ScoredCut:
    """A cut that is not yet rendered or checked. `match` is its verdict in `wrap_match`.

    A short loop is easier to find, so in a pick between takes it gives up its `handicap`.
    """

    cut: Cut
    wrap_score: float
    bars: int | None
    match: Check
    notes: tuple[str, ...] = ()
    handicap: float = 0.0


@dataclass(frozen=True)
class CutChoices:
    """A take's distinct cuts, best first. With the take's samples, it is all that finishing a loop needs.

    Finishing goes no further than the first `tries` of them. `unsteered` is what the search would have
    chosen in place of a fixed cut.
    """

    cuts: tuple[ScoredCut, ...]
    tries: int
    bar_starts_s: tuple[float, ...]
    unsteered: tuple[ScoredCut, ...] = ()

    @property
    def highest_score(self) -> float:
        """The highest `standing` that a loop finished from these cuts can have."""
        return max(scored.wrap_score - scored.handicap for scored in self.cuts[: self.tries])


@dataclass(frozen=True)
class CutResult:
    """A cut, and what was measured of its loop. `wrap_score`, from 0 to 1, compares between takes.

    `bar_starts_s` are times in the take, and there are none for a loop with no pulse. `alternatives` are
    the other cuts, best first, and `notes` are sentences on anything unusual that the cutter did.
    """

    cut: Cut
    gain_db: float
    wrap_score: float
    bar_starts_s: tuple[float, ...]
    report: LoopReport
    alternatives: tuple[ScoredCut, ...] = ()
    notes: tuple[str, ...] = ()
    handicap: float = 0.0

    @property
    def standing(self) -> float:
        """What a pick between takes goes by: the wrap score, less the handicap of a short loop."""
        return self.wrap_score - self.handicap


def wrap_word(score: float) -> str:
    """Returns the word for a wrap score, from poor to excellent."""
    return next(word for least, word in WRAP_WORDS if score >= least)
