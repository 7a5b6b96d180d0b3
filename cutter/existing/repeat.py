"""Finds the period of music that repeats exactly until it ends, as an album version of a game's loop does."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import Curve, local_peaks, sliding_products
from cutter.records import Cut
from cutter.search.refine import crossfaded, waveform_lag
from cutter.take import MATCHED_EDGES_DB, AnalysedTake

# A probe is a stretch that must have played before. It ends this long before the music does: first
# inside a fade-out, then clear of a written ending.
PROBE_S = 6.0
PROBES_END_S = (1.0, 4.5, 9.0)
AUDIBLE_DB = 35
SHORTEST_PERIOD_S = 5.0
# The correlation of the features that earns a lag a look at the waveform, and how many lags get one.
WORTH_A_LOOK = 0.7
LOOKS = 24
LEAST_MOVEMENT = 0.002
BLOCK_S = 0.1
# What nine blocks in ten may leave when one pass is taken from the other. MP3 leaves about -25 dB.
EXACT_DB = -12
LOSSLESS_DB = -50
# A repeat inside the loop has other notes ringing on, or other codec noise, so it leaves this much more.
AS_EXACT_DB = 1.5
# The passes have parted where this much more is left than usual.
PARTED_DB = 10
SAME_START_S = 1.5
# Whatever comes before or after a period is dropped, so it must be the smaller part of the music.
LONGEST_INTRO_PERIODS = 2.0
BRIEF_PERIOD_S = 20
# A theme that comes back for less than this is no second pass.
SHORTEST_REPEAT_S = 10
# A brief pattern played this often is steady music, of which the search makes a loop of the usual length.
MOST_PASSES = 3.6
SEAM_FADE_S = 0.01
ON_A_BEAT_S = 0.04


@dataclass(frozen=True)
class _Run:
    """Frames from `start` on come again `lag` frames later."""

    start: int
    lag: int


def exact_repeat(take: AnalysedTake) -> Cut | None:
    """Returns one whole period, from as early as it can start, or None if the take does not repeat."""
    comparison, rate = take.comparison, take.clip.rate
    end_s = np.flatnonzero(comparison.level_db >= comparison.body_db - AUDIBLE_DB)[-1] * comparison.row_s
    rows = np.ascontiguousarray(take.features.averaged(take.features.attacks, 4)[::2].T)
    for before_s in PROBES_END_S:
        probe_s = end_s - before_s - PROBE_S
        if probe_s > SHORTEST_PERIOD_S and (runs := _runs(take, rows, probe_s)):
            earliest = min(run.start for run in runs)
            run = min((r for r in runs if r.start < earliest + SAME_START_S * rate), key=lambda r: r.lag)
            start_s, period_s = run.start / rate, run.lag / rate
            passes = (end_s - start_s) / period_s
            if period_s < BRIEF_PERIOD_S and (start_s > period_s or passes > MOST_PASSES):
                return None
            again_s = end_s - start_s - period_s
            if start_s <= LONGEST_INTRO_PERIODS * period_s and again_s > min(
                SHORTEST_REPEAT_S, 0.8 * period_s
            ):
                return _cut(take, run, round(probe_s * rate) + round(PROBE_S * rate))
    return None


def _runs(take: AnalysedTake, rows: Samples, probe_s: float) -> list[_Run]:
    """For each lag at which the probe repeats most exactly, how far back the repeat goes."""
    rate, left_db = take.clip.rate, {}
    first, size, reach = round(probe_s * rate), round(PROBE_S * rate), rate // 50
    for rough in (round(lag_s * rate) for lag_s in _likely_lags_s(rows, 2 * take.features.step_s, probe_s)):
        lag, correlation = waveform_lag(take.waveform, first, rate // 2, range(rough - reach, rough + reach))
        if correlation > 0.9 and lag <= first:
            blocks_db = _left_db(take, first, first + size, lag)
            if np.percentile(blocks_db, 90) < EXACT_DB:
                left_db[lag] = float(blocks_db.mean())
    most_db = max(min(left_db.values(), default=0), LOSSLESS_DB) + AS_EXACT_DB
    return [_traced_back(take, first, lag, db) for lag, db in left_db.items() if db <= most_db]


def _likely_lags_s(rows: Samples, row_s: float, probe_s: float) -> Curve:
    """The lags at which the probe's features, (bands, rows), occurred before."""
    first, size = round(probe_s / row_s), round(PROBE_S / row_s)
    earlier, probe = rows[:, : first + size - round(SHORTEST_PERIOD_S / row_s)], rows[:, first : first + size]
    if probe.std() < LEAST_MOVEMENT:
        return np.empty(0)
    sums = np.pad(np.square(earlier).sum(axis=0), (1, 0)).cumsum(dtype=np.float64)
    fits = sliding_products(earlier, probe) / (
        np.sqrt(sums[size:] - sums[:-size]) * np.linalg.norm(probe) + 1e-3
    )
    peaks = local_peaks(np.pad(fits, 1)) - 1
    peaks = peaks[np.argsort(-fits[peaks])[:LOOKS]]
    return np.asarray((first - peaks[fits[peaks] > WORTH_A_LOOK]) * row_s)


