"""Refines a rough candidate to exact frames, by lining up its attacks and then its waveforms."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import peak_position, sliding_products
from audio.features import Features
from cutter.compare import padded_slice
from cutter.records import Cut
from cutter.search.rough import Candidate
from cutter.search.scope import Scope
from cutter.take import AnalysedTake

# Attacks are compared for 3 s on each side, in blocks, sliding by up to 60 ms.
BLOCK_STEPS = 25
BLOCKS_EACH_SIDE = 12
SLIDE_STEPS = 6
# The tempo at the end may differ from that at the start by this much.
STRETCHES = np.linspace(-0.02, 0.02, 17)
# Merit for attacks that match exactly, and lost for a tempo that jumps by 1%.
MATCHING_ATTACKS = 0.3
TEMPO_JUMP_COST = 0.08
# How far the end may move to bring the waveforms into phase: too little to feel, or a cycle of the bass.
PHASE_SLIDE_S = 0.002
PULSELESS_PHASE_SLIDE_S = 0.02
KNOT_S = 0.1
# Making up for sides more opposed than this would need a boost of over 3 dB.
LEAST_CORRELATION = -0.5


def align_attacks(features: Features, candidate: Candidate, slide: int = SLIDE_STEPS) -> Candidate:
    """Moves a candidate's end to where the attacks coincide at the wrap, even if the tempo has drifted."""
    start, lag = round(candidate.start_s / features.step_s), round(candidate.seconds / features.step_s)
    half = BLOCK_STEPS * BLOCKS_EACH_SIDE
    reach = slide + int(half * STRETCHES[-1]) + 1
    head = padded_slice(features.attacks, start - half, start + half)
    tail = padded_slice(features.attacks, start + lag - half - reach, start + lag + half + reach)
    products = np.vecdot(sliding_window_view(tail, len(head), axis=0).transpose(0, 2, 1), head)
    blocks = products.reshape(len(products), -1, BLOCK_STEPS).sum(axis=2)
    centres = (np.arange(2 * BLOCKS_EACH_SIDE) + 0.5) * BLOCK_STEPS - half
    slides = reach + np.arange(-slide, slide + 1)[:, None] + STRETCHES[:, None, None] * centres
    lower, part, column = slides.astype(np.int64), slides % 1, np.arange(len(centres))
    along = (1 - part) * blocks[lower, column] + part * blocks[lower + 1, column]
    fits = along.sum(axis=2) / (np.linalg.norm(head) * np.linalg.norm(tail[reach:-reach]) + 1e-9)
    best = int(fits.max(axis=1).argmax())
    seconds = (lag + peak_position(fits[best]) - slide) * features.step_s
    fit = float(fits[best].max())
    merit = candidate.merit + MATCHING_ATTACKS * fit - TEMPO_JUMP_COST * 100 * abs(float(STRETCHES[best]))
    return replace(candidate, seconds=seconds, merit=merit)


def exact_cut(analysed: AnalysedTake, candidate: Candidate, scope: Scope) -> Cut:
    """Makes a cut of a length in `scope`, whose start lies just ahead of its beat's attack."""
    take, rate, metre = analysed.clip, analysed.clip.rate, analysed.metre
    shortest = min(int(np.ceil(scope.shortest_s * rate)), take.frames)
    longest = max(shortest, int(min(scope.longest_s * rate, take.frames)))
    frames = int(np.clip(round(candidate.seconds * rate), shortest, longest))
    start = round(candidate.start_s * rate)
    if metre:
        start = _before_attack(take, start)
    start = calmest_frame(take, int(np.clip(start, 0, take.frames - frames)))
    slide = round((PHASE_SLIDE_S if metre else PULSELESS_PHASE_SLIDE_S) * rate)
    options = range(max(frames - slide, shortest), min(frames + slide, longest, take.frames - start) + 1)
    fade = min(round(analysed.fade_s * rate), start, frames // 4)
    return crossfaded(take, start, start + _in_phase(take, start, fade, options), analysed.fade_s)


def crossfaded(take: Clip, start: int, end: int, seconds: float) -> Cut:
    """Makes a cut at those very frames, with as much of that crossfade as there is room for."""
    fade = min(round(seconds * take.rate), start, (end - start) // 4)
    return Cut(start, end, fade, _correlations(take, start, end, fade))


def calmest_frame(take: Clip, latest: int) -> int:
    """Returns the frame, up to 4 ms earlier, where the waveform is nearest to rest in every channel."""
    first = max(latest - take.rate // 250, 2)
    if first >= latest:
        return latest
    near = take.samples[:, first - 2 : latest + 2]
    steps = sliding_window_view(np.abs(np.diff(near)).max(axis=0), 3).max(axis=1)
    return first + int((steps + 0.25 * np.abs(near[:, 2:-1]).max(axis=0)).argmin())


def waveform_lag(signal: Samples, first: int, size: int, lags: range) -> tuple[int, float]:
    """Returns the lag at which `size` frames from `first` best match earlier ones, and their correlation."""
    later = signal[first : first + size]
    earlier = padded_slice(signal, first - lags[-1], first - lags[0] + len(later))
    shift = int(sliding_products(earlier[None], later[None]).argmax())
    return lags[-1] - shift, _correlation(earlier[shift : shift + len(later)], later)


def _before_attack(take: Clip, beat: int) -> int:
    """A few milliseconds ahead of the sharpest rise near a beat. Sizes here are in milliseconds."""
    size, reach, side = take.rate // 1000, 25, 8
    first = beat - (reach + side) * size
    near = padded_slice(take.samples.T, first, beat + (reach + side) * size + 1)
    energy = np.square(np.diff(near, axis=0)).reshape(2 * (reach + side), -1).sum(axis=1)
    sums = np.convolve(energy + 0.05 * energy.mean() + 1e-20, np.ones(side), "valid")
    growth = sums[side:] / sums[:-side]
    attack = side + int(growth.argmax()) if growth.max() > 2 else reach + side - 5
    return first + (attack - 4) * size


def _in_phase(take: Clip, start: int, fade: int, options: range) -> int:
    """The length at which the two sides of the fade cancel least."""
    if not fade:
        return options[len(options) // 2]
    arriving = take.samples[:, start - fade : start] * np.hanning(fade).astype(np.float32)
    leaving = take.samples[:, start + options[0] - fade : start + options[-1]]
    return options[int(sliding_products(leaving, arriving).argmax())]


def _correlations(take: Clip, start: int, end: int, fade: int) -> tuple[float, ...]:
    if not fade:
        return ()
    knots = max(1, round(fade / take.rate / KNOT_S))
    sides = (np.array_split(take.samples[:, last - fade : last], knots, axis=1) for last in (start, end))
    alike = (_correlation(a, b) for a, b in zip(*sides, strict=True))
    return tuple(round(min(max(value, LEAST_CORRELATION), 1.0), 3) for value in alike)


def _correlation(one: Samples, other: Samples) -> float:
    return float(np.sum(one * other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-20))
