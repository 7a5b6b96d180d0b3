"""The record that `export` keeps in a game's folder, of what it wrote there."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from msgspec import Meta, convert

from delivery.engines.score import ScoreTrack
from support.stored import decode_stored

FORMAT = 1
RECORD_NAME = ".loopkiln-export.json"

# Files are removed by these names, so none can lead out of the folder.
FileName = Annotated[str, Meta(pattern=r"^[\w-][\w.-]*\Z")]


@dataclass(frozen=True)
class ExportedTrack:
    """A track's files. `recipe` is a hash of all that they were made from, but for `even_lufs`."""

    score: ScoreTrack
    recipe: str
    even_lufs: float | None
    credit: str


@dataclass(frozen=True)
class ExportRecord:
    """The whole record, with each file's digest as written. `engine` and `file_format` were asked for."""

    format: int = FORMAT
    pack_title: str = ""
    engine: str | None = None
    file_format: str | None = None
    tracks: tuple[ExportedTrack, ...] = ()
    digests: dict[FileName, str] = field(default_factory=dict)


def read_record(folder: Path) -> ExportRecord:
    """Returns the folder's record, or an empty one."""
    if not (path := folder / RECORD_NAME).exists():
        return ExportRecord()
    return decode_stored(path.read_bytes(), path, {FORMAT: lambda fields: convert(fields, ExportRecord)})
