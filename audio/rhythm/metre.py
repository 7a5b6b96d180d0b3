"""Estimates tempo and metre, from the lags at which attacks and notes repeat.

Audio seldom settles these alone: 80 BPM with busy eighths is also 160. So the answer is every reading that
fits, best first, and callers choose among the close ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from audio.clip import Samples
from audio.correlation import Curve, at, correlation_by_lag, lagged_sums, local_peaks, peak_position
from audio.features import SLOW, Features
from audio.rhythm.beat_model import beat_chances

BPM_GRID = np.geomspace(48, 230, 1600)
BAR_LENGTHS = (4, 3, 5, 7)
READINGS_EACH = 16
LONGEST_LAG_S = 24
USUAL_RISE = 0.122
# Log odds for each unit of evidence, from `bench/fit_rhythm.py`. `bench/fit_takes.py` refits those that
# choose between a tempo and its double.
WEIGHTS = {
    "rhythm beats": 4.7,
    "rhythm bars": 2.0,
    "beat beats": -0.1,
    "beat bars": -4.2,
    "bar line beats": 0.9,
    "bar line bars": 2.4,
    "beat halves": -1.2,
    "beat thirds": -0.2,
    "odd beats": 1.9,
    "half bars": -1.5,
    "next bar": 2.0,
    "next beat": 1.0,
    "phrases": 1.3,
    "halves": 2.5,
    "thirds": 1.2,
    "quarters": 5.5,
    "rivals": 2.0,
    "best bars": 3.7,
    "best phrase": 1.5,
    "faster": 0.6,
    "faster and sharper": 3.4,
    "far from 120 BPM": -4.4,
    "triple": -2.2,
    "uneven": -4.5,
}
# Noise, speech and rubato solos repeat with a correlation under 0.05; metrical music over 0.1.
LEAST_SALIENCE = 0.06
# In less audio than this, scattered chimes line up by chance, so more is asked, up to so many times.
SURE_AFTER_S = 30
MOST_DOUBT = 3
# Pads and drones measure under 0.004, or 0.019 if they throb; the softest music with a beat 0.024.
LEAST_PUNCH = 0.02
# Takes drift up to 3% from the prompted tempo. The bonuses are log odds: enough to settle an octave
# or a close call, and too little to overrule clear audio.
HINT_REACH = 0.06
TEMPO_HINT_BONUS = 5.0
METRE_HINT_BONUS = 3.5
# One beat in terms of another that listeners confuse with it: an octave, a dotted one or a triplet.
# The audio fits both, so between such counts a hint has nearly the last word.
RELATED_BEATS = tuple(map(Fraction, ("1", "1/2", "2", "2/3", "3/2", "3/4", "4/3")))
RELATED_HINT_BONUS = 9.0


@dataclass(frozen=True)
class Metre:
    """One way to count the music. `score` is its log odds, against other readings of the same audio."""

    beat_s: float
    beats_per_bar: int
    score: float
    ternary: bool = False

    @property
    def bpm(self) -> float:
        """The tempo in beats a minute."""
        return 60 / self.beat_s

    @property
    def bar_s(self) -> float:
        """The length of a bar."""
        return self.beat_s * self.beats_per_bar

    def fits(self, bpm: float | None) -> bool:
        """Whether the tempo is as near to `bpm` as a take keeps to its prompt."""
        return bool(bpm and abs(self.bpm / bpm - 1) < HINT_REACH)


def read_metres(features: Features, leniency: float = 1.0) -> list[Metre]:
    """Returns every metre that fits, best first, or none with no pulse. Low `leniency` takes a faint one."""
    saliences = {}
    for per_bar, beats_s, terms in evidence(features):
        scores = np.sum([weight * terms[name] for name, weight in WEIGHTS.items()], axis=0)
        rows = zip(beats_s, scores, terms["thirds"] > terms["halves"], terms["salience"], strict=True)
        for beat_s, score, ternary, salience in rows:
            saliences[Metre(float(beat_s), per_bar, float(score), bool(ternary))] = salience
    readings = sorted(saliences, key=lambda metre: -metre.score)
    least = LEAST_SALIENCE * min(max(1, SURE_AFTER_S / features.seconds), MOST_DOUBT)
    if not readings or saliences[readings[0]] < leniency * least:
        return []
    return readings if _punch(features, readings[0]) >= leniency * LEAST_PUNCH else []


def _punch(features: Features, metre: Metre) -> float:
    """The size, in nepers, of the part of the attacks that repeats and is shared across the spectrum.

    Detuned pads beat very regularly, but softly and each partial in its own time.
    """
    periods, per_bar = np.array([metre.beat_s / features.step_s]), metre.beats_per_bar
    multiples = [*range(1, 9), *[per_bar, 2 * per_bar, 4 * per_bar] * 3]
    punches = []
    for rows, fineness in ((features.averaged(features.attacks, 3), 1), (features.note_attacks, SLOW)):
        shared = rows.mean(axis=1, keepdims=True)
        repeats = correlation_by_lag(lagged_sums(shared, fineness))[: _reach(features)]
        punches.append(float(shared.std() * np.sqrt(_mean_at(repeats, periods, multiples)[0].clip(0))))
    return max(punches)


def _reach(features: Features) -> int:
    """The longest lag, in steps, that enough of the audio spans."""
    return min(round(0.6 * features.steps), round(LONGEST_LAG_S / features.step_s))


def evidence(features: Features) -> Iterator[tuple[int, Curve, dict[str, Curve]]]:
    """Yields, for each length of bar, the beat lengths worth weighing and the cues for each."""
    reach = _reach(features)
    rhythm = (correlation_by_lag(features.attack_sums) + correlation_by_lag(features.note_sums))[:reach] / 2
    grid = 60 / BPM_GRID / features.step_s
    grid = grid[grid < reach - 1]
    if len(grid) < 3:
        return
    scale = max(rhythm[round(grid[-1] / 2) :].max(), 1e-6)
    chances = beat_chances(features)
    curves = {
        "rhythm": rhythm / scale,
        "beat": _slow_repeats(features, chances[:, :1], 75)[:reach],
        "bar line": _slow_repeats(features, chances[:, 1:], 150)[:reach],
    }
    notes = correlation_by_lag(features.note_sums)[:reach]
    on_beats = _mean_at(rhythm, grid, range(1, 9))
    # Music with soft onsets is more often slow.
    sharpness = np.log(features.rises.mean() / USUAL_RISE + 1e-9).clip(-0.5, 0.3)
    for per_bar in BAR_LENGTHS:
        salience = (on_beats + _mean_at(rhythm, grid, (per_bar, 2 * per_bar, 4 * per_bar), on_beats)) / 2
        peaks = local_peaks(salience)
        peaks = peaks[np.argsort(-salience[peaks])[:READINGS_EACH]]
        periods = at(grid, np.array([peak_position(salience, peak) for peak in peaks]))
        octaves = np.log2(0.5 / (periods * features.step_s))
        priors = {
            "faster": octaves,
            "faster and sharper": octaves * sharpness,
            "far from 120 BPM": octaves**2,
            "triple": np.full(len(peaks), float(per_bar == 3)),
            "uneven": np.full(len(peaks), float(per_bar > 4)),
        }
        terms = (
            _terms(curves, periods, per_bar)
            | _strongest(notes, periods * per_bar)
            | priors
            | {"salience": salience[peaks]}
        )
        yield per_bar, periods * features.step_s, terms


def _terms(curves: dict[str, Curve], periods: Curve, per_bar: int) -> dict[str, Curve]:
    """How well each curve repeats at each count's lags. One too long to show tips nothing."""
    terms = {}
    for name, curve in curves.items():
        beats = _mean_at(curve, periods, [beat for beat in range(1, 2 * per_bar) if beat % per_bar])
        terms[f"{name} beats"] = beats
        terms[f"{name} bars"] = _mean_at(curve, periods, (per_bar, 2 * per_bar), beats)
    rhythm, beats = curves["rhythm"], terms["rhythm beats"]
    # Where the same music would repeat if its bar were another length, or its beat a dotted one.
    rivals = (
        (3, 6, 12) if per_bar != 3 else (2, 4, 8, 16),
        (8 / 3, 16 / 3, 32 / 3) if per_bar < 5 else (4, 8, 16),
    )
    return terms | {
        "beat halves": _mean_at(curves["beat"], periods, (1 / 2, 3 / 2, 5 / 2)),
        "beat thirds": _mean_at(curves["beat"], periods, (1 / 3, 2 / 3, 4 / 3, 5 / 3)),
        "odd beats": _mean_at(curves["beat"], periods, (1, 3)),
        "half bars": _mean_at(curves["bar line"], periods, (per_bar / 2, 3 * per_bar / 2)),
        "next bar": _mean_at(curves["bar line"], periods, (per_bar,), terms["bar line beats"]),
        "next beat": _mean_at(rhythm, periods, (1,)),
        "phrases": _mean_at(rhythm, periods, (4 * per_bar,), terms["rhythm bars"]),
        "halves": _mean_at(rhythm, periods, (1 / 2, 3 / 2, 5 / 2)),
        "thirds": _mean_at(rhythm, periods, (1 / 3, 2 / 3, 4 / 3, 5 / 3)),
        "quarters": _mean_at(rhythm, periods, (1 / 4, 3 / 4, 5 / 4, 7 / 4)),
        "rivals": np.max([_mean_at(rhythm, periods, lags, beats) for lags in rivals], axis=0),
    }


