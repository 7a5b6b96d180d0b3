"""Synthesised music with known beats, made once and at a low rate so that tests stay quick."""

from functools import cache

import numpy as np

from audio.clip import Clip
from audio.loudness import Level, integrated_lufs, true_peak_dbtp
from audio.synth.render import Faults, synthesise_loop, synthesise_take
from audio.synth.score import Piece
from checks.playback import Playback
from checks.suite import run_checks

RATE = 16_000


@cache
def take_of(style="folk", bpm=112, beats_per_bar=4, drift=0.0, seconds=70, rate=RATE):
    """With a lead-in, a quiet intro and a fade-out."""
    return synthesise_take(Piece(style, bpm, beats_per_bar), seconds, Faults(0.6, 5, 5, drift), rate)


@cache
def loop_of(style="folk", bpm=120, beats_per_bar=4, bars=16, tonic=0, minor=False):
    return synthesise_loop(Piece(style, bpm, beats_per_bar, tonic, minor), bars, RATE).with_gain(-3)


def clip_of(*channels, rate=RATE):
    return Clip(np.array(channels, np.float32), rate)


def times(seconds, rate=RATE):
    return np.arange(round(seconds * rate)) / rate


def sines(seconds, *hertz, rate=RATE):
    return sum(np.sin(2 * np.pi * each * times(seconds, rate)) for each in hertz) * 0.4 / len(hertz)


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * RATE))


def resized(loop, extra_s):
    """Longer or shorter at its end, with the click smoothed away."""
    frames, ramp = loop.frames + round(extra_s * loop.rate), np.linspace(0, 1, loop.rate // 200)
    samples = loop.samples.take(np.arange(frames), axis=1, mode="wrap")
    samples[:, : len(ramp)] *= ramp
    samples[:, -len(ramp) :] *= ramp[::-1]
    return Clip(samples, loop.rate)


def check_levels(clip, limits):
    """The file checks that need no beat."""
    names = ("silence", "peak", "clipping", "rms", "dc_offset", "edge_levels", "seam_jump")
    return run_checks(names, Playback(clip), limits)


def measure_level(clip):
    return Level(integrated_lufs(clip), true_peak_dbtp(clip))
