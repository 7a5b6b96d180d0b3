"""Small facts about audio that every stage passes on. Nothing heavy is imported here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    """What the music was asked to be. `beats_per_bar` is 6 for 6/8, and `ambience` is rain or wind."""

    bpm: float | None = None
    beats_per_bar: int | None = None
    ambience: bool = False


@dataclass(frozen=True)
class Span:
    """A file's frames from `start_frame` up to, but not including, `end_frame`."""

    start_frame: int
    end_frame: int

    @property
    def frames(self) -> int:
        """Its length."""
        return self.end_frame - self.start_frame


@dataclass(frozen=True)
class Pulse:
    """A loop's measured beat. `bpm` is `beats` over the loop's length when that is whole bars.

    It is `tied` where another count, such as half or double, fits about as well.
    """

    bpm: float
    beats: int
    beats_per_bar: int
    tied: bool = False


NO_HINTS = Hints()
