"""`loopkiln add`, and what it and `init --from` say of the files that they were given."""

from pathlib import Path
from typing import Any

import click

from pipeline.cli.common import (
    PATH,
    command_line,
    exit_with,
    jobs_option,
    json_option,
    pack_argument,
    print_json,
    say,
    say_passed_over,
    working_on,
)
from pipeline.files.sources import grouped
from pipeline.pack.add import Intake, add_takes
from pipeline.pack.folder import Pack
from support.english import counted


@click.command()
@pack_argument
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="FILE|DIR...")
@click.option("--track", "track_id", metavar="ID", help="Put them all in this track, which may be a new one.")
@jobs_option
@json_option
def add(
    folder: Path, sources: tuple[Path, ...], track_id: str | None, jobs: int | None, as_json: bool
) -> None:
    """Copy takes into PACK. Audio that it has already is skipped.

    A take joins the track that its file or subfolder is named after, so "Town.mp3" and "Town (1).mp3" are
    two takes of one track. A track that the pack lacks is appended to pack.toml.

    \b
      loopkiln add my-pack ~/Downloads/music/
      loopkiln add my-pack second-try.wav --track boss
    """
    root = Pack.open(folder).root
    with working_on(root, "add", jobs, None) as workers:
        intake = add_takes(Pack.open(root), grouped(sources, leave_out=root), track_id, workers)
    refused, following = say_refused(intake, sources), command_line("check", root)
    new_tracks = [track.id for track in intake.new_tracks]
    if as_json:
        added, skipped = (
            [{"file": source, "track": take.parent.name, "take": take.name} for source, take in files.items()]
            for files in (intake.copies, intake.skipped)
        )
        result = {"added": added, "skipped": skipped, "refused": refused, "new_tracks": new_tracks}
        print_json({"pack": root, **result, "next": following})
    else:
        for source, take in intake.copies.items():
            say(f"{source} -> {take.relative_to(root)}")
        for source, take in intake.skipped.items():
            say(f"{source}: skipped: the pack has it as {take.relative_to(root)}", "yellow")
        appended = f" New in pack.toml: {', '.join(new_tracks)}." if new_tracks else ""
        say(f"Added {counted(len(intake.copies), 'take')}.{appended}\nNext: {following}")
    exit_with(not refused, could_work=bool(intake.copies or intake.skipped))


def say_refused(intake: Intake, sources: tuple[Path, ...]) -> list[dict[str, Any]]:
    """Prints why files were left out, and returns those that were refused as `--json` gives them."""
    for path, fault in intake.refused.items():
        say(f"{path}: {fault}", "red", err=True)
    say_passed_over(sources)
    return [{"file": path, "error": fault} for path, fault in intake.refused.items()]
