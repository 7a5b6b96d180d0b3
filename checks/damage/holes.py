"""Finds where the sound stops and comes back: at a stroke, which is a dropout, or slowly, an ending.

Music does both, so each finder also says how it tells a written rest from a fault. Levels are in decibels
against the music's usual level.
"""

from collections.abc import Callable
from itertools import compress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from audio.correlation import Curve
from checks.envelope import STEP, Envelope, Indices, clear_of, decibels, pooled, runs
from checks.verdict import Stretch

# Gives the times of the beats, or none with no pulse. It is slow, so it is called only if the sound stops.
Beats = Callable[[], Curve]

# A codec's noise fills a dropout up to the first depth. The second finds one in a quiet passage.
DEPTHS_DB = (-30, -50)
# In blocks of 2 ms: the shortest dropout, and how far before one its edge is sought.
SHORTEST = 4
BEFORE = 36
# Sound that is cut off falls so far at an edge. A note that is damped or dies away does not.
EDGE_DB = 18
# A release has lost more than this, in both level and treble, over the blocks before the edge.
RELEASE_DB = 4
FLANK = 8
# How far under the sound before it a dropout of so many seconds lies.
FALL_DB = ((0.015, 0.03), (38, 30))
# Of a sixteenth note: 25 ms at 120 BPM. A sound chip moves its notes by up to 17 ms.
ON_GRID = 0.2
DIVISIONS = (3, 4, 6, 8)
# Rayleigh's statistic, which stops at random times seldom reach.
IN_STEP = 3.5
RECURRING = 3

LULL_DB, SILENT_DB = -10, -45
BETWEEN_NOTES_S = 0.25
SLOW_FALL_S = 0.4
PAUSE_S = 0.7
# Two bars at 108 BPM.
LONGEST_REST_S = 4.5
# A straight fade gains 10 dB from each of these spans to the next. A note dies away at a steady rate in
# decibels, so it gains far less over the short ones, and far more over the long ones.
FADE_SPANS_S = (0.01, 0.03, 0.1, 0.3, 0.9)
FADE_RISE_DB = 4.5
FADE_UNEVENNESS = 4
FADE_DEPTH_DB = -22


def find_dropouts(envelope: Envelope, beats: Beats) -> list[Stretch]:
    """Finds the sudden silences that are not rests, in all channels or in one of the first two.

    Silence at either end of the envelope is not one.
    """
    falls_db: dict[Stretch, float] = {}
    for power in map(envelope.relative, (envelope.total, *envelope.power[:2])):
        for first, end in _stops(power, envelope.treble):
            if clear_of([stop := envelope.stretch(first, end)], list(falls_db)):
                before, inside = np.median(power[first - BEFORE : first]), np.median(power[first:end])
                falls_db[stop] = float(decibels(before / inside))
    deep = {stop for stop, fall_db in falls_db.items() if fall_db > np.interp(stop[1] - stop[0], *FALL_DB)}
    return sorted(deep and deep - _rests(list(falls_db), beats()))


def find_endings(envelope: Envelope, beats: Beats) -> list[Stretch]:
    """Where the music dies away to nothing, or pauses out of time, and then plays again."""
    power = envelope.relative(envelope.total)
    # The loudest of each quarter second counts, so that the gaps between notes make no lull.
    reach = envelope.blocks(BETWEEN_NOTES_S) // STEP // 2
    is_playing = np.convolve(decibels(pooled(power, STEP)) > LULL_DB, np.ones(2 * reach + 1))[reach:-reach]
    lulls, endings = [], []
    for first, end in STEP * (np.transpose(runs(is_playing == 0)) + np.array([-reach, reach])):
        levels = decibels(pooled(power[max(first, 0) : end], STEP))
        if first <= 0 or end >= len(power) or not len(silent := np.flatnonzero(levels < SILENT_DB)):
            continue
        lulls.append(end - first)
        silent_s, back = len(silent) * envelope.step_s, first + STEP * (silent[-1] + 1)
        if silent[0] * envelope.step_s > SLOW_FALL_S:
            is_ending = silent_s > PAUSE_S or fade_s(power[:back][::-1], envelope.block_s)
        else:
            is_ending = silent_s > PAUSE_S and not _on_grid(_in_beats(back * envelope.block_s, beats()))
        if is_ending or silent_s > LONGEST_REST_S:
            endings.append((first, end))
    usual = _longest(lulls, RECURRING)
    return [envelope.stretch(first, end) for first, end in endings if end - first > 2 * usual]


