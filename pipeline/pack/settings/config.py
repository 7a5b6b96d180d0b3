"""pack.toml, as records. Each field here is a field there."""

from dataclasses import astuple, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from audio.records import Hints
from checks.table import Limits
from cutter.records import Lengths
from delivery.roles import LOOP, STINGER, Pieces, parts_of
from delivery.settings import Delivery
from pipeline.pack.settings.generate import GenerateSettings
from prompts.idea import TrackIdea
from release.about import About

FORMAT = 1
KINDS = (LOOP, STINGER)
# The keys of `[delivery]` that a looping track can set for itself.
PART_KEYS = ("intro", "ending", "split", "calm", "full")
MOST_OFFSET_DB = 24


@dataclass(frozen=True)
class Track:
    """One `[[track]]`. Lengths and parts of None are the pack's.

    `description` and `origin` are the seller's own words. `match` is another track's id. Once pack.toml is
    read, a track has the pack's `style`, and the matched one's tempo, key and metre, where it set none.
    """

    id: str
    title: str = ""
    genre: str = ""
    bpm: float | None = None
    key: str | None = None
    metre: str | None = None
    instruments: tuple[str, ...] = ()
    mood: str = ""
    allow_voices: bool = False
    ambience: bool = False
    kind: str = LOOP
    description: str = ""
    origin: str = ""
    min_seconds: float | None = None
    max_seconds: float | None = None
    max_intro_seconds: float | None = None
    intro: bool | None = None
    ending: bool | None = None
    split: bool | None = None
    calm: bool | None = None
    full: bool | None = None
    level_offset_db: float = 0.0
    prompt: str = ""
    style: str = ""
    match: str = ""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f'kind must be "loop" or "stinger", not {self.kind!r}')
        if abs(self.level_offset_db) > MOST_OFFSET_DB:
            raise ValueError(
                f"level_offset_db must be within {MOST_OFFSET_DB} of 0, not {self.level_offset_db:g}"
            )
        Lengths(
            self.min_seconds,
            self.max_seconds,
            1 if self.max_intro_seconds is None else self.max_intro_seconds,
        )
        loops_only = ("min_seconds", "max_seconds", "max_intro_seconds", *PART_KEYS)
        if self.is_stinger and (given := [name for name in loops_only if getattr(self, name)]):
            raise ValueError(f"a stinger plays once, so {given[0]} does not apply to it")

    @property
    def is_stinger(self) -> bool:
        """Whether the track plays once, and does not loop."""
        return self.kind == STINGER

    @property
    def idea(self) -> TrackIdea:
        """What the model is asked for."""
        return TrackIdea(**{part.name: getattr(self, part.name) for part in fields(TrackIdea)})

    @property
    def hints(self) -> Hints:
        """What the cutter is told."""
        return Hints(self.bpm, self.idea.beats_per_bar, self.ambience)


@dataclass(frozen=True)
class TrackSettings:
    """All in pack.toml that bears on what is made of a track's takes."""

    hints: Hints
    lengths: Lengths
    limits: Limits
    is_stinger: bool
    parts: Pieces
    has_calm: bool = False


@dataclass(frozen=True)
class PackConfig:
    """The whole of pack.toml: a field for each table."""

    format: int = FORMAT
    pack: About = field(default_factory=About)
    generate: GenerateSettings = field(default_factory=GenerateSettings)
    loop: Lengths = field(default_factory=Lengths)
    delivery: Delivery = field(default_factory=Delivery)
    checks: Limits = field(default_factory=Limits)
    track: tuple[Track, ...] = ()

    def settings_of(self, track: Track) -> TrackSettings:
        """Gathers what decides how a track's takes are cut and checked."""
        delivery, lengths = self.delivery_of(track), self.lengths_of(track)
        return TrackSettings(
            track.hints, lengths, self.checks, track.is_stinger, parts_of(delivery), delivery.calm
        )

    def lengths_of(self, track: Track) -> Lengths:
        """Returns a track's lengths. A bound of the pack's gives way where the track's own would cross it."""
        own = Lengths(track.min_seconds, track.max_seconds)
        shortest, longest = (
            pack if its is None and (pack is None or own.allows(pack)) else its
            for its, pack in zip(astuple(own)[:2], astuple(self.loop)[:2], strict=True)
        )
        return Lengths(shortest, longest, track.max_intro_seconds or self.loop.max_intro_seconds)

    def delivery_of(self, track: Track) -> Delivery:
        """Returns the pack's delivery, with the parts that a track sets for itself."""
        parts: dict[str, Any] = {name: getattr(track, name) for name in PART_KEYS}
        own: dict[str, Any] = dict.fromkeys(parts, False) if track.is_stinger else parts
        return replace(self.delivery, **{name: value for name, value in own.items() if value is not None})

    @cached_property
    def own_limits(self) -> dict[str, float]:
        """The limits that the owner moved from their defaults."""
        return dict(sorted(vars(self.checks).items() - vars(Limits()).items()))

    @property
    def titles_and_tags(self) -> dict[str, str]:
        """The titles and tags that buyers see, each keyed by where it stands, for messages."""
        titles = {f"the title of track {track.id}": track.title for track in self.track}
        tags = {f"tag {number}": tag for number, tag in enumerate(self.pack.tags, 1)}
        return {"the pack's title": self.pack.title} | titles | tags
