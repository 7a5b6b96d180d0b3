"""The options that `cut`, `tag` and `extend` share, and help that lists options in groups."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import reduce
from itertools import groupby
from typing import Any, TypeVar

import click

from audio.records import Hints
from checks.table import Limits
from cutter.records import Lengths, Steering
from delivery.formats import FORMATS
from delivery.roles import STINGER
from delivery.settings import Delivery
from pipeline.cli.common import Number
from pipeline.cli.loop_output import BPM, beats_per_bar_option
from pipeline.pack.settings.config import TrackSettings
from support.errors import LoopkilnError

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record")

SECONDS = Number(1, 1800)
SEARCH_HEADINGS = {"bpm": "The music", "min_seconds": "Steering"}


def grouped(**headings: str) -> type[click.Command]:
    """Makes a kind of command whose help starts a new group, with that heading, at each option named."""

    class GroupedCommand(click.Command):
        """A command whose options are listed under headings."""

        def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
            """Writes the options, group by group."""
            heading, rows = "Options", []
            for option in self.get_params(ctx):
                heading = headings.get(option.name or "", heading)
                if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                    rows.append((heading, row))
            for heading, group in groupby(rows, lambda pair: pair[0]):
                with formatter.section(heading):
                    formatter.write_dl([row for _, row in group])

    return GroupedCommand


def _together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    return lambda command: reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


def search_options(command: Function) -> Function:
    """Adds the options that describe the music and steer the cut."""
    return _together(
        click.option("--bpm", type=BPM, metavar="N", help="A hint. The tempo is measured all the same."),
        beats_per_bar_option,
        click.option("--ambience", is_flag=True, help="It is rain, wind or the like, and need not be music."),
        click.option("--min-seconds", type=SECONDS, metavar="S", help="The shortest loop.  [usually 30]"),
        click.option("--max-seconds", type=SECONDS, metavar="S", help="The longest loop.  [usually 60]"),
        click.option(
            "--max-intro-seconds", type=SECONDS, metavar="S", help="The longest intro.  [default: 16]"
        ),
        click.option(
            "--start", "start_s", type=float, metavar="S", help="Start the loop on a bar line near here."
        ),
        click.option("--end", "end_s", type=float, metavar="S", help="End the loop on a bar line near here."),
        click.option("--exact", is_flag=True, help="Take --start and --end as they are given."),
        click.option("--bars", type=int, metavar="N", help="The loop's length in bars."),
    )(command)


def delivery_options(usual_lufs: str) -> Callable[[Function], Function]:
    """Gives the options for the level and the encoding."""
    return _together(
        click.option(
            "--lufs",
            default=usual_lufs,
            show_default=True,
            metavar="N|keep",
            help="The loudness, unless -1.5 dBTP comes first.",
        ),
        click.option("--format", metavar="|".join(FORMATS), help="[default: wav]"),
        click.option("--rate", type=int, metavar="HZ", help="[default: the take's]"),
        click.option("--bits", type=int, metavar="16|24", help="For WAV and FLAC.  [default: 16]"),
        click.option("--ogg-quality", type=float, metavar="Q", help="From 0 to 10.  [default: 6]"),
    )


def delivery_of(options: dict[str, Any]) -> Delivery:
    """Reads the parts, level and encoding that the options ask for."""
    try:
        lufs = "keep" if (typed := options["lufs"]).lower() == "keep" else float(typed)
    except ValueError:
        raise LoopkilnError(f"--lufs takes a number such as -16, or keep, not {typed!r}") from None
    wants_ogg = options.get("godot") or options["ogg_quality"] is not None
    formats = (options["format"] or ("ogg" if wants_ogg else "wav"),)
    delivery = _record_of(Delivery, options | {"lufs": lufs}, formats=formats, rate=None)
    format = FORMATS[delivery.formats[0]]
    if options[name := "ogg_quality" if format.is_lossless else "bits"] is not None:
        raise LoopkilnError(f"--{name.replace('_', '-')} does not apply to {format.words}")
    return delivery


def settings_of(options: dict[str, Any]) -> TrackSettings:
    """Reads what the options say of the music, as the settings of a track."""
    hints, lengths = _record_of(Hints, options), _record_of(Lengths, options)
    return TrackSettings(hints, lengths, Limits(), options.get("kind") == STINGER, ())


def steering_of(options: dict[str, Any]) -> Steering:
    """Reads where the options want the loop."""
    return _record_of(Steering, options)


def _record_of(kind: type[Record], options: dict[str, Any], **settled: Any) -> Record:
    """Of the options that were given and are named as its fields are."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    try:
        return kind(**settled | {name: options[name] for name in names if options.get(name) is not None})
    except ValueError as error:
        raise LoopkilnError(re.sub(r"(min|max)_seconds", r"--\1-seconds", str(error))) from error
