"""Fits the weights that choose a tempo's octave and a loop's bar line, on whole takes with known beats.

    python -m bench.fit_takes FOLDER...

Each FOLDER comes from bench/judges/known_grid.py. It prints the best change to each weight that is in use,
in audio/rhythm/metre.py and cutter/search/phrases.py. Both fits are softmax regressions.
"""

import json
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from audio.containers.decode import decode
from audio.records import NO_HINTS
from audio.rhythm import metre
from bench.judges.judge_loops import DOWNBEAT_MS, errors_ms
from cutter.records import NO_LENGTHS, NO_STEERING
from cutter.search.phrases import START_WEIGHTS, downbeat_cues
from cutter.search.rough import rough_cuts
from cutter.search.scope import scope_for
from cutter.take import AnalysedTake

OCTAVE_TERMS = ("faster", "faster and sharper", "quarters", "far from 120 BPM")
CANDIDATES = 120
# Log odds for each unit of a candidate's merit.
SHARPNESS = 6


def octave_case(take, truth):
    """Each reading's present score, its terms, and whether it is the written tempo."""
    found = list(metre.evidence(take.features))
    terms = {name: np.concatenate([each[name] for _, _, each in found]) for name in metre.WEIGHTS}
    ratios = np.concatenate([beats_s for _, beats_s, _ in found]) / np.diff(truth["beats"]).mean()
    scores = sum(weight * terms[name] for name, weight in metre.WEIGHTS.items())
    return scores, np.column_stack([terms[name] for name in OCTAVE_TERMS]), np.abs(ratios - 1) < 0.05


def start_case(take, truth):
    """Each rough cut's present score, its cues, and whether it starts on a downbeat."""
    cuts = list(islice(rough_cuts(take, scope_for(take, NO_LENGTHS, NO_STEERING), take.starts_s), CANDIDATES))
    cues, rows = downbeat_cues(take.features, take.grid), []
    for cut in cuts:
        first, last = (
            np.abs(take.grid.beats_s - s).argmin() for s in (cut.start_s, cut.start_s + cut.seconds)
        )
        rows.append([*(cues[name][first] for name in START_WEIGHTS), cues["bar line"][last]])
    right = [errors_ms(truth, cut.start_s, cut.start_s)[1] <= DOWNBEAT_MS for cut in cuts]
    return (
        SHARPNESS * np.array([cut.merit - cut.risk for cut in cuts]),
        SHARPNESS * np.array(rows),
        np.array(right),
    )


def fit(names, cases, ridge):
    def loss(changes):
        chances = [softmax(scores + terms @ changes)[right].sum() for scores, terms, right in cases]
        return ridge * changes @ changes - np.log(np.array(chances) + 1e-3).sum()

    print(dict(zip(names, minimize(loss, np.zeros(len(names))).x.round(2).tolist(), strict=True)))


def main(folders):
    octaves, starts = [], []
    for folder in folders:
        for name, truth in json.loads((folder / "truth.json").read_text(encoding="utf-8")).items():
            take = AnalysedTake(decode(folder / name).clip, NO_HINTS)
            if take.grid:
                octaves.append(octave_case(take, truth))
                starts.append(start_case(take, truth))
    fit(OCTAVE_TERMS, octaves, 0.1)
    fit([*START_WEIGHTS, "END_WEIGHT"], starts, 3)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
