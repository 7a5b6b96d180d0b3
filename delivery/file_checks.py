"""What is checked in a finished file, when it is made and again when it is verified."""

from collections.abc import Callable
from dataclasses import replace

from audio.clip import Clip
from audio.records import Hints, Span
from checks.suite import check_loop, check_one_shot
from checks.table import Limits
from checks.verdict import LoopReport
from checks.wrap.click import check_join
from delivery.roles import ENDING, INTRO, STINGER


def check_file(
    clip: Clip, role: str, loop: Span | None, limits: Limits, hints: Hints, read_loop: Callable[[], Clip]
) -> LoopReport:
    """Runs the checks that suit a file. A part is checked where it joins the loop that `read_loop` gives."""
    if loop:
        return check_loop(clip, limits, hints, span=None if loop.frames == clip.frames else loop)
    report = check_one_shot(clip, limits, hints, part=role != STINGER)
    if role == INTRO:
        return replace(report, checks=report.checks | {"way_in": check_join(clip, read_loop(), limits)})
    if role == ENDING:
        return replace(report, checks=report.checks | {"way_out": check_join(read_loop(), clip, limits)})
    return report
