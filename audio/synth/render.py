"""Plays a piece, as a take with a generator's faults or as a perfect loop."""

import math
from dataclasses import dataclass

import numpy as np

from audio.clip import Clip, Samples
from audio.synth.instruments import drum, note
from audio.synth.score import Event, Piece, compose

PEAK = 0.8
ECHOES = ((0.023, 0.2), (0.041, -0.15), (0.071, 0.1))
LONGEST_NOTE_S = 15


@dataclass(frozen=True)
class Faults:
    """What a generator gets wrong in a take.

    `drift` is the tempo's change over the take (0.01 is 1%). The intro is quiet and has no drums.
    """

    lead_in_s: float = 0.0
    intro_s: float = 0.0
    fade_s: float = 0.0
    drift: float = 0.0


NO_FAULTS = Faults()


@dataclass(frozen=True)
class SynthTake:
    """A synthesised take and the times of its beats, of which the first is a downbeat."""

    clip: Clip
    beats_s: np.ndarray


def synthesise_take(
    piece: Piece, seconds: float, faults: Faults = NO_FAULTS, rate: int = 48_000
) -> SynthTake:
    """Plays a piece for so long, as a generator with those faults would."""
    bars = math.ceil(seconds * piece.bpm * (1 + abs(faults.drift)) / 60 / piece.beats_per_bar) + 1
    periods = 60 / (piece.bpm * (1 + faults.drift * np.linspace(-0.5, 0.5, bars * piece.beats_per_bar)))
    beats_s = faults.lead_in_s + np.concatenate([[0], np.cumsum(periods)])
    intro_beats = np.searchsorted(beats_s, faults.lead_in_s + faults.intro_s)
    events = [event for event in compose(piece, bars) if event.pitch or event.beat >= intro_beats]
    samples = _play(piece, events, beats_s, rate)[:, : round(seconds * rate)]
    if intro := min(round((faults.lead_in_s + faults.intro_s) * rate), samples.shape[1]):
        samples[:, :intro] *= np.linspace(0.1 if faults.intro_s else 1, 1, intro, dtype=np.float32)
    if fade := min(round(faults.fade_s * rate), samples.shape[1]):
        samples[:, -fade:] *= np.linspace(1, 0, fade, dtype=np.float32) ** 2
    return SynthTake(_at_peak(samples, rate), beats_s[beats_s < seconds])


def synthesise_loop(piece: Piece, bars: int, rate: int = 48_000) -> Clip:
    """Plays whole bars from a downbeat, with the last notes ringing on into the start."""
    beats_s = np.arange(bars * piece.beats_per_bar + 1) * 60 / piece.bpm
    frames = round(beats_s[-1] * rate)
    played = _play(piece, compose(piece, bars), beats_s, rate)
    padded = np.pad(played, ((0, 0), (0, -played.shape[1] % frames)))
    return _at_peak(padded.reshape(2, -1, frames).sum(axis=1), rate)


def _play(piece: Piece, events: list[Event], beats_s: np.ndarray, rate: int) -> Samples:
    mix = np.zeros((2, round((beats_s[-1] + LONGEST_NOTE_S) * rate)), np.float32)
    starts = np.interp([event.beat for event in events], np.arange(len(beats_s)), beats_s)
    for event, start_s in zip(events, starts, strict=True):
        if event.pitch is None:
            sound = drum(event.instrument, rate)
        else:
            sound = note(event.instrument, event.pitch, round(event.beats * 60 / piece.bpm, 2), rate)
        first = round(start_s * rate)
        for channel, side in zip(mix, (-1, 1), strict=True):
            channel[first : first + len(sound)] += sound * np.float32(event.level * (1 + side * event.pan))
    dry = mix.copy()
    for delay_s, level in ECHOES:
        delay = round(delay_s * rate)
        mix[::-1, delay:] += np.float32(level) * dry[:, :-delay]
    return mix


def _at_peak(samples: Samples, rate: int) -> Clip:
    return Clip(samples * np.float32(PEAK / np.abs(samples).max()), rate)
