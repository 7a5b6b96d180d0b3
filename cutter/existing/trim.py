"""Lists the ways in which a file may be a loop: as it stands, less silence or padding, or with a tail."""

from collections.abc import Iterator

import numpy as np

from audio.correlation import correlation_by_lag, peak_position
from audio.features import Features
from audio.rhythm.metre import Metre
from cutter.records import SHORTEST_LOOP_S, Cut
from cutter.search.refine import waveform_lag
from cutter.take import AnalysedTake

# Shares of the RMS level under which an end is silent, and under which it may be a codec's echo.
SILENT = 0.002
ECHO = 0.08
# How exactly the length of whole bars is known. Less silence than this is part of the waveform.
EXACT_S = 0.002
# Less than this after the last bar is a codec's ringing, or the next bar shut off, and not a tail.
SHORTEST_TAIL_S = 0.15
LONGEST_TAIL_S = 12
LAST_BAR_DB = 6
# A tail holds no onset over this share of the music's usual ones.
TAIL_ONSET = 0.4


def ways_to_trim(take: AnalysedTake) -> Iterator[Cut]:
    """Yields cuts that keep all the music, likeliest first. The bars say how much of a silence is a rest."""
    clip, exact = take.clip, round(EXACT_S * take.clip.rate)
    (first, last), (loud_first, loud_last) = _sounding(take, SILENT), _sounding(take, ECHO)
    if last - first < SHORTEST_LOOP_S * clip.rate:
        return
    if (first, last) == (0, clip.frames):
        yield Cut(first, last)
    if take.metre and (bars := _full_bars(take, take.metre, first, last)):
        frames = _frames_of(take, take.metre, bars)
        start = min(first if last - first <= frames + exact else loud_first, clip.frames - frames)
        tail = last - start - frames
        if abs(clip.frames - frames) <= exact:
            yield Cut(0, clip.frames)
        elif start >= 0 and tail < SHORTEST_TAIL_S * clip.rate:
            if loud_last - start - frames < 4 * exact:
                yield Cut(start, start + frames)
        elif start >= 0 and bars % 4 == 0 and _only_rings(take.features, (start + frames) / clip.rate):
            yield Cut(start, start + frames, tail_frames=tail)
    plain = [Cut(first, last), Cut(0, clip.frames)]
    yield from reversed(plain) if take.metre else plain
    if clip.frames - (loud_last - loud_first) < SHORTEST_TAIL_S * clip.rate:
        yield Cut(loud_first, loud_last)


def _sounding(take: AnalysedTake, share: float) -> tuple[int, int]:
    """The first frame over that share of the RMS level, and the frame after the last."""
    limit, silences = share * float(take.envelope.total.mean()) ** 0.5, []
    for step in (1, -1):
        # A DC offset may run through the silence, or come only with the music.
        frames = max(_silent_frames(clip.samples[:, ::step], limit) for clip in {take.source, take.clip})
        silences.append(frames if frames > EXACT_S * take.clip.rate else 0)
    return silences[0], take.clip.frames - silences[1]


def _silent_frames(samples: np.ndarray, limit: float) -> int:
    """How many frames pass before any channel exceeds the limit."""
    for first in range(0, samples.shape[1], 1 << 15):
        loud = (np.abs(samples[:, first : first + (1 << 15)]) > limit).any(axis=0)
        if loud.any():
            return first + int(loud.argmax())
    return int(samples.shape[1])


def _full_bars(take: AnalysedTake, metre: Metre, first: int, last: int) -> int:
    """How many bars there are up to the last that is played at full level. 0 if much follows that."""
    features, first_s, last_s = take.features, first / take.clip.rate, last / take.clip.rate
    for bars in range(int((last_s - first_s + metre.beat_s) / metre.bar_s), 0, -1):
        end_s = first_s + bars * metre.bar_s
        if last_s - end_s > LONGEST_TAIL_S:
            break
        half, end = (round(at_s / features.step_s) for at_s in (end_s - metre.bar_s / 2, end_s))
        if 10 * np.log10(features.power[half:end].mean() + 1e-30) > take.comparison.body_db - LAST_BAR_DB:
            return bars
    return 0


def _frames_of(take: AnalysedTake, metre: Metre, bars: int) -> int:
    """The length of so many bars, from ever longer lags at which the attacks, then the waveform, repeat."""
    features, rate = take.features, take.clip.rate
    repeats, bar = correlation_by_lag(features.attack_sums), metre.bar_s / features.step_s
    counts = [count for count in (1, 2, 4, 8, 16, 32, 64) if count <= max(1, 0.7 * bars)]
    for count in counts:
        first = round(count * bar) - 3
        if first + 7 < len(repeats):
            bar = peak_position(repeats, first + int(repeats[first : first + 7].argmax())) / count
    frames, lag = bars * bar * features.step_s * rate, round(counts[-1] * bar * features.step_s * rate)
    size = min(8 * rate, take.clip.frames - lag - rate // 2)
    if size > rate:
        lags = range(lag - rate // 400, lag + rate // 400)
        lag, correlation = waveform_lag(take.waveform, lag + rate // 2, size, lags)
        frames = lag * bars / counts[-1] if correlation > 0.5 else frames
    # Sequencers are nearly always set to a whole number of beats a minute.
    at_one_bpm = 60 * rate * bars * metre.beats_per_bar
    rounded = at_one_bpm / max(1, round(at_one_bpm / frames))
    return round(rounded if abs(rounded - frames) < EXACT_S * rate else frames)


def _only_rings(features: Features, from_s: float) -> bool:
    """Whether nothing new is played from then on, and the sound dies away. A fade-out still has onsets."""
    first, second = round(from_s / features.step_s), round(1 / features.step_s)
    onsets, power = features.averaged(features.rises.sum(axis=1), 3), features.averaged(features.power, 9)
    usual = np.median(onsets[: first // second * second].reshape(-1, second).max(axis=1))
    before, later = power[:first][-second:].mean(), power[first + second // 2 :][:second]
    has_died = power[-10:].min() < 0.01 * before and later.sum() < 0.1 * before * second
    # A piece that has an ending holds its last chord, where a loop plays on up to the bar line.
    plays_on = np.mean(onsets[:first][-2 * second :] ** 2) > 0.4 * np.mean(onsets[:first] ** 2)
    return bool(has_died and plays_on and onsets[first - 2 :].max() < TAIL_ONSET * usual)
