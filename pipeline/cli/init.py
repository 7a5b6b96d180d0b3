"""`loopkiln init`."""

from pathlib import Path

import click

from pipeline.cli.add import say_refused
from pipeline.cli.common import (
    PATH,
    command_line,
    exit_with,
    json_option,
    pack_argument,
    print_json,
    progress_bars,
    say,
)
from pipeline.files.sources import grouped
from pipeline.pack.create import create_pack
from pipeline.pack.folder import Pack
from pipeline.runtime.workers import Workers
from release.licences import parse_licence_id
from support.english import counted


@click.command()
@pack_argument
@click.argument("more_takes", nargs=-1, type=PATH, metavar="")
@click.option("--cues", multiple=True, metavar="NAME,...", help="Start with just these tracks.")
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=PATH,
    metavar="TAKE|DIR ...",
    help="Copy these takes in, one track for each file or subfolder.",
)
@click.option("--like", type=PATH, metavar="PACK", help="Copy its author, licence, delivery and style.")
@click.option("--license", "--licence", "licence", metavar="ID", help="royalty-free, CC-BY-4.0 or CC0-1.0.")
@json_option
def init(
    folder: Path,
    more_takes: tuple[Path, ...],
    cues: tuple[str, ...],
    sources: tuple[Path, ...],
    like: Path | None,
    licence: str | None,
    as_json: bool,
) -> None:
    """Make the folder PACK with a pack.toml for you to edit, never over an existing one.

    It has a starter track for each of the first ten cues, or for those that --cues names: menu, town,
    overworld, battle, dungeon, boss, shop, forest, puzzle, arcade, victory, game_over, level_up, credits,
    tavern, castle, cave, desert, snow, ocean, space, stealth, horror, racing.

    With --from it has a track for each of your takes instead. "Town.mp3" and "Town (1).mp3" are two takes of
    one track, and so are the files in a subfolder of DIR.

    \b
      loopkiln init my-pack --cues menu,town,boss,victory
      loopkiln init my-pack --from takes/ extra.flac
      loopkiln init volume-2 --like my-pack
    """
    if more_takes and not sources:
        raise click.UsageError("takes to copy in go after --from, and cues are joined by commas")
    licence_id, model = parse_licence_id(licence) if licence else None, Pack.open(like) if like else None
    names = [name for listed in cues for name in listed.split(",") if name.strip()]
    takes = grouped(sources + more_takes, leave_out=folder)
    with progress_bars() as progress, Workers(progress=progress) as workers:
        pack, intake = create_pack(folder, licence_id, names, model, takes, workers)
    refused, tracks = say_refused(intake, sources + more_takes), [track.id for track in pack.tracks]
    following = command_line("check" if takes and not names else "generate", folder)
    if as_json:
        print_json({"pack": folder, "tracks": tracks, "refused": refused, "next": following})
    else:
        say(f"Made {folder / 'pack.toml'} with {counted(len(tracks), 'track')}. Edit it as you like.")
        say(f"Next: {following}")
    exit_with(not refused)
