"""Runs the table's checks that need only the finished audio."""

from collections.abc import Iterable
from pkgutil import resolve_name

from audio.clip import Clip
from audio.containers.decode import Recording
from audio.key import fitting_keys, key_name
from audio.loudness import played_lufs, true_peak_dbtp
from audio.records import NO_HINTS, Hints, Span
from checks.playback import Playback
from checks.rules.length import pulse_of
from checks.table import CHECKS, Limits
from checks.verdict import Check, KeyEstimate, LoopReport, rounded


def check_loop(
    clip: Clip,
    limits: Limits,
    hints: Hints = NO_HINTS,
    *,
    claimed_bpm: float | None = None,
    span: Span | None = None,
) -> LoopReport:
    """Runs the eight file checks and the faults on a loop. With a `span`, the loop is that part of the file.

    `length` tests a claimed tempo in place of the measured one. The hints' tempo and metre are what the
    music was asked to be: they choose among counts that the audio leaves open, and change no verdict.
    """
    return report_on(Playback(clip, span, hints, claimed_bpm, limits.length_tolerance_s), CHECKS, limits)


def check_one_shot(clip: Clip, limits: Limits, hints: Hints = NO_HINTS, *, part: bool = False) -> LoopReport:
    """Runs the checks that apply to audio that plays once.

    A `part`, such as an intro, may be quiet, sparse or brief.
    """
    wanted = ("any",) if part else ("any", "whole")
    names = [name for name, spec in CHECKS.items() if spec.applies_to in wanted]
    return report_on(Playback(clip, hints=hints, once=True), names, limits)


def check_labels(recording: Recording) -> dict[str, Check]:
    """Checks what a file tells a player: its loop points and its encoder's padding, where it has them."""
    checks = {}
    ends = {"times_s": rounded(Playback(recording.clip).around_wrap())}
    if recording.points_fault:
        checks["loop_points"] = Check("fail", note=recording.points_fault, details=ends)
    elif recording.loop_points:
        checks["loop_points"] = Check("pass")
    if recording.padded and not recording.loop_points:
        note = "its encoder padded it with silence, and no header tells a player to skip that: it will gap"
        checks["padding"] = Check("fail", note=note, details=ends)
    return checks


def run_checks(names: Iterable[str], loop: Playback, limits: Limits) -> dict[str, Check]:
    """Runs the named checks. Those that need more than the audio, or do not apply to it, are left out."""
    return {
        name: resolve_name(f"checks.{spec.function}")(loop, limits)
        for name in names
        if (spec := CHECKS[name]).function and (spec.applies_to != "intro" or loop.start_frame)
    }


def report_on(loop: Playback, names: Iterable[str], limits: Limits) -> LoopReport:
    """Runs the named checks, and measures the loudness, peak, tempo and key."""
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
