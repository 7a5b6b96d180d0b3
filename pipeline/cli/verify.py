"""`loopkiln verify`."""

from pathlib import Path

import click

from cutter.records import ANALYSIS_VERSION
from pipeline.cli.common import (
    PATH,
    batch_workers,
    exit_with,
    jobs_option,
    json_option,
    print_json,
    say,
)
from pipeline.publish.audit import verify_release
from release.verification.audit import Audit
from support.english import counted


@click.command()
@click.argument("path", metavar="ZIP|DIR", type=PATH)
@jobs_option
@json_option
def verify(path: Path, jobs: int | None, as_json: bool) -> None:
    """Compare a released zip, its unpacked folder, or a whole release/vN with its claims. No pack is needed.

    It fails, naming the claim, when a file is swapped, renamed, missing, added or louder, or when the README
    or listing was edited. Zipping the same files again is no fault. Nothing is written to disk.

    The voice verdict, the takes' origin and who listened cannot be measured here, and are taken as stated.
    """
    with batch_workers(jobs) as workers:
        verdict = verify_release(path, workers)
    show_verdict(verdict, as_json, f"{verdict.path} is as it claims")
    exit_with(not verdict.faults)


def show_verdict(verdict: Audit, as_json: bool, if_well: str, **more_json: object) -> None:
    """Prints a release's faults, and what could not be checked."""
    unchecked = [
        "It cannot check the wording: a format 1 manifest does not hold it."
    ] * verdict.has_unchecked_wording
    if any(claim.file.analysis != ANALYSIS_VERSION for claim in verdict.audio):
        unchecked.append(
            "Another version's analysis gave the tempo, the key and the verdicts that have no fixed "
            "definition, so those are taken as stated."
        )
    if as_json:
        summary = {"path": verdict.path, "passed": not verdict.faults, "version": verdict.manifest.version}
        print_json(
            summary
            | {"files_measured": len(verdict.audio), "faults": verdict.faults, "unchecked": unchecked}
            | more_json
        )
        return
    for fault in verdict.faults:
        say(str(fault).replace("\n", "?"))
    for sentence in unchecked:
        say(sentence, "yellow")
    measured = f"{counted(len(verdict.audio), 'file')} measured again"
    if verdict.faults:
        say(f"{verdict.path} fails: {counted(len(verdict.faults), 'fault')}, {measured}", "red")
    else:
        say(f"{if_well}: {measured}", "green")
