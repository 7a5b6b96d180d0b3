"""Music that is a loop already, or nearly: as it stands, between its stored points, or once it is trimmed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from audio.clip import Clip, Samples
from audio.correlation import correlation_by_lag, peak_position
from audio.features import Features
from audio.records import Span
from audio.rhythm.metre import Metre
from audio.rhythm.timing import Timing, off_whole_s
from checks.playback import Playback
from checks.rules.length import length
from checks.suite import run_checks
from checks.table import CHECKS, Limits
from checks.verdict import Check, blocking
from checks.wrap.gap import wrap_gap
from cutter.compare import MATCHED_EDGES_DB
from cutter.records import SHORTEST_LOOP_S, Cut
from cutter.refine import calmest_frame, waveform_lag
from cutter.render import render_loop
from cutter.take import HeardTake

# A loop may end on a dying note, but a fade-out or a fade-in goes deeper than this.
LOOP_EDGE_DB = 15
SEAM_S = 0.02
# Shares of the RMS level: a first sample that counts as zero, and a bend that a codec may leave.
AT_REST = 0.15
INAUDIBLE = 0.002
# Shares of the RMS level under which an end is silent, and under which it may be a codec's echo.
SILENT = 0.002
ECHO = 0.08
# How exactly the length of whole bars is known. Less silence than this is part of the waveform.
EXACT_S = 0.002
# Less than this after the last bar is a codec's ringing, and not a tail.
SHORTEST_TAIL_S = 0.06
LONGEST_TAIL_S = 12
SHUT_OFF_S = 0.15
LAST_BAR_DB = 6
# More of a bar than this after the last whole one is a tail, whatever the exact tempo.
NEAR_BAR = 0.25
ROUGHLY_S = 0.04
LEAST_CHANCE_SLIP_S = 0.01


def wrap_checks(loop: Playback) -> dict[str, Check]:
    """How it plays round, under the default limits."""
    return run_checks([name for name in CHECKS if name.startswith("wrap_")], loop, Limits())


def stored_loop(take: HeardTake, points: Span) -> tuple[Cut, dict[str, Check]] | str:
    """The loop between the points with its checks, or why the points are not sound."""
    if not 0 <= points.start_frame <= points.end_frame - SHORTEST_LOOP_S * take.clip.rate:
        return "they span too little"
    if points.end_frame > take.clip.frames:
        return "they lie past its end"
    cut = Cut(points.start_frame, points.end_frame)
    checks = wrap_checks(Playback(render_loop(take.clip, cut)))
    return checks[failed[0]].note if (failed := blocking(checks)) else (cut, checks)


def whole_loop(take: HeardTake) -> tuple[Cut, dict[str, Check]] | None:
    """All the take's music with its checks, if it plays round with no fade, gap, stumble, click or jump."""
    for cut in dict.fromkeys(_ways_to_trim(take)):
        is_long_enough = cut.frames >= max(SHORTEST_LOOP_S * take.clip.rate, cut.tail_frames + 1)
        if is_long_enough and _may_be_in_time(take, cut):
            loop = Playback(render_loop(take.clip, cut))
            if (
                _has_full_ends(loop.clip)
                and not _is_excerpt(loop)
                # One of the wrap checks, tried early since it needs no features.
                and not wrap_gap(loop, Limits()).blocks
                and not _dips(loop.features)
                and _is_measured_out(loop.timing)
                and not blocking(checks := wrap_checks(loop))
            ):
                return cut, checks
    return None


