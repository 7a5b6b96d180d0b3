"""The decisions that are open for a loop, and what each would do, said before it is made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.pack.state import TakeState, TrackState, rank
from pipeline.review.pick import rejecting
from release.pages.measurements import buyers_are_told

Verb = Literal["approve", "keep", "pick", "reject", "auto"]

MORE_TAKES = 4
IF_A_VOICE = " Voices are looked for next, and one would leave the track empty."


@dataclass(frozen=True)
class Offer:
    """A decision on offer. `warns` marks one that may empty the track, or costs an approval or a claim."""

    verb: Verb
    label: str
    outcome: str
    warns: bool = False


def offers(track: TrackState, take: TakeState) -> Iterator[Offer]:
    """Yields the decisions that are open for the take's loop, which may be a draft. With no loop, none is."""
    if take.stale or take.damaged or not take.loop:
        return
    is_pick, is_new_cut = take is track.pick, take.steered and take not in track.takes
    is_chosen = track.picked_by == "user" and take in track.contenders
    awaits_voice = "voice" in take.blockers and not take.voice
    drops_approval = bool(track.pick and track.pick.listened and not (is_pick or take.listened))
    effects = _effects(track, take) + IF_A_VOICE * awaits_voice
    if take.faults:
        yield Offer("keep", "Keep anyway", f"It becomes the pick.{effects}", warns=True)
    elif set(take.blockers) <= {"voice"}:
        if not (is_pick and take.listened):
            outcome = f"It {'stays' if is_pick else 'becomes'} the pick, and counts as listened to.{effects}"
            yield Offer("approve", "Approve", outcome, awaits_voice and not is_new_cut)
        if not (is_pick or is_chosen):
            loss = " Your approval of the present loop does not pass to it." * drops_approval
            label = "Use this cut" if is_new_cut else "Pick"
            warns = drops_approval or (awaits_voice and not is_new_cut)
            yield Offer("pick", label, f"It becomes the pick.{loss}{effects}", warns)
    if not (take.rejected or is_new_cut):
        yield Offer("reject", "Reject", *_without(track, take))
    if take in track.takes and (is_chosen or (is_pick and take.listened)):
        heir = "released take is the pick" if track.pin and not track.pin.let_go else "rule picks again"
        yield Offer(
            "auto", "Back to the rule", f"Your pick, cuts and approvals are forgotten, and the {heir}."
        )


def _effects(track: TrackState, take: TakeState) -> str:
    """Says what buyers would get and read if this loop were the pick, to follow another sentence."""
    is_other = take is not track.pick
    rival = track.rule_leader
    has_better_rival = rival and rival.path != take.path and (rival.pin or rank(rival)[1:] <= rank(take)[1:])
    sentences = buyers_are_told(
        track.track.title,
        waived=[name for name in take.failed if name in (*take.faults, *take.waived)],
        against_the_rule=is_other and bool(take.steered or has_better_rival),
    )
    replaces = bool(is_other and not take.pin and track.pin and not track.pin.let_go)
    told = f" Buyers are told: {' '.join(sentences)}" if sentences else ""
    return " It replaces the released loop." * replaces + told


def _without(track: TrackState, take: TakeState) -> tuple[str, bool]:
    """Says what becomes of the track once the take is rejected, and whether that may leave it empty."""
    if track.pick and take.sha256 != track.pick.sha256:
        return "The pick stays as it is.", False
    rest = tuple(other for other in track.takes if other.sha256 != take.sha256)
    if heir := replace(track, takes=rest, decisions=rejecting(track.decisions, take)).leader:
        condition = "" if heir.passes else ", if it passes the checks that remain"
        return f"{heir.name} takes its place{condition}.", False
    if track.leader:
        return "No other take passes, so this leaves the track empty.", True
    return "The track stays empty.", False
