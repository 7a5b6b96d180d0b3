"""The `loopkiln` command, and the one place where expected errors become a line and an exit status."""

import atexit
import gc
import io
import sys
from pkgutil import resolve_name

import click

from pipeline.cli.common import COULD_NOT_WORK, say
from pipeline.runtime.workers import tune_libraries
from support.errors import LoopkilnError

# Each command has a module of its name. They are described here so that `--help` need import none.
JOBS = {
    "Make music": {
        "demo": "See everything work, on synthesised takes.",
        "init": "Make a new pack, from starter tracks or your own takes.",
        "generate": "Make takes with ACE-Step, on ComfyUI or its own server.",
        "add": "Bring your own takes into a pack.",
        "status": "Show what is done, stale or missing, and the next step.",
    },
    "Choose the loops": {
        "check": "Cut and check each take, look for voices, and pick.",
        "review": "Listen and decide in your browser.",
        "pick": "Decide from the command line.",
        "calibrate": "Mix known voices into the picks, to see what is missed.",
    },
    "Put them in your game": {"export": "Write the music into a game's folder, ready to play."},
    "Sell a pack": {
        "release": "Make zips, a listing, a cover and previews.",
        "listing": "Measure the latest release again, and rewrite its listing.",
        "verify": "Measure a release again, and compare it with its claims.",
    },
    "Work on files, with no pack": {
        "cut": "Cut loops from takes.",
        "tag": "Write loop points into copies of files.",
        "extend": "Make a long version, for a video or a soundtrack.",
        "inspect": "Run every check on finished loops.",
    },
}
COMMANDS = [name for commands in JOBS.values() for name in commands]


class _Commands(click.Group):
    """The commands, each imported only when it is run, and with expected errors turned into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"pipeline.cli.{cmd_name}:{cmd_name}") if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(f"{name:9}", summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except LoopkilnError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            message = "out of memory: try --jobs 1, or shorter files"
        say(f"error: {message}", "red", err=True)
        sys.exit(COULD_NOT_WORK)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="loopkiln")
def loopkiln() -> None:
    """Turn music ideas into game music, and claim only what was measured. Start with `loopkiln demo`.

    Exit status: 0 all is well, 1 something failed its checks or is missing, 2 the work could not be done.
    """


def main() -> None:
    """Runs the command line."""
    tune_libraries()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The last collection, over every module's objects, would only delay the exit.
    atexit.register(gc.freeze)
    loopkiln(prog_name="loopkiln")
