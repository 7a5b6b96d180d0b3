"""The calm layer: the same music with its percussion drawn back and its top softened.

Each frequency is only ever turned down, and never delayed. So the layer stays in phase with the mix, and any
blend of the two is free of comb filtering.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import spectra

WINDOW_S = 0.043
OVERLAP = 4
# Sound that does not last for 2 ** this many steps, about a third of a second, counts as percussion.
SUSTAIN_DOUBLINGS = 5
# What is left of the percussion, as a share of its amplitude.
PERCUSSION_SHARE = 0.2
# The top is 6 dB down here, and falls by 12 dB an octave beyond.
CORNER_HZ = 2000
# More steps than the filter reaches, and how many it is given at once, which bounds its memory.
CONTEXT_STEPS = 48
STEPS_AT_ONCE = 1024
JOIN_S = 0.01


def calm_loop(loop: Clip) -> Clip:
    """Filters a loop round its wrap."""
    context = CONTEXT_STEPS * _step_frames(loop.rate)
    played = _filtered(np.pad(loop.samples, ((0, 0), (2 * context, context)), mode="wrap"), loop.rate)
    # The filter's steps need not fit the loop, so its end fades into what leads up to its start.
    return _leading_into(played[:, 2 * context : -context], played[:, : 2 * context], loop.rate)


def calm_intro(intro: Clip, loop: Clip, calm: Clip) -> Clip:
    """Filters an intro so that it runs into `calm`, the filtered `loop`."""
    played = np.concatenate([intro.samples, loop.samples[:, : loop.rate]], axis=1)
    return _leading_into(_filtered(played, loop.rate)[:, : intro.frames], calm.samples, loop.rate)


def calm_ending(ending: Clip, loop: Clip, calm: Clip) -> Clip:
    """Filters an ending so that it follows `calm`, the filtered `loop`."""
    played = np.concatenate([loop.samples[:, -loop.rate :], ending.samples], axis=1)
    backwards = _filtered(played, loop.rate)[:, : -ending.frames - 1 : -1]
    return Clip(_leading_into(backwards, calm.samples[:, ::-1], loop.rate).samples[:, ::-1].copy(), loop.rate)


def _leading_into(samples: Samples, other: Samples, rate: int) -> Clip:
    """The samples, with their last moments faded into the last of `other`."""
    frames, joined = round(JOIN_S * rate), samples.copy()
    rising = np.sin(np.linspace(0, np.pi / 2, frames, dtype=np.float32)) ** 2
    joined[:, -frames:] += rising * (other[:, -frames:] - samples[:, -frames:])
    return Clip(joined, rate)


def _step_frames(rate: int) -> int:
    return (1 << round(float(np.log2(WINDOW_S * rate)))) // OVERLAP


def _filtered(samples: Samples, rate: int) -> Samples:
    step = _step_frames(rate)
    context, block = CONTEXT_STEPS * step, STEPS_AT_ONCE * step
    padded = np.pad(samples, ((0, 0), (context, context + -samples.shape[1] % step)))
    blocks = (padded[:, first : first + block + 2 * context] for first in range(0, samples.shape[1], block))
    done = [_masked(one, step, rate)[:, context:-context] for one in blocks]
    return np.concatenate(done, axis=1)[:, : samples.shape[1]]


def _masked(samples: Samples, step: int, rate: int) -> Samples:
    """Turns each bin of a short-time spectrum down to the level that it sustains, alike in every channel."""
    size = OVERLAP * step
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    bins = spectra(sliding_window_view(samples, size, axis=1)[:, ::step] * window)
    level = np.abs(bins).sum(axis=0) + np.float32(1e-12)
    # Taken over neighbouring bins, since a mask that is decided bin by bin warbles.
    kept, whole = (
        sliding_window_view(np.pad(x, ((0, 0), (1, 1))), 3, axis=1) for x in (_sustained(level), level)
    )
    mask = PERCUSSION_SHARE + (1 - PERCUSSION_SHARE) * kept.sum(axis=2) / whole.sum(axis=2)
    softening = 1 / (1 + np.square(np.fft.rfftfreq(size, 1 / rate) / CORNER_HZ)).astype(np.float32)
    windows = np.fft.irfft(bins * (mask * softening), norm="ortho") * (window * step / (window @ window))
    result = np.zeros((len(samples), samples.shape[1] // step, step), np.float32)
    for place in range(OVERLAP):
        result[:, place : place + windows.shape[1]] += windows[..., place * step : (place + 1) * step]
    return result.reshape(len(samples), -1)


def _sustained(level: Samples) -> Samples:
    """The highest level that each bin keeps up for the whole of some stretch that holds this step."""
    lasting = level.copy()
    for doubling in range(SUSTAIN_DOUBLINGS):
        lasting[: -(1 << doubling)] = np.minimum(lasting[: -(1 << doubling)], lasting[1 << doubling :])
    for doubling in range(SUSTAIN_DOUBLINGS):
        lasting[1 << doubling :] = np.maximum(lasting[1 << doubling :], lasting[: -(1 << doubling)])
    return lasting
