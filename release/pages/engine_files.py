"""The files of a zip that programs read: Godot's import files, and tracks.csv."""

import csv
import io
import re

from audio.containers.label import one_line
from delivery.engines.godot import BPM_DIGITS, OFFSET_DIGITS, godot_sidecar
from release.manifest import AudioFile, ReleasedTrack
from release.pages.figures import Figures

TABLE_NAME = "tracks.csv"
# Each column of figures: its fact, and its digits. A spreadsheet would take "3/4" for a date.
FIGURES = {
    "frames": ("frames", 0),
    "rate": ("rate", 0),
    "seconds": ("seconds", 6),
    "loop_start_frame": ("loop_start", 0),
    "loop_end_frame": ("loop_end", 0),
    "loop_start_seconds": ("loop_start_s", 6),
    "loop_end_seconds": ("loop_end_s", 6),
    "tempo_bpm": ("bpm", 3),
    "metre_beats_per_bar": ("beats_per_bar", 0),
}
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
NOT_TEXT = re.compile(rf"[\W\d]|(true|false)\Z|({MONTHS})[a-z]*\W*\d", re.IGNORECASE)
# Without this mark Excel does not read the file as UTF-8.
BYTE_ORDER_MARK = "\ufeff"


def engine_files(figures: Figures) -> dict[str, str]:
    """Returns the text of each such file of one zip, by name."""
    files = [(track, file) for track in figures.manifest.tracks for file in track.files]
    sidecars = {
        f"{file.name}.import": _sidecar(figures, track, file)
        for track, file in files
        if file.format == "ogg" and file.loop
    }
    table = io.StringIO()
    rows = [["file", "role", "title", *FIGURES, "key"], *(_row(figures, *pair) for pair in files)]
    csv.writer(table, lineterminator="\n").writerows(rows)
    return sidecars | {TABLE_NAME: BYTE_ORDER_MARK + table.getvalue()}


def _sidecar(figures: Figures, track: ReleasedTrack, file: AudioFile) -> str:
    def shown(fact: str, digits: int = 0) -> str:
        return figures(fact, **_settings(track, file), digits=digits)

    if file.loop and file.loop.start_frame:
        return godot_sidecar(offset_s=shown("godot_offset", OFFSET_DIGITS))
    if not track.bar_pulse:
        return godot_sidecar()
    return godot_sidecar(shown("godot_bpm", BPM_DIGITS), shown("beats"), shown("beats_per_bar"))


def _row(figures: Figures, track: ReleasedTrack, file: AudioFile) -> list[str]:
    settings, title = _settings(track, file), one_line(track.title)
    shown = [
        figures(fact, **settings, digits=digits) if figures.count(fact, **settings) else ""
        for fact, digits in FIGURES.values()
    ]
    key = figures("key", track=track.number) if track.key else ""
    return [file.name, file.role, f"'{title}" if NOT_TEXT.match(title) else title, *shown, key]


def _settings(track: ReleasedTrack, file: AudioFile) -> dict[str, str]:
    return {"track": str(track.number), "role": file.role}
