"""How a loop's measurements are printed."""

from collections.abc import Iterable, Mapping
from typing import Any

import click

from checks.table import CHECKS
from checks.verdict import Check, LoopReport, Status
from checks.verdict import checks_json as checks_json
from pipeline.cli.common import Number, say
from pipeline.pack.describe import limit_of, value_of

MARKS: dict[Status, tuple[str, str | None]] = {
    "pass": ("pass", None),
    "fail": ("FAIL", "red"),
    "not_applicable": ("n/a", None),
    "not_measured": ("?", "yellow"),
}


BPM = Number(20, 400)
beats_per_bar_option = click.option(
    "--beats-per-bar",
    type=click.IntRange(2, 12),
    metavar="N",
    help="The metre, if you know it: 3 for 3/4, 6 for 6/8.",
)


def say_notes(notes: Iterable[str]) -> None:
    """Prints each note on a line of its own, under its file."""
    for note in notes:
        say(f"  {note}")


def say_checks(checks: Mapping[str, Check]) -> None:
    """Prints a line for each check: its verdict, value, limit and meaning."""
    for name, check in checks.items():
        mark, colour = MARKS[check.status]
        value = "" if check.status == "not_applicable" else value_of(check)
        limit = f"limit {limit_of(check)}" if check.limit is not None else ""
        words = check.note or (CHECKS[name].shows or CHECKS[name].words if name in CHECKS else "")
        say(f"  {mark:4}  {name:15} {value:13} {limit:21} {words}".rstrip(), colour)


def measurements_json(report: LoopReport) -> dict[str, Any]:
    """Gives a file's measurements as `--json` shows them."""
    return {
        "seconds": round(report.seconds, 4),
        "frames": report.frames,
        "rate": report.rate,
        "channels": report.channels,
        "lufs": round(report.lufs, 2),
        "true_peak_dbtp": round(report.true_peak_dbtp, 2),
        "bpm": round(report.pulse.bpm, 3) if report.pulse else None,
        "tempo_tied": report.pulse.tied if report.pulse else None,
        "beats_per_bar": report.pulse.beats_per_bar if report.pulse else None,
        "key": report.key.name if report.key else None,
    }
