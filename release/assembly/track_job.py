"""What `release.assembly.track` is told of a track. Nothing heavy is imported here."""

from dataclasses import dataclass, field
from pathlib import Path

from audio.containers.label import Tags
from checks.table import Limits
from cutter.records import CutResult
from release.manifest import PlannedTrack, ReleasedTrack


@dataclass(frozen=True)
class EarlierTrack:
    """The same cut of the same take, in an earlier release."""

    track: ReleasedTrack
    zips: dict[str, Path]
    has_same_limits: bool


@dataclass(frozen=True)
class TrackJob:
    """One track to make the files of. `earlier` is newest first, and `checked` is what `check` wrote.

    `gain_db` and `file_stem` are those of the track's last release. `expected_key` is named only if the audio
    agrees. A file that buyers have is refused for no check.
    """

    track: PlannedTrack
    take: Path
    number: int
    tags: Tags
    limits: Limits
    expected_key: str | None = None
    gain_db: float | None = None
    file_stem: str | None = None
    buyers_have_it: bool = False
    earlier: tuple[EarlierTrack, ...] = ()
    checked: tuple[Path, CutResult] | None = None
    stems: dict[str, Path] = field(default_factory=dict)
    even_lufs: float | None = None
