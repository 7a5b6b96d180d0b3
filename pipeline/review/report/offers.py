"""The decisions that are open for a take, and what each would do, said before it is made."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.pack.state import TakeState, TrackState, rank
from release.pages.measurements import buyers_are_told

Verb = Literal["approve", "keep", "pick", "reject", "auto"]

IF_A_VOICE = "Voices are looked for first, and one would leave the track empty."


@dataclass(frozen=True)
class Offer:
    """`warns` marks one that may empty the track or that admits a failure to buyers.

    `command` is for use inside the pack's folder, since a pack records no path to itself.
    """

    verb: Verb
    label: str
    outcome: str
    warns: bool
    command: str


def offers(track: TrackState, take: TakeState) -> Iterator[Offer]:
    def offer(verb: Verb, label: str, outcome: str, *options: str, warns: bool = False) -> Offer:
        return Offer(verb, label, outcome, warns, pick_command(track, take, *options))

    if take.stale or take.damaged:
        return
    if not take.loop:
        if take.rejected:
            yield offer(
                "pick", "Pick", "It is checked first, and a failure would leave the track empty.", warns=True
            )
        return
    is_pick = take is track.pick
    failed = [name for name in take.failed if name in take.blockers]
    unheard = "voice" in take.blockers and not take.voice
    caution = f" {IF_A_VOICE}" * unheard
    waived = [name for name in take.failed if name in (*failed, *take.waived)]
    is_steered = bool(track.choice and track.choice.cut == take.loop.cut)
    overrules = not is_pick and (is_steered or _has_a_better_rival(track, take))
    told = _told(track, waived, overrules=overrules, replaces=not (is_pick or take.pin))
    is_out = bool(set(take.blockers) - {"voice"} or failed)
    if failed:
        waivers = (f"--waive={name}" for name in failed)
        yield offer(
            "keep", "Keep anyway", f"It becomes the pick.{told}{caution}", "--listened", *waivers, warns=True
        )
    elif not (is_out or (is_pick and take.listened)):
        outcome = (
            f"It {'stays' if is_pick else 'becomes'} the pick, and the listing counts it as listened to."
        )
        yield offer("approve", "Approve", outcome + told + caution, "--listened", warns=unheard)
    if not (is_pick or (track.picked_by == "user" and take in track.contenders)):
        if is_out:
            yield offer(
                "pick", "Pick", "It has not passed its checks, so this leaves the track empty.", warns=True
            )
        else:
            yield offer("pick", "Pick", f"It becomes the pick.{told}{caution}", warns=unheard)
    if not take.rejected:
        outcome, warns = _without(track, take)
        yield offer("reject", "Reject", outcome, "--reject", warns=warns)
    if track.picked_by == "user" and take in track.contenders:
        command = shlex.join(["loopkiln", "pick", ".", track.track.id, "--auto"])
        outcome = f"The {'released take comes back' if track.pin else 'rule picks again'}."
        yield Offer("auto", "Forget my pick", outcome, False, command)


def outcome_of_cutting(track: TrackState) -> str:
    risk = "If the new loop fails a check, the track is empty until you undo this or keep it anyway."
    return f"It becomes your pick. {risk}{_told(track, [], overrules=True, replaces=True)}"


def pick_command(track: TrackState, take: TakeState, *options: str) -> str:
    name = f"./{take.name}" if take.name.startswith("-") else take.name
    return shlex.join(["loopkiln", "pick", ".", track.track.id, name, *options])


def _told(track: TrackState, waived: list[str], *, overrules: bool, replaces: bool) -> str:
    """What buyers would get and read, to follow another sentence."""
    sentences = buyers_are_told(track.track.title, waived=waived, against_the_rule=overrules)
    replaced = " It replaces the released loop." * bool(replaces and track.pin and not track.pin.let_go)
    return replaced + f" Buyers are told: {' '.join(sentences)}" * bool(sentences)


def _has_a_better_rival(track: TrackState, take: TakeState) -> bool:
    """By the rule, and supposing that this take passed."""
    rival = replace(track, choice=None).leader
    return bool(rival and rival is not take and (rival.pin or rank(rival)[1:] <= rank(take)[1:]))


def _without(track: TrackState, take: TakeState) -> tuple[str, bool]:
    """What becomes of the track once the take is rejected, and whether that may leave it empty."""
    if track.pick and take is not track.pick:
        return "The pick stays as it is.", False
    choice = track.choice if track.choice and track.choice.take_sha256 != take.sha256 else None
    pin = track.pin if track.pin and track.pin.take_sha256 != take.sha256 else None
    rest = tuple(other for other in track.takes if other.sha256 != take.sha256)
    heir = replace(track, takes=rest, choice=choice, pin=pin).leader
    if not heir:
        if not track.pick:
            return "The track stays empty.", False
        return "No other take passes, so this leaves the track empty.", True
    return f"{heir.name} takes its place{', if it passes the checks that remain' * (not heir.passes)}.", False
