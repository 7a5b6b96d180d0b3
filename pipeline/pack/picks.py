"""The records of picks.json: what the owner decided about each track, and what buyers have of it.

A decision belongs to one track, and names a take by its hash. So it follows a renamed file, and never
passes to other audio or to another track that has a copy.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from cutter.records import Cut
from delivery.roles import LOOP, ROLES
from release.manifest import ChosenBy, Manifest, ReleasedTrack
from release.names import stem_number

FORMAT = 3
# Enough of a hash to tell a pack's takes apart.
SHORT_HASH = 12

TakeHashes = Mapping[str, Mapping[str, str]]
"""The hash of each take, by its track's id and its file's name."""


@dataclass(frozen=True)
class NamedTake:
    """A take, known by its hash. `take` is what its file was called, for messages."""

    take: str
    take_sha256: str


@dataclass(frozen=True)
class Choice(NamedTake):
    """The take that the owner picked. `by_rule` marks the rule's own pick, which they only approved."""

    by_rule: bool = False


@dataclass(frozen=True)
class Pin(NamedTake):
    """A track as buyers have it. `version` is the first that had this cut of this take.

    The limits, voices and waivers are as they last stood. A pin that was let go of only keeps its number.
    """

    cut: Cut
    gain_db: float
    file_stem: str
    version: int
    chosen_by: ChosenBy = "rule"
    own_limits: dict[str, float] = field(default_factory=dict)
    voices_allowed: bool = False
    pieces: tuple[str, ...] = (LOOP,)
    let_go: bool = False
    waived: tuple[str, ...] = ()

    @property
    def number(self) -> int:
        """The number that starts the track's file names, for good."""
        return stem_number(self.file_stem) or 0


@dataclass(frozen=True)
class Listened:
    """The owner's word that they listened to one loop, and the failed checks that they overruled.

    The take keeps this cut through upgrades for as long as its track's settings are `cut_with`.
    """

    loop_sha256: str
    waived: tuple[str, ...] = ()
    take_sha256: str = ""
    cut: Cut | None = None
    cut_with: str | None = None

    def is_of(self, loop_sha256: str, take_sha256: str | None, cut: Cut) -> bool:
        """Whether it is about these samples, or about this cut of this take."""
        return self.loop_sha256 == loop_sha256 or (self.take_sha256, self.cut) == (take_sha256, cut)


@dataclass(frozen=True)
class Decisions:
    """All that settles one track's loop beside the pick rule. `steered` cuts are by their takes' hashes."""

    chosen: Choice | None = None
    rejected: tuple[NamedTake, ...] = ()
    steered: dict[str, Cut] = field(default_factory=dict)
    listened: tuple[Listened, ...] = ()
    released: Pin | None = None

    def rejects(self, take_sha256: str | None) -> bool:
        """Whether the owner put that take out."""
        return any(take.take_sha256 == take_sha256 for take in self.rejected)

    def with_release(self, track: ReleasedTrack, manifest: Manifest) -> "Decisions":
        """Returns these with the track pinned as released, and the listening that buyers are told of."""
        loop, old, name, cut, since = track.cut_loop, self.released, "", track.cut, track.since
        if old and (old.take_sha256, replace(old.cut, fade_correlations=())) == track.audio:
            name, cut, since = old.take, old.cut, min(old.version, since)
        pieces = {piece for file in track.files if file.role in ROLES for piece in ROLES[file.role].pieces}
        pin = Pin(
            take=name,
            take_sha256=track.take_sha256,
            cut=cut,
            gain_db=track.main.gain_db,
            file_stem=track.stem,
            version=since,
            chosen_by=loop.chosen_by,
            own_limits=manifest.own_limits,
            voices_allowed=loop.voices_allowed,
            pieces=tuple(sorted(pieces)),
            waived=loop.waived,
        )
        listened = self.listened
        if loop.listened and not any((m.take_sha256, m.cut) == (track.take_sha256, cut) for m in listened):
            listened += (Listened(loop.sha256, loop.waived, track.take_sha256, cut),)
        return replace(self, released=pin, listened=listened)


@dataclass(frozen=True)
class Step:
    """One decision in a track's history, with what it takes to undo it. The time `at` also identifies it.

    `keeps_loop` marks one that left the track's loop as it was, and `more_takes` counts those asked for.
    """

    at: str
    words: str
    before: Decisions
    keeps_loop: bool = False
    more_takes: int = 0


