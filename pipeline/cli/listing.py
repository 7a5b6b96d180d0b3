"""`loopkiln listing`."""

from operator import attrgetter
from pathlib import Path

import click

from pipeline.cli.common import (
    command_line,
    exit_with,
    jobs_option,
    json_option,
    pack_argument,
    say,
    working_on,
)
from pipeline.cli.release import no_preview_option
from pipeline.cli.verify import show_verdict
from pipeline.pack.folder import Pack
from pipeline.publish.upkeep import rewrite_listing
from support.english import listed


@click.command()
@pack_argument
@click.option("--force", is_flag=True, help="Also overwrite files that were edited by hand.")
@no_preview_option
@jobs_option
@json_option
def listing(folder: Path, force: bool, no_preview: bool, jobs: int | None, as_json: bool) -> None:
    """Measure PACK's latest release again, rewrite the texts beside its zips, and make any missing preview.

    A file that you edited is kept. The zips are never touched, and nothing is written if they fail. They hold
    the title and description too, so after editing those in pack.toml, run `release`.
    """
    pack = Pack.open(folder)
    with working_on(pack.root, "listing", jobs, None) as workers:
        verdict, done = rewrite_listing(pack, workers, previews=not no_preview, force=force)
    if_well = f"Wrote {', '.join(done.written) or 'nothing'} in {verdict.path}"
    show_verdict(verdict, as_json, if_well, written=done.written, kept=done.kept)
    if done.kept:
        say(
            f"Kept {listed(done.kept)}, which may hold your edits. Words of your own belong in pack.toml's "
            f"description. To overwrite: {command_line('listing', pack.root, '--force')}",
            "yellow",
            err=True,
        )
    words = attrgetter("title", "author", "description", "tags")
    if words(pack.config.pack) != words(verdict.manifest.about):
        again = command_line("release", pack.root)
        say(f"pack.toml has been edited since. To publish that: {again}", "yellow", err=True)
    exit_with(not (verdict.faults or done.kept))
