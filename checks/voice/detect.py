"""Turns the detectors' scores into the `voice` verdict on a loop."""

import numpy as np

from audio.clip import Clip
from checks.envelope import runs
from checks.verdict import Check, judged, times_in_words
from checks.voice.detectors import whisper_figures
from checks.voice.pieces import mixdowns, piece_at
from checks.voice.scoring import LIMIT, SPAN_S, trace_loop

NEAR_LIMIT = 0.15
SILERO_SPEECH = 0.5
TICKS_PER_S = 10


def check_voice(loop: Clip) -> Check:
    """Fails a loop that holds a voice. `times_s` says where, as [start, end] pairs split at the wrap."""
    traces = trace_loop(loop)
    silero, scores = traces["silero"], np.max([trace.scores for trace in traces.values()], axis=0)
    starts_s = silero.first_s + np.arange(len(scores)) * silero.step_s
    score, most_suspect_s = float(scores.max()), float(starts_s[scores.argmax()] + SPAN_S / 2) % loop.seconds
    times_s = _suspected_times(starts_s[scores > LIMIT], loop.seconds)
    # Unchanged Whisper has no vote, so it is given only the most suspect moment.
    most_suspect = mixdowns(piece_at(loop, round(most_suspect_s * loop.rate)))
    confidences, no_speech = zip(*map(whisper_figures, most_suspect), strict=True)
    return judged(
        score <= LIMIT,
        score,
        LIMIT,
        "",
        f"a voice is suspected at {times_in_words(times_s)}",
        times_s=times_s,
        most_suspect_s=round(most_suspect_s, 2),
        near_limit=abs(score - LIMIT) < NEAR_LIMIT,
        scores={name: round(float(trace.scores.max()), 4) for name, trace in traces.items()},
        usual_log_odds={name: round(trace.usual, 4) for name, trace in traces.items()},
        silero_share=round(float(np.mean(silero.probabilities[: len(scores)] > SILERO_SPEECH)), 4),
        whisper_language_confidence=round(max(confidences), 4),
        whisper_no_speech_prob=round(min(no_speech), 4),
    )


def _suspected_times(starts_s: np.ndarray, seconds: float) -> list[list[float]]:
    suspected = np.zeros(max(1, round(seconds * TICKS_PER_S)), bool)
    ticks = np.rint(starts_s % seconds * TICKS_PER_S)[:, None] + np.arange(SPAN_S * TICKS_PER_S)
    suspected[ticks.astype(int) % len(suspected)] = True
    edges = np.column_stack(runs(suspected)) / TICKS_PER_S
    return [[float(start), min(float(end), round(seconds, 2))] for start, end in edges]