@dataclass(frozen=True)
class TrackRecord:
    """A track's decisions and their history. Its `title` and `takes` tell it again under another id."""

    decisions: Decisions = field(default_factory=Decisions)
    history: tuple[Step, ...] = ()
    title: str = ""
    takes: tuple[str, ...] = ()

    @property
    def is_blank(self) -> bool:
        """Whether nothing was ever decided about the track, and it was never released."""
        return not self.history and self.decisions == Decisions()

    @property
    def last_step(self) -> Step | None:
        """The decision that an undo would take back."""
        return self.history[-1] if self.history else None

    def undone(self) -> "TrackRecord":
        """Returns this without its last decision. A release that was made since keeps the track's number."""
        step, pin = self.history[-1], self.decisions.released
        if pin and not step.keeps_loop:
            pin = step.before.released or replace(pin, let_go=True)
        return replace(self, decisions=replace(step.before, released=pin), history=self.history[:-1])

    def likeness(self, title: str, takes: Collection[str]) -> tuple[bool, bool, float]:
        """Ranks a track as this one renamed: by any take in common, the title, then the share of takes."""
        named = (self.decisions.chosen, self.decisions.released, *self.decisions.rejected)
        own = set(self.takes) or {take.take_sha256[:SHORT_HASH] for take in named if take}
        shared = len(own.intersection(takes))
        return shared > 0, title == self.title, shared / len(own.union(takes))


@dataclass(frozen=True)
class Picks:
    """The whole file. `version` and `last_number` are the highest that a release and a track have had.

    `tracks` are by id, and those that have left pack.toml stay. `left_out` says why the last release lacks
    a pick, by "id hash" of its track and loop.
    """

    format: int = FORMAT
    version: int = 0
    last_number: int = 0
    tracks: dict[str, TrackRecord] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def of(self, track_id: str) -> TrackRecord:
        """That track's record, which is empty if nothing is known of it."""
        return self.tracks.get(track_id, TrackRecord())

    def with_record(self, track_id: str, record: TrackRecord) -> "Picks":
        """Returns these with one track's record replaced."""
        return replace(self, tracks=self.tracks | {track_id: record})

    def with_decisions(self, track_id: str, decisions: Decisions) -> "Picks":
        """Returns these with one track's decisions replaced, and its history as it is."""
        return self.with_record(track_id, replace(self.of(track_id), decisions=decisions))

    def following(self, titles: Mapping[str, str], hashes: TakeHashes) -> "Picks":
        """Returns these for the tracks that pack.toml now has, given their titles and takes by id.

        A track counts as renamed only if its id has left pack.toml, and a new id has its takes. Where two
        tracks match one equally well, neither is guessed at.
        """
        takes = {
            name: sorted({sha[:SHORT_HASH] for sha in own.values()}) for name, own in hashes.items() if own
        }
        tracks = dict(self.tracks)
        likeness = {
            (old, new): tracks[old].likeness(titles[new], takes[new])
            for old in tracks.keys() - titles.keys()
            for new in takes.keys() - tracks.keys()
        }
        for (old, new), score in likeness.items():
            rivals = (other for pair, other in likeness.items() if (pair[0] == old) != (pair[1] == new))
            if score[0] and all(score > other for other in rivals):
                tracks[new] = tracks.pop(old)
        for name, own in takes.items():
            tracks[name] = replace(tracks.get(name, TrackRecord()), title=titles[name], takes=tuple(own))
        kept = {name: record for name, record in tracks.items() if name in titles or not record.is_blank}
        return replace(self, tracks=kept)

    def with_release(self, manifest: Manifest) -> "Picks":
        """Returns these with the manifest's tracks pinned. Each is known by its number, or else its id."""
        numbers = {track.number for track in manifest.tracks}
        ids = {pin.number: n for n, record in self.tracks.items() if (pin := record.decisions.released)}
        tracks = dict(self.tracks)
        moved = {number: tracks.pop(ids[number]) for number in numbers & ids.keys()}
        for track in manifest.tracks:
            record = moved.get(track.number) or tracks.get(track.id, TrackRecord())
            tracks[track.id] = replace(record, decisions=record.decisions.with_release(track, manifest))
        return replace(
            self, version=manifest.version, last_number=max(self.last_number, *numbers), tracks=tracks
        )
