"""What `cut` asks of its workers, and what they answer.

These records lie apart from the work, so that the command starts its workers without first importing numpy
and PyAV, which would add 0.15 s.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from audio.records import Hints, Span
from checks.verdict import Check, LoopReport, blocking, blocking_checks
from cutter.records import CutResult, Steering
from delivery.roles import CALM, LOOP, MIX, REST, WITH_INTRO, roles_of, suffix_of
from delivery.settings import Delivery
from pipeline.files.outputs import Target
from pipeline.pack.settings.config import TrackSettings
from pipeline.pack.stems import stems_of


@dataclass(frozen=True)
class CutOrder:
    """What is wanted of every take. `delivery` has one format; `alternatives` is the most cuts."""

    settings: TrackSettings
    steering: Steering
    delivery: Delivery
    alternatives: int = 1
    for_godot: bool = False
    stems_folder: Path | None = None

    @property
    def roles(self) -> list[str]:
        """The roles to write. The file with an intro, or the split loop, takes the plain loop's place."""
        roles = roles_of(self.delivery, is_stinger=self.settings.is_stinger)
        if self.delivery.intro:
            return roles[1:]
        return [role for role in roles[1:] if role != WITH_INTRO] if self.delivery.split else roles

    def name_endings(self, take: Path) -> list[str]:
        """Lists how the names end of all the files that a take might give."""
        stems = stems_of(take, self.stems_folder)
        layers = [MIX, *[CALM] * self.delivery.calm, *stems, *[REST] * bool(stems)]
        return [
            self.name_ending(*file) for file in product(self.roles, range(1, self.alternatives + 1), layers)
        ]

    def name_ending(self, role: str, rank: int, layer: str = MIX) -> str:
        """Gives what follows the take's name in a file's. One with an intro has the plain loop's name."""
        suffix = suffix_of(LOOP if role == WITH_INTRO else role, layer)
        return f"{f'_alt{rank}' if rank > 1 else ''}{suffix}.{self.delivery.formats[0]}"


@dataclass(frozen=True)
class CutJob:
    """One take to cut. Where levels are evened, it has been searched already, and these are its `results`."""

    target: Target
    results: tuple[CutResult, ...] = ()


@dataclass(frozen=True)
class WrittenFile:
    """A file that `cut` wrote, and what was measured of it."""

    path: Path
    role: str
    layer: str
    loop: Span | None
    report: LoopReport


@dataclass(frozen=True)
class WrittenCut:
    """The files of one cut. `result` has the first file's measurements, and the checks that need the take."""

    result: CutResult
    hints: Hints
    take_rate: int
    take_frames: int
    files: tuple[WrittenFile, ...]

    @property
    def failed(self) -> dict[Path, dict[str, Check]]:
        """The checks that did not pass, for each file that has any."""
        checks = {file.path: file.report.checks for file in self.files}
        checks[self.files[0].path] = self.result.report.checks
        return {path: blocking_checks(own) for path, own in checks.items() if blocking(own)}
