"""What the checks are given: a file as it is heard. Each measurement is taken once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audio.clip import Clip
from audio.features import Features, measure_features
from audio.records import NO_HINTS, Hints, Span
from audio.rhythm.timing import Timing, measure_timing
from checks.damage.holes import CONTEXT_S, find_dropouts, find_endings
from checks.envelope import Envelope, block_frames, measure_envelope
from checks.table import Limits
from checks.verdict import Stretch

# A fault this near the wrap is at the wrap.
AT_WRAP_S = 0.01


@dataclass(frozen=True, eq=False)
class Playback:
    """The file plays up to the end of `span`, and then, unless it plays `once`, goes round it."""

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
        return self.span.start_frame if self.span else 0

    @property
    def start_s(self) -> float:
        return self.start_frame / self.file.rate

    @cached_property
    def peak(self) -> float:
        return max(float(self.played.samples.max()), -float(self.played.samples.min()))

    @cached_property
    def features(self) -> Features:
        return measure_features(self.clip, circular=not self.once)

    @cached_property
    def timing(self) -> Timing | None:
        bpm = self.claimed_bpm or self.hints.bpm
        return measure_timing(self.features, self.length_tolerance_s, bpm, self.hints.beats_per_bar)

    @cached_property
    def envelope(self) -> Envelope:
        """Of the intro and the loop, with a block that starts where the loop does."""
        skipped = self.start_frame % block_frames(self.file.rate)
        return measure_envelope(Clip(self.played.samples[:, skipped:], self.file.rate))

    @cached_property
    def loop_envelope(self) -> Envelope:
        return self.envelope.taken(slice(self.start_frame // block_frames(self.file.rate), None))

    @cached_property
    def through_the_wrap(self) -> Envelope:
        """The envelope, and then the loop's first seconds again."""
        if self.once:
            return self.envelope
        blocks, loop_blocks = len(self.envelope.total), len(self.loop_envelope.total)
        again = np.arange(min(loop_blocks, self.envelope.blocks(CONTEXT_S))) + blocks - loop_blocks
        return self.envelope.taken(np.concatenate([np.arange(blocks), again]))

    @property
    def _repeated(self) -> int:
        return len(self.through_the_wrap.total) - len(self.envelope.total)

    @cached_property
    def dropouts(self) -> list[Stretch]:
        return find_dropouts(self.through_the_wrap, self._repeated)

    @cached_property
    def endings(self) -> list[Stretch]:
        return find_endings(self.through_the_wrap, self._repeated)

    def inside(self, stretches: list[Stretch]) -> list[Stretch]:
        """Of stretches of `through_the_wrap`, those that are over before the wrap."""
        return [each for each in stretches if self.once or each[1] < self.played.seconds - AT_WRAP_S]

    def at_wrap(self, stretches: list[Stretch]) -> list[Stretch]:
        wrap_s = self.played.seconds
        return [each for each in stretches if each[0] - AT_WRAP_S <= wrap_s <= each[1] + AT_WRAP_S]

    def around_wrap(self, before_s: float = 0.25, after_s: float = 0.25) -> list[Stretch]:
        """In the file's seconds: the loop's start, and its end."""
        start_s, end_s = self.start_s, self.played.seconds
        return [(start_s, min(end_s, start_s + after_s)), (max(start_s, end_s - before_s), end_s)]
