"""`loopkiln extend`."""

from pathlib import Path
from typing import Any

import click

from checks.verdict import blocking_checks
from delivery.formats import FORMATS
from pipeline.cli.common import PATH, Number, exit_with, json_option, print_json, say
from pipeline.cli.cut_options import (
    SEARCH_HEADINGS,
    delivery_of,
    delivery_options,
    grouped,
    search_options,
    settings_of,
    steering_of,
)
from pipeline.cli.loop_output import checks_json, say_checks, say_notes
from pipeline.files.extend import Extension, extend_file
from pipeline.files.outputs import single_output
from pipeline.pack.describe import describe_loop
from support.english import counted, duration
from support.errors import AudioError, LoopkilnError

HEADINGS = {"lufs": "Delivery", "force": "Running"}


@click.command(cls=grouped(**SEARCH_HEADINGS, **HEADINGS))
@click.argument("source", type=PATH, metavar="FILE")
@click.option("--minutes", required=True, type=Number(0.1, 720), metavar="N", help="How long it is to be.")
@click.option(
    "--fade", type=Number(0, 300), metavar="S", help="End on a fade this long, at N minutes exactly."
)
@click.option(
    "--out", type=PATH, metavar="PATH", help="A file, or a folder.  [default: NAME_extended.wav, here]"
)
@search_options
@delivery_options(usual_lufs="keep")
@click.option("--force", is_flag=True, help="Replace another file of the same name, but never FILE.")
@json_option
def extend(
    source: Path,
    minutes: float,
    fade: float | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Play FILE's intro, repeat its loop, and close with its ending once N minutes are filled.

    Music with no ending of its own fades out over 10 s, and lasts N minutes exactly. The loop is the
    one that FILE's points name, or else the one that `loopkiln cut` would find.

    \b
      loopkiln extend theme.ogg --minutes 30 --out theme_30.flac
    """
    is_file = out is not None and bool(out.suffix) and not out.is_dir()
    if out and is_file:
        named = out.suffix[1:].lower()
        if named not in FORMATS or (options["format"] or named).lower() != named:
            raise LoopkilnError(f"{out} must end in .{options['format'] or ', .'.join(FORMATS)}")
        options["format"] = named
    asked = Extension(minutes, fade, delivery_of(options), settings_of(options), steering_of(options))
    output = (
        out if out and is_file else (out or Path()) / f"{source.stem}_extended.{asked.delivery.formats[0]}"
    )
    try:
        made = extend_file(source, output, single_output(source, output, "extend", force=force), asked)
    except AudioError as error:
        raise LoopkilnError(f"{source}: {error}") from error
    report = made.result.report
    failed = blocking_checks(report.checks)
    if as_json:
        entry = {"take": source, "file": output, "passed": not failed, "checks": checks_json(report.checks)}
        facts = {"seconds": round(made.seconds, 4), "repeats": made.repeats, "fade_s": made.fade_s}
        print_json(
            entry
            | facts
            | {"cut": made.result.cut, "gain_db": made.result.gain_db, "notes": made.result.notes}
        )
    else:
        close = "its own ending" if made.fade_s is None else f"a fade of {made.fade_s:.3g} s"
        rounds = counted(made.repeats, "round")
        say(f"{output}: {duration(made.seconds)}, with {rounds} of the loop and {close}")
        say(f"  the loop: {describe_loop(report).rpartition(', ')[0]}", "red" if failed else None)
        say_notes(made.result.notes)
        say_checks(failed)
    exit_with(not failed)
