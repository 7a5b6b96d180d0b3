"""Reads pack.toml as people type it, and refuses what it cannot be sure of."""

import dataclasses
import difflib
import math
import re
import tomllib
import types
import typing
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from pipeline.pack.settings.config import FORMAT, PackConfig, Track
from prompts.notation import parse_key, parse_metre
from release.licences import parse_licence_id
from support.errors import LoopkilnError, PromptError
from support.files import name_as_text

MAX_BYTES = 1 << 20
BPM_RANGE = (30, 300)
SPELLINGS = {
    "format": "formats",
    "sample_rate": "rate",
    "cover_color": "cover_colour",
    "licence": "license",
    "licence_file": "license_file",
    "meter": "metre",
    "time_signature": "metre",
    "tempo": "bpm",
    "tracks": "track",
}
KEYWORD_FIELDS = ("cover_theme", "kind", "lufs", "model", "weights")
# An id names a folder, on any system.
TRACK_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,63}", re.IGNORECASE)


def read_config(path: Path) -> PackConfig:
    """Reads a pack.toml. Any fault in it is an error that names the file and the cause."""
    if path.stat().st_size > MAX_BYTES:
        raise LoopkilnError(f"{path}: larger than the limit of 1 MiB")
    try:
        return parse_config(text := path.read_text(encoding="utf-8-sig"), path.resolve().parent)
    except UnicodeDecodeError as error:
        raise LoopkilnError(f"{path}: not UTF-8 text; save it again with the encoding UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise LoopkilnError(f"{path}: not valid TOML: {error}{_faulty_line(text, str(error))}") from error
    except (ValueError, RecursionError, LoopkilnError) as error:
        raise LoopkilnError(f"{path}: {error}") from error


def parse_config(text: str, root: Path) -> PackConfig:
    """Reads the text of the pack.toml in the folder `root`. A fault in it is a ValueError."""
    table = tomllib.loads(text)
    stated = next((value for name, value in table.items() if name.lower() == "format"), FORMAT)
    if str(stated) != str(FORMAT):
        raise ValueError(f"format = {stated!r}, but this loopkiln reads format {FORMAT}: upgrade loopkiln")
    return _settled(_record(PackConfig, table, "the top level"), name_as_text(root))


def _faulty_line(text: str, message: str) -> str:
    """Quotes the line that TOML refused, as a Python literal, in which a no-break space can be seen."""
    if not (place := re.search(r"at line (\d+)", message)):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    advice = '. Text goes in straight quotes, as in title = "Night"' if "=" in line else ""
    return f": {line[:120]!r}{advice}"


def _record(kind: Any, table: object, where: str) -> Any:
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table of fields")
    fields = typing.get_type_hints(kind)
    values = {}
    for typed, value in table.items():
        name = re.sub(r"[-\s]", "_", typed.strip().lower())
        name = name if name in fields else SPELLINGS.get(name, name)
        if name not in fields:
            raise ValueError(f"unknown field {typed!r} in {where}. {_suggestion(name, list(fields))}")
        if name in values:
            raise ValueError(f"{name} is given twice in {where}")
        values[name] = _value(fields[name], value, name, where)
    if kind is Track and "id" not in values:
        raise ValueError(f'{where} needs an id, such as id = "menu"')
    try:
        return kind(**values)
    except ValueError as error:
        raise ValueError(f"in {where}: {error}") from error


def _value(kind: Any, value: object, name: str, where: str) -> Any:
    if dataclasses.is_dataclass(kind):
        return _record(kind, value, f"[{name}]")
    if kind == tuple[Track, ...]:
        if not isinstance(value, list):
            raise ValueError("each track starts with [[track]], in double brackets")
        return tuple(_record(Track, table, f"track {number}") for number, table in enumerate(value, 1))
    choices = typing.get_args(kind) if isinstance(kind, types.UnionType) else (kind,)
    if isinstance(value, str):
        value = value.strip().lower() if name in KEYWORD_FIELDS else value.strip()
        if not value and types.NoneType in choices:
            return None
        if kind == tuple[str, ...]:
            value = value.split(",")
    if isinstance(value, list):
        value = [item.strip() if isinstance(item, str) else item for item in value]
        value = ", ".join(map(str, value)) if kind is str else [item for item in value if item != ""]
    elif str in choices and type(value) is int:
        value = str(value)
    try:
        converted = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{name} = {value!r} in {where}: {error}") from error
    if isinstance(converted, float) and not math.isfinite(converted):
        raise ValueError(f"{name} = {value!r} in {where}: expected a number")
    return converted


def _suggestion(name: str, known: list[str]) -> str:
    if close := difflib.get_close_matches(name, known, 1, 0.7):
        return f"Did you mean {close[0]!r}?"
    for table, kind in typing.get_type_hints(PackConfig).items():
        record = Track if table == "track" else kind
        if dataclasses.is_dataclass(record) and name in typing.get_type_hints(record):
            return f"It belongs under {'[[track]]' if record is Track else f'[{table}]'}."
    return f"The fields there are: {', '.join(known)}."


def _settled(config: PackConfig, folder_name: str) -> PackConfig:
    """Returns the settings with each notation in its one spelling, and defaults filled in."""
    about = config.pack
    if about.license and about.license_file:
        raise ValueError("give license or license_file, not both")
    licence = parse_licence_id(about.license) if about.license else None
    ids = [track.id.lower() for track in config.track]
    if repeated := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise ValueError(f"two tracks have the id {repeated[0]!r}")
    tracks = {track.id.lower(): _settled_track(track, config.generate.style) for track in config.track}
    return dataclasses.replace(
        config,
        pack=dataclasses.replace(about, license=licence, title=about.title or title_from(folder_name)),
        track=tuple(_matched(track, tracks) for track in tracks.values()),
    )


def _matched(track: Track, tracks: dict[str, Track], followers: tuple[str, ...] = ()) -> Track:
    """Gives a track the tempo, key and metre that it leaves to the one that it matches."""
    if not track.match:
        return track
    if track.id in followers:
        circle = (*followers[followers.index(track.id) :], track.id)
        raise ValueError(f"match goes round in a circle ({' -> '.join(circle)}): remove one")
    if track.match.lower() not in tracks:
        ids = ", ".join(other.id for other in tracks.values())
        raise ValueError(f"track {track.id!r}: match = {track.match!r} is no track's id. They are: {ids}")
    model = _matched(tracks[track.match.lower()], tracks, (*followers, track.id))
    borrowed = {name: getattr(track, name) or getattr(model, name) for name in ("bpm", "key", "metre")}
    return dataclasses.replace(track, match=model.id, **borrowed)


def _settled_track(track: Track, style: str) -> Track:
    try:
        if not TRACK_ID.fullmatch(track.id):
            raise ValueError("an id names a folder: use up to 64 of a-z, 0-9, - and _, and no device name")
        if track.bpm is not None and not BPM_RANGE[0] <= track.bpm <= BPM_RANGE[1]:
            raise ValueError(f"bpm = {track.bpm:g} is outside {BPM_RANGE[0]} to {BPM_RANGE[1]}")
        return dataclasses.replace(
            track,
            title=track.title or title_from(track.id),
            style=track.style or style,
            key=parse_key(track.key) if track.key else None,
            metre=parse_metre(track.metre) if track.metre else None,
        )
    except (ValueError, PromptError) as error:
        raise ValueError(f"track {track.id!r}: {error}") from error


def title_from(name: str) -> str:
    """Makes a title of an id or a file's name."""
    return " ".join(word[0].upper() + word[1:] for word in re.split(r"[-_\s]+", name) if word) or name
