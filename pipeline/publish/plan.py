"""What a release of the pack would say, as far as that is known without touching audio. Light imports."""

from collections.abc import Collection

from calibration.summary import voice_statement
from checks.table import CHECKS
from checks.verdict import Check, blocking
from pipeline.check.calibrate import stored_calibrations
from pipeline.pack.describe import distinct_titles
from pipeline.pack.folder import Pack
from pipeline.pack.state import PICK_RULE, PackState, TakeState, TrackState
from pipeline.pack.take_tags import hints_for
from pipeline.publish.seller import published_origin, read_about
from release.manifest import CutLoop, PlannedRelease, PlannedTrack, Selection, StoredFile
from release.versions import released_manifest, version_folders
from support.errors import LoopkilnError


def release_status(state: PackState) -> tuple[int | None, bool]:
    """The latest version, if any, and whether releasing again would change nothing."""
    if not (folders := version_folders(state.pack.releases)):
        return None, False
    version, folder = max(folders.items())
    left_out = [t.track.id for t in state.tracks if state.why_left_out(t)]
    try:
        latest, plan = released_manifest(folder), plan_release(state, left_out)
    except (LoopkilnError, OSError):
        return version, False
    return version, bool(
        latest
        and plan.is_met_by(latest)
        and all((folder / file.name).is_file() for file in latest.zips.values())
    )


def plan_release(state: PackState, left_out: Collection[str] = ()) -> PlannedRelease:
    """Of the tracks that have a pick, but for those whose ids are `left_out`."""
    about, own_files = read_about(state.pack)
    # picks.json remembers the last number, so that none is used twice when release/ is lost.
    version = max([state.picks.version, *version_folders(state.pack.releases)]) + 1
    tracks = tuple(
        _planned_track(state.pack, track, track.pick, version)
        for track in state.tracks
        if track.pick and track.track.id not in left_out
    )
    labels = distinct_titles({track.id: track.title for track in tracks})
    results = {labels[name]: result for name, result in stored_calibrations(state).items() if name in labels}
    return PlannedRelease(
        version=version,
        about=about,
        own_files=tuple(StoredFile.of(name, data) for name, data in own_files.items()),
        own_limits=state.pack.config.own_limits,
        selection=_selection(state, labels),
        cut_loop_voice_statement=voice_statement(results),
        tested_with_own_voices=any(result.of_kind("own") for result in results.values()),
        tracks=tracks,
    )


def _selection(state: PackState, kept: Collection[str]) -> Selection:
    ids = {track.track.id for track in state.tracks}
    # The same audio counts once, by its best standing.
    on_disk = sorted((take for track in state.tracks for take in track.takes), key=lambda take: take.competes)
    takes = {take.sha256: take for take in on_disk if take.sha256 and not take.damaged}
    recorded = state.ledger.imported | {t.sha256: t.track for t in state.ledger.stored_takes().values()}
    deleted = {sha256 for sha256, track in recorded.items() if track in ids} - takes.keys()
    return Selection(
        takes_made=len(takes) + len(deleted),
        # Voices are looked for only until a take is clear, so they are no part of this count.
        takes_passed=sum(
            bool(t.competes and t.loop and not blocking(t.loop.report.checks)) for t in takes.values()
        ),
        takes_rejected=sum(take.rejected and not take.stale for take in takes.values()),
        rule=PICK_RULE,
        takes_stale=sum(take.stale for take in takes.values()),
        takes_deleted=len(deleted),
        takes_unchecked=sum(take.is_unfinished for take in takes.values()),
        left_out=tuple(track.track.title for track in state.tracks if track.track.id not in kept),
    )


def _planned_track(pack: Pack, state: TrackState, take: TakeState, version: int) -> PlannedTrack:
    assert take.loop and take.sha256
    # Where voices are allowed, whether the detectors happened to run makes no difference to what is claimed.
    claimed = (name for name in take.checks if not (name == "voice" and take.voices_allowed))
    cut_loop = CutLoop(
        take.loop_sha256,
        {name: take.checks[name] for name in claimed if _is_of_the_cut(name, take.checks[name])},
        "publisher" if state.is_against_the_rule else "rule",
        listened=take.listened is not None,
        waived=take.listened.waived if take.listened else (),
        voices_allowed=take.voices_allowed,
    )
    return PlannedTrack(
        id=state.track.id,
        title=state.track.title,
        description=state.track.description,
        take_sha256=take.sha256,
        cut=take.loop.cut,
        since=take.pin.version if take.pin else version,
        origin=published_origin(pack, state.track, take.origin),
        cut_loop=cut_loop,
        hints=hints_for(state.track.hints, take.origin),
        kind=state.track.kind,
        delivery=pack.config.delivery_of(state.track),
        level_offset_db=state.track.level_offset_db,
    )


def _is_of_the_cut(name: str, check: Check) -> bool:
    """A file keeps its old measurements, so a check that the loop has since come to fail is stated here."""
    return name in CHECKS and (check.blocks or not CHECKS[name].in_file)
