"""What is checked in a finished file, when it is made and again when it is verified."""

from collections.abc import Callable
from dataclasses import replace

from audio.clip import Clip
from audio.records import Hints, Span
from checks.suite import check_join, check_loop, check_one_shot
from checks.table import Limits
from checks.verdict import LoopReport
from delivery.roles import Pieces


def check_file(
    clip: Clip, pieces: Pieces, loop: Span | None, limits: Limits, hints: Hints, looping: Callable[[], Clip]
) -> LoopReport:
    """`looping` decodes the loop in the same format, which a part is checked against where they join."""
    if loop:
        return check_loop(clip, limits, hints, span=None if loop.frames == clip.frames else loop)
    report = check_one_shot(clip, limits, hints, part=pieces != ("stinger",))
    if pieces == ("intro",):
        return replace(report, checks=report.checks | {"way_in": check_join(clip, looping(), limits)})
    if pieces == ("ending",):
        return replace(report, checks=report.checks | {"way_out": check_join(looping(), clip, limits)})
    return report
