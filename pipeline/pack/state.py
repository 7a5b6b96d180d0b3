"""A pack as it stands: each track's takes, what is known of them, and the pick."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from checks.table import CHECKS
from checks.verdict import Check, blocking
from cutter.records import Cut, CutChoices, CutResult, wrap_word
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.likeness import unlikeness
from pipeline.pack.picks import Choice, Decisions, Listened, Picks, Pin
from pipeline.pack.results import LoopFiles, TakeResult
from pipeline.pack.settings.config import Track, TrackSettings
from release.origin import Origin
from support.files import name_as_text

PICK_RULE = (
    "A take that fails any check is out. Of the rest, the one with the best wrap score is picked; "
    "a loop that had to be shorter than usual counts 0.15 less for each halving, "
    "and ties go to the base prompt, then to the first take."
)

Standing = Literal["passed", "failed", "unchecked", "outranked", "rejected", "stale", "damaged", "unusable"]
"""`outranked` has failed nothing, and its checks were not finished because a better take passed."""


@dataclass(frozen=True)
class TakeState:
    """One take of a track, with its results and what was decided about it.

    `result` and `voice` are None unless they are current, and `pin` is set only on the released loop.
    `fixed_cut` is a cut that was steered, released or approved, and so is not searched for again.
    `stems` are hashes by name, and `key` is its result's. `matched` is the pick of the track that it matches.
    """

    path: Path
    sha256: str | None
    origin: Origin
    files: LoopFiles
    result: TakeResult | None = None
    voice: Check | None = None
    part_voice: Check | None = None
    voices_allowed: bool = False
    listened: Listened | None = None
    pin: Pin | None = None
    fixed_cut: Cut | None = None
    own_limits: dict[str, float] = field(default_factory=dict)
    steered: bool = False
    rejected: bool = False
    generated: bool = False
    stale: bool = False
    damaged: bool = False
    stems: dict[str, str] = field(default_factory=dict)
    key: str = ""
    matched: "TakeState | None" = None

    @property
    def name(self) -> str:
        """Its file's name, as text that can be stored and shown."""
        return name_as_text(self.path)

    @property
    def loop(self) -> CutResult | None:
        """Its cut and the measurements of its loop, once that has been made."""
        return self.result.loop if self.result else None

    @property
    def choices(self) -> CutChoices | None:
        """Its cuts, while its loop is not yet rendered or checked."""
        return self.result.choices if self.result else None

    @property
    def loop_sha256(self) -> str:
        """The hash of its loop's file, or nothing if it has none."""
        return self.result.loop_sha256 if self.result else ""

    @cached_property
    def checks(self) -> dict[str, Check]:
        """Every verdict on its loop, by name: the file checks, then the voice checks."""
        if not self.loop:
            return {}
        voice = self.voice or Check("not_measured", note="voices have not been looked for")
        if self.voices_allowed:
            voice = replace(voice, status="not_applicable", note="voices are allowed on this track")
        in_parts = {"part_voice": self.part_voice} if self.part_voice and not self.voices_allowed else {}
        return self.loop.report.checks | {"voice": voice} | in_parts

    @property
    def failed(self) -> list[str]:
        """The names of the checks that it fails, waived or not."""
        return [name for name, check in self.checks.items() if check.status == "fail"]

    @property
    def waived(self) -> tuple[str, ...]:
        """The failed checks that a listener overruled, for exactly this loop."""
        return tuple(name for name in self.failed if self.listened and name in self.listened.waived)

    @property
    def excused(self) -> list[str]:
        """The checks that a released loop fails today, and that do not put it out.

        One does put it out if the owner has since changed its limit, or withdrawn its waiver.
        """
        if not self.pin:
            return []
        moved = [limit for limit, _ in self.own_limits.items() ^ self.pin.own_limits.items()]
        moved += ["voice", "part_voice"] * self.pin.voices_allowed + list(self.pin.waived)
        if self.part_voice and self.part_voice.details["part"] not in self.pin.pieces:
            moved.append("part_voice")
        return [n for n in self.failed if n not in self.waived and not any(m.startswith(n) for m in moved)]

    @cached_property
    def blockers(self) -> list[str]:
        """The checks that keep it from passing: failed or not run, and neither waived nor excused."""
        return [name for name in blocking(self.checks) if name not in (*self.waived, *self.excused)]

    @property
    def faults(self) -> list[str]:
        """The failed checks that put it out."""
        return [name for name in self.failed if name in self.blockers]

    @property
    def is_beyond_mending(self) -> bool:
        """Whether it has a fault that every cut of the take would have."""
        return any(not CHECKS[name].mendable for name in self.faults)

    @property
    def advice(self) -> str | None:
        """What would help a loop that fails."""
        if self.is_beyond_mending:
            return "no other cut can mend this fault, so use another take"
        if "wrap_match" in self.faults and not self.steered:
            return "the music has no good repeat of this length, so lower min_seconds or use another take"
        return "try another cut or another take" if self.faults else None

    @property
    def competes(self) -> bool:
        """Whether it can be picked at all, whatever its checks say."""
        return not (self.rejected or self.stale or self.damaged)

    @property
    def is_uncut(self) -> bool:
        """Whether it competes and has not yet been searched for a loop."""
        return self.competes and self.sha256 is not None and self.result is None

    @property
    def is_unfinished(self) -> bool:
        """Whether it has no loop only because none has been made yet."""
        return self.is_uncut or (self.competes and self.choices is not None)

    @property
    def passes(self) -> bool:
        """Whether it competes, with a loop that no check blocks."""
        return self.competes and self.loop is not None and not self.blockers

    @property
    def awaits_voice(self) -> bool:
        """Whether only the voice check, which has not run, stands between it and a pass."""
        return self.competes and self.voice is None and self.blockers == ["voice"]

    @property
    def may_pass(self) -> bool:
        """Whether it has failed nothing, and has checks still to run."""
        return self.awaits_voice or (self.competes and self.choices is not None)

    @property
    def reasons(self) -> list[str]:
        """Why it is out, in plain words. Empty if nothing known puts it out."""
        if self.damaged:
            return ["it is not the file that the ledger recorded: copy it again"]
        if self.stale:
            return ["it was made from an earlier prompt"]
        if self.rejected:
            return ["you rejected it"]
        if self.sha256 is None:
            return ["it cannot be read"]
        if self.result and self.result.error:
            return [self.result.error]
        checks = self.checks
        ran = [name for name in self.blockers if name != "voice" or self.voice]
        return [f"{checks[name].note or checks[name].status} ({name})" for name in ran]


