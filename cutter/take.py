"""A take with all that the cutter measures in it. Each thing is measured once, when first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audio.clip import Clip, Samples
from audio.correlation import Curve, at
from audio.features import Features, measure_features
from audio.records import Hints
from audio.rhythm.beats import Grid, find_grid
from audio.rhythm.metre import Metre, hinted, read_metres
from checks.damage.content import require_sound
from checks.damage.stretches import faulty_stretches
from checks.envelope import Envelope, decibels, measure_envelope
from checks.rules.levels import EDGE_S
from checks.verdict import Stretch
from cutter.compare import Comparison
from cutter.parts.sounding import Sounding
from cutter.records import Cut
from cutter.render import without_offset
from cutter.search.phrases import Phrasing

# A doubtful pulse is cut in bars all the same, in case the finished loop shows it clearly.
PULSE_LENIENCY = 0.7
# As a share of the RMS level. A smaller offset is left, so that the loop is the take's own samples.
LEAST_OFFSET = 0.015
MISLEADING_OFFSET = 0.05
OFFSET_BLOCK = 256
# A fault that comes more often than this runs through the take, and no cut is the better for dodging it.
MOST_FAULTS = 8
# With a pulse the fade is shorter than an eighth note, so that no attack in it is heard twice.
FADE_BEATS = 0.4
LONGEST_FADE_S = 0.2
PULSELESS_FADE_S = 2.0
# `edge_levels` allows 6 dB, and a narrower pass than this might not survive encoding.
MATCHED_EDGES_DB = 5.0


@dataclass(frozen=True, eq=False)
class AnalysedTake:
    """A take's audio and hints, and its analysis. Keep it to cut the same take again quickly."""

    source: Clip
    hints: Hints

    @cached_property
    def clip(self) -> Clip:
        """The take, less any DC offset that could mislead the analysis."""
        matters = (
            max(map(abs, self._offsets), default=0) > MISLEADING_OFFSET * self.source.samples[:, ::97].std()
        )
        return without_offset(self.source, self._offsets if matters else ())

    @cached_property
    def _offsets(self) -> tuple[float, ...]:
        return dc_offsets(self._blocks, LEAST_OFFSET / 3)

    @cached_property
    def _blocks(self) -> Samples:
        return block_means(self.source.samples)

    @cached_property
    def waveform(self) -> Samples:
        """The take's loudest channel. A mix would be a copy, and could cancel."""
        return np.asarray(self.clip.samples[self.envelope.power.sum(axis=1).argmax()])

    @cached_property
    def features(self) -> Features:
        """The take's spectral features."""
        return measure_features(self.clip, circular=False)

    @cached_property
    def envelope(self) -> Envelope:
        """The take's power in short blocks."""
        return measure_envelope(self.clip)

    @cached_property
    def faults_s(self) -> list[Stretch]:
        """The stretches that a loop should keep clear of. Raises AudioError for a take that is silent."""
        require_sound(self.clip, self.envelope)
        found = faulty_stretches(
            self.clip, self.envelope, lambda: self.grid.beats_s if self.grid else np.empty(0)
        )
        return found if len(found) <= MOST_FAULTS else []

    @cached_property
    def comparison(self) -> Comparison:
        """The features, laid out for comparing two places."""
        return Comparison(self.features)

    @cached_property
    def readings(self) -> list[Metre]:
        """The metres that fit the audio, best first."""
        return read_metres(self.features, PULSE_LENIENCY)

    @cached_property
    def metre(self) -> Metre | None:
        """The count that the audio and the hints give, or None for music with no pulse."""
        return hinted(self.readings, self.hints.bpm, self.hints.beats_per_bar)[0] if self.readings else None

    @cached_property
    def grid(self) -> Grid | None:
        """The take's beats and bar lines, or None for music with no pulse."""
        if not self.metre:
            return None
        # Where the hints halve the bar that is measured, the longer one suits both.
        measured = self.readings[0]
        return find_grid(
            self.features, measured if abs(measured.bar_s / self.metre.bar_s - 2) < 0.02 else self.metre
        )

    @property
    def bar_starts_s(self) -> list[float]:
        """The times of the bar lines. There are none in music with no pulse."""
        return self.grid.bar_starts_s.tolist() if self.grid else []

    @cached_property
    def starts_s(self) -> Curve:
        """The places to cut at: the bar lines, or with no pulse every half second."""
        return self.grid.bar_starts_s if self.grid else np.arange(0, self.clip.seconds, 0.5)

    @cached_property
    def sounding(self) -> Sounding:
        """Where the take sounds, and where it is silent."""
        return Sounding(self.source)

    @cached_property
    def phrasing(self) -> Phrasing | None:
        """The take's phrases and downbeats, or None for music with no pulse."""
        return Phrasing(self.features, self.grid) if self.grid else None

    @property
    def fade_s(self) -> float:
        """The length of a searched cut's crossfade."""
        return min(FADE_BEATS * self.metre.beat_s, LONGEST_FADE_S) if self.metre else PULSELESS_FADE_S

    @cached_property
    def _energy(self) -> Curve:
        return np.pad(self.envelope.total, (1, 0)).cumsum()

    def edge_step_db(self, starts_s: Curve | float, ends_s: Curve | float) -> Curve:
        """Predicts what `edge_levels` would measure in each cut. The arrays broadcast."""

        def energy(first_s: Curve | float, seconds: float) -> Curve:
            block_s = self.envelope.block_s
            return at(self._energy, (first_s + seconds) / block_s) - at(self._energy, first_s / block_s)

        faded_s = min(self.fade_s / 2, EDGE_S)
        last = energy(ends_s - EDGE_S, EDGE_S - faded_s) + energy(starts_s - faded_s, faded_s)
        return np.abs(decibels(energy(starts_s, EDGE_S)) - decibels(last))

    def centred(self, cut: Cut) -> Cut:
        """Returns the cut with the DC offset of its own stretch, if that is enough to matter."""
        first, end = (at // OFFSET_BLOCK for at in (max(0, cut.start_frame), cut.end_frame + cut.tail_frames))
        return replace(cut, dc_offsets=dc_offsets(self._blocks[..., first:end])) if self._offsets else cut


def block_means(samples: Samples) -> Samples:
    """Returns the mean and the mean square of each whole block, (2, channels, blocks)."""
    blocks = samples[:, : samples.shape[1] // OFFSET_BLOCK * OFFSET_BLOCK].reshape(
        len(samples), -1, OFFSET_BLOCK
    )
    return np.stack([blocks @ np.ones(OFFSET_BLOCK, np.float32), np.vecdot(blocks, blocks)]) / np.float32(
        OFFSET_BLOCK
    )


def dc_offsets(blocks: Samples, least: float = LEAST_OFFSET) -> tuple[float, ...]:
    """Returns each channel's mean from `block_means`, or nothing where all are too small to matter."""
    means, powers = blocks.mean(axis=2, dtype=np.float64)
    matters = np.abs(means).max() > least * np.sqrt(powers.mean())
    return tuple(round(float(mean), 8) for mean in means) if matters else ()
