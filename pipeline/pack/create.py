"""The `init` stage: a new pack, from the starter ideas or from the user's own takes."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from audio.containers.decode import decode
from pipeline.pack.folder import CONFIG_NAME
from pipeline.pack.settings.config import Track
from pipeline.pack.settings.reader import title_from
from pipeline.pack.settings.template import pack_toml, starters
from pipeline.pack.take_tags import origin_from_tags
from pipeline.runtime.workers import Workers
from release.about import About
from release.names import slug
from release.origin import Origin
from support.errors import AudioError, LoopkilnError
from support.files import AUDIO_SUFFIXES, name_as_text, sha256_of, write_atomically


@dataclass(frozen=True)
class NewPack:
    """What `init` made. `refused` gives the cause for each file that was not copied in."""

    tracks: tuple[Track, ...]
    refused: dict[Path, str]


def create_pack(
    root: Path, licence: str | None, groups: Mapping[Path, Sequence[Path]], workers: Workers
) -> NewPack:
    """Makes a pack. Each group of takes becomes a track, named after the file or folder that is its key."""
    takes = [path for paths in groups.values() for path in paths]
    if os.path.lexists(root / CONFIG_NAME):
        raise LoopkilnError(f"{root / CONFIG_NAME} exists already, and is never overwritten")
    if root.is_file():
        raise LoopkilnError(f"{root} is a file, but a pack is a folder")
    origins = dict(workers.map("Reading takes", _origin_or_fault, takes))
    refused = {path: fault for path in takes if isinstance(fault := origins[path], str)}
    if takes and len(refused) == len(takes):
        raise LoopkilnError("\n".join(f"{path}: {fault}" for path, fault in refused.items()))
    tracks = [] if takes else list(starters().values())
    for named, paths in groups.items():
        if usable := {path: origin for path in paths if isinstance(origin := origins[path], Origin)}:
            tracks.append(_import_track(root, named, usable, {track.id for track in tracks}))
    write_config(root, About(title_from(name_as_text(root.resolve())), license=licence), tracks)
    return NewPack(tuple(tracks), refused)


def write_config(root: Path, about: About, tracks: Iterable[Track], first_lines: str = "") -> None:
    """Writes a new pack's pack.toml."""
    write_atomically(root / CONFIG_NAME, (first_lines + pack_toml(about, tracks)).encode())


def _origin_or_fault(path: Path) -> Origin | str:
    try:
        origin = origin_from_tags(decode(path).tags)
    except AudioError as error:
        return str(error)
    if path.suffix.lower() not in AUDIO_SUFFIXES:
        return f"a take's name must end in one of {', '.join(sorted(AUDIO_SUFFIXES))}"
    return origin


def _import_track(root: Path, named: Path, takes: Mapping[Path, Origin], used_ids: set[str]) -> Track:
    name = name_as_text(named).lstrip(".")
    name = Path(name).stem if named in takes else name
    base = slug(named.stem if named in takes else named.name, "track")[:56].lower()
    for number in itertools.count(1):
        track_id = base if number == 1 else f"{base}_{number}"
        copies = {source: root / "takes" / track_id / name_as_text(source).lstrip(".") for source in takes}
        clashes = (copy.exists() and sha256_of(copy) != sha256_of(source) for source, copy in copies.items())
        if track_id not in used_ids and not any(clashes):
            break
    for source, copy in copies.items():
        if not copy.exists():
            write_atomically(copy, source.read_bytes())
            os.utime(copy, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
    asked = [(origin.prompted_bpm, origin.prompted_key, origin.prompted_metre) for origin in takes.values()]
    bpm, key, metre = (values[0] if len(set(values)) == 1 else None for values in zip(*asked, strict=True))
    return Track(track_id, title_from(name[:100]), bpm=bpm, key=key, metre=metre)
