"""A file as a game plays it, which is what every check is given. Each measurement is taken only once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audio.clip import Clip
from audio.correlation import Curve
from audio.features import Features, measure_features
from audio.records import NO_HINTS, Hints, Span
from audio.rhythm.beats import find_grid
from audio.rhythm.metre import read_metres
from audio.rhythm.timing import Timing, measure_timing
from checks.damage.holes import find_dropouts, find_endings
from checks.envelope import Envelope, block_frames, measure_envelope
from checks.table import Limits
from checks.verdict import Stretch

# A fault this near the wrap is at the wrap.
AT_WRAP_S = 0.01
# A share of the usual power.
SOUNDS = 0.3
MOMENT_S = 0.25


@dataclass(frozen=True, eq=False)
class Playback:
    """A file that plays up to the end of `span`, and then repeats that span, unless it plays `once`."""

    file: Clip
    span: Span | None = None
    hints: Hints = NO_HINTS
    claimed_bpm: float | None = None
    length_tolerance_s: float = Limits.length_tolerance_s
    once: bool = False

    @cached_property
    def played(self) -> Clip:
        """The intro and the loop."""
        return Clip(self.file.samples[:, : self.span.end_frame if self.span else None], self.file.rate)

    @cached_property
    def clip(self) -> Clip:
        """The loop."""
        return Clip(self.played.samples[:, self.start_frame :], self.file.rate)

    @property
    def start_frame(self) -> int:
        """The frame of the file at which the loop starts."""
        return self.span.start_frame if self.span else 0

    @property
    def start_s(self) -> float:
        """The time in the file at which the loop starts."""
        return self.start_frame / self.file.rate

    @cached_property
    def peak(self) -> float:
        """The largest sample of the intro and the loop."""
        return max(float(self.played.samples.max()), -float(self.played.samples.min()))

    @cached_property
    def features(self) -> Features:
        """The loop's onsets, timbre and chroma."""
        return measure_features(self.clip, circular=not self.once)

    @cached_property
    def timing(self) -> Timing | None:
        """The loop's tempo, metre and slip at the wrap, or None if it has no pulse."""
        bpm = self.claimed_bpm or self.hints.bpm
        return measure_timing(self.features, self.length_tolerance_s, bpm, self.hints.beats_per_bar)

    @cached_property
    def envelope(self) -> Envelope:
        """The envelope of the intro and the loop, with a block that starts where the loop does."""
        skipped = self.start_frame % block_frames(self.file.rate)
        return measure_envelope(Clip(self.played.samples[:, skipped:], self.file.rate))

    @cached_property
    def loop_envelope(self) -> Envelope:
        """The envelope of the loop alone."""
        return self.envelope.taken(slice(self.start_frame // block_frames(self.file.rate), None))

    @cached_property
    def through_the_wrap(self) -> Envelope:
        """The envelope, and then the loop's start again until a moment after both its channels sound."""
        if self.once:
            return self.envelope
        loop, blocks = self.loop_envelope, np.arange(len(self.envelope.total))
        sounds = max(int((loop.relative(power) > SOUNDS).argmax()) for power in loop.power[:2])
        again = blocks[-len(loop.total) :][: sounds + loop.blocks(MOMENT_S)]
        return self.envelope.taken(np.append(blocks, again))

    @cached_property
    def beats_s(self) -> Curve:
        """The times of the beats in the intro and the loop. The faintest pulse will do."""
        features = measure_features(self.played, circular=False) if self.start_frame else self.features
        grid = find_grid(features, metres[0]) if (metres := read_metres(features, leniency=0)) else None
        return grid.beats_s if grid else np.empty(0)

    @cached_property
    def dropouts(self) -> list[Stretch]:
        """The dropouts in `through_the_wrap`."""
        return find_dropouts(self.through_the_wrap, lambda: self.beats_s)

    @cached_property
    def endings(self) -> list[Stretch]:
        """The endings in `through_the_wrap`."""
        return find_endings(self.through_the_wrap, lambda: self.beats_s)

    def inside(self, stretches: list[Stretch]) -> list[Stretch]:
        """Keeps the stretches that are over before the wrap."""
        return [each for each in stretches if self.once or each[1] < self.played.seconds - AT_WRAP_S]

    def at_wrap(self, stretches: list[Stretch]) -> list[Stretch]:
        """Keeps the stretches that touch the wrap."""
        wrap_s = self.played.seconds
        return [each for each in stretches if each[0] - AT_WRAP_S <= wrap_s <= each[1] + AT_WRAP_S]

    def around_wrap(self, before_s: float = 0.25, after_s: float = 0.25) -> list[Stretch]:
        """Where to listen for a fault at the wrap: the loop's start and its end, in the file's seconds."""
        start_s, end_s = self.start_s, self.played.seconds
        return [(start_s, min(end_s, start_s + after_s)), (max(start_s, end_s - before_s), end_s)]
