"""`loopkiln generate`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pipeline.cli.common import (
    PATH,
    Number,
    jobs_option,
    json_option,
    max_minutes_option,
    pack_argument,
    say,
    working_on,
)
from pipeline.cli.generate_output import show_plan, show_report
from pipeline.generate.request import GenerationRequest
from pipeline.generate.servers.address import DEFAULT_URL, TOKEN_VARIABLES
from pipeline.generate.servers.timeouts import Timeouts
from pipeline.generate.stage import generate_takes
from pipeline.pack.folder import Pack
from pipeline.pack.settings.generate import MOST_TAKES

TAKES = click.IntRange(1, MOST_TAKES)
SECONDS = Number(0.1, 86_400)


@click.command()
@pack_argument
@click.option(
    "--url",
    "urls",
    multiple=True,
    metavar="URL",
    help=f"A running server of either kind; repeat it to share the work.  [default: {DEFAULT_URL}]",
)
@click.option(
    "--token",
    envvar=TOKEN_VARIABLES,
    default="",
    help=f"A bearer token for every --url. Better set in {TOKEN_VARIABLES[0]}, which `ps` does not show.",
)
@click.option(
    "--comfy-dir", type=PATH, metavar="DIR", help="Start the ComfyUI in DIR, and stop it afterwards."
)
@click.option(
    "--comfy-python", type=PATH, metavar="FILE", help="Its Python, if not in DIR/.venv or DIR/venv."
)
@click.option(
    "--comfy-arg", "comfy_args", multiple=True, metavar="ARG", help="Passed on to it; can be repeated."
)
@click.option("--workflow", type=PATH, metavar="FILE", help="Your own ComfyUI workflow, in API format.")
@click.option("--track", "track_ids", multiple=True, metavar="ID", help="Only this track; can be repeated.")
@click.option("--more", type=TAKES, metavar="N", help="Make N more takes of the --track.")
@click.option(
    "--until-pass",
    type=TAKES,
    metavar="N",
    help="Check takes as they arrive; add up to N for each track with no passing loop.",
)
@click.option("--dry-run", is_flag=True, help="Show the plan. Contacts no server and writes nothing.")
@click.option(
    "--timeout",
    type=SECONDS,
    default=Timeouts.silence_s,
    metavar="S",
    help=f"Give up a server that fails for this long.  [default: {Timeouts.silence_s:g}]",
)
@click.option(
    "--job-timeout",
    type=SECONDS,
    default=Timeouts.job_s,
    metavar="S",
    help=f"Give up a job that runs for this long.  [default: {Timeouts.job_s:g}]",
)
@max_minutes_option
@jobs_option
@json_option
def generate(
    folder: Path, dry_run: bool, max_minutes: float | None, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Make takes with ACE-Step, on ComfyUI or on ACE-Step's own server.

    It is safe to leave alone and safe to run again: takes that exist are skipped, and jobs that a server
    still has are collected, not sent twice. Ctrl-C, or a file named STOP in the pack, ends it cleanly.

    \b
    See the prompts first:   loopkiln generate my-pack --dry-run
    On the GPU box:          loopkiln generate my-pack --comfy-dir ~/ComfyUI
    On ACE-Step's server:    loopkiln generate my-pack --url http://127.0.0.1:8001
    Roll one track again:    loopkiln generate my-pack --track battle --more 2
    """
    request, pack = GenerationRequest(**options), Pack.open(folder)
    if dry_run:
        show_plan(pack, request, as_json)
        return
    with working_on(pack.root, "generate", jobs, max_minutes) as workers:
        report = generate_takes(pack, request, workers, partial(say, err=True))
    show_report(report, folder, request, as_json)
