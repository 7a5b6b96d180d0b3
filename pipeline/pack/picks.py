"""What the owner decided and what buyers have, as picks.json holds it. Audio is known by its hash."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from cutter.records import Cut
from delivery.roles import ROLES
from release.manifest import ChosenBy, Manifest
from release.names import stem_number

FORMAT = 2

Holdings = Mapping[str, Collection[str | None]]
"""The hashes of each track's takes, by the track's id."""


@dataclass(frozen=True)
class Decision:
    """About the take with this hash. `take` is what its file was called, for messages."""

    track: str
    take: str
    take_sha256: str


@dataclass(frozen=True)
class Choice(Decision):
    """`cut` is one that the owner steered. `by_rule` marks the rule's own pick, which they only approved."""

    cut: Cut | None = None
    by_rule: bool = False


@dataclass(frozen=True)
class Rejection(Decision):
    """`kept_in` are the other tracks that held the same audio, where it was not rejected."""

    kept_in: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pin(Decision):
    """A track as buyers have it. `version` first held it; the limits and voices are as they last stood.

    One that was let go of only keeps its track's number.
    """

    cut: Cut
    gain_db: float
    file_stem: str
    version: int
    chosen_by: ChosenBy = "rule"
    own_limits: dict[str, float] = field(default_factory=dict)
    voices_allowed: bool = False
    pieces: tuple[str, ...] = ("loop",)
    let_go: bool = False

    @property
    def number(self) -> int:
        return stem_number(self.file_stem) or 0


@dataclass(frozen=True)
class Listened:
    """Holds for one loop: these samples, or this cut of this take.

    The take keeps the cut through upgrades for as long as its track's settings are `cut_with`.
    """

    loop_sha256: str
    waived: tuple[str, ...] = ()
    take_sha256: str = ""
    cut: Cut | None = None
    cut_with: str | None = None

    def is_of(self, loop_sha256: str, take_sha256: str | None, cut: Cut) -> bool:
        return self.loop_sha256 == loop_sha256 or (self.take_sha256, self.cut) == (take_sha256, cut)


@dataclass(frozen=True)
class Picks:
    """`version` is the last that was released. `left_out` says why that one lacks a pick, by "id hash"."""

    format: int = FORMAT
    version: int = 0
    chosen: tuple[Choice, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    listened: tuple[Listened, ...] = ()
    released: tuple[Pin, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def last_number(self) -> int:
        """The highest number that any track has been released under."""
        return max((pin.number for pin in self.released), default=0)

    def following(self, holdings: Holdings) -> "Picks":
        """With each decision under the track that now holds its audio."""
        rejected = [
            replace(rejection, track=track)
            for rejection in self.rejected
            for track in _new_holders(rejection, holdings, rejection.kept_in) or [rejection.track]
        ]
        chosen, released = _followed(self.chosen, holdings), _followed(self.released, holdings)
        return replace(self, chosen=chosen, rejected=tuple(rejected), released=released)

    def with_release(self, manifest: Manifest) -> "Picks":
        """With the manifest's tracks pinned, and the listening that it records."""
        pins, listened = {pin.number: pin for pin in self.released}, list(self.listened)
        for track in manifest.tracks:
            loop, cut, old = track.cut_loop, track.cut, pins.get(track.number)
            name, since = "", track.since
            if old and (old.take_sha256, replace(old.cut, fade_correlations=())) == track.audio:
                name, cut, since = old.take, old.cut, min(old.version, since)
            pieces = tuple(
                sorted({p for file in track.files if file.role in ROLES for p in ROLES[file.role].pieces})
            )
            facts = (track.main.gain_db, track.stem, since, loop.chosen_by, manifest.own_limits)
            pins[track.number] = Pin(
                track.id,
                name,
                track.take_sha256,
                cut,
                *facts,
                loop.voices_allowed,
                pieces,
            )
            if loop.listened and not any(
                (m.take_sha256, m.cut) == (track.take_sha256, cut) for m in listened
            ):
                listened.append(Listened(loop.sha256, loop.waived, track.take_sha256, cut))
        return replace(
            self, version=manifest.version, released=tuple(pins.values()), listened=tuple(listened)
        )


Single = TypeVar("Single", Choice, Pin)


def in_force(decisions: tuple[Single, ...], track: str, holdings: Holdings) -> Single | None:
    """A track's one choice or pin. Where renames have left it two, the one whose take it holds."""
    own = [decision for decision in reversed(decisions) if decision.track == track]
    return max(own, key=lambda decision: decision.take_sha256 in holdings[track], default=None)


def _followed(decisions: tuple[Single, ...], holdings: Holdings) -> tuple[Single, ...]:
    settled = {d.track for d in decisions if d.take_sha256 in holdings.get(d.track, ())}
    moved = []
    for decision in decisions:
        heirs = _new_holders(decision, holdings, settled)[:1]
        settled.update(heirs)
        moved.append(replace(decision, track=heirs[0]) if heirs else decision)
    return tuple(moved)


def _new_holders(decision: Decision, holdings: Holdings, passed_over: Collection[str]) -> list[str]:
    if decision.take_sha256 in holdings.get(decision.track, ()):
        return []
    return [
        track for track, held in holdings.items() if decision.take_sha256 in held and track not in passed_over
    ]
