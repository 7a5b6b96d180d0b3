"""The files of a zip that programs read: tracks.csv, Godot's sidecars, and with Oggs, every set-up."""

from delivery.engines import engines, godot, godot_import, plain
from delivery.engines.score import ScoreFile, ScoreTrack
from delivery.roles import suffix_of
from release.manifest import ReleasedTrack
from release.pages.figures import Figures

SET_UP_FORMAT = "ogg"


def engine_files(figures: Figures) -> dict[str, str]:
    """Returns the text of each such file of one zip, by name."""
    manifest = figures.manifest
    score = [score_track(track, track.stem) for track in manifest.tracks]
    files = godot.sidecars(score) | {plain.TABLE_NAME + godot_import.SUFFIX: godot_import.LEFT_ALONE}
    for engine in engines().values() if manifest.formats == [SET_UP_FORMAT] else [plain.ENGINE]:
        files |= engine.set_up(score)
    return files


def score_track(track: ReleasedTrack, stem: str) -> ScoreTrack:
    """Returns what an engine must know of a track, with files whose names begin with `stem`."""
    files = (
        ScoreFile(
            f"{stem}{suffix_of(file.role, file.layer)}.{file.format}",
            file.role,
            file.layer,
            file.measured.frames,
            file.measured.rate,
            file.loop,
        )
        for file in track.files
    )
    return ScoreTrack(track.id, track.title, tuple(files), track.pulse, track.bar_pulse, track.key)
