"""Rates a wrap by how alike the take is at its two cut points.

A wrap swaps the music at the end for the music at the start, so it goes unnoticed when the seconds around
both places match. Positions here are rows, which are the features' slow steps.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from audio.clip import Samples
from audio.correlation import Curve
from audio.features import SLOW, Features, unit_rows
from checks.wrap.match import HARMONY_CORRELATION, LEVEL_STEP_DB

CONTEXT_S = 3.5
# Shares of a likeness of 1. Timbre takes away from it, by its mean squared distance in nepers.
HARMONY_SHARE = 0.45
NOTES_SHARE = 0.25
ATTACKS_SHARE = 0.3
TIMBRE_COST = 0.25
# A wrong chord is heard however well all else fits, so harmony under this correlation costs extra.
SAME_CHORDS = 0.75
WRONG_CHORD_COST = 2.0
# With the loop at -14 LUFS, about the -50 dBFS that the `silence` check counts.
SILENT_UNDER_BODY_DB = 32
# A wrap is even if the seconds on its two sides differ by no more than these: overall, and in the bass,
# the middle and the treble. A band that lies far under the whole counts as that level.
SIDE_S = 4.0
EVEN_DB = np.array([4, 12, 12, 12], np.float32)
FIRST_BANDS = (0, 2, 16)
MASKED_DB = 35


class Comparison:
    """A take's features, laid out so that many pairs of places can be compared at once.

    `level_db` is the level around each row, and `body_db` the usual level of the music.
    """

    def __init__(self, features: Features) -> None:
        self.row_s = features.step_s * SLOW
        self.rows = features.steps // SLOW
        self._reach = round(CONTEXT_S / self.row_s)
        self._window = np.sqrt(np.hanning(2 * self._reach + 3)[1:-1], dtype=np.float32)
        self._window /= self._window.sum()
        chroma = features.harmony
        self._harmony = unit_rows(chroma - chroma.mean(axis=1, keepdims=True))
        notes = NOTES_SHARE**0.5 * self._steadied(features, features.note_attacks)
        attacks = ATTACKS_SHARE**0.5 * self._steadied(
            features, features.averaged(features.attacks, 5)[::SLOW]
        )
        timbre = (features.timbre - features.timbre.mean(axis=0)) * (TIMBRE_COST / attacks.shape[1]) ** 0.5
        # The last three parts multiply out to minus the squared distance between two timbres.
        square, one = -np.vecdot(timbre, timbre)[:, None], np.ones((self.rows, 1), np.float32)
        self._at_start = np.hstack([notes, attacks, 2 * timbre, square, one])
        self._at_end = np.hstack([notes, attacks, timbre, one, square])

        power = features.averaged(features.power, SLOW)[::SLOW]
        self._wide_db, self.level_db = (
            _decibels(features.averaged(power, round(seconds / self.row_s))) for seconds in (6, 1.5)
        )
        self._before, self._after = _side_levels(features)
        self.body_db = float(np.percentile(self.level_db[self.level_db > self.level_db.max() - 35], 65))
        self._silent_rows = np.cumsum(_decibels(power) < self.body_db - SILENT_UNDER_BODY_DB)

    def likeness(self, starts: np.ndarray, lags: np.ndarray) -> tuple[Samples, Curve]:
        """Returns how alike each start is to the place each lag later, and how surely `wrap_match` would
        fail.

        Both are shaped (starts, lags) and reach 1 at most. The starts ascend, and the lags are consecutive.
        """
        harmony = self._mean_products(self._harmony, self._harmony, starts, lags)
        rest = self._mean_products(self._at_start, self._at_end, starts, lags)
        step_db = self._wide_db.take(starts[:, None] + lags, mode="clip") - self._wide_db.take(
            starts[:, None], mode="clip"
        )
        mismatch = np.maximum((1 - harmony) / (1 - HARMONY_CORRELATION), np.abs(step_db) / LEVEL_STEP_DB)
        likeness = rest + HARMONY_SHARE * harmony - WRONG_CHORD_COST * (SAME_CHORDS - harmony).clip(0)
        return likeness, (5 * (mismatch - 0.9)).clip(0, 1)

    def level_cost(self, starts: np.ndarray, ends: np.ndarray) -> Curve:
        """Returns what each cut loses for a step in level, for lying in a fade, and for holding silence."""
        starts, ends = starts.clip(0, self.rows - 1), ends.clip(0, self.rows - 1)
        wide, near = (np.abs(level[starts] - level[ends]) for level in (self._wide_db, self.level_db))
        quiet = self.body_db - np.minimum(self.level_db[starts], self.level_db[ends])
        silent = (self._silent_rows[ends] - self._silent_rows[starts]) / (ends - starts + 1)
        return np.asarray(
            0.01 * (wide + near)
            + 0.15 * (wide - 1.5).clip(0) ** 2
            + 0.02 * (quiet - 5).clip(0)
            + 5 * (silent - 0.06).clip(0)
            + 0.4 * (self.unevenness(starts, ends).max(axis=0) - 0.75).clip(0, 2)
        )

    def unevenness(self, starts: np.ndarray, ends: np.ndarray) -> Samples:
        """Returns the steps in level from each end to its start: overall, then in each band. Even is under
        1.
        """
        return np.asarray(
            np.abs(self._after.take(starts, 1, mode="clip") - self._before.take(ends, 1, mode="clip"))
        )

    def _steadied(self, features: Features, rows: Samples) -> Samples:
        """Scaled by the local spread, so that their products are correlations."""
        power = features.averaged(np.vecdot(rows, rows), self._reach)
        return np.asarray(rows / np.sqrt(power + 0.02 * power.mean() + 1e-12)[:, None])

    def _mean_products(self, left: Samples, right: Samples, starts: np.ndarray, lags: np.ndarray) -> Samples:
        first, last = starts[0] - self._reach, starts[-1] + self._reach + 1
        products = padded_slice(left, first, last) @ padded_slice(right, first + lags[0], last + lags[-1]).T
        down, along = products.strides
        by_lag = as_strided(products, (len(products), len(lags)), (down + along, along), writeable=False)
        return np.array([self._window @ by_lag[row : row + len(self._window)] for row in starts - starts[0]])


def padded_slice(rows: Samples, first: int, last: int) -> Samples:
    """Returns the rows from `first` up to `last`, with zeros beyond either end."""
    padded = np.zeros((last - first, *rows.shape[1:]), np.float32)
    inside = rows[max(first, 0) : max(last, 0)]
    padded[max(-first, 0) :][: len(inside)] = inside
    return padded


def _decibels(power: Samples) -> Samples:
    return np.asarray(10 * np.log10(power.clip(1e-6 * power.mean() + 1e-30)))


def _side_levels(features: Features) -> tuple[Samples, Samples]:
    """Returns the levels before and after each row, (4, rows), in units of what an even wrap allows."""
    bands = np.add.reduceat(np.square(features.bands), FIRST_BANDS, axis=1)
    bands = bands.reshape(-1, SLOW, len(FIRST_BANDS)).mean(axis=1)
    power = np.column_stack([bands.sum(axis=1), bands])
    floor = power[:, 0].mean() * 10 ** (-MASKED_DB / 10) + 1e-30
    before, after = features.sides(power, min(SIDE_S, features.seconds / 2))
    return (10 * np.log10(before.clip(floor)) / EVEN_DB).T, (10 * np.log10(after.clip(floor)) / EVEN_DB).T