TakeJob = tuple[TakeState, TrackSettings]


@dataclass(frozen=True)
class TrackState:
    """One track, with its takes in the pick rule's order. `lost` names generated takes that are gone."""

    track: Track
    takes: tuple[TakeState, ...]
    decisions: Decisions = field(default_factory=Decisions)
    lost: tuple[str, ...] = ()

    @property
    def pin(self) -> Pin | None:
        """The track as buyers have it, if it was ever released. Rejecting that take lets go of it."""
        pin = self.decisions.released
        return replace(pin, let_go=True) if pin and self.decisions.rejects(pin.take_sha256) else pin

    @property
    def rule_leader(self) -> TakeState | None:
        """The take that would lead if the owner had picked none."""
        return replace(self, decisions=replace(self.decisions, chosen=None)).leader

    @cached_property
    def decision(self) -> Choice | Pin | None:
        """The owner's choice or the release that settles the take in the rule's place, if any does."""
        choice = self.decisions.chosen
        if choice and not choice.by_rule:
            return choice
        # Editing the released take's prompt is asking for another.
        if self.pin and not (self.pin.let_go or any(take.stale for take in self._copies_of(self.pin))):
            return self.pin
        # An approval keeps the rule's pick from a later rival, for as long as it passes.
        approved = self._copies_of(choice) if choice else ()
        return choice if any(take.competes and not take.reasons for take in approved) else None

    @property
    def picked_by(self) -> Literal["rule", "user", "release"]:
        """Who settled the track's take and cut."""
        if isinstance(self.decision, Pin):
            return "user" if any(take.steered and not take.pin for take in self.contenders) else "release"
        return "user" if self.decision and not self.decision.by_rule else "rule"

    @property
    def contenders(self) -> tuple[TakeState, ...]:
        """The takes that can become the pick. A chosen one has no rivals, even if it fails."""
        return self._copies_of(self.decision) if self.decision else self.takes

    @property
    def is_against_the_rule(self) -> bool:
        """Whether the owner chose a take or a cut that the rule would not have."""
        if (pick := self.pick) and pick.pin:
            return pick.pin.chosen_by == "publisher"
        return bool(pick and pick.steered) or (self.picked_by == "user" and self.rule_leader is not pick)

    @property
    def notices(self) -> list[str]:
        """What the owner should know of the pick, or of a take that nearly is one."""
        if not ((pick := self.pick) and pick.loop):
            out = [take for take in self.contenders if take.competes and take.faults and not self.needs_check]
            close = [
                f"the voice score of {take.name} is only just over the limit: listen to it"
                for take in out
                if take.blockers == ["voice"] and take.checks["voice"].details.get("near_limit")
            ]
            return close or [f"for {take.name}, {take.advice}" for take in out[:1]]
        voice, score, notices = pick.checks["voice"], pick.loop.wrap_score, []
        if voice.status == "pass" and voice.details.get("near_limit") and not pick.listened:
            notices.append("its voice score is near the limit: listen to it")
        if wrap_word(score) == "poor" and not (pick.listened or self.track.is_stinger):
            notices.append(f"its wrap score is poor ({score:.2f}): listen to it, or make more takes")
        return notices + [
            f"it stays as it was released, but today's checks find that {pick.checks[name].note} ({name}). "
            "Listen, and --reject it if you agree"
            for name in pick.excused
        ]

    @property
    def leader(self) -> TakeState | None:
        """The best contender that has passed, or still may."""
        return next((take for take in self.contenders if take.passes or take.may_pass), None)

    @cached_property
    def pick(self) -> TakeState | None:
        """The take whose loop the track uses. There is none while one that could win is unchecked."""
        if any(take.is_uncut for take in self.contenders):
            return None
        leader = self.leader
        return leader if leader and leader.passes else None

    @property
    def can_generate(self) -> bool:
        """Whether there is a prompt to make more takes from: in pack.toml, or in a take's tags."""
        return self.track.idea.has_prompt or any(take.origin.prompt for take in self.takes)

    @property
    def has_passing_take(self) -> bool:
        """Whether any take passes, picked or not."""
        return any(take.passes for take in self.takes)

    @property
    def needs_check(self) -> bool:
        """Whether `check` has work to do on it."""
        return any(self.standing(take) == "unchecked" for take in self.takes)

    def standing(self, take: TakeState) -> Standing:
        """Where one of its takes stands, in a word."""
        if not take.competes:
            return "damaged" if take.damaged else "stale" if take.stale else "rejected"
        if take.is_uncut:
            return "unchecked"
        if take.may_pass:
            return "outranked" if self.pick or take not in self.contenders else "unchecked"
        return "passed" if take.passes else "failed" if take.loop else "unusable"

    @property
    def problem(self) -> str | None:
        """Why there is no pick."""
        if self.pick:
            return None
        whose = "your pick" if self.picked_by == "user" else "the released take"
        if self.decision and not self.contenders:
            name = self.decision.take or f"with the hash {self.decision.take_sha256[:12]}"
            is_replaced = any(take.name == name for take in self.takes)
            return f"{whose}, {name}, is missing" + ": that file now holds other audio" * is_replaced
        if self.decision and (take := self.contenders[0]).reasons:
            return f"{whose}, {take.name}, is {'stale' if take.stale else 'out'}: {'; '.join(take.reasons)}"
        if self.needs_check:
            return "not checked yet"
        return "no take passes" if self.takes else "it has no takes"

    def _copies_of(self, decision: Choice | Pin) -> tuple[TakeState, ...]:
        return tuple(take for take in self.takes if take.sha256 == decision.take_sha256)


