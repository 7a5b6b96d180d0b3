"""Runs the detectors over a loop and scores it from 0 to 1, with every threshold at `LIMIT`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audio.clip import Clip, Samples
from checks.voice.detectors import ask_silero, ask_whisper
from checks.voice.pieces import PIECE_S, mixdowns, piece_at, piece_middles
from checks.voice.version import THRESHOLDS, Cue, Detector

LIMIT = 0.5
# A cue is one row of a detector's probabilities, averaged over a span. A long span finds a quiet voice that
# lasts, and a short one a shout. Instruments are seldom taken for a choir, so that has a lower threshold.
SPANS_S: dict[Cue, float] = {"long": 1.5, "short": 0.5, "choir": 1.5}
# A flute or a pad lifts a detector all through a loop, so its usual level counts against a peak. It counts
# only up to even odds, or a voice that never stops would hide itself.
USUAL_PERCENTILE = 75
USUAL_SHARE = 0.75
SUREST = 1e-4
STEPS_PER_PIECE = 90
DETECTORS: dict[Detector, Callable[[Samples], Samples]] = {"silero": ask_silero, "whisper": ask_whisper}


@dataclass(frozen=True, eq=False)
class Trace:
    """One detector's rows of probabilities, in even steps from `first_s`.

    `usual` is the detector's usual log-odds of any voice, in the whole loop.
    """

    detector: Detector
    first_s: float
    step_s: float
    probabilities: Samples
    usual: float

    def evidence(self, cue: Cue) -> Samples:
        """Returns the log-odds of a voice in the cue's span from each step, against the usual level."""
        lift = np.float32(-USUAL_SHARE * min(self.usual, 0))
        return _span_log_odds(self.probabilities, self.step_s, cue) + lift

    def scores(self, cue: Cue) -> Samples:
        """Returns the evidence on a scale from 0 to 1, on which the threshold is at `LIMIT`."""
        return np.asarray(1 / (1 + np.exp(THRESHOLDS[self.detector][cue] - self.evidence(cue))))

    @property
    def score(self) -> float:
        """The highest score of any cue."""
        return max(float(self.scores(cue).max()) for cue in THRESHOLDS[self.detector])


def trace_loop(loop: Clip) -> dict[Detector, Trace]:
    """Runs each detector once round the loop. A trace goes on across the wrap, for its last long span."""
    middles = piece_middles(loop)
    share_s = loop.seconds / len(middles)
    first_s, step_s = middles[0] / loop.rate - share_s / 2, share_s / STEPS_PER_PIECE
    pieces = [mixdowns(piece_at(loop, middle)) for middle in middles]

    def trace(detector: Detector) -> Trace:
        once = np.concatenate([trace_piece(monos, share_s, detector) for monos in pieces], axis=1)
        probabilities = np.pad(once, ((0, 0), (0, _span_steps(step_s, "long") - 1)), "wrap")
        usual = np.percentile(_span_log_odds(probabilities, step_s, "long"), USUAL_PERCENTILE)
        return Trace(detector, first_s, step_s, probabilities, float(usual))

    return {detector: trace(detector) for detector in DETECTORS}


def trace_piece(monos: list[Samples], share_s: float, detector: Detector) -> Samples:
    """Returns the probabilities in the middle `share_s` of a piece, each the highest of its mixdowns."""
    highest = np.max([DETECTORS[detector](mono) for mono in monos], axis=0)
    wanted = 0.5 + share_s / PIECE_S * (_middles(STEPS_PER_PIECE) - 0.5)
    return np.asarray([np.interp(wanted, _middles(len(row)), row) for row in highest], np.float32)


def _middles(steps: int) -> np.ndarray:
    return (np.arange(steps) + 0.5) / steps


def _span_steps(step_s: float, cue: Cue) -> int:
    return min(round(SPANS_S[cue] / step_s), STEPS_PER_PIECE)


def _span_log_odds(probabilities: Samples, step_s: float, cue: Cue) -> Samples:
    steps, row = _span_steps(step_s, cue), probabilities[-1 if cue == "choir" else 0]
    means = np.convolve(row, np.full(steps, 1 / steps), "valid").clip(SUREST, 1 - SUREST)
    return np.asarray(np.log(means / (1 - means)), np.float32)
