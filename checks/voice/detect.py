"""Turns the detectors' scores into the `voice` verdict on a loop."""

import numpy as np

from audio.clip import Clip
from checks.envelope import runs
from checks.verdict import Check, judged, times_in_words
from checks.voice.detectors import whisper_figures
from checks.voice.pieces import mixdowns, piece_at
from checks.voice.scoring import LIMIT, SPANS_S, trace_loop
from checks.voice.version import THRESHOLDS

NEAR_LIMIT = 0.15
SILERO_SPEECH = 0.5
TICKS_PER_S = 10


def check_voice(loop: Clip) -> Check:
    """Fails a loop that holds a voice. `times_s` says where, as [start, end] pairs split at the wrap."""
    traces = trace_loop(loop)
    silero, suspected = traces["silero"], np.zeros(max(1, round(loop.seconds * TICKS_PER_S)), bool)
    peaks = []
    for cue, span_s in SPANS_S.items():
        scores = np.max([traces[name].scores(cue) for name in traces if cue in THRESHOLDS[name]], axis=0)
        starts_s = silero.first_s + np.arange(len(scores)) * silero.step_s
        peaks.append((float(scores.max()), float(starts_s[scores.argmax()] + span_s / 2) % loop.seconds))
        firsts = np.rint(starts_s[scores > LIMIT] % loop.seconds * TICKS_PER_S).astype(int)
        suspected[(firsts[:, None] + np.arange(round(span_s * TICKS_PER_S))) % len(suspected)] = True
    score, most_suspect_s = max(peaks)
    edges_s = np.column_stack(runs(suspected)) / TICKS_PER_S
    times_s = [[float(start), min(float(end), round(loop.seconds, 2))] for start, end in edges_s]
    once_round = silero.probabilities[0, : round(loop.seconds / silero.step_s)]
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
        scores={name: round(trace.score, 4) for name, trace in traces.items()},
        usual_log_odds={name: round(trace.usual, 4) for name, trace in traces.items()},
        silero_share=round(float(np.mean(once_round > SILERO_SPEECH)), 4),
        whisper_language_confidence=round(max(confidences), 4),
        whisper_no_speech_prob=round(min(no_speech), 4),
    )
