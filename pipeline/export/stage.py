"""The `export` stage. With nothing to encode it imports no signal code, which saves half of its time."""

from dataclasses import dataclass
from pathlib import Path

from audio.containers.label import one_line
from delivery.engines import engines
from pipeline.check.stage import check_pack
from pipeline.export.destination import Destination
from pipeline.export.record import FORMAT, RECORD_NAME, ExportedTrack, ExportRecord, read_record, recipe_of
from pipeline.pack.folder import Pack
from pipeline.pack.state import PackState
from pipeline.runtime.workers import Workers
from support.english import listed
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import encode_stored

CREDITS_NAME = "CREDITS.txt"
USUAL_FORMAT = "ogg"
FALLBACK_ENGINE = "plain"


@dataclass(frozen=True)
class ExportOutcome:
    """What a run did. `problems` says, by a track's id or a file's name, why that is not up to date."""

    engine: str
    tracks: tuple[ExportedTrack, ...]
    folder: Destination
    problems: dict[str, str]
    is_first: bool


def export_pack(
    pack: Pack,
    path: Path,
    workers: Workers,
    *,
    engine: str | None,
    format: str | None,
    force: bool,
    checked: PackState | None = None,
) -> ExportOutcome:
    """Brings the folder up to date. A pack that is not `checked` is checked, under the caller's lock."""
    old = read_record(path)
    _refuse_place(pack, path, ExportRecord() if force else old)
    chosen = engine or old.engine, format or old.file_format
    engine = chosen[0] or _engine_above(path)
    format = _format_for(pack, engine, chosen[1])
    state = checked or check_pack(pack, workers, rivals=False)

    folder, ids = Destination(path, dict(old.digests), force), [track.id for track in pack.tracks]
    exported = {track.score.id: track for track in old.tracks if track.score.id in ids}
    # These go first, since on Windows and macOS a new name may be the same file as an old one.
    for file in (file for track in old.tracks if track.score.id not in ids for file in track.score.files):
        folder.remove(file.name)
    problems = {track.track.id: track.problem or "" for track in state.missing}
    try:
        current = {name for name, track in exported.items() if _is_current(track, state, format, folder)}
        if any(track.pick and track.track.id not in current for track in state.tracks):
            # What a release is planned with takes 0.04 s to import.
            from pipeline.export.tracks import export_tracks

            problems |= export_tracks(state, format, current, exported, folder, workers)
        if tracks := [exported[name] for name in ids if name in exported]:
            texts = engines()[engine].set_up([track.score for track in tracks])
            problems |= _set_up(folder, texts | {CREDITS_NAME: _credits(pack, tracks)}, tracks)
    finally:
        done = tuple(exported[name] for name in ids if name in exported)
        record = ExportRecord(
            FORMAT, pack.config.pack.title, *chosen, done, dict(sorted(folder.digests.items()))
        )
        if record != old and (record.digests or old.digests):
            write_atomically(path / RECORD_NAME, encode_stored(record))
    return ExportOutcome(engine, done, folder, problems, is_first=not old.tracks)


def _is_current(track: ExportedTrack, state: PackState, format: str, folder: Destination) -> bool:
    names = (file.name for file in track.score.files)
    return track.recipe == recipe_of(state, track.score.id, format) and not folder.lacks(names)


def _set_up(folder: Destination, texts: dict[str, str], tracks: list[ExportedTrack]) -> dict[str, str]:
    """Writes the texts and removes what is no longer wanted. Returns why any text was not written."""
    wanted = {*texts, *(file.name for track in tracks for file in track.score.files)}
    for name in sorted(folder.digests.keys() - wanted):
        folder.remove(name)
    problem = "loopkiln did not write it as it is now: move it away, or use --force"
    return {name: problem for name, text in texts.items() if folder.write({name: text.encode()})}


def _refuse_place(pack: Pack, path: Path, old: ExportRecord) -> None:
    if path.exists() and not path.is_dir():
        raise LoopkilnError(f"{path} is a file, but export writes into a folder")
    if any(path.resolve().is_relative_to(own.resolve()) for own in (pack.takes, pack.loops, pack.releases)):
        raise LoopkilnError(f"{path} is among the pack's own files: name a folder in your game")
    ids = {track.score.id for track in old.tracks}
    if ids and old.pack_title != pack.config.pack.title and not ids <= {track.id for track in pack.tracks}:
        raise LoopkilnError(
            f'{path} holds the music of "{old.pack_title}": name another folder, or use --force to replace it'
        )


def _engine_above(path: Path) -> str:
    markers = {engine.marker: name for name, engine in engines().items() if engine.marker}
    places = (path.resolve(), *path.resolve().parents)
    found = (name for place in places for marker, name in markers.items() if (place / marker).is_file())
    return next(found, FALLBACK_ENGINE)


def _format_for(pack: Pack, engine: str, chosen: str | None) -> str:
    played, delivered = engines()[engine].formats, pack.config.delivery.formats
    if chosen and chosen not in played:
        raise LoopkilnError(f"{engine} cannot play {chosen}: --format can be {listed(played)}")
    usable = [name for name in (USUAL_FORMAT, *delivered) if name in delivered and name in played]
    return chosen or next(iter(usable), USUAL_FORMAT)


def _credits(pack: Pack, tracks: list[ExportedTrack]) -> str:
    about = pack.config.pack
    heading = " by ".join(filter(None, (f"Music: {about.title}", about.author)))
    return "".join(f"{one_line(line)}\n" for line in (heading, "", *(track.credit for track in tracks)))
