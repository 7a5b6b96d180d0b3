"""The `release` stage: check the pack, plan a version, encode its tracks, and pin what was released.

The caller holds the pack's lock.
"""

import operator
from dataclasses import replace
from functools import partial
from pathlib import Path

from pipeline.check.calibrate import calibrate_picks
from pipeline.check.stage import check_pack
from pipeline.pack.folder import Pack
from pipeline.pack.picks_file import record_release
from pipeline.pack.state import TrackState
from pipeline.publish.new_version import add_version
from pipeline.publish.outcome import RefusedError, ReleaseOutcome, ReleaseRun, refuse_if_stopped
from pipeline.publish.plan import is_current, plan_release
from pipeline.publish.seller import check_descriptions, check_settings, origin_notices
from pipeline.publish.track_jobs import track_jobs
from pipeline.publish.upkeep import keep_up, needs_upkeep
from pipeline.runtime.workers import Elsewhere, Workers
from release.assembly.version import workshop
from release.manifest import DRAFT_NAME, PlannedRelease
from release.pages.claims import judge_claims
from release.pages.itch import rights_warnings
from release.verification.audit import audit_release
from release.versions import history, released_manifest
from support.english import listed
from support.errors import LoopkilnError


def release_pack(
    pack: Pack, workers: Workers, *, allow_partial: bool = False, previews: bool = True, draft: bool = False
) -> ReleaseOutcome:
    """Makes the pack's next version, unless the latest is current. Bad settings raise before any work.

    A `draft` is always built, and neither takes a number nor pins a track.
    """
    check_settings(pack)
    if draft:
        _refuse_to_lose(pack.releases / DRAFT_NAME)
    outcome = ReleaseOutcome(doubts=check_descriptions(pack))
    earlier = history(pack.releases)
    state = check_pack(pack, workers, rivals=False)
    outcome.notices = [f"{t.track.id}: {notice}" for t in state.tracks for notice in t.notices]
    outcome.notices += origin_notices(state)
    outcome.left_out = {track.track.id: _why_missing(track) for track in state.missing}
    run = ReleaseRun(state, earlier, workers, allow_partial, previews, draft, outcome)
    try:
        _release(run, plan_release(state))
        if not draft:
            record_release(state, outcome.manifest if outcome.is_new else None, outcome.left_out)
    except RefusedError as refusal:
        outcome.refusals = refusal.args
    outcome.notices += rights_warnings(outcome.manifest) if outcome.manifest else []
    return outcome


def _release(run: ReleaseRun, plan: PlannedRelease) -> None:
    _refuse_gaps(run)
    if _keep_latest(run, plan):
        return
    _refuse_failed_controls(run)
    with workshop(run.state.pack.releases) as shop:
        plan = _encode(run, plan, shop)
        _refuse_gaps(run)
        # Without the tracks that failed, the plan may be that of the latest version after all.
        if not _keep_latest(run, plan):
            add_version(run, plan, shop)


def _refuse_to_lose(draft: Path) -> None:
    """Raises if the last draft holds a file that the seller added or edited, since the next replaces it."""
    if not any(draft.glob("*")):
        return
    faults = audit_release(draft).listing_faults if released_manifest(draft) else None
    if faults is None or (changed := sorted({fault.file for fault in faults if fault.claim != "missing"})):
        what = "files that are not a draft's" if faults is None else f"your changes to {listed(changed[:5])}"
        raise LoopkilnError(f"{draft} holds {what}, which a new draft would replace: move or delete them")


def _why_missing(track: TrackState) -> str:
    takes = () if track.decision else track.takes
    reasons = [f"{take.name}: {'; '.join(take.reasons)}" for take in takes if take.reasons]
    return "\n".join([track.problem or "", *reasons])


def _refuse_gaps(run: ReleaseRun) -> None:
    refuse_if_stopped(run.workers)
    missing, total = len(run.outcome.left_out), len(run.state.tracks)
    if missing == total:
        raise RefusedError("no track has a loop that passes")
    if missing and not run.allow_partial:
        run.outcome.partial_would_do = True
        raise RefusedError(f"no loop to release for {missing} of the {total} tracks")


def _keep_latest(run: ReleaseRun, plan: PlannedRelease) -> bool:
    """Makes the latest version the outcome, if it is current and sound. Returns whether it did."""
    pack, outcome = run.state.pack, run.outcome
    latest = run.history.get(folder := pack.releases / f"v{plan.version - 1}")
    if run.is_draft or not (latest and is_current(run.state, plan, folder, latest)):
        return False
    if (audit := audit_release(folder)).zip_faults:
        return False
    if needs_upkeep(pack, audit, previews=run.previews):
        latest, written, kept = keep_up(pack, audit, run.workers, previews=run.previews)
        outcome.notices += [f"wrote {listed(written)} beside the same zips"] if written else []
        outcome.notices += [f"kept {listed(kept)}, which may hold your edits"] if kept else []
    outcome.manifest, outcome.folder = latest, folder
    outcome.doubts += judge_claims(latest, pack.config.pack.allowed_words).doubtful
    return True


def _refuse_failed_controls(run: ReleaseRun) -> None:
    """Runs the voice detectors' control test, which only a loop that buyers do not have yet must pass."""
    refusals = []
    for name, result in calibrate_picks(run.state, run.workers).items():
        take = run.state.track(name).pick
        # A loop that is flagged throughout leaves no place for a control. A listener can still vouch for it.
        if take and not (result.passed or take.pin or ("voice" in take.waived and not result.controls)):
            refusals.append(f"the voice detectors failed their control test on {name}: {result.failure}")
    if refusals:
        raise RefusedError(*refusals, "--reject that take with `loopkiln pick`, or set allow_voices")


def _encode(run: ReleaseRun, plan: PlannedRelease, shop: Path) -> PlannedRelease:
    """Writes the tracks' files into `shop`, and returns the plan with the tracks that are not left out."""
    picked = [(track.track.id, track.pick) for track in run.state.tracks if track.pick]
    # Of two tracks with the same loop the later is left out, so those that buyers have come first.
    takes, left_out = dict(sorted(picked, key=lambda pair: pair[1].pin is None)), run.outcome.left_out
    make_track = partial(Elsewhere("release.assembly.track:make_track"), shop)
    jobs = {j.track.id: partial(make_track, j) for j in track_jobs(run.state, plan, run.history, run.workers)}
    loops = {name: take.files.loop for name, take in takes.items()}
    # Short, and so last, where it fills the wait for the last track.
    compare = partial(Elsewhere("release.assembly.duplicates:duplicates"), loops)
    done = dict(run.workers.map("Encoding", operator.call, [*jobs.values(), compare]))
    refuse_if_stopped(run.workers)
    for name, job in jobs.items():
        if isinstance(why := done[job], str):
            left_out[name] = f"{takes[name].name}: {why}\n`loopkiln pick` with --reject lets the next take in"
    advice = "--reject one of them with `loopkiln pick`, or cut another stretch of the take"
    for first, copy in done[compare]:
        if not takes[copy].pin:
            left_out[copy] = f"{takes[copy].name} gives the same loop as track {first}\n{advice}"
    return replace(plan, tracks=tuple(done[job] for name, job in jobs.items() if name not in left_out))
