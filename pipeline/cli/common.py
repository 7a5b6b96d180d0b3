"""Options and output that commands share. Results go to standard output, all else to standard error."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import click
import msgspec

from pipeline.runtime.run import Progress, Stop, no_progress, pack_run, stop_on_signals
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError

ALL_WELL, SOMETHING_FAILED, COULD_NOT_WORK = 0, 1, 2


class Number(click.FloatRange):
    """A range that also refuses "nan", which compares as inside any range."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Returns the number that was typed."""
        number = super().convert(value, param, ctx)
        if number != number:
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


PATH = click.Path(path_type=Path, readable=False)
pack_argument = click.argument("folder", metavar="PACK", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 61), metavar="N", help="Processes to use.  [default: one for each core]"
)
max_minutes_option = click.option(
    "--max-minutes",
    type=Number(min=0),
    metavar="N",
    help="End cleanly after this long. The same command resumes.",
)

_CONTROL_CHARACTERS = {code: "?" for code in [*range(32), *range(127, 160)] if code != ord("\n")}


def say(text: str = "", colour: str | None = None, *, err: bool = False) -> None:
    """Prints a line. Control characters in a user's text never reach the terminal."""
    printable = text.translate(_CONTROL_CHARACTERS)
    # Progress bars replace sys.stderr to keep lines above them, and click's `err` would write around that.
    click.echo(click.style(printable, fg=colour) if colour else printable, sys.stderr if err else None)


def print_json(result: object) -> None:
    """Prints a command's result as JSON."""
    plain = msgspec.to_builtins(
        result, enc_hook=lambda odd: str(odd) if isinstance(odd, Path) else float(odd)
    )
    click.echo(json.dumps(plain, indent=2))


def exit_with(all_well: bool, *, could_work: bool = True) -> NoReturn:
    """Ends the command with the exit status that its outcome calls for."""
    sys.exit(COULD_NOT_WORK if not could_work else ALL_WELL if all_well else SOMETHING_FAILED)


def command_line(*words: object) -> str:
    """Returns a loopkiln command, quoted for this system's shell."""
    arguments = ["loopkiln", *map(str, words)]
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Shows one progress bar for each label, on a terminal only."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    # 0.05 s, which a run with no terminal need not spend.
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield update


@contextmanager
def working_on(root: Path, command: str, jobs: int | None, max_minutes: float | None) -> Iterator[Workers]:
    """Gives a command that changes a pack its lock, stop conditions, progress bars and workers.

    However the command ends, report.html is then brought up to date.
    """
    # A command that has no pack would spend 0.1 s on these.
    from pipeline.pack.folder import Pack
    from pipeline.review.report.page import refuse_foreign_report, renew_report

    with pack_run(root, command, max_minutes) as stop:
        refuse_foreign_report(Pack.open(root))
        try:
            with progress_bars() as progress, Workers(jobs, stop, progress) as workers:
                yield workers
        finally:
            # A full disk or a damaged pack must not hide the command's own result, or be said twice.
            try:
                renew_report(root)
            except (LoopkilnError, OSError) as error:
                if not isinstance(sys.exception(), LoopkilnError):
                    say(f"report.html could not be renewed: {error}", "yellow", err=True)


@contextmanager
def batch_workers(jobs: int | None) -> Iterator[Workers]:
    """Gives a command that has no pack its stop conditions, progress bars and workers."""
    with (
        stop_on_signals(Stop()) as stop,
        progress_bars() as progress,
        Workers(jobs, stop, progress) as workers,
    ):
        yield workers


def say_passed_over(paths: Iterable[Path]) -> None:
    """Names what lay in the given folders and was not taken for audio."""
    from pipeline.files.sources import passed_over

    for line in passed_over(paths):
        say(line, "yellow", err=True)
