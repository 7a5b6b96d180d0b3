"""Rates a cut as music: whole bars, whole phrases, and a start on a sure downbeat."""

import numpy as np

from audio.correlation import Curve, at, lagged_sums
from audio.features import SLOW, Features, unit_rows
from audio.rhythm.beat_model import beat_chances
from audio.rhythm.beats import Grid

# What each preference is worth, against a likeness of 1 for an exact repeat.
# `bench/fit_takes.py` fits these.
START_WEIGHTS = {"bar line": 0.45, "bar line in each phrase": 0.55, "chord change in each phrase": 0.5}
END_WEIGHT = 0.65
# A cue counts up to so many times its usual size, so that among sure downbeats the better wrap wins.
SURE = 1.15
WHOLE_PHRASES = 0.55
WHOLE_CYCLES = 0.5
EVEN_BONUSES = {2: 0.06, 8: 0.03}
PHRASE_BARS = 4
# Another count of bars is whole phrases where the take repeats so much better at it, as a correlation.
OWN_PHRASE = (0.2, 0.4)
# A length is whole bars if it is within so many beats of them.
WHOLE_BAR_BEATS = 0.17
# Bars are counted along the tracked beats, which follow drift, and at the usual tempo. The two also
# differ where a take skips part of a beat, and a loop that spans such a skip fails `length`.
COUNTS_DIFFER = 1.5


class Phrasing:
    """A take's phrases and downbeats, along its grid of beats."""

    def __init__(self, features: Features, grid: Grid) -> None:
        self.grid, self._by_bars = grid, _worth_by_bars(_repeats_by_bars(features, grid))
        cues = downbeat_cues(features, grid)
        self._as_start = np.sum([weight * cues[name] for name, weight in START_WEIGHTS.items()], axis=0)
        self._as_end = END_WEIGHT * cues["bar line"]

    def worth(self, starts_s: Curve, seconds: Curve) -> Curve:
        """Returns what each cut gains by its start and its count of bars; minus infinity for broken bars."""
        beats_s, index = self.grid.beats_s, np.arange(len(self.grid.beats_s))
        first, last = np.interp(starts_s, beats_s, index), np.interp(starts_s + seconds, beats_s, index)
        tracked, steady = self._of_length(last - first), self._of_length(seconds / self.grid.metre.beat_s)
        worth = np.maximum(tracked, steady) - COUNTS_DIFFER * np.isinf(tracked + steady)
        return np.asarray(worth + at(self._as_start, first) + at(self._as_end, last.round()))

    def _of_length(self, beats: Curve) -> Curve:
        per_bar = self.grid.metre.beats_per_bar
        bars = np.rint(beats / per_bar).astype(np.int64).clip(1)
        is_whole = np.abs(beats - bars * per_bar) < WHOLE_BAR_BEATS
        return np.where(is_whole, self._by_bars.take(bars, mode="clip"), -np.inf)


def _repeats_by_bars(features: Features, grid: Grid) -> Curve:
    """How well the whole take's chords and notes correlate with themselves, so many bars later."""
    row_s, per_bar = features.step_s * SLOW, grid.metre.beats_per_bar
    rows = np.rint((grid.beats_s + grid.metre.beat_s / 2) / row_s).astype(np.int64)
    notes = features.averaged(features.pitches, max(1, round(grid.metre.beat_s / row_s))).take(
        rows, 0, mode="clip"
    )
    played = unit_rows(notes.clip(0) ** 0.7)
    sums = lagged_sums(unit_rows(played - played.mean(axis=0)))
    # Few bars lie that far apart near the take's own length, so they count for less.
    return np.asarray(sums / np.arange(len(sums), 0, -1).clip(8 * per_bar))[::per_bar]


def _worth_by_bars(repeats: Curve) -> Curve:
    """For each count of bars: whole phrases of four, unless the music itself repeats at another count."""
    repeats = np.pad(repeats, (0, PHRASE_BARS))
    bars = np.arange(len(repeats))
    below = bars - bars % PHRASE_BARS
    rivals = np.maximum(repeats[below] * (below > 0), repeats.take(below + PHRASE_BARS, mode="clip"))
    whole = np.where(bars == below, 1, np.interp(repeats - rivals.clip(0), OWN_PHRASE, (0, 0.4)))
    even = sum(worth * (bars % count == 0) for count, worth in EVEN_BONUSES.items())
    return np.asarray(WHOLE_PHRASES * whole + WHOLE_CYCLES * repeats + even)


def downbeat_cues(features: Features, grid: Grid) -> dict[str, Curve]:
    """Returns, for each beat, signs that it opens a bar. They help most where the metre was misread."""
    rows, phrase = grid.beats_s / features.step_s / SLOW, PHRASE_BARS * grid.metre.beats_per_bar
    chances = (
        np.max([at(beat_chances(features)[:, 1], rows + near) for near in (-0.5, 0, 0.5)], axis=0) ** 0.5
    )
    chances /= chances[np.isin(grid.beats_s, grid.bar_starts_s)].mean()
    changes = at(features.change(features.harmony, grid.metre.bar_s), rows)
    return {
        "bar line": chances.clip(max=SURE),
        "bar line in each phrase": _folded(chances, phrase).clip(max=SURE),
        "chord change in each phrase": _folded(changes / (changes.mean() + 1e-3), phrase).clip(max=SURE),
    }


def _folded(values: Curve, period: int) -> Curve:
    """For each value, the mean of all that lie whole periods from it."""
    places = np.arange(len(values)) % period
    return np.asarray((np.bincount(places, values) / np.bincount(places))[places])
