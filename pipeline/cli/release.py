"""`release`, `listing` and `verify`. Each imports its stage late, which keeps `--help` quick."""

from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.cli.common import (
    PATH,
    batch_workers,
    command_line,
    finish,
    jobs_option,
    json_option,
    max_minutes_option,
    pack_argument,
    print_json,
    say,
    working_on,
)
from support.english import counted, duration, listed, megabytes, span

if TYPE_CHECKING:
    from pipeline.publish.outcome import ReleaseOutcome
    from release.manifest import Manifest
    from release.verification.audit import Audit

no_preview_option = click.option(
    "--no-preview", is_flag=True, help="Make no reel, video, player page or square cover."
)


@click.command(short_help="Encode, measure, write the listing, zip and verify.")
@pack_argument
@click.option(
    "--partial", is_flag=True, help="Release the tracks that have a passing loop, and name the others."
)
@click.option("--draft", is_flag=True, help="Build it in release/draft, to look over. No number is used.")
@no_preview_option
@jobs_option
@max_minutes_option
@json_option
def release(
    folder: Path,
    partial: bool,
    draft: bool,
    no_preview: bool,
    jobs: int | None,
    max_minutes: float | None,
    as_json: bool,
) -> None:
    """Make PACK/release/vN: a zip for each format, a listing, a cover, previews and a manifest.

    Start with --draft, which pins nothing: read it, listen, and change what you like before buyers have it.

    Whatever has not been checked or calibrated is done first. Every finished file is decoded and checked
    again, and the listing says only what that found. pack.toml must name a licence.

    A changed pack makes the next version and leaves earlier ones alone. Tracks that you did not change keep
    the bytes and names that buyers have. Nothing is uploaded.
    """
    from pipeline.pack.folder import Pack
    from pipeline.publish.stage import release_pack

    pack = Pack.open(folder)
    with working_on(pack.root, "release", jobs, max_minutes) as workers:
        outcome = release_pack(pack, workers, allow_partial=partial, previews=not no_preview, draft=draft)
    if as_json:
        print_json(outcome_json(outcome))
    else:
        show_outcome(outcome, pack.root)
    finish(outcome.manifest is not None)


@click.command(short_help="Measure the latest release again, and rewrite its listing.")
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
    from pipeline.pack.folder import Pack
    from pipeline.publish.upkeep import rewrite_listing

    pack = Pack.open(folder)
    with working_on(pack.root, "listing", jobs, None) as workers:
        verdict, done = rewrite_listing(pack, workers, previews=not no_preview, force=force)
    if_well = f"Wrote {', '.join(done.written) or 'nothing'} in {verdict.path}"
    _show_verdict(verdict, as_json, if_well, written=done.written, kept=done.kept)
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
    finish(not (verdict.faults or done.kept))


@click.command(short_help="Measure a release again, and compare it with its claims.")
@click.argument("path", metavar="ZIP|DIR", type=PATH)
@jobs_option
@json_option
def verify(path: Path, jobs: int | None, as_json: bool) -> None:
    """Compare a released zip, its unpacked folder, or a whole release/vN with its claims. No pack is needed.

    It fails, naming the claim, when a file is swapped, renamed, missing, added or louder, or when the README
    or listing was edited. Zipping the same files again is no fault. Nothing is written to disk.

    The voice verdict, the takes' origin and who listened cannot be measured here, and are taken as stated.
    """
    from pipeline.publish.audit import verify_release

    with batch_workers(jobs) as workers:
        verdict = verify_release(path, workers)
    _show_verdict(verdict, as_json, f"{verdict.path} is as it claims")
    finish(not verdict.faults)


def show_outcome(outcome: "ReleaseOutcome", root: Path) -> None:
    """Prints what was released or why nothing was, and the next step."""
    manifest, folder = outcome.manifest, outcome.folder
    if manifest and folder:
        done = (
            "Drafted" if manifest.is_draft else "Released" if outcome.is_new else "Nothing has changed since"
        )
        say(f"{done} {folder}", "green")
        _show_manifest(manifest, outcome.is_new)
    for notice in outcome.notices:
        say(f"Note: {notice}", "yellow")
    for track_id, why in outcome.left_out.items():
        say(f"{'Left out' if manifest else 'Missing'}: {track_id}: {why}".replace("\n", "\n    "), "yellow")
    if outcome.doubts:
        say("Read these again before you publish. They stop nothing:", "yellow")
        for doubt in outcome.doubts:
            say(f"  {doubt}")
    if not (manifest and folder):
        say("Nothing was released:", "red")
        for refusal in outcome.refusals:
            say(f"  {refusal}")
        if outcome.partial_would_do:
            say(f"To release the rest: {command_line('release', root, '--partial')}")
    elif manifest.is_draft:
        for_real = command_line("release", root, *["--partial"] * bool(outcome.left_out))
        say(f"Read {folder / 'listing.md'}, and listen. When it is right: {for_real}")
    else:
        say(f"Read {folder / 'listing.md'}, then publish it as {folder / 'itch.md'} says.")
        if outcome.is_new and manifest.version == 1:
            say("Any change now makes version 2. To try changes first, add --draft.")


def outcome_json(outcome: "ReleaseOutcome") -> dict[str, object]:
    """Returns what `release --json` prints."""
    version = outcome.manifest.version if outcome.manifest and not outcome.manifest.is_draft else None
    return {
        "released": version is not None,
        "draft": bool(outcome.manifest and outcome.manifest.is_draft),
        "new": outcome.is_new,
        "version": version,
        "folder": outcome.folder,
        "left_out": outcome.left_out,
        "refusals": outcome.refusals,
        "notices": outcome.notices,
        "doubts": outcome.doubts,
        "manifest": outcome.manifest,
    }


def _show_manifest(manifest: "Manifest", is_new: bool) -> None:
    seconds = sum(track.main.measured.seconds for track in manifest.tracks)
    for kind, file in manifest.zips.items():
        reports = [one.measured for one in manifest.files if one.format == kind]
        levels = (one.measured.lufs for t in manifest.tracks if (one := t.file(kind, t.main.role)))
        say(
            f"  {file.name}: {counted(len(manifest.tracks), 'track')}, {duration(seconds)}, "
            f"{megabytes(file.size_bytes)}, {span(levels, 1)} LUFS, "
            f"peak {max(report.true_peak_dbtp for report in reports):.1f} dBTP"
        )
    say(f"  {', '.join(file.name for file in manifest.extras)}")
    for change in manifest.changes if is_new else ():
        say(f"  {change}")
    if is_new and not manifest.about.cover:
        _show_undrawn(manifest)


def _show_undrawn(manifest: "Manifest") -> None:
    from release.artwork.lettering import drawable

    named = {"title": manifest.about.title, "author's name": manifest.about.author}
    if unshown := [what for what, text in named.items() if text and not drawable(text)]:
        say(f"  The cover's fonts cannot show the {listed(unshown)}: set cover in pack.toml.")


def _show_verdict(verdict: "Audit", as_json: bool, if_well: str, **more_json: object) -> None:
    from cutter.records import ANALYSIS_VERSION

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
