"""The audio of one track, as the pieces that its files are made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from audio.clip import Clip
from audio.loudness import Level, measure_before_gain, true_peak_dbtp
from audio.records import NO_HINTS, Hints
from cutter.parts.full import find_full
from cutter.parts.intro_and_ending import find_parts, render_ending, render_intro
from cutter.parts.records import Parts
from cutter.parts.stinger import render_stinger
from cutter.records import Cut
from cutter.render import render_loop
from delivery.calm import calm_ending, calm_intro, calm_loop
from delivery.conform import mixed_down, resample_ending, resample_intro, resample_loop
from delivery.roles import CALM, ENDING, FULL, INTRO, LOOP, MIX, REST, ROLES, STINGER


@dataclass
class Arrangement:
    """A take, its cut, its parts and its layers. Each is decoded or rendered once, when it is needed.

    `parts` are found in the take unless they are given. `mixes_down` turns surround sound into stereo.
    """

    read_take: Callable[[], Clip]
    cut: Cut
    hints: Hints = NO_HINTS
    parts: Parts | None = None
    level_offset_db: float = 0.0
    mixes_down: bool = False
    has_calm: bool = False
    read_stems: Callable[[], Mapping[str, Clip]] = dict
    _clips: dict[tuple[str, str, int], Clip] = field(default_factory=dict, init=False)
    _levels: dict[object, Level] = field(default_factory=dict, init=False)

    @cached_property
    def take(self) -> Clip:
        """The decoded take."""
        return self.read_take()

    @cached_property
    def stems(self) -> Mapping[str, Clip]:
        """The take's stems by name, which add up to it."""
        return self.read_stems()

    def has(self, piece: str) -> bool:
        """Says whether the take has the music for a piece."""
        if piece == INTRO:
            return self._found_parts().intro_frame is not None
        if piece == FULL:
            return self._full_cut().frames > self.cut.frames + self.take.rate
        return piece != ENDING or self._found_parts().ending is not None

    def possible(self, roles: Sequence[str]) -> list[str]:
        """Keeps the roles that the take has music for. The plain loop stands in for a first that it lacks."""
        kept = [role for role in roles if all(map(self.has, ROLES[role].pieces))]
        return kept if roles[0] in kept else [LOOP, *kept]

    def notes(self, roles: Iterable[str]) -> tuple[str, ...]:
        """Words what was asked for and is not as the owner would expect."""
        asked, notes = {piece for role in roles for piece in ROLES[role].pieces}, []
        if INTRO in asked and not self.has(INTRO):
            notes.append("There is no intro: the loop starts where the music does.")
        if ENDING in asked and not self.has(ENDING):
            notes.append("There is no ending: the take has no music after the loop.")
        elif ENDING in asked and self.is_cut_off:
            notes.append("The take stops in mid-music, so its ending is faded out.")
        if FULL in asked and not self.has(FULL):
            notes.append("There is no full track: the loop is all of the take.")
        if REST in self.stems:
            notes.append(f'Its stems are not the whole mix, so what they lack is the stem "{REST}".')
        return tuple(notes)

    @property
    def is_cut_off(self) -> bool:
        """Whether the take stops in mid-music, so that its ending is no more than a fade."""
        return bool((ending := self._found_parts().ending) and ending.is_cut_off)

    def files(self, roles: Sequence[str]) -> list[tuple[str, str]]:
        """Lists the role and layer of each file, the mix first. The full track has no other layer."""
        layers = [MIX, *[CALM] * self.has_calm, *self.stems]
        return [(role, layer) for layer in layers for role in roles if layer == MIX or role != FULL]

    def clip(self, piece: str, layer: str = MIX, rate: int | None = None) -> Clip:
        """Renders a piece at the take's own level. With no `rate`, it keeps the take's."""
        if (key := (piece, layer, rate or self.take.rate)) not in self._clips:
            is_resampled = key[-1] != self.take.rate
            self._clips[key] = self._resampled(*key) if is_resampled else self._rendered(piece, layer)
        return self._clips[key]

    def level(self, roles: Sequence[str], rate: int | None = None) -> Level:
        """Measures the loudness of the loop or stinger, and the highest peak in any piece of these roles."""
        pieces = frozenset(
            (piece, layer) for role, layer in self.files(roles) for piece in ROLES[role].pieces
        )
        if (key := (pieces, rate)) not in self._levels:
            main = STINGER if (STINGER, MIX) in pieces else LOOP
            level = measure_before_gain(self.clip(main, MIX, rate), once=main == STINGER)
            others = pieces - {(main, MIX)}
            peaks = [
                true_peak_dbtp(self.clip(piece, layer, rate), once=piece != LOOP) for piece, layer in others
            ]
            self._levels[key] = Level(level.lufs, max([level.true_peak_dbtp, *peaks]))
        return self._levels[key]

    def _found_parts(self) -> Parts:
        self.parts = self.parts or find_parts(self.take, self.cut)
        return self.parts

    def _full_cut(self) -> Cut:
        parts = self._found_parts()
        self.parts = replace(parts, full=(cut := parts.full or find_full(self.take, self.cut)))
        return cut

    def _rendered(self, piece: str, layer: str) -> Clip:
        if layer == CALM:
            if piece == LOOP:
                return calm_loop(self.clip(LOOP))
            calm_part = calm_intro if piece == INTRO else calm_ending
            return calm_part(self.clip(piece), self.clip(LOOP), self.clip(LOOP, CALM))
        take, cut = self.stems[layer] if layer else self.take, self._full_cut() if piece == FULL else self.cut
        # The mix's DC offset is taken off one stem, so that they still add up to it.
        if layer and layer != next(iter(self.stems)):
            cut = replace(cut, dc_offsets=())
        if piece == INTRO:
            first_frame = self._found_parts().intro_frame
            assert first_frame is not None
            clip = render_intro(take, cut, first_frame)
        elif piece == ENDING:
            ending = self._found_parts().ending
            assert ending
            clip = render_ending(take, cut, ending)
        else:
            clip = (render_loop if piece == LOOP else render_stinger)(take, cut)
        return mixed_down(clip) if self.mixes_down else clip

    def _resampled(self, piece: str, layer: str, rate: int) -> Clip:
        if piece in (INTRO, ENDING):
            resample = resample_intro if piece == INTRO else resample_ending
            return resample(self.clip(piece, layer), self.clip(LOOP, layer), rate)
        # What plays once starts and ends in silence, so as a circle it is the same.
        return resample_loop(self.clip(piece, layer), rate)
