"""Where the sound stops and comes back: at a stroke, which is a hole, or slowly, which is an ending.

Music does both. Its rests end on the beat, and follow a note's release or come again and again.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.correlation import Curve, lagged_sums, local_peaks
from checks.envelope import STEP, Envelope, Indices, body_of, decibels, pooled, runs
from checks.verdict import Stretch

# Silence is sought at each of these depths under the body of the music, since a hole may lie in a quiet
# passage, or be filled with a codec's noise.
DEPTHS_DB = (18, 28, 38, 48)
SHORTEST_S = 0.008
FLANK_S = 0.03
# A note that dies away is hardly louder just before it crosses a depth. A cut one is.
SHEER_DB = 9
# How deep a hole of so many seconds must be.
DEEP_DB = ((0.02, 0.1, 0.3), (35, 28, 21))
# A damped note falls fast too, but over more than 4 ms, and leaves its reverberation behind.
EDGE_DB = 16
EMPTY_DB = 42
# The last 4 ms of sound against the 30 ms before: a release leaves less than the first, a cut the second.
RELEASED_DB = -6.0
CUT_DB = -2.0
# Under these levels, sound that is cut or released was nearly gone already.
FAINT_CUT_DB = -28
FAINT_RELEASE_DB = -12
SHORTEST_RELEASED_S = 0.1
STACCATO_HOLES = 12
# Two bars at 108 BPM.
LONGEST_REST_S = 4.5

CONTEXT_S = 8.0
LAGS_S = (0.2, 4.2)
MOST_LAGS = 6
ON_BEAT = 0.5

VALLEY_STEP_S = 0.05
PLAYING_DB, LOW_DB, SILENT_DB, GONE_DB = -10, -28, -40, -52
SLOW_FALL_S = 0.9
PAUSE_S = 0.7
USUAL_VALLEYS = 3
# In steps of 10 ms. A straight fade loses 10 dB from each of these spans to the next shorter one. A note
# dies away at a steady rate in decibels, so it loses far less over the short ones.
FADE_SPANS = np.array([1, 3, 10, 30, 90])
FADE_STEP_DB = 4.5


@dataclass(frozen=True)
class _Hole:
    """In blocks. `before_db` is against the body of the music, and `last_db` against `before_db`."""

    first: int
    end: int
    before_db: float
    last_db: float

    @property
    def blocks(self) -> int:
        return self.end - self.first


def find_dropouts(envelope: Envelope, repeated: int = 0) -> list[Stretch]:
    """In all channels, or in one of the first two. Silence at either end of the envelope is not one.

    Its last `repeated` blocks have been heard before, and only show what follows.
    """
    rows = [envelope.total, *envelope.power[:2]] if len(envelope.power) > 1 else [envelope.total]
    taken = np.zeros(len(envelope.total), bool)
    last = len(taken) - repeated + envelope.blocks(FLANK_S)
    by_row = [
        [
            hole
            for hole in _holes(envelope, row, taken)
            if hole.first <= last and (repeated or hole.end < len(row))
        ]
        for row in rows
    ]
    holes = [hole for found in by_row for hole in _not_rests(envelope, found)]
    return sorted(envelope.stretch(hole.first, hole.end) for hole in holes)


def _holes(envelope: Envelope, power: Curve, taken: np.ndarray) -> list[_Hole]:
    """Those that overlap none in `taken`, which they are added to."""
    body, flank = body_of(power, envelope), envelope.blocks(FLANK_S)
    sums = np.concatenate([[0], power.cumsum()]) / body

    def mean_db(firsts: Indices, ends: Indices) -> Curve:
        firsts = firsts.clip(0)
        return decibels((sums[ends.clip(1)] - sums[firsts]) / (ends - firsts).clip(1))

    holes = []
    for depth_db in DEPTHS_DB:
        firsts, ends = runs(power < body * 10 ** (-depth_db / 10), envelope.blocks(SHORTEST_S))
        before, margin = mean_db(firsts - flank, firsts), (ends - firsts) // 4
        deep_db = np.interp((ends - firsts) * envelope.block_s, *DEEP_DB)
        fall_db = before - mean_db(firsts + margin, ends - margin)
        edge_db = mean_db(firsts - 3, firsts - 1) - mean_db(firsts + 1, firsts + 3)
        is_deep = fall_db > np.where(edge_db > EDGE_DB, deep_db, EMPTY_DB)
        for index in np.flatnonzero((before > SHEER_DB - depth_db) & is_deep & (firsts > flank)):
            first, end = int(firsts[index]), int(ends[index])
            if not taken[first:end].any():
                taken[first:end] = True
                last = max(
                    curve[first - 2 : first].max() / curve[first - flank : first].mean()
                    for curve in (power, envelope.treble)
                )
                holes.append(_Hole(first, end, float(before[index]), float(decibels(last))))
    return holes


def _not_rests(envelope: Envelope, holes: list[_Hole]) -> list[_Hole]:
    longest = sorted(holes, key=lambda hole: -hole.blocks)[:STACCATO_HOLES]

    @cache
    def on_beat(hole: _Hole) -> tuple[bool, bool]:
        return _on_the_beat(envelope, hole.first, hole.end)

    is_staccato = len(holes) >= STACCATO_HOLES and (
        np.median([hole.last_db for hole in holes]) < RELEASED_DB
        or np.mean([on_beat(hole)[1] for hole in longest]) > 0.6
    )

    def is_rest(hole: _Hole) -> bool:
        seconds, released = hole.blocks * envelope.block_s, hole.last_db < RELEASED_DB
        if hole.before_db < (FAINT_RELEASE_DB if released else FAINT_CUT_DB):
            return True
        if (released and seconds < SHORTEST_RELEASED_S) or (
            is_staccato and hole.blocks < 1.3 * longest[STACCATO_HOLES // 3].blocks
        ):
            return True
        twins = [other for other in holes if abs(other.blocks - hole.blocks) < 3 + hole.blocks / 30]
        spacings = np.diff(sorted(twin.first for twin in twins)) * envelope.block_s
        if seconds > SHORTEST_RELEASED_S and len(spacings) > 1 and np.ptp(spacings) < FLANK_S:
            return True
        starts_on_beat, ends_on_beat = on_beat(hole)
        if not ends_on_beat or seconds > LONGEST_REST_S:
            return False
        return bool(
            released
            or is_staccato
            or (starts_on_beat and hole.last_db < CUT_DB)
            or any(on_beat(twin)[1] for twin in twins if twin != hole)
        )

    return [hole for hole in holes if not is_rest(hole)]


def find_endings(envelope: Envelope, repeated: int = 0) -> list[Stretch]:
    """Where the music dies away to nothing, or pauses out of time, and then plays again."""
    width, power = envelope.blocks(VALLEY_STEP_S), envelope.total / body_of(envelope.total, envelope)
    step_s = width * envelope.block_s
    # The loudest of each quarter second, so that the gaps between notes do not count.
    held = decibels(sliding_window_view(np.pad(pooled(power, width), 2, "edge"), 5).max(axis=1))
    last, lulls = (len(power) - repeated) // width + 3, zip(*runs(held < PLAYING_DB), strict=True)
    valleys = [(a, b) for a, b in lulls if 0 < a <= last and b < len(held)]
    silences_s = sorted(
        (held[a:b] < SILENT_DB).sum() * step_s for a, b in valleys if held[a:b].min() < LOW_DB
    )
    usual_s = silences_s[-USUAL_VALLEYS] if len(silences_s) >= USUAL_VALLEYS else 0
    least_s = 2 * usual_s if usual_s else -1

    def is_ending(first: int, end: int) -> bool:
        finely = decibels(pooled(power[first * width : (end + 3) * width], 3))
        silent = np.flatnonzero(held[first:end] < SILENT_DB)
        silent_s = len(silent) * step_s
        if silent_s <= least_s:
            return False
        if silent_s > LONGEST_REST_S:
            return True
        if finely.min() > SILENT_DB:
            return False
        gone = first * width + 3 * int((finely <= max(GONE_DB, finely.min())).argmax() + 1)
        last_db = decibels(
            np.array([power[max(0, gone - STEP * span) : gone].mean() for span in FADE_SPANS[1:]])
        )
        fall_s = (held[first : gone // width] > LOW_DB).sum() * step_s
        if fall_s > SLOW_FALL_S / 3 and np.diff(last_db).min() > FADE_STEP_DB:
            return True
        if finely.min() > GONE_DB or silent_s < PAUSE_S:
            return False
        if fall_s > SLOW_FALL_S:
            return True
        stop, back = (first + silent[0]) * width, (first + silent[-1] + 2) * width
        back += int((decibels(power[back : back + 3 * width]) > LOW_DB).argmax())
        return not _on_the_beat(envelope, stop, back)[1]

    return [envelope.stretch(a * width, (b + 2) * width) for a, b in valleys if is_ending(a, b)]


def _on_the_beat(envelope: Envelope, first: int, end: int) -> tuple[bool, bool]:
    """Whether the rhythm around a stretch of blocks calls for an attack at its start, and at its end."""
    reach = envelope.blocks(CONTEXT_S)
    start = max(0, first - reach)
    powers = np.array(
        [pooled(curve[start : end + reach], STEP) for curve in (envelope.total, envelope.treble)]
    )
    levels = np.log(powers + 0.03 * powers.mean(axis=1, keepdims=True))
    attacks = np.zeros(levels.shape[1])
    attacks[2:] = (levels[:, 2:] - np.maximum(levels[:, 1:-1], levels[:, :-2])).clip(0).sum(axis=0)
    edges = (first - start) // STEP, (end - start) // STEP
    attacks[max(0, edges[0] - 2) : edges[1] + 4] = 0
    attacks = np.convolve(attacks, [0.5, 1, 0.5], "same")
    shortest, longest = (round(seconds / envelope.step_s) for seconds in LAGS_S)
    repeats = lagged_sums((attacks - attacks.mean())[:, None].astype(np.float32))[:longest]
    lags = local_peaks(repeats)
    lags = lags[lags >= shortest]
    due = np.zeros(len(attacks))
    for lag in lags[np.argsort(-repeats[lags])[:MOST_LAGS]]:
        due[lag:] += attacks[:-lag]
        due[:-lag] += attacks[lag:]
    usual, strong = np.quantile(due[max(0, edges[0] - longest // 2) : edges[1] + longest // 2], [0.5, 0.97])
    at_start, at_end = (due[max(0, edge - 1) : edge + 2].max(initial=0) - usual for edge in edges)
    return bool(at_start > ON_BEAT * (strong - usual)), bool(at_end > ON_BEAT * (strong - usual))
