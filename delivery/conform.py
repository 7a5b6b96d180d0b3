"""Brings a track's pieces to the rate and channels that are asked for, so that they still join."""

import numpy as np
import soxr

from audio.clip import Clip, Samples

HALF_POWER = 0.5**0.5
# ITU-R BS.775's downmix in FFmpeg's channel order: each channel's share of (left, right). LFE is dropped.
_SHARES = {
    "L": (1, 0),
    "R": (0, 1),
    "C": (HALF_POWER,) * 2,
    "l": (HALF_POWER, 0),
    "r": (0, HALF_POWER),
    "-": (0, 0),
}
_LAYOUTS = {3: "LRC", 4: "LRlr", 5: "LRClr", 6: "LRC-lr", 7: "LRC-Clr", 8: "LRC-lrlr"}
# Several times the reach of the resampler's filter.
CONTEXT_FRAMES = 8192


def mixed_down(clip: Clip) -> Clip:
    """Mixes surround sound down to stereo, since Godot imports nothing wider. Mono and stereo stay."""
    if clip.channels <= 2:
        return clip
    shares = np.array([_SHARES[channel] for channel in _LAYOUTS[clip.channels]], np.float32)
    return Clip(shares.T @ clip.samples, clip.rate)


def resample_loop(loop: Clip, rate: int) -> Clip:
    """Resamples a loop by the ratio of two whole lengths, so that the result still repeats exactly."""
    if loop.rate == rate:
        return loop
    wrapped = np.pad(loop.samples, ((0, 0), (CONTEXT_FRAMES, CONTEXT_FRAMES)), mode="wrap")
    return Clip(_from_loop_start(wrapped, loop, rate)[:, : _frames_at(loop, rate)], rate)


def resample_intro(intro: Clip, loop: Clip, rate: int) -> Clip:
    """Resamples an intro in step with its loop, by filling it up with silence to whole loops."""
    if loop.rate == rate:
        return intro
    rounds, frames = -(-intro.frames // loop.frames), _frames_at(loop, rate)
    silence = np.zeros((loop.channels, CONTEXT_FRAMES + rounds * loop.frames - intro.frames), np.float32)
    played = np.concatenate([silence, intro.samples, loop.samples[:, :CONTEXT_FRAMES]], axis=1)
    first = rounds * frames - intro.frames * frames // loop.frames
    return Clip(_from_loop_start(played, loop, rate)[:, first : rounds * frames], rate)


def resample_ending(ending: Clip, loop: Clip, rate: int) -> Clip:
    """Resamples an ending as it follows its loop."""
    if loop.rate == rate:
        return ending
    last = loop.samples.take(range(-CONTEXT_FRAMES, 0), axis=1, mode="wrap")
    played = np.concatenate([last, ending.samples, np.zeros_like(last)], axis=1)
    frames = ending.frames * _frames_at(loop, rate) // loop.frames
    return Clip(_from_loop_start(played, loop, rate)[:, :frames], rate)


def _frames_at(loop: Clip, rate: int) -> int:
    return round(loop.frames * rate / loop.rate)


def _from_loop_start(played: Samples, loop: Clip, rate: int) -> Samples:
    """Resampled at the loop's ratio, without the `CONTEXT_FRAMES` that `played` opens with."""
    frames = _frames_at(loop, rate)
    skipped = round(CONTEXT_FRAMES * frames / loop.frames)
    return np.stack([soxr.resample(channel, loop.frames, frames, "HQ")[skipped:] for channel in played])
