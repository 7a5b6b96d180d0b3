"""What each of the owner's decisions does to picks.json, and how it is taken back."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePath

from cutter.records import Cut
from pipeline.pack.picks import Choice, Decisions, Listened, NamedTake, Picks, Step
from pipeline.pack.results import cut_settings
from pipeline.pack.state import PackState, TakeState, TrackState
from support.english import counted
from support.errors import LoopkilnError


@dataclass(frozen=True)
class PickRequest:
    """One decision about a track. With only a `take`, it picks that one, and with a `cut`, steers it too.

    `auto` goes back to the rule, and `recut` lets go of the track's fixed cuts.
    """

    take: TakeState | None = None
    cut: Cut | None = None
    reject: bool = False
    listened: bool = False
    waive: tuple[str, ...] = ()
    auto: bool = False
    recut: bool = False


def decide(state: PackState, track: TrackState, request: PickRequest) -> Picks:
    """Returns the pack's decisions with this one made, and noted in the track's history."""
    take, words, keeps_loop = request.take, "let go of its cut", False
    decisions = _letting_go(track.decisions) if request.recut else track.decisions
    if request.auto:
        decisions, words = _forgetting(decisions, track), "went back to the rule"
    elif take and request.reject:
        decisions, words = rejecting(decisions, take), f"rejected {take.name}"
        in_use = track.contenders if track.decision else [track.pick]
        keeps_loop = not any(other and other.sha256 == take.sha256 for other in in_use)
    elif take:
        keeps_loop = take is track.pick and not request.cut
        decisions = _choosing(decisions, track, take, request.cut, confirms=keeps_loop and request.listened)
        words = f"cut {take.name} again" if request.cut else f"picked {take.name}"
        if request.listened:
            decisions = _listening(decisions, state, track, take, request.waive)
            words = f"kept {take.name} in spite of its checks" if request.waive else f"approved {take.name}"
    if decisions == track.decisions:
        return state.picks
    return _with_step(state.picks, track, decisions, words, keeps_loop=keeps_loop and not request.recut)


def ask_for_more(state: PackState, track: TrackState, count: int) -> Picks:
    """Asks in the ledger for more takes, and returns the decisions with that noted. It needs the lock."""
    if not track.can_generate:
        raise LoopkilnError(f"track {track.track.id} has no genre or prompt: add one in pack.toml")
    state.ledger.append(state.ledger.raised(track.track, count))
    words = f"asked for {counted(count, 'more take')}"
    return _with_step(state.picks, track, track.decisions, words, keeps_loop=True, more_takes=count)


def undo(state: PackState, track: TrackState) -> Picks:
    """Returns the decisions without the track's last. If that asked for takes, it withdraws those unmade."""
    record = state.picks.of(track.track.id)
    if not record.history:
        raise LoopkilnError(f"track {track.track.id} has no decision to undo")
    if unmade := min(record.history[-1].more_takes, len(state.ledger.to_make(track.track))):
        state.ledger.append(state.ledger.raised(track.track, -unmade))
    return state.picks.with_record(track.track.id, record.undone())


def find_take(track: TrackState, typed: str | None) -> TakeState:
    """Finds a take by its file's name, its path or a stem that no other has. None means the track's pick."""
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


def _with_step(
    picks: Picks, track: TrackState, after: Decisions, words: str, *, keeps_loop: bool, more_takes: int = 0
) -> Picks:
    record = picks.of(track.track.id)
    step = Step(datetime.now(UTC).isoformat(), words, record.decisions, keeps_loop, more_takes)
    return picks.with_record(
        track.track.id, replace(record, decisions=after, history=(*record.history, step))
    )


def rejecting(decisions: Decisions, take: TakeState) -> Decisions:
    """Returns the decisions with the take put out, and no longer the owner's pick."""
    is_chosen = decisions.chosen and decisions.chosen.take_sha256 == take.sha256
    added = () if take.rejected else (NamedTake(take.name, take.sha256 or ""),)
    chosen = None if is_chosen else decisions.chosen
    return replace(decisions, chosen=chosen, rejected=decisions.rejected + added)


def _choosing(
    decisions: Decisions, track: TrackState, take: TakeState, cut: Cut | None, *, confirms: bool
) -> Decisions:
    """Makes the take the owner's pick. An approval that `confirms` the present pick does not choose it."""
    if take.stale or take.damaged or not take.sha256:
        raise LoopkilnError(f"{take.name} cannot be picked: {take.reasons[0]}")
    if confirms and track.decision:
        return decisions
    return replace(
        decisions,
        chosen=Choice(take.name, take.sha256, by_rule=confirms),
        rejected=tuple(other for other in decisions.rejected if other.take_sha256 != take.sha256),
        steered=decisions.steered | ({take.sha256: cut} if cut else {}),
    )


def _listening(
    decisions: Decisions, state: PackState, track: TrackState, take: TakeState, waive: tuple[str, ...]
) -> Decisions:
    """Records that the owner listened to the take's loop, keeping what was waived for it before."""
    if not take.loop:
        raise LoopkilnError(f"{take.name} has no loop to listen to: {'; '.join(take.reasons) or 'run check'}")
    for name in waive:
        if name not in take.failed:
            failed = ", ".join(take.failed) or "none"
            raise LoopkilnError(f"{take.name} has no failed check {name!r}. It fails: {failed}")
    waived = tuple(name for name in take.failed if name in (*take.waived, *waive))
    is_fixed = take.pin or take.sha256 in decisions.steered
    cut_with = None if is_fixed else cut_settings(state.pack.config.settings_of(track.track))
    mark = Listened(take.loop_sha256, waived, take.sha256 or "", take.loop.cut, cut_with)
    others = (
        old for old in decisions.listened if not old.is_of(mark.loop_sha256, take.sha256, take.loop.cut)
    )
    return replace(decisions, listened=(*others, mark))


def _forgetting(decisions: Decisions, track: TrackState) -> Decisions:
    """Drops the owner's pick, cuts, listening and waivers. A released loop that returns keeps its own."""
    pin = track.pin if track.pin and not any(take.pin for take in track.contenders) else None
    kept = tuple(
        m for m in decisions.listened if pin and not pin.let_go and m.is_of("", pin.take_sha256, pin.cut)
    )
    return replace(decisions, chosen=None, steered={}, listened=kept)


def _letting_go(decisions: Decisions) -> Decisions:
    """Frees the track's released, steered and approved cuts, so that its takes are searched again."""
    return replace(
        decisions,
        released=replace(decisions.released, let_go=True) if decisions.released else None,
        steered={},
        listened=tuple(replace(mark, cut_with=None) for mark in decisions.listened),
    )
