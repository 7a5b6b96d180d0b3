"""Whisper tiny's encoder in PyTorch, with low-rank changes and a small head to learn."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from checks.voice.convert import HEADS, LAYERS

RANK = 32
WIDTH = 384
HEAD_WIDTH = 128
CLASSES = 4
# Directions with less than this share of the mean variance are not blown up to full size.
WHITENING_FLOOR = 0.1

Frozen = Mapping[str, Tensor]


class TunedLinear(nn.Module):  # type: ignore[misc]
    """A linear layer made of Whisper's frozen matrices, stacked, plus a learnt `up @ down`.

    Whisper's states have large constant and lopsided parts, which stall plain low-rank tuning. So `down`
    is learnt on centred, whitened inputs, as measured on the first batch.
    """

    def __init__(self, frozen: Frozen, *names: str) -> None:
        super().__init__()
        self.names, self.measured, self.folded = names, False, False
        self.resumed = False
        self.weight = weight = self._stacked(frozen)
        self.bias = torch.cat([frozen.get(f"{name}.bias", torch.zeros(WIDTH)) for name in names])
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), RANK))
        self.shift = nn.Parameter(torch.zeros(len(weight)))

    def forward(self, states: Tensor, frozen: Frozen) -> Tensor:
        """Applies the layer to states of shape (batch, steps, width)."""
        if self.folded:
            return functional.linear(states, self._stacked(frozen) + self.up @ self.down, self.shift)
        rows = states.flatten(0, 1)
        if not self.measured:
            self._measure(rows.detach())
        down, up, bias = self._unwhitened()
        plain = functional.linear(rows, self.weight, bias)
        return plain.addmm_(rows @ down.T, up.T).unflatten(0, states.shape[:2])

    def fold(self) -> None:
        """Ends the training: the parameters now apply to inputs as they come."""
        self.down, self.up, self.shift = (nn.Parameter(part.detach()) for part in self._unwhitened())
        self.folded = True

    def _stacked(self, frozen: Frozen) -> Tensor:
        return torch.cat([frozen[f"{name}.weight"] for name in self.names])

    def _unwhitened(self) -> tuple[Tensor, Tensor, Tensor]:
        down, up = self.down @ self.whitener, self.up * self.spread
        return down, up, self.bias + self.shift * self.spread - up @ (down @ self.mean)

    def _measure(self, rows: Tensor) -> None:
        self.mean, self.measured = rows.mean(0), True
        # In single precision this can fail to converge on a small batch.
        variances, directions = (part.float() for part in torch.linalg.eigh(rows.T.cov().double()))
        self.whitener = directions * (variances + WHITENING_FLOOR * variances.mean()).rsqrt() @ directions.T
        self.spread = float((rows @ self.weight.T).std(0).median())
        if self.resumed:
            down, up, shift = self.down.data, self.up.data, self.shift.data
            self.shift.data = (shift - self.bias + up @ (down @ self.mean)) / self.spread
            self.down.data, self.up.data = down @ self.whitener.inverse(), up / self.spread


class TunedLayer(nn.Module):  # type: ignore[misc]
    """One of the encoder's four transformer layers."""

    def __init__(self, frozen: Frozen, name: str) -> None:
        super().__init__()
        self.name = name
        self.attend = TunedLinear(frozen, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self.merge, self.widen, self.narrow = (
            TunedLinear(frozen, f"{name}.{part}") for part in ("self_attn.out_proj", "fc1", "fc2")
        )

    def forward(self, states: Tensor, frozen: Frozen) -> Tensor:
        """Applies attention and then the feed-forward part."""
        projected = self.attend(self._norm(states, frozen, "self_attn"), frozen)
        heads = projected.reshape(states.shape[0], -1, 3, HEADS, WIDTH // HEADS)
        query, key, value = heads.permute(2, 0, 3, 1, 4).unbind()
        attention = (query * (WIDTH / HEADS) ** -0.5 @ key.transpose(2, 3)).softmax(-1)
        states = states + self.merge((attention @ value).transpose(1, 2).flatten(2), frozen)
        hidden = functional.gelu(self.widen(self._norm(states, frozen, "final"), frozen))
        return states + self.narrow(hidden, frozen)

    def _norm(self, states: Tensor, frozen: Frozen, before: str) -> Tensor:
        gain, bias = (frozen[f"{self.name}.{before}_layer_norm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (WIDTH,), gain, bias)


class TunedEncoder(nn.Module):  # type: ignore[misc]
    """The whole network. Whisper's weights are handed to each call, so that an export need not hold them."""

    def __init__(self, frozen: Frozen) -> None:
        super().__init__()
        self.layers = nn.ModuleList(TunedLayer(frozen, f"encoder.layers.{index}") for index in range(LAYERS))
        self.narrow = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Conv1d(WIDTH, HEAD_WIDTH, 1))
        self.blocks = nn.ModuleList(_block(HEAD_WIDTH, 3, reach) for reach in (1, 3, 9))
        self.head = _block(CLASSES, 1, 0)

    def resume(self, learnt: Mapping[str, Tensor]) -> None:
        """Starts from the parameters of an exported network."""
        self.load_state_dict({**self.state_dict(), **learnt})
        for module in self.modules():
            if isinstance(module, TunedLinear):
                module.resumed = True

    def forward(self, mel: Tensor, frozen: Frozen, first: int = 0) -> Tensor:
        """Maps (batch, bands, steps) to logits of shape (batch, half as many steps, classes).

        `first` is the position that the first output step has in a whole piece.
        """
        states = mel
        for stride in (1, 2):
            weight, bias = (frozen[f"encoder.conv{stride}.{part}"] for part in ("weight", "bias"))
            states = functional.gelu(functional.conv1d(states, weight, bias, stride, padding=1))
        states = states.transpose(1, 2).contiguous()
        states = states + frozen["encoder.embed_positions.weight"][first : first + states.shape[1]]
        for layer in self.layers:
            states = layer(states, frozen)
        states = self.narrow(functional.layer_norm(states, (WIDTH,)).transpose(1, 2))
        for block in self.blocks:
            states = states + block(states)
        return self.head(states).transpose(1, 2)


def _block(outputs: int, taps: int, reach: int) -> nn.Module:
    convolve = nn.Conv1d(HEAD_WIDTH, outputs, taps, padding=reach, dilation=max(reach, 1))
    return nn.Sequential(nn.BatchNorm1d(HEAD_WIDTH), nn.ReLU(), convolve)