def turned(take: HeardTake, cut: Cut, *, by_bars: bool) -> Cut:
    """The same loop begun a moment earlier, so that its first attack lies inside the file.

    `by_bars` goes on to the first bar line at which the levels match, if those at its own ends do not.
    """
    loop, first = render_loop(take.clip, cut), 0
    if by_bars and take.grid:
        lines = np.rint((take.grid.bar_starts_s - 0.005) * loop.rate).astype(np.int64) - cut.start_frame
        lines = lines[(lines > loop.rate // 2) & (lines < loop.frames - loop.rate // 2)]
        first = next(
            (int(at) for at in (0, *lines) if _step_db(_around(loop, at, 0.5)) < MATCHED_EDGES_DB), 0
        )
    seam = _around(loop, first, 0.01)
    first += calmest_frame(seam, seam.frames // 2) - seam.frames // 2
    return replace(cut, turn_frames=-first % loop.frames)


def _around(loop: Clip, frame: int, seconds: float) -> Clip:
    reach = round(seconds * loop.rate)
    return Clip(loop.samples[:, np.arange(frame - reach, frame + reach) % loop.frames], loop.rate)


def _step_db(seam: Clip) -> float:
    before, after = (_power(half) + 1e-20 for half in np.split(seam.samples, 2, axis=1))
    return abs(10 * float(np.log10(before / after)))


def _ways_to_trim(take: HeardTake) -> Iterator[Cut]:
    """Likeliest first. Where there is a pulse, the bars say how much of a silence is a rest."""
    clip, exact = take.clip, round(EXACT_S * take.clip.rate)
    rms = float(take.envelope.total.mean()) ** 0.5
    first, last = (_silence(take, SILENT * rms, step) for step in (1, -1))
    first, last = first * (first > exact), clip.frames - last * (last > exact)
    if last - first < SHORTEST_LOOP_S * clip.rate:
        return
    if _swing(clip.samples[:, first:][:, : clip.rate // 2]) < rms**2 * 10 ** (-LOOP_EDGE_DB / 10):
        return
    if (first, last) == (0, clip.frames):
        yield Cut(first, last)
        if _swing(clip.samples[:, -round(SEAM_S * clip.rate) :]) > (2 * ECHO * rms) ** 2:
            return
    bars = _full_bars(take, take.metre, first, last) if take.metre else 0
    if (
        take.metre
        and bars
        and (bars % 4 == 0 or last - first < (bars + NEAR_BAR) * take.metre.bar_s * clip.rate)
    ):
        frames = _frames_of(take, take.metre, bars)
        if abs(clip.frames - frames) <= exact:
            yield Cut(0, clip.frames)
        elif frames < clip.frames:
            start = first if last - first <= frames + exact else _silence(take, ECHO * rms)
            start = min(start * (start > exact), clip.frames - frames)
            tail = last - start - frames
            if tail < SHORTEST_TAIL_S * clip.rate:
                if tail <= exact or _swing(clip.samples[:, last - tail : last]) < (2 * ECHO * rms) ** 2:
                    yield Cut(start, start + frames)
            elif bars % 4 == 0 and _only_dies_away(take.features, (start + frames) / clip.rate):
                yield Cut(start, start + frames, tail_frames=tail)
    plain = [Cut(first, last), Cut(0, clip.frames)]
    yield from reversed(plain) if take.metre else plain


def _silence(take: HeardTake, limit: float, step: int = 1) -> int:
    """The silent frames at one end. A DC offset may run through them, or come only with the music."""
    return max(_silent_frames(clip.samples[:, ::step], limit) for clip in {take.source, take.clip})


def _silent_frames(samples: Samples, limit: float) -> int:
    """How many frames pass before any channel exceeds the limit."""
    for first in range(0, samples.shape[1], 1 << 15):
        loud = (np.abs(samples[:, first : first + (1 << 15)]) > limit).any(axis=0)
        if loud.any():
            return first + int(loud.argmax())
    return int(samples.shape[1])


def _full_bars(take: HeardTake, metre: Metre, first: int, last: int) -> int:
    """How many bars there are up to the last that is played at full level. 0 if much follows that."""
    features, first_s, last_s = take.features, first / take.clip.rate, last / take.clip.rate
    for bars in range(int((last_s - first_s + metre.beat_s) / metre.bar_s), 0, -1):
        end_s = first_s + bars * metre.bar_s
        if last_s - end_s > LONGEST_TAIL_S:
            break
        second_half = features.power[
            round((end_s - metre.bar_s / 2) / features.step_s) : round(end_s / features.step_s)
        ]
        if 10 * np.log10(second_half.mean() + 1e-30) > take.comparison.body_db - LAST_BAR_DB:
            return bars
    return 0


def _frames_of(take: HeardTake, metre: Metre, bars: int) -> int:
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
        lag, correlation = waveform_lag(
            take.mono, lag + rate // 2, size, range(lag - rate // 400, lag + rate // 400)
        )
        frames = lag * bars / counts[-1] if correlation > 0.5 else frames
    rounded = rate * _at_round_tempo_s(frames / rate, bars * metre.beats_per_bar)
    return round(rounded if abs(rounded - frames) < EXACT_S * rate else frames)


def _only_dies_away(features: Features, from_s: float) -> bool:
    """Whether the music plays on until then, and after that only drops, to near silence."""
    first, second = round(from_s / features.step_s), round(1 / features.step_s)
    power = features.averaged(features.power, 9)
    before, tail = power[max(first - second, 0) : first], power[first + 5 :]
    if not len(tail) or tail[-10:].min() > 0.01 * before.mean():
        return False
    # The next bar, begun at full level and shut off at once, is no tail.
    is_brief = tail[round(SHUT_OFF_S / features.step_s) :].sum() < 0.01 * before.mean()
    if is_brief and features.power[first : first + 5].mean() > 0.5 * before.mean():
        return False
    lowest = np.minimum.accumulate(np.minimum(tail, power[first - 5]))
    swells = (tail > 3 * lowest + 0.003 * before.mean()).any()
    # A piece that has an ending holds its last chord, where a loop plays on up to the bar line.
    played = features.rises.sum(axis=1) ** 2
    plays_on = played[max(first - 2 * second, 0) : first].mean() > 0.4 * played[:first].mean()
    return plays_on and not swells and tail[second // 2 :][:second].sum() < 0.25 * before.sum()


def _may_be_in_time(take: HeardTake, cut: Cut) -> bool:
    """A quick test: whether it is near to whole half beats, at the usual tempo or along the tracked beats."""
    if not take.grid or len(take.grid.beats_s) < 32:
        return True
    seconds, beats_s, unit_s = cut.frames / take.clip.rate, take.grid.beats_s, take.grid.metre.beat_s / 2
    return min(off_whole_s(s, unit_s) for s in (seconds, seconds - (beats_s[-3] - beats_s[2]))) < ROUGHLY_S


def _is_measured_out(timing: Timing | None) -> bool:
    """Whether it is whole bars more exactly than an excerpt is likely to be by chance."""
    if not timing:
        return True
    beats = round(timing.seconds / timing.beat_s)
    is_round = abs(_at_round_tempo_s(timing.seconds, beats) - timing.seconds) < EXACT_S
    return not length(timing, Limits()).blocks and (is_round or abs(timing.slip_s) < LEAST_CHANCE_SLIP_S)


def _at_round_tempo_s(seconds: float, beats: int) -> float:
    """Sequencers are nearly always set to a whole number of beats a minute."""
    return 60 * beats / max(1, round(60 * beats / seconds))


def _has_full_ends(loop: Clip) -> bool:
    edge = loop.rate // 2
    quieter = min(_swing(loop.samples[:, :edge]), _swing(loop.samples[:, -edge:]))
    return quieter >= _power(loop.samples) * 10 ** (-LOOP_EDGE_DB / 10)


def _dips(features: Features) -> bool:
    """Whether the wrap is much quieter than any other moment."""
    around = np.roll(features.power, 8)
    return bool(len(around) > 16 and around[:16].min() < 0.25 * around[16:].min())


def _is_excerpt(played: Playback) -> bool:
    """Whether the waveform breaks at the wrap in mid-sound. An excerpt may be whole bars by chance.

    A loop with a beat may break there too, but then it starts from rest or on a hit.
    """
    loop = played.clip
    size, rms = round(SEAM_S * loop.rate), _power(loop.samples) ** 0.5
    head, tail = loop.samples[:, :size], loop.samples[:, -size:]
    broken = _bends(loop.samples[:, [-2, -1, 0, 1]]) > 2 * max(_bends(head), _bends(tail), INAUDIBLE * rms)
    opens = np.abs(head[:, 0]).max() < AT_REST * rms or head.std() > 2 * tail.std()
    return broken and not (opens and played.timing)


def _bends(samples: Samples) -> float:
    return float(np.abs(np.diff(samples, 2)).max())


def _power(samples: Samples) -> float:
    return float(np.vecdot(samples, samples).sum()) / samples.size


def _swing(samples: Samples) -> float:
    """The power about the mean, so that silence which sits off centre is still silence."""
    return float(samples.var(axis=1).mean())
