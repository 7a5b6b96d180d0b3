"""A small learnt model that says, every 40 ms, how likely a beat is and how likely a bar line.

It is a few stacks of dilated convolutions, whose answers are averaged. `bench/fit_beat_model.py` fits them.
Its inputs say nothing of which notes are played, only of how they change, so every key sounds the same.
"""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from audio.clip import Samples
from audio.features import SLOW, Features, pitch_classes, standing_out, unit_rows

WEIGHTS_FILE = Path(__file__).with_name("beat_model.npz")
TAPS = 5
DILATIONS = (1, 2, 4, 8, 16, 32)
CHANGE_SPANS_S = (0.2, 0.6, 1.5)


@lru_cache(maxsize=2)
def beat_chances(features: Features) -> Samples:
    """Returns the chances of a beat and of a bar line, (slow steps, 2)."""
    inputs = model_inputs(features)
    odds = np.mean([_run(stack, inputs, features.circular) for stack in stacks()], axis=0)
    return np.asarray(1 / (1 + np.exp(-odds.clip(-20, 20))))


def model_inputs(features: Features) -> Samples:
    """Returns attacks, levels and chord changes, (slow steps, inputs), each with a spread of about 1."""
    rows, notes = len(features.notes), features.notes
    rises = np.roll(features.rises, SLOW // 2, axis=0).reshape(rows, SLOW, -1).sum(axis=1)
    timbre = features.timbre[:, ::2] + features.timbre[:, 1::2]
    octaves = features.note_rises.reshape(rows, -1, 12).sum(axis=2)
    played = np.sqrt(standing_out(notes)).reshape(rows, -1, 12).sum(axis=1)
    bass = pitch_classes(features.pitches[:, :24])
    both, changes = np.hstack([played, bass]), []
    for seconds in CHANGE_SPANS_S:
        before, after = (unit_rows(side.reshape(rows, 2, 12)) for side in features.sides(both, seconds))
        changes += [np.sqrt((1 - np.vecdot(before, after)).clip(0))]
    # Bars tend to open with the bass on the root of the coming chord, and of the key.
    root = unit_rows(bass**2)
    rooted = [
        np.vecdot(root, after[:, 0]),
        root @ unit_rows(root.mean(axis=0)),
        np.sqrt(notes[:, :14]).sum(axis=1),
    ]
    shared = [rises, timbre - features.averaged(timbre, 75), octaves, features.accents, *changes]
    groups = [group - group.mean(axis=0) for group in (*shared, *(cue[:, None] for cue in rooted))]
    return np.hstack([group / (group.std() + 1e-6) for group in groups]).clip(-6, 6).astype(np.float32)


def _run(stack: dict[str, Samples], inputs: Samples, circular: bool) -> Samples:
    state = inputs @ stack["in"]
    for layer, dilation in enumerate(DILATIONS):
        reach = TAPS // 2 * dilation
        padded = np.pad(state, ((reach, reach), (0, 0)), "wrap" if circular else "constant")
        taps = (padded[tap * dilation :][: len(state)] @ stack["taps"][layer, tap] for tap in range(TAPS))
        state += np.maximum(sum(taps, stack["biases"][layer]), 0) @ stack["mixes"][layer]
    return np.asarray(state @ stack["out"] + stack["prior"])


@cache
def stacks() -> list[dict[str, Samples]]:
    """Loads the weights of each stack of convolutions."""
    with np.load(WEIGHTS_FILE) as file:
        arrays = {name: file[name].astype(np.float32) for name in file}
    return [{name: array[index] for name, array in arrays.items()} for index in range(len(arrays["in"]))]