def _strongest(repeats: Curve, bars: Curve) -> dict[str, Curve]:
    """How near the notes come to their strongest repeat, at any count of bars and at 2, 4, 8 or 16."""
    counts = np.arange(1, 33)
    lags = np.outer(counts, bars)
    shares = at(repeats, lags) * (lags < len(repeats) - 1) / max(repeats[len(repeats) // 10 :].max(), 0.05)
    shares = shares.clip(0, 1) ** 2
    return {"best bars": shares.max(axis=0), "best phrase": shares[[1, 3, 7, 15]].max(axis=0)}


def hinted(readings: list[Metre], bpm: float | None, beats_per_bar: int | None) -> list[Metre]:
    """Ranks the readings again, best first, after those that agree with the hints have gained a little."""
    candidates = readings + [other for metre in readings for other in _regrouped(metre, beats_per_bar)]
    scored = []
    for metre in candidates:
        # Prompts give the tempo of 6/8 in eighths, quarters or dotted quarters.
        compound = beats_per_bar == 6 and (metre.beats_per_bar, metre.ternary) in ((2, True), (3, False))
        fits_tempo = metre.fits(bpm)
        fits_metre = metre.beats_per_bar == beats_per_bar or (compound and fits_tempo)
        # Music that ignored the prompted tempo may have ignored the metre too.
        trust = 1.0 if fits_tempo or not bpm else 0.4
        bonus = TEMPO_HINT_BONUS * fits_tempo + METRE_HINT_BONUS * trust * fits_metre
        scored.append(replace(metre, score=metre.score + bonus))
    scored += [
        rival for metre in readings if metre.fits(bpm) for rival in _rival(metre, readings[0], beats_per_bar)
    ]
    return sorted(scored, key=lambda metre: -metre.score)


def _rival(metre: Metre, best: Metre, beats_per_bar: int | None) -> Iterator[Metre]:
    """The hinted count, where its beat is related to the one measured.

    Any bar can be split in three, so a count that only does that to the measured bar shows nothing.
    """

    def splits(per_bar: int) -> bool:
        return abs(per_bar * metre.beat_s / best.bar_s - 1) < 0.01

    per_bar = beats_per_bar or (4 if splits(metre.beats_per_bar) else metre.beats_per_bar)
    if any(abs(metre.bpm / best.bpm / ratio - 1) < 0.01 for ratio in RELATED_BEATS[1:]) and not splits(
        per_bar
    ):
        yield replace(metre, beats_per_bar=per_bar, score=metre.score + RELATED_HINT_BONUS)


def _regrouped(metre: Metre, beats_per_bar: int | None) -> Iterator[Metre]:
    """Counts that sound the same: 4/4 as two bars of 2/4, and 12/8 or a pair of 3/8 bars as 6/8."""
    if metre.beats_per_bar == 4 and (beats_per_bar == 2 or (beats_per_bar == 6 and metre.ternary)):
        yield replace(metre, beats_per_bar=2)
    if metre.beats_per_bar == 4 and beats_per_bar == 6 and metre.ternary:
        yield Metre(metre.beat_s / 3, 6, metre.score)
    if metre.beats_per_bar == 3 and beats_per_bar == 6:
        yield replace(metre, beats_per_bar=6)
        yield Metre(metre.beat_s / 2, 6, metre.score)


def _slow_repeats(features: Features, rows: Samples, local_rows: int) -> Curve:
    """Correlation by lag in steps, of rows in slow steps less their local mean."""
    return correlation_by_lag(lagged_sums(rows - features.averaged(rows, local_rows), SLOW))


def _mean_at(
    repeats: Curve, periods: Curve, multiples: Sequence[float], otherwise: Curve | float = 0.0
) -> Curve:
    """The mean of `repeats` at those multiples of each period that it reaches."""
    lags = np.outer(multiples, periods)
    reached = lags < len(repeats) - 1
    means = (at(repeats, lags) * reached).sum(axis=0) / reached.sum(axis=0).clip(1)
    return np.where(reached.any(axis=0), means, otherwise)
