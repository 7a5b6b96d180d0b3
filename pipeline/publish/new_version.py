"""From finished tracks to a version: the seller's words are judged, and the previews and zips are made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from calibration.summary import VOICE_CHECK_LIMIT, voice_statement
from checks.verdict import blocking
from pipeline.pack.folder import CONFIG_NAME
from pipeline.pack.state import PICK_RULE, PackState
from pipeline.publish.outcome import RefusedError, ReleaseRun
from pipeline.publish.plan import leaks_prompts, voice_tests
from pipeline.publish.previews import make_previews
from pipeline.publish.seller import read_about
from release.assembly.version import assemble, with_licence_text
from release.manifest import Manifest, PlannedRelease, Selection
from release.pages.changes import describe_changes
from release.pages.claims import judge_claims
from release.verification.audit import audit_release
from release.versions import decode_manifest
from support.stored import encode_stored

MATCH_RULE = " Where a track is to match another, a take with another tempo or key scores less."


def add_version(run: ReleaseRun, plan: PlannedRelease, shop: Path) -> None:
    """Makes the version or draft, and notes it in the outcome. The tracks' files are in `shop`."""
    state, outcome = run.state, run.outcome
    _, own_files = read_about(state.pack)
    manifest = with_licence_text(replace(_manifest_of(state, plan), is_draft=run.is_draft), own_files)
    claims = judge_claims(manifest, state.pack.config.pack.allowed_words)
    outcome.doubts += claims.doubtful
    if claims.false:
        raise RefusedError(*(f"{CONFIG_NAME}: {claim}" for claim in claims.false))
    outcome.notices += [f"{track.id}: {note}" for track in manifest.tracks for note in track.notes]
    if previous := run.history.get(earlier := state.pack.releases / f"v{plan.version - 1}"):
        manifest = replace(manifest, changes=describe_changes(previous, manifest))
        outcome.notices += _about_previous(plan, earlier, previous)
    own_cover = own_files.get(manifest.about.cover or "")
    preview_files = (
        make_previews(manifest, shop, shop, state.pack.loops, own_cover, run.workers) if run.previews else []
    )
    outcome.manifest = assemble(manifest, shop, own_files, preview_files)
    outcome.folder, outcome.is_new = state.pack.releases / manifest.folder_name, True


def _manifest_of(state: PackState, plan: PlannedRelease) -> Manifest:
    tests = voice_tests(state, plan)
    manifest = Manifest(
        **vars(plan),
        selection=_selection(state, {track.id for track in plan.tracks}),
        cut_loop_voice_statement=voice_statement(tests),
        tested_with_own_voices=any(result.of_kind("own") for result in tests.values()),
        voice_check_limit=VOICE_CHECK_LIMIT,
        has_engine_setup=True,
    )
    # Pages are written from just what a buyer's copy holds.
    return decode_manifest(encode_stored(manifest), "the new manifest")


def _selection(state: PackState, ids: set[str]) -> Selection:
    """Counts the takes of the released tracks alone, since buyers learn nothing of the others."""
    # The same audio counts once, by its best standing.
    on_disk = sorted((take for name in ids for take in state.track(name).takes), key=lambda t: t.competes)
    takes = {take.sha256: take for take in on_disk if take.sha256 and not take.damaged}
    recorded = state.ledger.imported | {t.sha256: t.track for t in state.ledger.stored_takes().values()}
    deleted = {sha256 for sha256, track in recorded.items() if track in ids} - takes.keys()
    # Voices are looked for only until a take is clear, so they are no part of this count.
    passed = [t for t in takes.values() if t.competes and t.loop and not blocking(t.loop.report.checks)]
    return Selection(
        takes_made=len(takes) + len(deleted),
        takes_passed=len(passed),
        takes_rejected=sum(take.rejected and not take.stale for take in takes.values()),
        rule=PICK_RULE + MATCH_RULE * any(state.track(name).track.match for name in ids),
        takes_stale=sum(take.stale for take in takes.values()),
        takes_deleted=len(deleted),
        takes_unchecked=sum(take.is_unfinished for take in takes.values()),
    )


def _about_previous(plan: PlannedRelease, folder: Path, previous: Manifest) -> Iterator[str]:
    """Says why the version before is replaced, where pack.toml is not why, and which edits it alone has."""
    audit = audit_release(folder)
    if leaks_prompts(folder, previous) and not plan.about.publish_prompts:
        yield (
            f"the zips of version {previous.version} hold your prompts and seeds, and this one's do not: "
            "publish it in their place"
        )
    elif plan.asked == previous.asked and audit.zip_faults:
        yield f"the zips of version {previous.version} were damaged or lost, so this one replaces it"
    for name in sorted({fault.file for fault in audit.listing_faults if fault.claim == "text"}):
        yield (
            f"{folder / name} was edited by hand, and the new version lacks that edit: words of your own "
            f"belong in {CONFIG_NAME}'s description"
        )
