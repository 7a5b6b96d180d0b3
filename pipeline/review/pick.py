"""The `pick` stage: what each of the owner's decisions does to picks.json."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from cutter.records import Cut, Steering
from pipeline.check.stage import check_pack
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.picks import Choice, Listened, Picks, Rejection
from pipeline.pack.picks_file import write_picks
from pipeline.pack.results import cut_settings
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.pack.survey import survey
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError


@dataclass(frozen=True)
class PickRequest:
    """`take` is as typed; without one, listening and steering are of the track's present pick.

    `auto` forgets the owner's pick, and `recut` lets go of any cut that is held.
    """

    track_id: str
    take: str | None = None
    reject: bool = False
    listened: bool = False
    waive: tuple[str, ...] = ()
    auto: bool = False
    recut: bool = False
    steering: Steering | None = None
    cut: Cut | None = None


def decide(pack: Pack, request: PickRequest, workers: Workers, *, voices: bool = True) -> PackState:
    """Stores the decision, and checks whatever it brings into play. The caller holds the pack's lock."""
    state = survey(pack)
    track = state.track(request.track_id)
    picks = _letting_go(state.picks, track) if request.recut else state.picks
    if request.auto:
        picks = replace(picks, chosen=tuple(c for c in picks.chosen if c.track != track.track.id))
    elif request.reject:
        picks = _rejecting(replace(state, picks=picks), track, find_take(track, request.take))
    elif request.steering or request.cut:
        picks = _steering(picks, pack, track, find_take(track, request.take), request)
    elif request.take or request.listened:
        take = find_take(track, request.take)
        picks = _choosing(picks, track, take, approving=request.listened)
        picks = _listening(picks, pack, track, take, request.waive) if request.listened else picks
    write_picks(pack, picks)
    return check_pack(pack, workers, track_ids=[request.track_id], voices=voices)


def approve_all(pack: Pack) -> PackState:
    """Records listening to every track's present pick. The caller holds the pack's lock."""
    state = survey(pack)
    picks = state.picks
    for track in state.tracks:
        if take := track.pick:
            picks = _listening(_choosing(picks, track, take, approving=True), pack, track, take, ())
    write_picks(pack, picks)
    return survey(pack)


def ask_for_more(pack: Pack, track_id: str, count: int) -> PackState:
    """For the next `generate` to make. The caller holds the pack's lock."""
    track, ledger = pack.track(track_id), Ledger(pack)
    if not track.genre:
        raise LoopkilnError(f"track {track.id} has no genre, so there is no prompt: add one in pack.toml")
    ledger.append(ledger.raised(track, count))
    return survey(pack)


def find_take(track: TrackState, typed: str | None) -> TakeState:
    """By file name, by path, or by stem where that is one take's alone. None is the track's own."""
    if typed is None:
        if own := track.pick or (track.contenders[0] if len(track.contenders) == 1 else None):
            return own
        raise LoopkilnError(f"track {track.track.id} has no pick ({track.problem}): name a take")
    name = PurePath(typed).name
    found = [take for take in track.takes if take.name == name]
    found = found or [
        take for take in track.takes if name.lower() in (take.name.lower(), take.path.stem.lower())
    ]
    if len(found) != 1:
        fault = "several takes named" if found else "no take"
        names = ", ".join(take.name for take in found or track.takes) or "none"
        raise LoopkilnError(f"track {track.track.id} has {fault} {typed!r}. Choose from: {names}")
    return found[0]


def _rejecting(state: PackState, track: TrackState, take: TakeState) -> Picks:
    picks, this = state.picks, (track.track.id, take.sha256)
    holders = (
        t.track.id for t in state.tracks if t is not track and take.sha256 in (o.sha256 for o in t.takes)
    )
    rejection = Rejection(track.track.id, take.name, take.sha256 or "", tuple(holders))
    return replace(
        picks,
        chosen=tuple(choice for choice in picks.chosen if (choice.track, choice.take_sha256) != this),
        rejected=picks.rejected if take.rejected else (*picks.rejected, rejection),
    )


def _steering(picks: Picks, pack: Pack, track: TrackState, take: TakeState, request: PickRequest) -> Picks:
    from pipeline.check.take_jobs import steer_take

    if track.track.is_stinger:
        raise LoopkilnError(f"track {track.track.id} is a stinger, which has no loop to steer")
    picks, settings = _choosing(picks, track, take), pack.config.settings_of(track.track)
    cut = steer_take(take, settings, request.steering) if request.steering else request.cut
    return replace(picks, chosen=(*picks.chosen[:-1], replace(picks.chosen[-1], cut=cut)))


def _choosing(picks: Picks, track: TrackState, take: TakeState, *, approving: bool = False) -> Picks:
    """The choice comes last in `chosen`. To approve the present pick is not to choose it."""
    if take.stale or take.damaged or not take.sha256:
        raise LoopkilnError(f"{take.name} cannot be picked: {take.reasons[0]}")
    track_id, confirms = track.track.id, approving and take is track.pick
    if confirms and track.decision:
        return picks
    cuts = (c.cut for c in picks.chosen if (c.track, c.take_sha256) == (track_id, take.sha256))
    choice = Choice(track_id, take.name, take.sha256, next(cuts, None), by_rule=confirms)
    return replace(
        picks,
        chosen=(*(other for other in picks.chosen if other.track != track_id), choice),
        rejected=tuple(r for r in picks.rejected if (r.track, r.take_sha256) != (track_id, take.sha256)),
    )


def _listening(picks: Picks, pack: Pack, track: TrackState, take: TakeState, waive: tuple[str, ...]) -> Picks:
    """Records that the take's present loop was heard, keeping what was waived for it before."""
    if not take.loop:
        raise LoopkilnError(f"{take.name} has no loop to listen to: {'; '.join(take.reasons) or 'run check'}")
    for name in waive:
        if name not in take.failed:
            failed = ", ".join(take.failed) or "none"
            raise LoopkilnError(f"{take.name} has no failed check {name!r}. It fails: {failed}")
    waived = tuple(name for name in take.failed if name in (*take.waived, *waive))
    is_steered = track.choice is not None and track.choice.cut == take.loop.cut
    cut_with = None if take.pin or is_steered else cut_settings(pack.config.settings_of(track.track))
    mark = Listened(take.loop_sha256, waived, take.sha256 or "", take.loop.cut, cut_with)
    others = (
        other for other in picks.listened if not other.is_of(take.loop_sha256, take.sha256, take.loop.cut)
    )
    return replace(picks, listened=(*others, mark))


def _letting_go(picks: Picks, track: TrackState) -> Picks:
    """Of every cut that is held for the track: released, steered or approved."""
    track_id, held = track.track.id, {take.sha256 for take in track.takes}
    return replace(
        picks,
        released=tuple(replace(p, let_go=True) if p.track == track_id else p for p in picks.released),
        chosen=tuple(replace(c, cut=None) if c.track == track_id else c for c in picks.chosen),
        listened=tuple(replace(m, cut_with=None) if m.take_sha256 in held else m for m in picks.listened),
    )
