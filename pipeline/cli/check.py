"""`loopkiln check`."""

from pathlib import Path

import click

from pipeline.check.stage import check_pack
from pipeline.cli.common import (
    command_line,
    exit_with,
    jobs_option,
    json_option,
    max_minutes_option,
    pack_argument,
    print_json,
    say,
    working_on,
)
from pipeline.cli.pack_output import next_step, pack_json, say_next, say_tracks
from pipeline.pack.folder import Pack
from pipeline.status import PackStatus


@click.command()
@pack_argument
@click.option(
    "--all", "every_voice", is_flag=True, help="Look for voices in every take, not only until one is clear."
)
@jobs_option
@max_minutes_option
@json_option
def check(
    folder: Path, every_voice: bool, jobs: int | None, max_minutes: float | None, as_json: bool
) -> None:
    """Cut a loop from each take in PACK, check it, and pick one for each track.

    One failed check puts a take out; of the rest, the best wrap wins. A track with no passing take stays
    empty, and the exit status is then 1. Work already done is skipped, so this is safe to run from cron.
    `loopkiln review PACK` lets you listen and decide.
    """
    pack = Pack.open(folder)
    with working_on(pack.root, "check", jobs, max_minutes) as workers:
        state = check_pack(pack, workers, every_voice=every_voice)
        stopped = workers.stop.reason if any(track.needs_check for track in state.tracks) else None
    again = command_line("check", pack.root, *["--all"] * every_voice)
    following = again if stopped else next_step(PackStatus(state))
    if as_json:
        print_json(pack_json(state) | {"report": pack.report, "stopped": stopped, "next": following})
    else:
        say_tracks(state)
        if stopped:
            say(f"Stopped early: {stopped}.", "yellow")
        say(f"Listen: {command_line('review', pack.root)}, or open {pack.report}")
        say_next(state, following)
    exit_with(state.is_complete and not stopped)
