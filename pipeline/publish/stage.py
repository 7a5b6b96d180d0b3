"""The `release` stage. The caller holds the pack's lock. Signal code is imported late."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pipeline.check.calibrate import calibrate_picks
from pipeline.check.stage import check_pack
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.picks_file import write_picks
from pipeline.pack.state import PackState, TrackState
from pipeline.publish.descriptions import check_descriptions
from pipeline.publish.new_version import new_version
from pipeline.publish.outcome import ReleaseOutcome, stopped
from pipeline.publish.plan import plan_release
from pipeline.publish.seller import declared_origin, read_about
from pipeline.publish.track_jobs import track_jobs
from pipeline.publish.upkeep import Upkeep, keep_up, lacks_files
from pipeline.runtime.workers import Elsewhere, Workers
from release.assemble import workshop
from release.manifest import Manifest, PlannedRelease, ReleasedTrack
from release.origin import OWN_WORK
from release.pages.claims import judge_claims
from release.verify import audit_release
from release.versions import released_manifest, version_folders
from support.english import listed
from support.errors import LoopkilnError


def release_pack(
    pack: Pack, workers: Workers, *, allow_partial: bool = False, previews: bool = True
) -> ReleaseOutcome:
    about, own_files = read_about(pack)
    doubts = check_descriptions(pack)
    if about.cover or about.cover_theme or about.cover_colour:
        _check_looks(pack, own_files.get(about.cover or ""))
    folders = reversed(version_folders(pack.releases).values())
    history = {folder: manifest for folder in folders if (manifest := released_manifest(folder))}
    state = check_pack(pack, workers, rivals=False)
    outcome = _release(state, history, own_files, workers, allow_partial, previews)
    notices = [
        f"{track.track.id}: {notice}"
        for track in state.tracks
        for notice in (*track.notices, *_overruled(pack, track))
    ]
    return replace(outcome, notices=(*notices, *outcome.notices), doubts=(*doubts, *outcome.doubts))


def _release(
    state: PackState,
    history: Mapping[Path, Manifest],
    own_files: Mapping[str, bytes],
    workers: Workers,
    allow_partial: bool,
    previews: bool,
) -> ReleaseOutcome:
    left_out = {track.track.id: _why_missing(track) for track in state.missing}

    def unchanged() -> ReleaseOutcome | None:
        plan = plan_release(state, left_out)
        latest = history.get(folder := state.pack.releases / f"v{plan.version - 1}")
        if not (latest and plan.is_met_by(latest)) or (audit := audit_release(folder)).zip_faults:
            return None
        _record(state, left_out)
        # A format 1 folder is left as it is, until `listing` is asked for.
        is_due = None not in latest.texts.values() and lacks_files(audit, previews=previews)
        done = keep_up(state.pack, audit, workers, previews=previews) if is_due else Upkeep(latest)
        notices = (f"wrote {listed(done.written)} beside the same zips",) if done.written else ()
        doubts = judge_claims(latest, state.pack.config.pack.allowed_words).doubtful
        return ReleaseOutcome(done.manifest, folder, False, left_out, notices=notices, doubts=doubts)

    def settled() -> ReleaseOutcome | None:
        return stopped(workers) or _incomplete(state, left_out, allow_partial) or unchanged()

    if outcome := settled():
        return outcome
    if outcome := _uncalibrated(state, workers):
        return replace(outcome, left_out=left_out)
    with workshop(state.pack.releases) as shop:
        made, copies = _encoded(state, plan_release(state, left_out), history, shop, workers)
        left_out |= _failed_encoded(state, made) | copies
        if outcome := settled():
            return outcome
        plan = plan_release(state, left_out)
        tracks = tuple(done for track in plan.tracks if isinstance(done := made[track.id], ReleasedTrack))
        plan = replace(plan, tracks=tracks)
        outcome = new_version(state.pack, plan, history, shop, own_files, workers, previews=previews)
    if outcome.manifest:
        _record(replace(state, picks=state.picks.with_release(outcome.manifest)), left_out)
    return replace(outcome, left_out=left_out)


def _check_looks(pack: Pack, own_cover: bytes | None) -> None:
    from release.artwork.cover import check_own_cover, look_of

    try:
        look_of(pack.config.pack)
    except LoopkilnError as error:
        raise LoopkilnError(f"{pack.root / CONFIG_NAME}: {error}") from error
    if own_cover:
        check_own_cover(own_cover, pack.root / str(pack.config.pack.cover))


def _overruled(pack: Pack, track: TrackState) -> list[str]:
    declared, made = declared_origin(pack, track.track), track.pick.origin.made if track.pick else "unknown"
    # A pack's origin is there for the takes that record none.
    if not declared or made == "unknown" or not (track.track.origin or declared == OWN_WORK):
        return []
    return [f'its take records that it was {made}, and the page says that, not "{declared}"']


def _record(state: PackState, left_out: Mapping[str, str]) -> None:
    """Gives the pins their takes' names, which buyers are not told, and notes the picks left out."""
    picked = {track.track.id: track.pick for track in state.tracks if track.pick}
    names = {take.sha256: take.name for take in picked.values()}
    pins = tuple(replace(pin, take=names.get(pin.take_sha256, pin.take)) for pin in state.picks.released)
    reasons = {
        f"{name} {take.loop_sha256}": left_out[name].partition("\n")[0]
        for name, take in picked.items()
        if name in left_out
    }
    write_picks(state.pack, replace(state.picks, released=pins, left_out=reasons))


