"""Tracks the beats and downbeats of a take, following a tempo that drifts."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.correlation import Curve, at
from audio.features import SLOW, Features
from audio.rhythm.beat_model import beat_chances
from audio.rhythm.metre import Metre

# Tight, because a chain that slips by half a beat does more harm than one that follows rubato badly.
TIGHTNESS = 4000.0
# Twelfths of a beat hold both its sixteenths and its triplets.
TICKS = 12
NEAR_TICKS = (-2, -1, 0, 1, 2)
# Log odds that a bar starts at a tick, for each unit of evidence, from `bench/fit_rhythm.py`.
WEIGHTS = {
    "attack on beats": 0.8,
    "kick on the one": 0.3,
    "kick on beats": -0.3,
    "beat on the one": -0.1,
    "beat on beats": 0.7,
    "bar line on the one": 1.4,
    "bar line on beats": 0.8,
    "bass accent on the one": 0.2,
    "bass accent on beats": 1.3,
    "note change on the one": 0.1,
    "note change on beats": 0.8,
    "chord change on the one": 1.0,
    "chord change on beats": 0.8,
    "short-long": -0.1,
}


@dataclass(frozen=True, eq=False)
class Grid:
    """A take's beats, in seconds, and those of them that open a bar."""

    metre: Metre
    beats_s: Curve
    bar_starts_s: Curve


def find_grid(features: Features, metre: Metre) -> Grid | None:
    """Finds the beats and downbeats in that metre. Returns None if the audio is shorter than a bar."""
    ticks_s, terms = evidence(features, metre)
    if not len(ticks_s):
        return None
    odds = np.sum([weight * terms[name].mean(axis=0) for name, weight in WEIGHTS.items()], axis=0)
    # The tracker may have locked on to the off-beats; the bar line says where the beats are.
    # The slower cues are blurred, so only a tick where the attacks peak is considered.
    attacks = terms["attack on beats"].mean(axis=0)
    peaks = attacks >= np.max([np.roll(attacks, tick) for tick in NEAR_TICKS], axis=0)
    tick = int(np.where(peaks, odds, -np.inf).argmax())
    return Grid(metre, ticks_s[:, tick % TICKS :: TICKS].ravel(), ticks_s[:, tick])


def track_beats(features: Features, beat_s: float) -> np.ndarray:
    """Returns the steps of an even chain of accents, which may be the beats or lie between them."""
    slow = 1.5 * _standard(beat_chances(features)[:, 0]) + 0.5 * _standard(features.accents.sum(axis=1))
    accents = _standard(features.attacks.sum(axis=1)) + at(slow, np.arange(features.steps) / SLOW)
    return _track(_standard(accents), beat_s / features.step_s)


def evidence(features: Features, metre: Metre) -> tuple[Curve, dict[str, Curve]]:
    """Returns tick times, and the cues for a bar line at each tick, all shaped (bars, ticks in a bar)."""
    per_bar, beats = metre.beats_per_bar, track_beats(features, metre.beat_s)
    shape = (len(beats) // per_bar, per_bar * TICKS)
    beats = np.append(beats, beats[-1] + metre.beat_s / features.step_s)
    ticks = at(beats, np.arange(shape[0] * shape[1]) / TICKS).reshape(shape)
    terms = {}
    for name, cue in _cues(features, metre).items():
        here = at(cue, ticks)
        on_beats = np.tile(here.reshape(-1, per_bar, TICKS).mean(axis=1), per_bar)
        terms[f"{name} on the one"], terms[f"{name} on beats"] = here - on_beats, on_beats
    # Beats split evenly or long-short. Short-long means that a swung upbeat was taken for the beat.
    usual = np.broadcast_to(terms["attack on beats"].sum(axis=0) / max(1, shape[0]), shape)
    later = [np.roll(usual, -tick, axis=1) for tick in range(TICKS)]
    terms["short-long"] = 20 * (later[4] - np.max(later[6:10], axis=0).clip(0)).clip(0)
    return ticks * features.step_s, terms


def _cues(features: Features, metre: Metre) -> dict[str, Curve]:
    """Signs of a strong beat, at every step, each scaled to a spread of 1."""
    chances, bass = beat_chances(features), features.accents[:, 0]
    slow = {
        "beat": chances[:, 0],
        "bar line": np.sqrt(chances[:, 1]),
        "bass accent": bass - features.averaged(bass, 25),
        "note change": features.change(features.chroma, 0.25),
        "chord change": features.change(features.chroma, metre.bar_s / 2) ** 2,
    }
    kicks = features.rise(np.sqrt(features.bands[:, :2]))
    quick = {"attack": features.attacks.sum(axis=1), "kick": kicks.sum(axis=1)}
    steps = np.arange(features.steps) / SLOW
    return {name: _standard(features.averaged(curve, 3)) for name, curve in quick.items()} | {
        name: at(_standard(curve), steps) for name, curve in slow.items()
    }


def _standard(curve: np.ndarray) -> Curve:
    return np.asarray((curve - curve.mean()) / (curve.std() + 1e-9), dtype=np.float64)


def _track(accents: Curve, period: float) -> np.ndarray:
    """The chain of steps that gathers most accent at least cost in uneven gaps (Ellis, 2007)."""
    shortest, longest = int(0.9 * period), int(1.1 * period) + 1
    costs = TIGHTNESS * np.log(np.arange(longest, shortest - 1, -1) / period) ** 2
    costs -= costs.min()
    totals = np.zeros(longest + len(accents))
    earlier = sliding_window_view(totals, len(costs))
    gaps = np.empty(len(accents), np.int64)
    # No step depends on another within the shortest gap, so that many are settled at once.
    for first in range(0, len(accents), shortest):
        last = min(first + shortest, len(accents))
        options = earlier[first:last] - costs
        gaps[first:last] = longest - options.argmax(axis=1)
        totals[longest + first : longest + last] = options.max(axis=1) + accents[first:last]
    chain = [len(accents) - 1 - int(totals[: -min(round(period), len(accents)) - 1 : -1].argmax())]
    while (step := chain[-1] - int(gaps[chain[-1]])) >= 0:
        chain.append(step)
    return np.array(chain[::-1])
