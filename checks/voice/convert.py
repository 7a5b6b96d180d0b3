"""Converts Whisper's published weights: unchanged for CTranslate2, and tuned for ONNX Runtime."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file

from audio.clip import Samples

Weights = Mapping[str, Samples]

LAYERS = 4
HEADS = 6
LANGUAGE_TOKENS = range(50259, 50358)


def read_weights(published: Path) -> Weights:
    """Reads Whisper's weights, by name, from the folder of its published files."""
    named = load_file(published / "model.safetensors")
    return {name.removeprefix("model."): weight for name, weight in named.items()}


def tuned_parts(weights: Weights) -> Weights:
    """Picks the weights that the tuned network is built on. Its linear layers have biases of their own."""
    used = r"encoder\.(conv|embed|layers\..*(norm|weight))"
    return {name: weight for name, weight in weights.items() if re.match(used, name)}


def write_whisper(weights: Weights, vocabulary: Sequence[str], folder: Path) -> None:
    """Writes unchanged Whisper into `folder`, as a CTranslate2 model in 8 bits."""
    spec = WhisperSpec(LAYERS, HEADS, LAYERS, HEADS)
    _linear(spec.encoder.conv1, weights, "encoder.conv1")
    _linear(spec.encoder.conv2, weights, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        _norm(stack.layer_norm, weights, f"{name}.layer_norm")
        for index, layer in enumerate(stack.layer):
            _fill_layer(layer, weights, f"{name}.layers.{index}")
    spec.config.lang_ids = list(LANGUAGE_TOKENS)
    spec.config.suppress_ids = spec.config.suppress_ids_begin = []
    spec.register_vocabulary(list(vocabulary))
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir(parents=True)
    spec.save(str(folder))


def write_tuned_network(weights: Weights, tuning: Path, path: Path) -> None:
    """Joins the tuning to the weights of Whisper's that it names and does not hold.

    It stays in floats: whole-number arithmetic scores differently from one CPU to the next.
    """
    options = onnxruntime.SessionOptions()
    shared = tuned_parts(weights)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in shared.values()]
    options.add_external_initializers(list(shared), values)
    # Higher levels would tie the file to this kind of CPU.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(tuning.read_bytes(), options, providers=["CPUExecutionProvider"])


def _fill_layer(spec: Any, weights: Weights, name: str) -> None:
    _attention(spec.self_attention, weights, f"{name}.self_attn", ["q", "k", "v"], ["out"])
    if name.startswith("decoder"):
        _attention(spec.attention, weights, f"{name}.encoder_attn", ["q"], ["k", "v"], ["out"])
    _norm(spec.ffn.layer_norm, weights, f"{name}.final_layer_norm")
    _linear(spec.ffn.linear_0, weights, f"{name}.fc1")
    _linear(spec.ffn.linear_1, weights, f"{name}.fc2")


def _attention(spec: Any, weights: Weights, name: str, *groups: list[str]) -> None:
    _norm(spec.layer_norm, weights, f"{name}_layer_norm")
    for linear, parts in zip(spec.linear, groups, strict=True):
        _linear(linear, weights, *(f"{name}.{part}_proj" for part in parts))


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    """Fills one layer from the named ones, fused. Whisper's key projections have no bias."""
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    no_bias = np.zeros(len(spec.weight) // len(names), np.float32)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", no_bias) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
