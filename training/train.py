"""Tunes Whisper's encoder to tell voices from music."""

import time
import zlib
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from checks.voice.convert import read_weights
from checks.voice.detectors import NO_VOICE, tuned_mel
from checks.voice.models import published_folder
from checks.voice.pieces import PIECE_FRAMES
from training.banks import Banks
from training.examples import STEP_FRAMES, UNSURE, Examples
from training.network import Frozen, TunedEncoder

ROUNDS = 2
STEPS = 950
# The audio in one step of a round, with a voice and again without.
BATCH_FRAMES = 4 * PIECE_FRAMES
WHITENING_PAIRS = 24
# Half-length pieces show twice as many voices for the same work. The last steps are on whole ones.
HALF_LENGTH_SHARE = 0.85
LEARNING_RATE = 2e-4
HEAD_LEARNING_RATE = 7e-4
WARM_UP_STEPS = 20


def whisper_weights() -> Frozen:
    """Loads the published weights of Whisper tiny's encoder."""
    weights = read_weights(published_folder())
    return {name: torch.tensor(array) for name, array in weights.items() if name.startswith("encoder.")}


def loss_of(logits: Tensor, labels: Tensor) -> Tensor:
    """Returns the loss: mostly for voice or none, and a little for which kind."""
    known = labels != UNSURE
    voice = logits[..., 1:].logsumexp(-1) - logits[..., NO_VOICE]
    either = functional.binary_cross_entropy_with_logits(voice[known], (labels[known] != NO_VOICE).float())
    return either + 0.3 * functional.cross_entropy(logits[known], labels[known])


def train(
    banks: Banks,
    frozen: Frozen,
    steps: int,
    learnt: Mapping[str, Tensor] | None = None,
    whitening_pairs: int = WHITENING_PAIRS,
) -> TunedEncoder:
    """Trains a network: from `learnt`, the parameters of an earlier one, or else from Whisper's alone."""
    torch.manual_seed(0)
    network, seed = TunedEncoder(frozen), 0
    if learnt:
        network.resume(learnt)
        # A network that is trained further must not meet the same examples again.
        seed = zlib.crc32(learnt["head.2.bias"].numpy().tobytes())
    whole, half = (Examples(banks, frames, seed) for frames in (PIECE_FRAMES, PIECE_FRAMES // 2))

    def answers(examples: Examples, pairs: int) -> tuple[Tensor, Tensor]:
        pieces, labels = zip(*(drawn for _ in range(pairs) for drawn in examples.pair()), strict=True)
        mels = torch.tensor(np.stack([tuned_mel(piece) for piece in pieces]))
        first = int(examples.rng.integers((PIECE_FRAMES - examples.frames) // STEP_FRAMES + 1))
        return network(mels, frozen, first), torch.tensor(np.stack(labels))

    with torch.no_grad():
        answers(whole, whitening_pairs)
    others = [parameter for name, parameter in network.named_parameters() if not name.startswith("layers.")]
    groups = [
        {"params": network.layers.parameters(), "lr": LEARNING_RATE, "weight_decay": 0},
        {"params": others, "lr": HEAD_LEARNING_RATE, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1.01 - step / max(steps, 1))
    )
    losses = []
    for step in range(1, steps + 1):
        examples = half if step < HALF_LENGTH_SHARE * steps else whole
        loss = loss_of(*answers(examples, BATCH_FRAMES // examples.frames))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 25 == 0 or step == steps:
            print(
                f"step {step}: loss {np.mean(losses[-25:]):.3f}, {time.process_time():.0f} CPU s", flush=True
            )
    network.eval()
    return network
