"""The decisions that are open for a take, and what each would do, said before it is made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.pack.state import TakeState, TrackState, rank
from pipeline.review.pick import rejecting
from release.pages.measurements import buyers_are_told

Verb = Literal["approve", "keep", "pick", "reject", "auto"]

IF_A_VOICE = "Voices are looked for first, and one would leave the track empty."


@dataclass(frozen=True)
class Offer:
    """A decision on offer. `warns` marks one that may empty the track or admits a failure to buyers."""

    verb: Verb
    label: str
    outcome: str
    warns: bool = False


def offers(track: TrackState, take: TakeState) -> Iterator[Offer]:
    """Yields the decisions that are open for a take."""
    if take.stale or take.damaged:
        return
    if not take.loop:
        if take.rejected:
            yield Offer(
                "pick", "Pick", "It is checked first, and a failure would leave the track empty.", warns=True
            )
        return
    is_pick = take is track.pick
    failed = [name for name in take.failed if name in take.blockers]
    unheard = "voice" in take.blockers and not take.voice
    caution = f" {IF_A_VOICE}" * unheard
    waived = [name for name in take.failed if name in (*failed, *take.waived)]
    overrules = not is_pick and (take.steered or _has_a_better_rival(track, take))
    told = _told(track, waived, overrules=overrules, replaces=not (is_pick or take.pin))
    is_out = bool(set(take.blockers) - {"voice"} or failed)
    if failed:
        yield Offer("keep", "Keep anyway", f"It becomes the pick.{told}{caution}", warns=True)
    elif not (is_out or (is_pick and take.listened)):
        outcome = (
            f"It {'stays' if is_pick else 'becomes'} the pick, and the listing counts it as listened to."
        )
        yield Offer("approve", "Approve", outcome + told + caution, warns=unheard)
    if not (is_pick or (track.picked_by == "user" and take in track.contenders)):
        if is_out:
            yield Offer(
                "pick", "Pick", "It has not passed its checks, so this leaves the track empty.", warns=True
            )
        else:
            yield Offer("pick", "Pick", f"It becomes the pick.{told}{caution}", warns=unheard)
    if not take.rejected:
        outcome, warns = _without(track, take)
        yield Offer("reject", "Reject", outcome, warns=warns)
    if track.picked_by == "user" and take in track.contenders:
        outcome = f"The {'released take comes back' if track.pin else 'rule picks again'}."
        yield Offer("auto", "Forget my pick", outcome)


def outcome_of_cutting(track: TrackState) -> str:
    """Says what a new cut would do to the track."""
    risk = "If the new loop fails a check, the track is empty until you undo this or keep it anyway."
    return f"It becomes your pick. {risk}{_told(track, [], overrules=True, replaces=True)}"


def _told(track: TrackState, waived: list[str], *, overrules: bool, replaces: bool) -> str:
    """What buyers would get and read, to follow another sentence."""
    sentences = buyers_are_told(track.track.title, waived=waived, against_the_rule=overrules)
    replaced = " It replaces the released loop." * bool(replaces and track.pin and not track.pin.let_go)
    return replaced + f" Buyers are told: {' '.join(sentences)}" * bool(sentences)


def _has_a_better_rival(track: TrackState, take: TakeState) -> bool:
    """By the rule, and supposing that this take passed."""
    rival = track.rule_leader
    return bool(rival and rival is not take and (rival.pin or rank(rival)[1:] <= rank(take)[1:]))


def _without(track: TrackState, take: TakeState) -> tuple[str, bool]:
    """What becomes of the track once the take is rejected, and whether that may leave it empty."""
    if track.pick and take is not track.pick:
        return "The pick stays as it is.", False
    rest = tuple(other for other in track.takes if other.sha256 != take.sha256)
    heir = replace(track, takes=rest, decisions=rejecting(track.decisions, take)).leader
    if not heir:
        if not track.pick:
            return "The track stays empty.", False
        return "No other take passes, so this leaves the track empty.", True
    return f"{heir.name} takes its place{', if it passes the checks that remain' * (not heir.passes)}.", False
