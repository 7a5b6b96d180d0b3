"""From finished tracks to a version: the seller's words are judged, and the previews and zips are made."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from calibration.summary import VOICE_CHECK_LIMIT
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.publish.outcome import ReleaseOutcome, stopped
from pipeline.publish.previews import make_previews
from pipeline.publish.upkeep import edited_texts
from pipeline.runtime.workers import Workers
from release.assemble import assemble
from release.manifest import Manifest, PlannedRelease
from release.pages.changes import describe_changes
from release.pages.claims import judge_claims
from release.pages.named_values import unmeasured_values
from release.versions import decode_manifest
from support.stored import encode_stored


def new_version(
    pack: Pack,
    plan: PlannedRelease,
    history: Mapping[Path, Manifest],
    shop: Path,
    own_files: Mapping[str, bytes],
    workers: Workers,
    *,
    previews: bool,
) -> ReleaseOutcome:
    """The tracks of `plan` are released ones, whose files are in `shop`."""
    manifest = Manifest(**vars(replace(plan, voice_check_limit=VOICE_CHECK_LIMIT)))
    # Pages are written from just what a buyer's copy holds.
    manifest = decode_manifest(encode_stored(manifest), "the new manifest")
    claims = judge_claims(manifest, pack.config.pack.allowed_words)
    if false := [*claims.false, *unmeasured_values(manifest)]:
        return ReleaseOutcome(
            refusals=tuple(f"{CONFIG_NAME}: {claim}" for claim in false), doubts=claims.doubtful
        )
    notices = [f"{track.id}: {note}" for track in manifest.tracks for note in track.notes]
    if previous := history.get(earlier := pack.releases / f"v{plan.version - 1}"):
        manifest = replace(manifest, changes=describe_changes(previous, manifest))
        notices += _left_behind(earlier, previous, manifest)
    own_cover = own_files.get(manifest.about.cover or "")
    preview_files = make_previews(manifest, shop, own_cover, workers) if previews else []
    return stopped(workers) or ReleaseOutcome(
        assemble(manifest, shop, own_files, preview_files),
        pack.releases / f"v{plan.version}",
        is_new=True,
        notices=tuple(notices),
        doubts=claims.doubtful,
    )


def _left_behind(folder: Path, previous: Manifest, manifest: Manifest) -> list[str]:
    if manifest.is_met_by(previous):
        return [f"the zips of version {previous.version} were damaged or lost, so this one replaces it"]
    return [
        f"{folder / name} was edited by hand, and the new version lacks that edit: words of your own belong "
        f"in {CONFIG_NAME}'s description"
        for name in edited_texts(folder, previous)
    ]
