"""What a release claims: the records of manifest.json."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from audio.containers.label import Tags
from audio.records import NO_HINTS, Hints, Pulse, Span
from checks.verdict import Check, LoopReport, blocking, whole_bars
from cutter.parts.records import Parts
from cutter.records import Cut
from delivery.roles import LOOP, MIX, ROLES, STINGER, roles_of
from delivery.settings import Delivery
from release.about import About
from release.names import stem_number
from release.origin import Origin
from support.files import sha256_of

FORMAT = 3
MANIFEST_NAME = "manifest.json"
DRAFT_NAME = "draft"

ChosenBy = Literal["rule", "publisher"]
Word = Annotated[str, Meta(pattern=r"^[a-z0-9_]+\Z")]
FileName = Annotated[str, Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*\Z")]
Text = tuple[str, ...]
"""A file's lines, in which each figure is a `{reference}` to a fact: see `release.facts`."""


@dataclass(frozen=True)
class StoredFile:
    """A file of a release, known by its name, size and hash."""

    name: FileName
    size_bytes: Annotated[int, Meta(ge=0, le=1 << 50)]
    sha256: str

    @staticmethod
    def of(name: str, data: bytes) -> "StoredFile":
        """Describes a file that has these bytes."""
        return StoredFile(name, len(data), hashlib.sha256(data).hexdigest())

    @staticmethod
    def at(path: Path) -> "StoredFile":
        """Describes a file on disk."""
        return StoredFile(path.name, path.stat().st_size, sha256_of(path))


@dataclass(frozen=True)
class AudioFile(StoredFile):
    """A released audio file. `loop` is None if it plays once, and `gain_db` is from the take.

    `measured` is of this file, decoded, by the analysis that has the version `analysis`.
    """

    format: Word
    role: Word
    loop: Span | None
    gain_db: float
    analysis: int
    measured: LoopReport
    layer: Annotated[str, Meta(pattern=r"^[a-z0-9_]*\Z")] = MIX

    def __post_init__(self) -> None:
        if not (0 < self.measured.rate < 1 << 20 and 0 < self.measured.frames < 1 << 32):
            raise ValueError(f"{self.name} is said to have a rate or length that no release has")


@dataclass(frozen=True)
class CutLoop:
    """What is known of the loop as it was cut, before encoding. None of it was measured in the files."""

    sha256: str
    checks: dict[str, Check]
    chosen_by: ChosenBy = "rule"
    listened: bool = False
    waived: tuple[str, ...] = ()
    voices_allowed: bool = False


@dataclass(frozen=True, kw_only=True)
class PlannedTrack:
    """A track before it has files. `since` is the version that first had this cut of this take.

    `genre_and_mood` are the seller's words, or None in a release from before those were shown.
    """

    id: str
    title: str
    take_sha256: str
    cut: Cut
    since: int
    origin: Origin
    cut_loop: CutLoop
    hints: Hints = NO_HINTS
    description: str = ""
    genre_and_mood: str | None = None
    kind: Word = LOOP
    delivery: Delivery = field(default_factory=Delivery)
    level_offset_db: float = 0.0
    stems_sha256: dict[str, str] = field(default_factory=dict)

    @property
    def is_stinger(self) -> bool:
        """Whether it plays once."""
        return self.kind == STINGER

    @property
    def roles(self) -> list[str]:
        """The roles that were asked for. A take may lack the music for some."""
        return roles_of(self.delivery, is_stinger=self.is_stinger)

    @property
    def audio(self) -> tuple[str, Cut]:
        """The take and cut, which are equal for the same music. Format 1 did not keep the fade's shape."""
        return self.take_sha256, replace(self.cut, fade_correlations=())

    @property
    def asked(self) -> tuple[object, ...]:
        """All that the seller decided. It holds no verdict, since another CPU may reach another."""
        decided = replace(self.cut_loop, sha256="", checks={})
        words, delivery = (self.title, self.description, self.origin.stated), self.delivery
        level = delivery.lufs, delivery.even_levels, self.level_offset_db
        files = self.roles, list(map(delivery.encoding_of, delivery.formats)), delivery.plain_names
        return words, self.audio, decided, self.hints.ambience, level, files, delivery.calm, self.stems_sha256


