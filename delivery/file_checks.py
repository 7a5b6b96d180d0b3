"""What is checked in a finished file, when it is made and again when it is verified."""

from collections.abc import Callable
from dataclasses import replace

from audio.clip import Clip
from audio.records import Hints, Span
from checks.playback import Playback
from checks.suite import check_loop, check_one_shot, report_on
from checks.table import Limits
from checks.verdict import LoopReport
from checks.wrap.click import check_join
from delivery.roles import ENDING, INTRO, MIX, STINGER

# A layer may be sparse or silent, and the mix has been checked for what is wrong with the music itself.
LAYER_CHECKS = ("peak", "clipping")
LOOPING_LAYER_CHECKS = (*LAYER_CHECKS, "seam_jump", "wrap_click", "way_in")


def check_file(
    clip: Clip,
    role: str,
    layer: str,
    loop: Span | None,
    limits: Limits,
    hints: Hints,
    read_loop: Callable[[], Clip],
) -> LoopReport:
    """Runs the checks that suit a file. A part is checked where it joins the loop that `read_loop` gives."""
    span = loop if loop and loop.frames < clip.frames else None
    if layer != MIX:
        names = LOOPING_LAYER_CHECKS if loop else LAYER_CHECKS
        report = report_on(Playback(clip, span, hints, once=not loop), names, limits)
    elif loop:
        report = check_loop(clip, limits, hints, span=span)
    else:
        report = check_one_shot(clip, limits, hints, part=role != STINGER)
    if role == INTRO:
        return replace(report, checks=report.checks | {"way_in": check_join(clip, read_loop(), limits)})
    if role == ENDING:
        return replace(report, checks=report.checks | {"way_out": check_join(read_loop(), clip, limits)})
    return report
