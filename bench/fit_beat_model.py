"""Fits audio/rhythm/beat_model.npz on the output of bench/rhythm_data.py. Needs PyTorch, and 3 CPU minutes.

    python -m bench.fit_beat_model DATA

Each stack leaves out one fold of the pieces, so that bench/fit_rhythm.py can weigh answers on unheard music.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from audio.features import SLOW
from audio.rhythm.beat_model import DILATIONS, TAPS, WEIGHTS_FILE, model_inputs
from bench.fit_rhythm import FOLDS, excerpts

WIDTH = 24
STEPS = 2600
BATCH, ROWS = 12, 360
# Synthetic accompaniments are easy, and written music is what matters.
SHARES = {"midi": 1.1, "module": 1.0, "groove": 1.0, "synth": 0.4}


def example(excerpt):
    """The inputs, and the two curves to learn: a bump at each beat, and at each bar line."""
    times_s = np.arange(len(excerpt.features.notes)) * SLOW * excerpt.features.step_s
    marks_s = (excerpt.beats_s, excerpt.downbeats_s)
    bumps = [np.exp(-((np.abs(times_s[:, None] - s).min(axis=1) / 0.045) ** 2)) for s in marks_s]
    return np.column_stack([model_inputs(excerpt.features), *bumps]).astype(np.float32)


def batch(examples, shares, rng):
    """Stretches at slightly other tempos, with each input at another strength, and some missing."""
    drawn = []
    for index in rng.choice(len(examples), BATCH, p=shares / shares.sum()):
        rows = examples[index]
        pace = min(np.exp(rng.uniform(-0.1, 0.1)), (len(rows) - 2) / ROWS)
        places = rng.uniform(0, len(rows) - 1.5 - pace * ROWS) + pace * np.arange(ROWS)
        lower, part = places.astype(int), (places % 1).astype(np.float32)[:, None]
        drawn.append(rows[lower] * (1 - part) + rows[lower + 1] * part)
    drawn = torch.from_numpy(np.stack(drawn))
    inputs = drawn[..., :-2]
    strengths = functional.dropout(torch.exp(0.25 * torch.randn(BATCH, 1, inputs.shape[2])), 0.15)
    return inputs * strengths + 0.25 * torch.randn(1, *inputs.shape[1:]), drawn[..., -2:]


def run(stack, inputs):
    state = inputs @ stack["in"]
    for layer, dilation in enumerate(DILATIONS):
        taps, reach = stack["taps"][layer].permute(2, 1, 0), TAPS // 2 * dilation
        heard = functional.conv1d(state.mT, taps, stack["biases"][layer], padding=reach, dilation=dilation)
        state = state + functional.dropout1d(heard.relu(), 0.1).mT @ stack["mixes"][layer]
    return state @ stack["out"] + stack["prior"]


def fit(examples, shares, rng):
    layers, inputs = len(DILATIONS), examples[0].shape[1] - 2
    shapes = {"in": (inputs, WIDTH), "taps": (layers, TAPS, WIDTH, WIDTH), "biases": (layers, WIDTH)}
    shapes |= {"mixes": (layers, WIDTH, WIDTH), "out": (WIDTH, 2)}
    stack = {name: 0.08 * torch.randn(shape) for name, shape in shapes.items()}
    stack["prior"] = torch.tensor([-1.7, -3.2])
    optimiser = torch.optim.AdamW([array.requires_grad_() for array in stack.values()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        inputs, wanted = batch(examples, shares, rng)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(
            run(stack, inputs), wanted, torch.tensor([1, 3.0])
        ).backward()
        torch.nn.utils.clip_grad_norm_(stack.values(), 0.5)
        optimiser.step()
        schedule.step()
    return {name: array.detach().numpy() for name, array in stack.items()}


def main(data):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    every = [(excerpt.fold, example(excerpt), SHARES[excerpt.kind]) for excerpt in excerpts(data)]
    stacks = []
    for left_out in range(FOLDS):
        _, examples, shares = zip(*(row for row in every if row[0] != left_out), strict=True)
        stacks.append(fit(examples, np.array(shares), rng))
        print(f"fitted stack {left_out + 1} of {FOLDS}", flush=True)
    np.savez(
        WEIGHTS_FILE, **{name: np.array([stack[name] for stack in stacks], np.float16) for name in stacks[0]}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
