"""A track's pieces, rendered from its take when they are first needed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from audio.clip import Clip
from audio.loudness import Level, measure_before_gain, true_peak_dbtp
from audio.records import Span
from cutter.part_records import Parts
from cutter.parts import find_parts, render_ending, render_intro
from cutter.records import Cut
from cutter.render import render_loop
from cutter.stinger import render_stinger
from delivery.conform import mixed_down, resample_ending, resample_intro, resample_loop
from delivery.roles import ROLES, Piece, Pieces


@dataclass
class Music:
    """A `rate` of None is the take's. `parts` are found in the take unless they are given."""

    read_take: Callable[[], Clip]
    cut: Cut
    rate: int | None = None
    parts: Parts | None = None
    mixes_down: bool = False
    _clips: dict[Piece, Clip] = field(default_factory=dict)

    @cached_property
    def take(self) -> Clip:
        return self.read_take()

    @property
    def is_as_cut(self) -> bool:
        """Whether it is neither resampled nor mixed down, which would move its peaks."""
        return self.rate in (None, self.take.rate) and not (self.mixes_down and self.take.channels > 2)

    def has(self, piece: Piece) -> bool:
        if piece == "intro":
            return self._found().intro_frame is not None
        return piece != "ending" or self._found().ending is not None

    def possible(self, roles: Iterable[str]) -> list[str]:
        return [role for role in roles if all(map(self.has, ROLES[role].pieces))]

    def notes(self, roles: Iterable[str]) -> tuple[str, ...]:
        """On what was asked for and is not as the owner would expect."""
        asked, notes = {piece for role in roles for piece in ROLES[role].pieces}, []
        if "intro" in asked and not self.has("intro"):
            notes.append("There is no intro: the loop starts where the music does.")
        if "ending" in asked and not (ending := self._found().ending):
            notes.append("There is no ending: the take has no music after the loop.")
        elif "ending" in asked and ending and ending.is_cut_off:
            notes.append("The take stops in mid-music, so its ending is faded out.")
        return tuple(notes)

    def clip(self, piece: Piece) -> Clip:
        """At the take's own level."""
        if piece not in self._clips:
            self._clips[piece] = self._rendered(piece)
        return self._clips[piece]

    def loop_in(self, pieces: Pieces) -> Span | None:
        if "loop" not in pieces:
            return None
        start = sum(self.clip(piece).frames for piece in pieces[: pieces.index("loop")])
        return Span(start, start + self.clip("loop").frames)

    def level(self, roles: Iterable[str], known: Level | None = None) -> Level:
        """The loudness of the loop or stinger, which may be `known`, and the highest peak of any piece."""
        pieces = {piece for role in roles for piece in ROLES[role].pieces}
        once = "stinger" in pieces
        level = known or measure_before_gain(self.clip("stinger" if once else "loop"), once=once)
        peaks = [true_peak_dbtp(self.clip(piece), once=True) for piece in pieces - {"loop", "stinger"}]
        return Level(level.lufs, max([level.true_peak_dbtp, *peaks]))

    def _found(self) -> Parts:
        self.parts = self.parts or find_parts(self.take, self.cut)
        return self.parts

    @cached_property
    def _loop(self) -> Clip:
        return self._narrowed(render_loop(self.take, self.cut))

    def _rendered(self, piece: Piece) -> Clip:
        take, rate = self.take, self.rate or self.take.rate
        if piece == "loop":
            return resample_loop(self._loop, rate)
        if piece == "stinger":
            # It starts and ends in silence, so as a circle it is the same.
            return resample_loop(self._narrowed(render_stinger(take, self.cut)), rate)
        parts = self._found()
        if piece == "intro":
            assert parts.intro_frame is not None
            return resample_intro(
                self._narrowed(render_intro(take, self.cut, parts.intro_frame)), self._loop, rate
            )
        assert parts.ending
        return resample_ending(self._narrowed(render_ending(take, self.cut, parts.ending)), self._loop, rate)

    def _narrowed(self, clip: Clip) -> Clip:
        return mixed_down(clip) if self.mixes_down else clip