@dataclass(frozen=True, kw_only=True)
class ReleasedTrack(PlannedTrack):
    """A track with its files. `pulse` and `key` are what every file agrees with.

    `outline` is the level round the loop, in hex. `parts` are None until one is asked for. `even_lufs` is
    where `even_levels` put every track.
    """

    stem: str
    tags: Tags
    pulse: Pulse | None
    key: Annotated[str, Meta(pattern=r"^[A-G][#b]? (major|minor)\Z")] | None
    outline: Annotated[str, Meta(pattern=r"^[0-9a-f]+\Z")]
    files: Annotated[tuple[AudioFile, ...], Meta(min_length=1)]
    parts: Parts | None = None
    even_lufs: float | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.number or not all(file.name.startswith(self.stem) for file in self.files):
            raise ValueError(f"the files of {self.stem} are not numbered and named after their track")
        counts = (self.pulse.bpm, self.pulse.beats, self.pulse.beats_per_bar) if self.pulse else ()
        if not all(
            n is None or 1 <= n < 1 << 16 for n in (*counts, self.hints.bpm, self.hints.beats_per_bar)
        ):
            raise ValueError(f"{self.stem} is said to have a tempo or metre that no music has")

    @property
    def number(self) -> int:
        """The number in its files' names, which it keeps for good and no other track ever gets."""
        return stem_number(self.stem) or 0

    @property
    def main(self) -> AudioFile:
        """The file that stands for the track: the first, which is lossless where any is."""
        return self.files[0]

    @property
    def bar_pulse(self) -> Pulse | None:
        """The pulse, if the loop is whole bars of it."""
        return whole_bars(replace(self.main.measured, pulse=self.pulse))

    @property
    def added_parts(self) -> list[str]:
        """What its files add to the plain loop, such as "intro"."""
        roles = {file.role for file in self.files}
        return [*dict.fromkeys(role.part for name, role in ROLES.items() if role.part and name in roles)]

    @property
    def layers(self) -> list[str]:
        """The names of its layers beside the mix."""
        return [*dict.fromkeys(file.layer for file in self.files if file.layer != MIX)]

    @property
    def failed(self) -> list[str]:
        """The names of the checks that its cut or any of its files failed."""
        all_checks = [self.cut_loop.checks, *(file.measured.checks for file in self.files)]
        return sorted({name for checks in all_checks for name in blocking(checks)})

    def file(self, format: str, role: str = LOOP, layer: str = MIX) -> AudioFile | None:
        """Finds one of its files."""
        return next((f for f in self.files if (f.format, f.role, f.layer) == (format, role, layer)), None)


@dataclass(frozen=True)
class Selection:
    """What became of every take of the released tracks.

    `takes_passed` is of the file and wrap checks alone. Rejected, stale and deleted takes neither passed nor
    failed. Only formats 1 and 2 fill `left_out`, with the titles of unreleased tracks.
    """

    takes_made: int
    takes_passed: int
    takes_rejected: int
    rule: str
    takes_stale: int = 0
    takes_deleted: int = 0
    takes_unchecked: int = 0
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PlannedRelease:
    """All that is known before any audio is encoded. `own_files` are the seller's licence and cover.

    `own_limits` are those that the owner moved from their defaults.
    """

    format: int = FORMAT
    version: int = 1
    about: About
    own_files: tuple[StoredFile, ...] = ()
    own_limits: dict[str, float] = field(default_factory=dict)
    tracks: tuple[PlannedTrack, ...]

    @property
    def asked(self) -> tuple[object, ...]:
        """All that the seller decided. A change to it makes a new version."""
        return self.about.for_zips, self.own_files, self.own_limits, [track.asked for track in self.tracks]


@dataclass(frozen=True, kw_only=True)
class Manifest(PlannedRelease):
    """All that a version's folder claims, or one zip, which has one format's files and no `zips`.

    `texts` and `extras`, such as the cover, are the other files that lie beside this manifest. A text of None
    is from format 1, which did not keep the wording. `has_engine_setup` says that the zips hold scripts for
    Godot and the web. `licence_text` is the seller's own licence file, if a page can show it.
    """

    tracks: Annotated[tuple[ReleasedTrack, ...], Meta(min_length=1)]
    selection: Selection
    cut_loop_voice_statement: str
    tested_with_own_voices: bool = False
    voice_check_limit: str = ""
    is_draft: bool = False
    has_engine_setup: bool = False
    licence_text: str = ""
    changes: tuple[str, ...] = ()
    zips: dict[Word, StoredFile] = field(default_factory=dict)
    extras: tuple[StoredFile, ...] = ()
    texts: dict[FileName, Text | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any({file.format for file in track.files} != set(self.formats) for track in self.tracks):
            raise ValueError("its tracks do not all have the same formats")
        if self.zips and set(self.zips) != set(self.formats):
            raise ValueError("its zips are not those of its tracks' formats")

    @property
    def folder_name(self) -> str:
        """The name of its folder in release/, which its zips bear too."""
        return DRAFT_NAME if self.is_draft else f"v{self.version}"

    @property
    def formats(self) -> list[str]:
        """The names of its audio formats, in alphabetical order."""
        return sorted({file.format for file in self.tracks[0].files})

    @property
    def files(self) -> list[AudioFile]:
        """Every audio file of every track."""
        return [file for track in self.tracks for file in track.files]

    def for_zip(self, format: str) -> "Manifest":
        """Returns what one format's zip must claim, but for its texts."""
        tracks = tuple(
            replace(
                track,
                origin=track.origin.for_buyers(self.about),
                files=tuple(file for file in track.files if file.format == format),
            )
            for track in self.tracks
        )
        licence = tuple(file for file in self.own_files if file.name == self.about.license_file)
        unlisted = replace(self, about=self.about.for_zips, licence_text="")
        return replace(unlisted, format=FORMAT, tracks=tracks, zips={}, extras=licence, texts={})
