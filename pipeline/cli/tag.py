"""`loopkiln tag`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from checks.verdict import blocking_checks
from pipeline.cli.common import (
    PATH,
    batch_workers,
    exit_with,
    jobs_option,
    json_option,
    print_json,
    say,
    say_passed_over,
)
from pipeline.cli.cut_options import SEARCH_HEADINGS, grouped, search_options, settings_of, steering_of
from pipeline.cli.loop_output import checks_json, measurements_json, say_checks, say_notes
from pipeline.files.outputs import largest_first, mirrored, plan_targets
from pipeline.files.tag import is_earlier_copy, tag_file
from pipeline.pack.describe import describe_loop
from support.errors import AudioError


@click.command(cls=grouped(**SEARCH_HEADINGS, force="Running"))
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option("--out", "folder", required=True, type=PATH, metavar="DIR", help="Where the copies go.")
@search_options
@click.option("--force", is_flag=True, help="Replace other files of the same name, but never a FILE.")
@jobs_option
@json_option
def tag(
    paths: tuple[Path, ...], folder: Path, force: bool, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Find the loop in each Ogg, FLAC or WAV FILE, and write its points into a copy in DIR.

    Nothing is encoded again, and every tag and picture is kept. It suits music that repeats exactly,
    such as an album version. A loop that needs a crossfade is refused: `loopkiln cut --intro` makes one.

    \b
      loopkiln tag soundtrack/ --out looped/
    """
    work, folders = (
        partial(tag_file, settings_of(options), steering_of(options), force),
        mirrored(paths, folder),
    )
    folders = {path: place for path, place in folders.items() if not is_earlier_copy(path, folders)}
    targets = plan_targets(folders, command=None, endings=lambda take: [take.suffix], force=True)
    say_passed_over(paths)
    with batch_workers(jobs) as workers:
        done = dict(workers.map("Tagging", work, largest_first(targets)))
    entries: list[dict[str, Any]] = []
    for target in targets:
        tagged = done.get(target, AudioError(f"not tagged: {workers.stop.reason}"))
        if isinstance(tagged, AudioError):
            say(f"{target.take}: {tagged}", "red", err=True)
            entries.append({"take": target.take, "passed": False, "checks": {}, "error": str(tagged)})
            continue
        report, loop = tagged.report, tagged.loop
        failed = blocking_checks(report.checks)
        entry = {
            "take": target.take,
            "file": tagged.path,
            "passed": not failed,
            "checks": checks_json(report.checks),
        }
        entries.append(entry | measurements_json(report) | {"loop": loop, "notes": tagged.notes})
        if not as_json:
            say(f"{tagged.path}: {describe_loop(report)}", "red" if failed else None)
            start_s = loop.start_frame / report.rate
            say(f"  LOOPSTART={loop.start_frame} LOOPLENGTH={loop.frames}, from {start_s:.3f} s")
            say_notes(tagged.notes)
            say_checks(failed)
    if as_json:
        print_json(entries)
    exit_with(all(entry["passed"] for entry in entries), could_work=all("file" in entry for entry in entries))