def fade_s(power: Curve, block_s: float) -> float:
    """How long a fade-in at the start of a curve of relative power lasts, or 0 if there is none."""
    levels = decibels(np.array([power[: round(span_s / block_s)].mean() for span_s in FADE_SPANS_S]))
    rises = sliding_window_view(np.diff(levels), 3)
    is_steady = rises.min(axis=1) > np.maximum(FADE_RISE_DB, rises.max(axis=1) / FADE_UNEVENNESS)
    is_fade = levels[0] < FADE_DEPTH_DB and is_steady.any()
    return int((decibels(power) > LULL_DB).argmax()) * block_s if is_fade else 0.0


def _stops(power: Curve, treble: Curve) -> Indices:
    """The first block and the end of each stretch under one of the depths that starts at a stroke."""
    last_sound = np.flatnonzero(power > 10 ** (DEPTHS_DB[0] / 10))[-1]
    found = np.hstack([runs(power < 10 ** (depth_db / 10), SHORTEST) for depth_db in DEPTHS_DB]).T
    found = found[(found[:, 0] >= BEFORE) & (found[:, 1] <= last_sound)]
    blocks = found[:, :1] + np.arange(-BEFORE, SHORTEST)
    windows = sliding_window_view(np.array([power[blocks], treble[blocks]]), FLANK + 1 + SHORTEST, axis=2)
    flank, last, after = (
        decibels(windows[..., first:end].mean(axis=3))
        for first, end in ((0, FLANK), (FLANK - 2, FLANK), (-SHORTEST, None))
    )
    is_edge = (last[0] - after[0] > EDGE_DB) & ((flank - last).min(axis=0) < RELEASE_DB)
    return np.asarray(found[is_edge.any(axis=1)])


def _rests(stops: list[Stretch], beats_s: Curve) -> set[Stretch]:
    """The stops that are written rests, which recur and end in time with the music."""
    starts_s, ends_s = np.transpose(stops)
    lengths_s, beats = ends_s - starts_s, _in_beats(ends_s, beats_s)
    in_time = _on_grid(beats) & (lengths_s < LONGEST_REST_S)
    # Staccato or gated music stops all the time, in step with some division of its beat.
    in_step = np.abs(np.exp(2j * np.pi * np.outer(DIVISIONS, beats)).sum(axis=1)).max() ** 2 / len(stops)
    if in_step > max(IN_STEP, len(stops) / 2):
        are_rests = in_time | (lengths_s < 2 * _longest(lengths_s, RECURRING))
    else:
        are_rests = in_time & (in_time.mean() > 0.6) & (lengths_s < 2 * _longest(lengths_s[in_time], 2))
    return set(compress(stops, are_rests))


def _longest(lengths: ArrayLike, place: int) -> float:
    """The length in that place from the longest, or 0 if there are too few."""
    return float(np.sort(np.append(np.zeros(place), lengths))[-place])


def _in_beats(times_s: Curve, beats_s: Curve) -> Curve:
    """How many beats after one on the grid each time lies. With no pulse, these are not numbers."""
    if len(beats_s) < 2:
        return np.full(np.shape(times_s), np.nan)
    next_s = beats_s.take(np.searchsorted(beats_s, times_s), mode="clip")
    return np.asarray((times_s - next_s) / np.diff(beats_s).mean())


def _on_grid(beats: Curve) -> np.ndarray:
    """Whether each count of beats is close to a whole number of sixteenth notes."""
    return np.asarray(np.abs(4 * beats - np.rint(4 * beats)) < ON_GRID)
