"""`inspect`: the checks, on a finished loop that belongs to no pack."""

from dataclasses import dataclass, replace
from pathlib import Path

from audio.containers.decode import Recording, decode
from audio.containers.loop_points import SHORTEST_SPAN_S, godot_loop
from audio.records import NO_HINTS, Hints, Span
from checks.playback import Playback
from checks.suite import check_labels, report_on, run_checks
from checks.table import Limits
from checks.verdict import Check, LoopReport
from support.errors import AudioError


@dataclass(frozen=True)
class Inspected:
    """What was found in one file.

    `points` are the loop points that were followed. `report` is None when only faults were sought.
    """

    checks: dict[str, Check]
    frames: int
    rate: int
    channels: int
    points: Span | None
    report: LoopReport | None
    points_from_sidecar: bool


@dataclass(frozen=True)
class InspectJob:
    """Runs the checks in `names` on a file. `voice_fault` is why the voice detectors cannot run, if so."""

    names: tuple[str, ...]
    limits: Limits
    hints: Hints = NO_HINTS
    claimed_bpm: float | None = None
    faults_only: bool = False
    voice_fault: str | None = None

    def run(self, path: Path) -> Inspected | AudioError:
        """Inspects one file. The error of a file that cannot be read is returned, and not raised."""
        try:
            recording = _as_godot_plays(decoded := decode(path), path)
        except AudioError as error:
            return error
        clip, points = recording.clip, recording.loop_points
        loop = Playback(clip, points, self.hints, self.claimed_bpm, self.limits.length_tolerance_s)
        report = None if self.faults_only else report_on(loop, self.names, self.limits)
        checks = dict(report.checks) if report else run_checks(self.names, loop, self.limits)
        checks |= {name: check for name, check in check_labels(recording).items() if name in self.names}
        if "voice" in self.names and self.voice_fault:
            checks["voice"] = Check("not_measured", note=self.voice_fault)
        elif "voice" in self.names:
            # The detectors take 0.2 s to import, which `--faults-only` need not wait for.
            from checks.voice.detect import check_voice

            checks["voice"] = check_voice(loop.played)
        from_sidecar = points != decoded.loop_points
        return Inspected(checks, clip.frames, clip.rate, clip.channels, points, report, from_sidecar)


def _as_godot_plays(recording: Recording, path: Path) -> Recording:
    """Takes the loop from the file's Godot sidecar, if one sets it to loop, since Godot ignores its tags."""
    sidecar, clip = path.with_name(f"{path.name}.import"), recording.clip
    try:
        text = sidecar.read_text("utf-8", "replace") if sidecar.is_file() else ""
    except OSError as error:
        raise AudioError(f"{sidecar.name} cannot be read: {error.strerror}") from error
    span = godot_loop(text, clip.frames, clip.rate)
    if span and span.frames < SHORTEST_SPAN_S * clip.rate:
        return replace(recording, loop_points=None, points_fault=f"{sidecar.name} leaves no loop to play")
    if span == Span(0, clip.frames) != recording.loop_points:
        return replace(recording, loop_points=None)
    return replace(recording, loop_points=span or recording.loop_points)
