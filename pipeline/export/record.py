"""The record that `export` keeps in a game's folder, of what it wrote there."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from msgspec import Meta, convert, json

from delivery.engines.score import ScoreTrack
from pipeline.pack.state import PackState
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


Exported = dict[str, ExportedTrack]


def recipe_of(state: PackState, track_id: str, format: str) -> str:
    """Returns a hash of all that a track's files are made from, or "" if it has no pick."""
    config, track = state.pack.config, state.track(track_id)
    if not ((take := track.pick) and take.loop):
        return ""
    audio = take.sha256, take.stems, take.loop.cut, take.loop_sha256, take.waived, take.origin
    about, delivery = config.pack, config.delivery_of(track.track)
    asked = track.track, delivery, format, config.own_limits, about.tags_for(""), about.origin
    # With even levels, each track's gain hangs on the others.
    others = [other.track.id for other in state.tracks] * delivery.even_levels
    return hashlib.sha256(json.encode((audio, asked, others))).hexdigest()


def read_record(folder: Path) -> ExportRecord:
    """Returns the folder's record, or an empty one."""
    if not (path := folder / RECORD_NAME).exists():
        return ExportRecord()
    return decode_stored(path.read_bytes(), path, {FORMAT: lambda fields: convert(fields, ExportRecord)})
