"""`loopkiln init`."""

from pathlib import Path

import click

from pipeline.cli.common import (
    PATH,
    command_line,
    finish,
    json_option,
    pack_argument,
    print_json,
    progress_bars,
    say,
    say_passed_over,
)
from pipeline.runtime.workers import Workers


@click.command(short_help="Make a new pack, from starter ideas or your own takes.")
@pack_argument
@click.argument("more_takes", nargs=-1, type=PATH, metavar="")
@click.option(
    "--license", "--licence", "licence", metavar="ID", help="CC0-1.0 or CC-BY-4.0. There is no default."
)
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=PATH,
    metavar="TAKE|DIR ...",
    help="Copy these takes in, one track for each file or subfolder.",
)
@json_option
def init(
    folder: Path, more_takes: tuple[Path, ...], licence: str | None, sources: tuple[Path, ...], as_json: bool
) -> None:
    """Make the folder PACK with a commented pack.toml, never over an existing one.

    It lists ten starter tracks for you to edit. With --from it has one track for each of your takes
    instead, with the tempo, key and metre that ComfyUI recorded in them. A subfolder of DIR becomes one
    track, and the files in it are its takes.

    \b
      loopkiln init my-pack --license CC-BY-4.0
      loopkiln init my-pack --from takes/ extra.flac
    """
    # Imported late: numpy and PyAV would add 0.15 s to `--help`.
    from pipeline.files.sources import grouped
    from pipeline.pack.create import create_pack
    from release.licences import parse_licence_id

    if more_takes and not sources:
        raise click.UsageError("takes to copy in go after --from")
    licence_id = parse_licence_id(licence) if licence else None
    takes = grouped([*sources, *more_takes], leave_out=folder)
    with progress_bars() as progress, Workers(progress=progress) as workers:
        made = create_pack(folder, licence_id, takes, workers)
    for path, fault in made.refused.items():
        say(f"{path}: {fault}", "red", err=True)
    say_passed_over([*sources, *more_takes])
    following = command_line("check" if takes else "generate", folder)
    if as_json:
        refused = [{"file": path, "error": fault} for path, fault in made.refused.items()]
        tracks = [track.id for track in made.tracks]
        print_json({"pack": folder, "tracks": tracks, "refused": refused, "next": following})
    else:
        say(f"Made {folder / 'pack.toml'} with {len(made.tracks)} tracks. Edit it as you like.")
        if not licence_id:
            say("Choose a licence there before you release.")
        say(f"Next: {following}")
    finish(not made.refused)