def _left_db(take: AnalysedTake, first: int, last: int, lag: int, block_s: float = BLOCK_S) -> Samples:
    """For each block, counted back from `last`: the share that the earlier pass, at any level, leaves."""
    size = round(block_s * take.clip.rate)
    first = last - (last - first) // size * size
    later, earlier = (take.waveform[first - back : last - back].reshape(-1, size) for back in (0, lag))
    own, other, shared = np.vecdot(later, later), np.vecdot(earlier, earlier), np.vecdot(later, earlier)
    gains = (shared / (other + 1e-20)).clip(0, 2)
    left = (own - 2 * gains * shared + gains**2 * other).clip(0)
    # Rests hold only noise, which need not repeat.
    return np.asarray(10 * np.log10(left / (own + 0.01 * own.mean() + 1e-20) + 1e-9))


def _traced_back(take: AnalysedTake, probe: int, lag: int, usual_db: float) -> _Run:
    rate = take.clip.rate
    last, limit_db = probe + rate, min(max(usual_db, LOSSLESS_DB) + PARTED_DB, EXACT_DB + 3)
    parted = _left_db(take, lag, last, lag)[::-1] > limit_db
    # One bad block alone is a codec's noise round an attack.
    lasting = np.flatnonzero(
        parted & (sliding_window_view(np.pad(parted, (0, 4), constant_values=True), 5).sum(1) > 2)
    )
    block = round(BLOCK_S * rate)
    last -= int(lasting[0] if len(lasting) else len(parted)) * block
    first = max(last - block, lag)
    fine = _left_db(take, first, last + block, lag, BLOCK_S / 25)
    parted_at = np.flatnonzero(fine > limit_db + 3)
    if not len(parted_at):
        return _Run(first - lag, lag)
    return _Run(last + block - (len(fine) - 1 - int(parted_at[-1])) * round(BLOCK_S / 25 * rate) - lag, lag)


def _cut(take: AnalysedTake, run: _Run, latest_end: int) -> Cut | None:
    """The first place in the run where the loop's edges match in level. None if a fade has begun there."""
    clip, start, rate = take.clip, run.start, take.clip.rate
    # The passes may have come together in the middle of a bar, as an earlier sound died away.
    lines_s = take.starts_s - ON_A_BEAT_S / 4
    is_on_line = (
        not take.grid or _is_a_splice(take, run) or np.abs(lines_s - start / rate).min() < ON_A_BEAT_S
    )
    lines_s = lines_s[(lines_s > start / rate) & (lines_s < (latest_end - run.lag) / rate)]
    starts_s = np.append([start / rate] if is_on_line or not len(lines_s) else [], lines_s)
    start = round(
        starts_s[(take.edge_step_db(starts_s, starts_s + run.lag / rate) < MATCHED_EDGES_DB).argmax()] * rate
    )
    later, earlier = (take.waveform[start + back :][: clip.rate // 2] for back in (run.lag, 0))
    if not 0.85 < np.linalg.norm(later) / (np.linalg.norm(earlier) + 1e-20) < 1.18:
        return None
    start, broken = _smoothest_seam(clip, start, run.lag)
    return crossfaded(clip, start, start + run.lag, SEAM_FADE_S if broken > 0.02 * earlier.std() else 0)


def _is_a_splice(take: AnalysedTake, run: _Run) -> bool:
    """Whether the passes come together at once, or are together from the take's first frame."""
    reach, second = round(2 * BLOCK_S * take.clip.rate), run.start + run.lag
    left_db = _left_db(take, second - reach, second + reach, run.lag) if run.start >= reach else None
    return left_db is None or bool(left_db[:2].mean() - left_db[2:].mean() > PARTED_DB)


def _smoothest_seam(clip: Clip, first: int, lag: int) -> tuple[int, float]:
    """The start in the next 10 ms where the two passes agree and step least, and how they differ there."""
    earlier, later = (clip.samples[:, first + back :][:, : clip.rate // 100] for back in (0, lag))
    differences = np.abs(earlier - later).max(axis=0)
    steps = np.abs(earlier - clip.samples[:, first + lag - 1 :][:, : clip.rate // 100]).max(axis=0)
    # Any step that `seam_jump` clearly allows will do, so a lossless repeat starts on its first frame.
    best = int((3 * differences + steps.clip(0.2 * float(earlier.std()))).argmin())
    return first + best, float(differences[best])
