"""The `loopkiln inspect` command, and how it prints what it found."""

from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

import click

from audio.records import Hints
from checks.table import CHECKS, Limits
from checks.verdict import blocking, checks_json
from pipeline.cli.common import (
    PATH,
    batch_workers,
    exit_with,
    jobs_option,
    json_option,
    print_json,
    say,
    say_passed_over,
)
from pipeline.cli.loop_output import BPM, beats_per_bar_option, measurements_json, say_checks
from pipeline.files.inspect import Inspected, InspectJob
from pipeline.files.sources import expand, size_of
from pipeline.pack.describe import describe_loop
from pipeline.pack.settings.reader import read_config
from support.errors import AudioError, LoopkilnError

HEADINGS = {"fault": "Faults, which a player would hear:", "rule": "Rules for delivery:"}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FILE|DIR...")
@click.option(
    "--faults-only", is_flag=True, help="Only what a player would hear as broken: no delivery rules."
)
@click.option(
    "--skip",
    "skipped",
    multiple=True,
    type=click.Choice(list(CHECKS), case_sensitive=False),
    metavar="CHECK",
    help="Leave this check out. May be given again.",
)
@click.option("--limits", "limits_file", type=PATH, metavar="FILE", help="A TOML file with a [checks] table.")
@click.option("--bpm", type=BPM, metavar="N", help="A claim to test: the loop is whole bars at this tempo.")
@beats_per_bar_option
@jobs_option
@json_option
def inspect(
    paths: tuple[Path, ...],
    faults_only: bool,
    skipped: tuple[str, ...],
    limits_file: Path | None,
    bpm: float | None,
    beats_per_bar: int | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Check anyone's loops, in subfolders too, for faults and against the rules for delivery.

    All is measured from the file alone, at its own loop points if it has any.

    \b
      loopkiln inspect loops/
      loopkiln inspect game/music --faults-only
      loopkiln inspect battle.ogg --bpm 140 --skip voice --json
    """
    kinds = ("fault",) if faults_only else ("fault", "rule")
    names = tuple(name for name, spec in CHECKS.items() if spec.kind in kinds and name not in skipped)
    if bpm and "length" not in names:
        raise click.UsageError("--bpm is tested by the rule `length`, which this run leaves out")
    limits = read_config(limits_file).checks if limits_file else Limits()
    files, voice_fault = expand(paths), None
    with batch_workers(jobs) as workers:
        if "voice" in names and any(file.is_file() for file in files):
            from checks.voice.models import ensure_models

            try:
                ensure_models(workers.progress)
            except LoopkilnError as error:
                say(f"error: {error}", "red", err=True)
                voice_fault = "the voice models are missing"
        job = InspectJob(names, limits, Hints(beats_per_bar=beats_per_bar), bpm, faults_only, voice_fault)
        found = dict(workers.map("Inspecting", job.run, sorted(files, key=size_of, reverse=True)))
    outcomes = {file: found.get(file, AudioError(f"not inspected: {workers.stop.reason}")) for file in files}
    for file, outcome in outcomes.items():
        if isinstance(outcome, AudioError):
            say(f"{file}: {outcome}", "red", err=True)
        elif not as_json:
            _say_file(file, outcome, "no fault found" if faults_only else "passed")
    say_passed_over(paths)
    entries = [_entry(file, outcome, skipped) for file, outcome in outcomes.items()]
    if as_json:
        print_json(entries)
    else:
        _say_summary(entries, skipped, faults_only)
    could_work = not voice_fault and not any("error" in entry for entry in entries)
    exit_with(all(entry["passed"] for entry in entries), could_work=could_work)


def _say_file(file: Path, found: Inspected, if_passed: str) -> None:
    failed = blocking(found.checks)
    say(
        f"{file}: NOT PASSED ({', '.join(failed)})" if failed else f"{file}: {if_passed}",
        "red" if failed else "green",
    )
    if found.report:
        say(f"  {describe_loop(found.report)}, {found.report.true_peak_dbtp:.1f} dBTP")
    if points := found.points:
        start_s, end_s = points.start_frame / found.rate, points.end_frame / found.rate
        whose = "its Godot sidecar's" if found.points_from_sidecar else "its stored"
        say(f"  Judged at {whose} loop points, from {start_s:.3f} to {end_s:.3f} s.")
    for kind, heading in HEADINGS.items():
        if checks := {name: check for name, check in found.checks.items() if CHECKS[name].kind == kind}:
            say(f"  {heading}")
            say_checks(checks)


def _say_summary(entries: list[dict[str, Any]], skipped: tuple[str, ...], faults_only: bool) -> None:
    if len(entries) > 1:
        passed = sum(entry["passed"] for entry in entries)
        say(f"\n{passed} of {len(entries)} passed{' the checks for faults' * faults_only}.")
        failures = {entry["file"]: _failures(entry) for entry in entries if not entry["passed"]}
        for file, names in failures.items():
            say(f"  {file}: {', '.join(names)}", "red")
        counts = Counter(name for names in failures.values() for name in names)
        if len(failures) > 1:
            say(f"Failures: {', '.join(f'{name} {count}' for name, count in counts.most_common())}.")
    if len(levels := sorted((entry["lufs"], entry["file"]) for entry in entries if "lufs" in entry)) > 1:
        (low, quietest), (high, loudest) = levels[0], levels[-1]
        say(
            f"Loudness spreads over {high - low:.1f} LU, from {low:.1f} LUFS ({quietest.name}) to "
            f"{high:.1f} LUFS ({loudest.name}). The median is {median(lufs for lufs, _ in levels):.1f} LUFS."
        )
    if skipped:
        say(f"Skipped: {', '.join(skipped)}.")


def _failures(entry: dict[str, Any]) -> list[str]:
    names = [name for name, check in entry["checks"].items() if check["status"] in ("fail", "not_measured")]
    return names or ["not read"]


def _entry(file: Path, found: Inspected | AudioError, skipped: tuple[str, ...]) -> dict[str, Any]:
    if isinstance(found, AudioError):
        return {"file": file, "passed": False, "checks": {}, "error": str(found)}
    return {
        "file": file,
        "passed": not blocking(found.checks),
        "checks": checks_json(found.checks),
        "skipped": skipped,
        "loop_points": found.points,
        "seconds": round(found.frames / found.rate, 4),
        "frames": found.frames,
        "rate": found.rate,
        "channels": found.channels,
    } | (measurements_json(found.report) if found.report else {})
