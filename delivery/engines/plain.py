"""The set-up for any other engine: `tracks.csv`, with a row for each file."""

import csv
import io
import re

from audio.containers.label import one_line
from delivery.engines.score import Engine, Score, ScoreFile, ScoreTrack
from delivery.formats import FORMATS

TABLE_NAME = "tracks.csv"
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
NOT_TEXT = re.compile(rf"[\W\d]|(true|false)\Z|({MONTHS})[a-z]*\W*\d", re.IGNORECASE)
# Without this mark Excel does not read the file as UTF-8.
BYTE_ORDER_MARK = "\ufeff"


def _set_up(score: Score) -> dict[str, str]:
    rows, table = [_row(track, file) for track in score for file in track.files], io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([rows[0].keys(), *(row.values() for row in rows)])
    return {TABLE_NAME: BYTE_ORDER_MARK + table.getvalue()}


def _row(track: ScoreTrack, file: ScoreFile) -> dict[str, object]:
    title, loop = one_line(track.title), file.loop
    return {
        "file": file.name,
        "role": file.role,
        "title": f"'{title}" if NOT_TEXT.match(title) else title,
        "frames": file.frames,
        "rate": file.rate,
        "seconds": f"{file.frames / file.rate:.6f}",
        "loop_start_frame": loop and loop.start_frame,
        "loop_end_frame": loop and loop.end_frame,
        "loop_start_seconds": loop and f"{loop.start_frame / file.rate:.6f}",
        "loop_end_seconds": loop and f"{loop.end_frame / file.rate:.6f}",
        "tempo_bpm": track.pulse and f"{track.pulse.bpm:.3f}",
        # A spreadsheet would take "3/4" for a date.
        "metre_beats_per_bar": track.bars and track.bars.beats_per_bar,
        "key": track.key,
        "layer": file.layer,
    }


ENGINE = Engine(None, tuple(FORMATS), _set_up, f"read each file's loop points, tempo and key in {TABLE_NAME}")
