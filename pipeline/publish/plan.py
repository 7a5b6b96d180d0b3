"""What the seller asks a release to hold, and whether the latest version holds it already.

`status` uses this module, so it touches no audio and imports no signal code.
"""

from dataclasses import replace
from pathlib import Path

from calibration.records import LoopCalibration
from checks.table import CHECKS
from checks.verdict import Check
from pipeline.check.calibrate import stored_calibrations
from pipeline.pack.describe import distinct_titles
from pipeline.pack.folder import Pack
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.pack.take_tags import hints_for
from pipeline.publish.seller import genre_and_mood, published_origin, read_about
from release.bundle import Bundle
from release.manifest import MANIFEST_NAME, CutLoop, Manifest, PlannedRelease, PlannedTrack, StoredFile
from release.versions import decode_manifest, released_manifest, version_folders
from support.errors import LoopkilnError


def plan_release(state: PackState) -> PlannedRelease:
    """Plans the next version, with every track that has a pick."""
    about, own_files = read_about(state.pack)
    # picks.json remembers the last number, so that none is used twice when release/ is lost.
    version = max([state.picks.version, *version_folders(state.pack.releases)]) + 1
    return PlannedRelease(
        version=version,
        about=about,
        own_files=tuple(StoredFile.of(name, data) for name, data in own_files.items()),
        own_limits=state.pack.config.own_limits,
        tracks=tuple(planned_track(state.pack, t, t.pick, version) for t in state.tracks if t.pick),
    )


def release_status(state: PackState) -> tuple[int | None, bool]:
    """Returns the latest version's number, if any, and whether releasing again would change nothing."""
    if not (folders := version_folders(state.pack.releases)):
        return None, False
    version, folder = max(folders.items())
    try:
        latest, plan = released_manifest(folder), plan_release(state)
    except (LoopkilnError, OSError):
        return version, False
    usable = tuple(track for track in plan.tracks if not state.why_left_out(state.track(track.id)))
    if not latest or latest.about != plan.about:
        return version, False
    return version, is_current(state, replace(plan, tracks=usable), folder, latest)


def is_current(state: PackState, plan: PlannedRelease, folder: Path, latest: Manifest) -> bool:
    """Whether the version in `folder` is all that the plan asks for. An upgrade alone outdates none."""
    pairs = zip(latest.tracks, plan.tracks, strict=True)
    has_own_voices = any(result.of_kind("own") for result in voice_tests(state, plan).values())
    return (
        plan.asked == latest.asked
        and all(old.genre_and_mood in (None, new.genre_and_mood) for old, new in pairs)
        and has_own_voices <= latest.tested_with_own_voices
        and all((folder / file.name).is_file() for file in latest.zips.values())
        and not leaks_prompts(folder, latest)
    )


def leaks_prompts(folder: Path, manifest: Manifest) -> bool:
    """Whether a version's zips hold prompts or seeds that nobody asked to publish, as those of 0.1.0 did."""
    try:
        archive = Bundle.around_manifest(folder / manifest.zips[manifest.formats[0]].name)
        tracks = decode_manifest(archive.read(MANIFEST_NAME), archive.path).tracks
    except LoopkilnError:
        return False
    return not manifest.about.publish_prompts and any(t.origin.prompt or t.origin.seed for t in tracks)


def voice_tests(state: PackState, plan: PlannedRelease) -> dict[str, LoopCalibration]:
    """Returns the stored control tests of the plan's tracks, by title."""
    titles = distinct_titles({track.id: track.title for track in plan.tracks})
    return {titles[name]: result for name, result in stored_calibrations(state).items() if name in titles}


def planned_track(pack: Pack, state: TrackState, take: TakeState, version: int) -> PlannedTrack:
    """Describes a track and its pick, for a version that has this number."""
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
        genre_and_mood=genre_and_mood(pack, state.track),
        take_sha256=take.sha256,
        cut=take.loop.cut,
        since=take.pin.version if take.pin else version,
        origin=published_origin(pack, state.track, take.origin),
        cut_loop=cut_loop,
        hints=hints_for(state.track.hints, take.origin),
        kind=state.track.kind,
        delivery=pack.config.delivery_of(state.track),
        level_offset_db=state.track.level_offset_db,
        stems_sha256=take.stems,
    )


def _is_of_the_cut(name: str, check: Check) -> bool:
    """A file keeps its old measurements, so a check that the loop has since come to fail is stated here."""
    return name in CHECKS and (check.blocks or not CHECKS[name].in_file)
