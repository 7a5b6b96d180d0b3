"""The `loopkiln` command, and the one place where expected errors become a line and an exit status."""

import atexit
import gc
import importlib
import io
import sys

import click

from pipeline.cli.common import COULD_NOT_WORK, say
from pipeline.runtime.workers import tune_libraries
from support.errors import LoopkilnError

# In the order of use: each command, and the module that holds it.
COMMANDS = {
    "demo": "demo",
    "init": "init",
    "add": "add",
    "generate": "generate",
    "check": "check",
    "review": "review",
    "pick": "pick",
    "export": "export",
    "calibrate": "calibrate",
    "release": "release",
    "listing": "release",
    "verify": "release",
    "status": "status",
    "cut": "cut",
    "tag": "tag",
    "extend": "extend",
    "inspect": "inspect",
}


class _Commands(click.Group):
    """The commands, each imported only when it is run, and with expected errors turned into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"pipeline.cli.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command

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
    """Turn music ideas into a pack of game-music loops, and claim only what was measured.

    \b
    See it work, with no GPU:   loopkiln demo
    Make a pack:                init, generate or add, check, review, release
    Start from your own takes:  loopkiln init my-pack --from takes/
    No pack, just loops:        loopkiln cut take.mp3 --out loops/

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
