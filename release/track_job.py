"""What `release.track` is told of a track. Nothing heavy is imported here."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from checks.table import CHECKS, Limits
from checks.verdict import LoopReport
from cutter.records import CutResult
from release.manifest import PlannedTrack, ReleasedTrack
from release.metadata import Tags


@dataclass(frozen=True)
class CheckedLoop:
    """What the cutter measured by the same limits and hints. `wav` is the file that it did, or its hash."""

    result: CutResult
    wav: bytes | str

    @property
    def report(self) -> LoopReport:
        """Without the checks that need the take."""
        checks = {name: check for name, check in self.result.report.checks.items() if CHECKS[name].in_file}
        return replace(self.result.report, checks=checks)

    def by_hash(self) -> "CheckedLoop":
        """Small enough to keep for every take."""
        return self if isinstance(self.wav, str) else replace(self, wav=hashlib.sha256(self.wav).hexdigest())


@dataclass(frozen=True)
class EarlierTrack:
    """The same cut of the same take, in an earlier release."""

    track: ReleasedTrack
    zips: dict[str, Path]
    has_same_limits: bool


@dataclass(frozen=True)
class TrackJob:
    """`gain_db` and `stem` are those of the track's last release. `earlier` is newest first.

    `expected_key` is named only if the audio agrees. A file that buyers have is refused for no check.
    """

    track: PlannedTrack
    take: Path
    number: int
    tags: Tags
    limits: Limits
    expected_key: str | None = None
    gain_db: float | None = None
    stem: str | None = None
    buyers_have_it: bool = False
    earlier: tuple[EarlierTrack, ...] = ()
    checked: CheckedLoop | None = None
    even_lufs: float | None = None