@dataclass(frozen=True)
class PackState:
    """A whole pack at one moment.

    `arriving` are takes still being copied, and `strays` audio under takes/ that no track owns.
    """

    pack: Pack
    tracks: tuple[TrackState, ...]
    picks: Picks
    ledger: Ledger
    arriving: tuple[str, ...] = ()
    strays: tuple[str, ...] = ()

    def track(self, track_id: str) -> TrackState:
        """The state of the track with exactly that id."""
        return next(state for state in self.tracks if state.track.id == track_id)

    @property
    def missing(self) -> tuple[TrackState, ...]:
        """The tracks that have no pick."""
        return tuple(track for track in self.tracks if not track.pick)

    def why_left_out(self, track: TrackState) -> str | None:
        """Why the last release could not use the track's pick, if it could not."""
        return self.picks.left_out.get(f"{track.track.id} {track.pick.loop_sha256}") if track.pick else None

    def notices(self, track: TrackState) -> list[str]:
        """What the owner should know of a track, with what the last release found."""
        why = self.why_left_out(track)
        return track.notices + [f"the last release left it out: {why}"] * bool(why)

    @property
    def is_complete(self) -> bool:
        """Whether it has tracks, and each has a pick."""
        return bool(self.tracks) and not self.missing


def rank(take: TakeState) -> tuple[bool, float, bool]:
    """The pick rule's order, for a stable sort of takes that are listed first to last."""
    score = take.loop.standing if take.loop else take.choices.highest_score if take.choices else -1
    if take.loop and take.matched and take.matched.loop:
        score -= unlikeness(take.loop.report, take.matched.loop.report)
    return not take.competes, -round(score, 3), take.origin.variant == "revised"
