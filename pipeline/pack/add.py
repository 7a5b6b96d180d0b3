"""Brings takes from elsewhere into a pack, for `add` and `init --from`. Nothing in the pack is replaced."""

import itertools
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from audio.containers.decode import decode
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.settings.config import Track
from pipeline.pack.settings.reader import parse_config, title_from
from pipeline.pack.settings.template import track_table
from pipeline.pack.stems import STEMS_SUFFIX, stems_of
from pipeline.pack.take_tags import origin_from_tags
from pipeline.runtime.workers import Workers
from release.names import slug
from release.origin import Origin
from support.errors import AudioError, LoopkilnError
from support.files import AUDIO_SUFFIXES, name_as_text, sha256_of, written_atomically

# What browsers and file managers add to a second file of one name.
COPY_NUMBER = re.compile(r"(?<=\S) ?\(\d{1,3}\)$")
Groups = Mapping[Path, Sequence[Path]]
"""Takes, each under its own path or that of the subfolder that it shares with its track's others."""


@dataclass
class Intake:
    """What becomes of the files that were given, each keyed by its own path.

    `copies` gives a take's place in the pack, `skipped` that of the same audio, and `refused` the cause.
    """

    new_tracks: list[Track] = field(default_factory=list)
    copies: dict[Path, Path] = field(default_factory=dict)
    skipped: dict[Path, Path] = field(default_factory=dict)
    refused: dict[Path, str] = field(default_factory=dict)


def add_takes(pack: Pack, groups: Groups, track_id: str | None, workers: Workers) -> Intake:
    """Copies takes in, and appends the tracks that they need to pack.toml. The caller holds the lock."""
    intake = plan_intake(pack, groups, workers, track_id, skips_twins=True)
    path = pack.root / CONFIG_NAME
    text = path.read_text(encoding="utf-8-sig")
    name = next((key for key in tomllib.loads(text) if key.lower() in ("track", "tracks")), "track")
    tables = "\n" * (not text.endswith("\n")) + "".join(track_table(t, name) for t in intake.new_tracks)
    try:
        parse_config(text + tables, pack.root)
    except tomllib.TOMLDecodeError as error:
        raise LoopkilnError(f"{path} has its tracks in an inline list: add the new ones by hand") from error
    except ValueError as error:
        raise LoopkilnError(f"{path}: {error}") from error
    copy_in(intake)
    if intake.new_tracks:
        line_end = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        with path.open("a", encoding="utf-8", newline=line_end) as file:
            file.write(tables)
    return intake


def plan_intake(
    pack: Pack, groups: Groups, workers: Workers, track_id: str | None = None, *, skips_twins: bool = False
) -> Intake:
    """Finds each take its track and its name, and writes nothing.

    With `skips_twins`, only the first is taken of the given files that have the same contents.
    """
    intake, hashes, given = Intake(), Hashes(pack), list(itertools.chain(*groups.values()))
    takes = [path for path in given if not any(folder.suffix == STEMS_SUFFIX for folder in path.parents)]
    stem_folders = {take.with_suffix(STEMS_SUFFIX) for take in takes}
    for stem in sorted(set(given).difference(takes)):
        if stem.parent not in stem_folders:
            intake.refused[stem] = "it is a stem, and its take does not lie beside its folder"
    known = {hashes.of(path): path for track in pack.tracks for path in pack.take_paths(track.id)}
    intake.skipped = {t: known[sha256] for t in takes if (sha256 := hashes.of(t)) and sha256 in known}
    unread = [take for take in takes if take not in intake.skipped]
    origins: dict[Path, Origin | str] = dict.fromkeys(unread, "the run was stopped before it was read")
    origins.update(workers.map("Reading takes", _origin_or_fault, unread))
    intake.refused |= {path: fault for path, fault in origins.items() if isinstance(fault, str)}
    for name, paths in _by_track(groups, track_id):
        fresh = {path: origin for path in paths if isinstance(origin := origins.get(path), Origin)}
        if not fresh:
            continue
        track = _track_for(name, track_id, pack, intake, fresh.values())
        for source in fresh:
            if skips_twins and hashes.of(source) in known:
                intake.skipped[source] = known[hashes.of(source)]
                continue
            place = _free_place(pack.takes_of(track.id), source, intake.copies.values())
            intake.copies[source] = known[hashes.of(source)] = place
            if track not in (*pack.tracks, *intake.new_tracks):
                intake.new_tracks.append(track)
    return intake


