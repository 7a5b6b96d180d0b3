"""A score is a list of finished tracks, as an engine's set-up needs to know them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from audio.records import Pulse, Span
from delivery.roles import ENDING, LOOP, STINGER, WITH_INTRO


@dataclass(frozen=True)
class ScoreFile:
    """One audio file. `loop` is None if it plays once."""

    name: str
    role: str
    layer: str
    frames: int
    rate: int
    loop: Span | None


@dataclass(frozen=True)
class ScoreTrack:
    """One track and its files, the mix first. `bars` is its `pulse`, if the loop is whole bars of that."""

    id: str
    title: str
    files: tuple[ScoreFile, ...]
    pulse: Pulse | None = None
    bars: Pulse | None = None
    key: str | None = None

    @property
    def played(self) -> list[ScoreFile]:
        """What a set-up plays, in each layer. Engines cannot all join a separate intro without a click."""
        return self._in_role(WITH_INTRO) or self._in_role(LOOP) or self._in_role(STINGER)

    @property
    def ending(self) -> list[ScoreFile]:
        """The ending in each layer, if there is one."""
        return self._in_role(ENDING)

    @property
    def loop_s(self) -> tuple[float, float] | None:
        """Where the loop starts and ends in the files that are played."""
        loop, rate = self.played[0].loop, self.played[0].rate
        return (loop.start_frame / rate, loop.end_frame / rate) if loop else None

    @property
    def bar_s(self) -> float | None:
        """The length of a bar, which goes into the loop exactly."""
        if not (self.bars and self.loop_s):
            return None
        return (self.loop_s[1] - self.loop_s[0]) * self.bars.beats_per_bar / self.bars.beats

    def _in_role(self, role: str) -> list[ScoreFile]:
        return [file for file in self.files if file.role == role]


Score = Sequence[ScoreTrack]


@dataclass(frozen=True)
class Engine:
    """One engine. `set_up` gives the text of each file that it needs, by name.

    A project of this engine has a file named `marker` at its top. `advice` says how to start, given `{id}`.
    """

    marker: str | None
    formats: tuple[str, ...]
    set_up: Callable[[Score], dict[str, str]]
    advice: str


def template(name: str) -> str:
    """Reads a file that lies beside the engines' modules."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
