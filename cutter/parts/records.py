"""The records of where a take's intro and ending lie. `status` loads them, so they import no numpy."""

from dataclasses import dataclass

from cutter.records import Cut


@dataclass(frozen=True)
class Ending:
    """The take from the loop's end up to `end_frame`, of which the last `fade_out_frames` fade to silence.

    The loop has by then faded back to its start. So the first `fade_frames` fade from the frames at the
    loop's start to those after its end, which are as alike as `fade_correlation` says. A take that
    `is_cut_off` stops in mid-music, so the fade-out is all the ending that it has.
    """

    end_frame: int
    fade_out_frames: int
    fade_frames: int = 0
    fade_correlation: float = 0.0
    is_cut_off: bool = False


@dataclass(frozen=True)
class Parts:
    """Where a take's intro and ending lie. Releases store it, so a field keeps its meaning.

    The intro is the take from `intro_frame` up to the loop's start, less the cut's `intro_skip`.
    None is a part that the take lacks.
    """

    intro_frame: int | None = None
    ending: Ending | None = None
    full: Cut | None = None