def copy_in(intake: Intake) -> None:
    """Copies the takes, each after its stems. One that was skipped still gains the stems that it lacks."""
    for source, take in (intake.copies | intake.skipped).items():
        stems = {s: take.with_suffix(STEMS_SUFFIX) / name_as_text(s) for s in stems_of(source).values()}
        for path, copy in (stems | {source: take}).items():
            if not copy.exists():
                with path.open("rb") as original, written_atomically(copy) as file:
                    shutil.copyfileobj(original, file)
                # A take with a fresh date would be taken for one that is still arriving.
                os.utime(copy, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))


def _origin_or_fault(path: Path) -> Origin | str:
    try:
        origin = origin_from_tags(decode(path).tags)
    except AudioError as error:
        return str(error)
    if path.suffix.lower() not in AUDIO_SUFFIXES:
        return f"a take's name must end in one of {', '.join(sorted(AUDIO_SUFFIXES))}"
    return origin


def _by_track(groups: Groups, track_id: str | None) -> list[tuple[str, list[Path]]]:
    """Gathers each track's takes under its name: that of their subfolder, or their own without a number."""
    tracks: dict[object, tuple[str, list[Path]]] = {}
    for key, paths in groups.items():
        name = name_as_text(key).lstrip(".")
        name = track_id or (COPY_NUMBER.sub("", Path(name).stem) if key in paths else name)
        tracks.setdefault(track_id or (key.parent, name.casefold()), (name, []))[1].extend(paths)
    # Of two files with the same audio, the one without a number is kept.
    return [(name, sorted(paths, key=lambda path: len(path.name))) for name, paths in tracks.values()]


def _track_for(
    name: str, track_id: str | None, pack: Pack, intake: Intake, origins: Iterable[Origin]
) -> Track:
    """Returns the pack's track of this id or title, or a new one with the hints that its takes agree on."""
    title, base = title_from(name[:100]), track_id or slug(name, "track")[:56]
    existing = [track for track in pack.tracks if track.id.lower() == base.lower()]
    if not track_id:
        existing += [t for t in pack.tracks if slug(t.id) == base or t.title.casefold() == title.casefold()]
    if existing:
        return existing[0]
    ids = (f"{base}_{number}" if number > 1 else base for number in itertools.count(1))
    used = {track.id.lower() for track in (*pack.tracks, *intake.new_tracks)}
    asked = [(origin.prompted_bpm, origin.prompted_key, origin.prompted_metre) for origin in origins]
    bpm, key, metre = (values[0] if len(set(values)) == 1 else None for values in zip(*asked, strict=True))
    return Track(next(new for new in ids if new not in used), title, bpm=bpm, key=key, metre=metre)


def _free_place(folder: Path, source: Path, planned: Iterable[Path]) -> Path:
    """Names a take's copy. Takes differ before their suffixes, or they would share a folder of stems."""
    first = folder / name_as_text(source).lstrip(".")
    if first not in planned and first.is_file() and sha256_of(first) == sha256_of(source):
        return first
    others = [*(folder.iterdir() if folder.is_dir() else ()), *(p for p in planned if p.parent == folder)]
    used = {path.stem.casefold() for path in others}
    stems = (f"{first.stem} ({number})" if number else first.stem for number in itertools.count())
    return first.with_stem(next(stem for stem in stems if stem.casefold() not in used))
