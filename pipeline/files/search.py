"""Finds the loops of a take that belongs to no pack, for `cut`, `tag` and `extend`."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from audio.records import Hints
from checks.table import Limits
from cutter.records import Lengths, Steering
from pipeline.pack.take_tags import hints_for, origin_from_tags

if TYPE_CHECKING:
    from audio.containers.decode import Recording
    from cutter.loop import Loop


@dataclass(frozen=True)
class Search:
    """What the user said of the music, and of the loop that they want."""

    hints: Hints
    lengths: Lengths
    steering: Steering

    def hints_for(self, take: "Recording") -> Hints:
        return hints_for(self.hints, origin_from_tags(take.tags))

    def loops(self, take: "Recording", count: int = 1) -> list["Loop"]:
        """At least one, best first."""
        from cutter.choose import choose_cuts
        from cutter.loop import finish_loops
        from cutter.take import HeardTake

        hints, limits = self.hints_for(take), Limits()
        choices = choose_cuts(
            HeardTake(take.clip, hints),
            self.lengths,
            limits,
            steering=self.steering,
            stored_points=take.loop_points,
            count=count,
        )
        return list(islice(finish_loops(take.clip, choices, hints, limits), count))
