"""Runs the table's checks that need only the finished audio."""

from collections.abc import Iterable
from dataclasses import replace
from pkgutil import resolve_name

from audio.clip import Clip
from audio.containers.decode import Recording
from audio.key import fitting_keys, key_name
from audio.loudness import played_lufs, true_peak_dbtp
from audio.records import NO_HINTS, Hints, Span
from checks.playback import Playback
from checks.rules.length import pulse_of
from checks.table import CHECKS, Limits
from checks.verdict import Check, KeyEstimate, LoopReport
from checks.wrap.click import check_join

__all__ = [
    "check_join",
    "check_labels",
    "check_loop",
    "check_one_shot",
    "report_on",
    "run_checks",
]


def check_loop(
    clip: Clip,
    limits: Limits,
    hints: Hints = NO_HINTS,
    *,
    claimed_bpm: float | None = None,
    span: Span | None = None,
) -> LoopReport:
    """The eight file checks, then the faults. With a `span`, the loop is that part of the file.

    `length` tests a claimed tempo in place of the measured one. The hints' tempo and metre are what the
    music was asked to be: they choose among counts that the audio leaves open, and change no verdict.
    """
    return report_on(Playback(clip, span, hints, claimed_bpm, limits.length_tolerance_s), CHECKS, limits)


def check_one_shot(clip: Clip, limits: Limits, hints: Hints = NO_HINTS, *, part: bool = False) -> LoopReport:
    """What applies to audio that plays once. A `part`, such as an intro, may be quiet, sparse or brief."""
    wanted = ("any",) if part else ("any", "whole")
    names = [name for name, spec in CHECKS.items() if spec.applies_to in wanted]
    return report_on(Playback(clip, hints=hints, once=True), names, limits)


def check_labels(recording: Recording) -> dict[str, Check]:
    """Faults in what a file tells a player, for a file that has loop points or padding."""
    seconds, checks = recording.clip.seconds, {}
    ends = {
        "times_s": [
            [0.0, round(min(0.25, seconds), 3)],
            [round(max(0, seconds - 0.25), 3), round(seconds, 3)],
        ]
    }
    if recording.points_fault:
        checks["loop_points"] = Check("fail", note=recording.points_fault, details=ends)
    elif recording.loop_points:
        checks["loop_points"] = Check("pass", details={"times_s": []})
    if recording.padded and not recording.loop_points:
        note = "its encoder padded it with silence, and no header tells a player to skip that: it will gap"
        checks["padding"] = Check("fail", note=note, details=ends)
    return checks


def run_checks(names: Iterable[str], loop: Playback, limits: Limits) -> dict[str, Check]:
    specs = {name: CHECKS[name] for name in names}
    checks: dict[str, Check] = {
        name: resolve_name(f"checks.{spec.function}")(loop, limits)
        for name, spec in specs.items()
        if spec.function and (spec.applies_to != "intro" or loop.start_frame)
    }
    return {
        name: replace(check, details={"times_s": []} | check.details)
        if specs[name].kind == "fault"
        else check
        for name, check in checks.items()
    }


def report_on(loop: Playback, names: Iterable[str], limits: Limits) -> LoopReport:
    file, keys = loop.file, fitting_keys(loop.features)
    timing = None if loop.once else loop.timing
    return LoopReport(
        checks=run_checks(names, loop, limits),
        frames=file.frames,
        rate=file.rate,
        channels=file.channels,
        lufs=played_lufs(loop.clip, once=loop.once),
        true_peak_dbtp=max(
            true_peak_dbtp(loop.clip, once=loop.once),
            true_peak_dbtp(file, once=True) if loop.clip.frames < file.frames else -200,
        ),
        pulse=pulse_of(timing, limits) if timing else None,
        key=KeyEstimate(key_name(keys), keys) if keys else None,
        span=loop.span if loop.clip.frames < file.frames else None,
    )
