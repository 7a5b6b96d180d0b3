"""`loopkiln release`."""

from pathlib import Path

import click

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
from pipeline.pack.folder import Pack
from pipeline.publish.outcome import ReleaseOutcome
from pipeline.publish.stage import release_pack
from release.manifest import Manifest
from support.english import counted, duration, listed, megabytes, span

no_preview_option = click.option(
    "--no-preview", is_flag=True, help="Make no reel, video, player page or square cover."
)


@click.command()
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
    pack = Pack.open(folder)
    with working_on(pack.root, "release", jobs, max_minutes) as workers:
        outcome = release_pack(pack, workers, allow_partial=partial, previews=not no_preview, draft=draft)
    if as_json:
        print_json(outcome_json(outcome))
    else:
        show_outcome(outcome, pack.root)
    exit_with(outcome.manifest is not None)


def show_outcome(outcome: ReleaseOutcome, root: Path) -> None:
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


def outcome_json(outcome: ReleaseOutcome) -> dict[str, object]:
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


def _show_manifest(manifest: Manifest, is_new: bool) -> None:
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


def _show_undrawn(manifest: Manifest) -> None:
    # Pillow would add 0.03 s to a release that has nothing to do.
    from release.artwork.lettering import drawable

    named = {"title": manifest.about.title, "author's name": manifest.about.author}
    if unshown := [what for what, text in named.items() if text and not drawable(text)]:
        say(f"  The cover's fonts cannot show the {listed(unshown)}: set cover in pack.toml.")
