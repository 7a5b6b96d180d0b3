"""Runs the detectors over a loop and scores it from 0 to 1, with every threshold at `LIMIT`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audio.clip import Clip, Samples
from checks.voice.detectors import ask_silero, ask_whisper
from checks.voice.pieces import PIECE_S, mixdowns, piece_at, piece_middles
from checks.voice.version import THRESHOLDS, Detector, Span

LIMIT = 0.5
# A long span finds a quiet voice that lasts. A short one finds a shout, which the long one averages away.
SPANS_S: dict[Span, float] = {"long": 1.5, "short": 0.5}
# A flute or a pad lifts a detector all through a loop, so its usual level counts against a peak. It counts
# only up to even odds, or a voice that never stops would hide itself.
USUAL_PERCENTILE = 75
USUAL_SHARE = 0.5
SUREST = 1e-4
STEPS_PER_PIECE = 90
DETECTORS: dict[Detector, Callable[[Samples], Samples]] = {"silero": ask_silero, "whisper": ask_whisper}


@dataclass(frozen=True, eq=False)
class Trace:
    """One detector's probabilities of a voice, in even steps from `first_s`.

    `usual` is the detector's usual log-odds in the whole loop.
    """

    detector: Detector
    first_s: float
    step_s: float
    probabilities: Samples
    usual: float

    def evidence(self, span: Span) -> Samples:
        """Returns the log-odds of a voice in the span that begins at each step, against the usual level."""
        lift = np.float32(-USUAL_SHARE * min(self.usual, 0))
        return _span_log_odds(self.probabilities, self.step_s, span) + lift

    def scores(self, span: Span) -> Samples:
        """Returns the evidence on a scale from 0 to 1, on which the threshold is at `LIMIT`."""
        return np.asarray(1 / (1 + np.exp(THRESHOLDS[self.detector][span] - self.evidence(span))))

    @property
    def score(self) -> float:
        """The highest score over any span."""
        return max(float(self.scores(span).max()) for span in SPANS_S)


def trace_loop(loop: Clip) -> dict[Detector, Trace]:
    """Runs each detector once round the loop. A trace goes on across the wrap, for its last long span."""
    middles = piece_middles(loop)
    share_s = loop.seconds / len(middles)
    first_s, step_s = middles[0] / loop.rate - share_s / 2, share_s / STEPS_PER_PIECE
    pieces = [mixdowns(piece_at(loop, middle)) for middle in middles]

    def trace(detector: Detector) -> Trace:
        once = np.concatenate([trace_piece(monos, share_s, detector) for monos in pieces])
        probabilities = np.pad(once, (0, _span_steps(step_s, "long") - 1), "wrap")
        usual = np.percentile(_span_log_odds(probabilities, step_s, "long"), USUAL_PERCENTILE)
        return Trace(detector, first_s, step_s, probabilities, float(usual))

    return {detector: trace(detector) for detector in DETECTORS}


def trace_piece(monos: list[Samples], share_s: float, detector: Detector) -> Samples:
    """Returns the probabilities in the middle `share_s` of a piece, each the highest of its mixdowns."""
    highest = np.max([DETECTORS[detector](mono) for mono in monos], axis=0)
    wanted = 0.5 + share_s / PIECE_S * (_middles(STEPS_PER_PIECE) - 0.5)
    return np.asarray(np.interp(wanted, _middles(len(highest)), highest), np.float32)


def _middles(steps: int) -> np.ndarray:
    return (np.arange(steps) + 0.5) / steps


def _span_steps(step_s: float, span: Span) -> int:
    return min(round(SPANS_S[span] / step_s), STEPS_PER_PIECE)


def _span_log_odds(probabilities: Samples, step_s: float, span: Span) -> Samples:
    steps = _span_steps(step_s, span)
    means = np.convolve(probabilities, np.full(steps, 1 / steps), "valid").clip(SUREST, 1 - SUREST)
    return np.asarray(np.log(means / (1 - means)), np.float32)