def _why_missing(track: TrackState) -> str:
    reasons = [
        f"{take.name}: {'; '.join(take.reasons)}"
        for take in track.takes
        if take.reasons and not track.decision
    ]
    return "\n".join([track.problem or "", *reasons])


def _encoded(
    state: PackState, plan: PlannedRelease, history: Mapping[Path, Manifest], shop: Path, workers: Workers
) -> tuple[dict[str, ReleasedTrack | str], dict[str, str]]:
    """The tracks by id, and why any is left out as a copy: of two, the one that buyers lack, or the later."""
    picked = [(track.track.id, track.pick) for track in state.tracks if track.pick]
    takes = dict(sorted(picked, key=lambda pair: pair[1].pin is None))
    make_track = Elsewhere("release.track:make_track")
    ids = {partial(make_track, shop, job): job.track.id for job in track_jobs(state, plan, history, workers)}
    # Short, and so last, where it fills the wait for the last track.
    compare = partial(
        Elsewhere("release.duplicates:duplicates"), {name: t.files.loop for name, t in takes.items()}
    )
    done = dict(workers.map("Encoding", operator.call, [*ids, compare]))
    advice = "--reject one of them with `loopkiln pick`, or cut another stretch of the take"
    copies = {
        copy: f"{takes[copy].name} gives the same loop as track {first}\n{advice}"
        for first, copy in done.pop(compare, ())
        if not takes[copy].pin
    }
    return {ids[job]: track for job, track in done.items()}, copies


def _failed_encoded(state: PackState, made: dict[str, ReleasedTrack | str]) -> dict[str, str]:
    advice = "`loopkiln pick` with --reject lets the next take in"
    return {
        track.track.id: f"{track.pick.name}: {why}\n{advice}"
        for track in state.tracks
        if track.pick and isinstance(why := made.get(track.track.id), str)
    }


def _incomplete(state: PackState, left_out: dict[str, str], allow_partial: bool) -> ReleaseOutcome | None:
    if len(left_out) == len(state.tracks):
        return ReleaseOutcome(left_out=left_out, refusals=("no track has a loop that passes",))
    if left_out and not allow_partial:
        refusal = f"no loop to release for {len(left_out)} of the {len(state.tracks)} tracks"
        return ReleaseOutcome(left_out=left_out, refusals=(refusal,), partial_would_do=True)
    return None


def _uncalibrated(state: PackState, workers: Workers) -> ReleaseOutcome | None:
    results = calibrate_picks(state, workers)
    # A loop that is flagged throughout leaves no place for a control. A listener can still vouch for it.
    waived = {track.track.id for track in state.tracks if track.pick and "voice" in track.pick.waived}
    tested = {name: result for name, result in results.items() if result.controls or name not in waived}
    released = {track.track.id for track in state.tracks if track.pick and track.pick.pin}
    failed = {name: r.failure for name, r in tested.items() if not (r.passed or name in released)}
    refusals = tuple(
        f"the voice detectors failed their control test on {name}: {why}" for name, why in failed.items()
    )
    advice = "--reject that take with `loopkiln pick`, or set allow_voices on its track"
    return ReleaseOutcome(refusals=(*refusals, advice)) if refusals else None
