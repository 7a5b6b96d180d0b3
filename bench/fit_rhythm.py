"""Fits the weights in audio/rhythm/metre.py and audio/rhythm/beats.py on the output of bench/rhythm_data.py.

    python -m bench.fit_rhythm DATA

It prints them. Both are softmax regressions with a small ridge penalty. Each excerpt is heard only by the
stack of the beat model that was not fitted on it.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from audio.features import Features
from audio.rhythm import beat_model, beats, metre

FOLDS = 3
RIDGES = (0.1, 1.0)


@dataclass(frozen=True)
class Excerpt:
    kind: str
    fold: int
    features: Features
    beats_s: np.ndarray
    downbeats_s: np.ndarray
    per_bar: int


def excerpts(data):
    for path in sorted(data.glob("*.npz")):
        kind, piece, _ = path.stem.split("_")
        with np.load(path) as file:
            features = Features(file["bands"], file["notes"], file["pitches"], float(file["step_s"]), False)
            beats_s, per_bar, first = file["beats_s"], int(file["per_bar"]), int(file["first_downbeat"])
        yield Excerpt(kind, int(piece) % FOLDS, features, beats_s, beats_s[first::per_bar], per_bar)


UNWEIGHED = ("salience",)


def metre_cases(features, beat_s, per_bar):
    """The true count is right, and for half the credit so is twice or half its tempo."""
    found = list(metre.evidence(features))
    names = [name for name in found[0][2] if name not in UNWEIGHED]
    rows = np.vstack([np.column_stack([terms[name] for name in names]) for _, _, terms in found])

    def near(*counts):
        matches = [
            [(abs(lengths_s / (beat_s * scale) - 1) < 0.01) & (bar == wanted) for scale, wanted in counts]
            for bar, lengths_s, _ in found
        ]
        return np.hstack(matches).any(axis=0)

    if per_bar == 2:
        exact, close = near((1, 4)), near((0.5, 4), (1 / 3, 3), (2 / 3, 3))
    else:
        exact, close = near((1, per_bar)), near((2, per_bar), (0.5, per_bar))
    return names, [(rows, exact), (rows, exact | close)]


def downbeat_cases(features, beat_s, per_bar, downbeats_s):
    ticks_s, terms = beats.evidence(features, metre.Metre(beat_s, per_bar, 0))
    misses_s = np.median(np.abs(ticks_s[..., None] - downbeats_s).min(axis=2), axis=0)
    rows = np.column_stack([term.mean(axis=0) for term in terms.values()])
    return list(terms), [(rows, misses_s < 0.035)]


def fit(cases, ridge):
    cases = [(rows, right) for rows, right in cases if right.any()]

    def loss(weights):
        value, slope = ridge * weights @ weights, 2 * ridge * weights
        for rows, right in cases:
            chances = softmax(rows @ weights)
            value -= np.log(chances[right].sum())
            slope += (chances - chances * right / chances[right].sum()) @ rows
        return value, slope

    weights = minimize(loss, np.zeros(cases[0][0].shape[1]), jac=True).x.round(1)
    print(
        f"# right in {sum(right[(rows @ weights).argmax()] for rows, right in cases)} of {len(cases)} cases"
    )
    return weights


def gather(data):
    """For each regression: the names of its terms, and its cases."""
    metres, downbeats, stacks = [], [], beat_model.stacks()
    for excerpt in excerpts(data):
        features, beat_s = excerpt.features, np.diff(excerpt.beats_s).mean()
        with patch.object(beat_model, "stacks", return_value=[stacks[excerpt.fold]]):
            metre_names, cases = metre_cases(features, beat_s, excerpt.per_bar)
            metres += cases
            cue_names, cases = downbeat_cases(features, beat_s, excerpt.per_bar, excerpt.downbeats_s)
            downbeats += cases
    return (metre_names, metres), (cue_names, downbeats)


if __name__ == "__main__":
    for (names, cases), ridge in zip(gather(Path(sys.argv[1])), RIDGES, strict=True):
        print(dict(zip(names, fit(cases, ridge).tolist(), strict=True)))
