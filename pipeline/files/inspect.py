"""`inspect`: the checks, on a finished loop that belongs to no pack."""

from dataclasses import dataclass
from pathlib import Path

from audio.containers.decode import decode
from audio.records import NO_HINTS, Hints, Span
from checks.playback import Playback
from checks.suite import check_labels, report_on, run_checks
from checks.table import Limits
from checks.verdict import Check, LoopReport
from support.errors import AudioError


@dataclass(frozen=True)
class Inspected:
    """What was found in one file.

    `points` are the file's own, if they were followed. `report` is None when only faults were sought.
    """

    checks: dict[str, Check]
    frames: int
    rate: int
    channels: int
    points: Span | None
    report: LoopReport | None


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
            recording = decode(path)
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
        return Inspected(checks, clip.frames, clip.rate, clip.channels, points, report)
