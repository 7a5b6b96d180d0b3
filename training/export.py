"""Writes the trained network as an ONNX file that names Whisper's weights and does not hold them."""

from io import BytesIO
from pathlib import Path

import numpy as np
import onnx  # type: ignore[import-not-found]
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from checks.voice.convert import tuned_parts
from checks.voice.detectors import tuned_mel
from checks.voice.pieces import PIECE_FRAMES
from training.network import Frozen, TunedEncoder, TunedLinear


class Probabilities(nn.Module):  # type: ignore[misc]
    """The network as it is exported: it takes Whisper's weights as inputs, and gives probabilities."""

    def __init__(self, network: TunedEncoder, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, mel: Tensor, *weights: Tensor) -> Tensor:
        """Returns the probability of each class at each step."""
        return self.network(mel, dict(zip(self.names, weights, strict=True))).softmax(-1)


def export(network: TunedEncoder, frozen: Frozen, path: Path) -> None:
    """Writes the network to `path`. It cannot be trained further in memory."""
    for module in network.modules():
        if isinstance(module, TunedLinear):
            module.fold()
    frozen = tuned_parts(frozen)
    mel, traced = torch.tensor(tuned_mel(np.zeros(PIECE_FRAMES, np.float32))[None]), BytesIO()
    torch.onnx.export(
        Probabilities(network, list(frozen)).eval(),
        (mel, *frozen.values()),
        traced,
        input_names=["mel", *frozen],
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    model = onnx.load_from_string(traced.getvalue())
    _halve_matrices(model.graph)
    _name_weights(model.graph, frozen)
    path.write_bytes(model.SerializeToString())


def learnt_parameters(path: Path) -> dict[str, Tensor]:
    """Reads an exported network's own parameters, by their names in `TunedEncoder`."""
    return {
        tensor.name.removeprefix("network.").removesuffix(".half"): torch.tensor(
            numpy_helper.to_array(tensor)
        )
        for tensor in onnx.load(path, load_external_data=False).graph.initializer
        if tensor.name.startswith("network.")
    }


def write_mean(exports: list[Path], path: Path) -> None:
    """Writes the network whose parameters are the mean of those of some exported ones."""
    models = [onnx.load(export, load_external_data=False) for export in exports]
    named = [{tensor.name: tensor for tensor in model.graph.initializer} for model in models]
    for name, tensor in named[-1].items():
        if name.startswith("network."):
            arrays = [numpy_helper.to_array(tensors[name]) for tensors in named]
            mean = np.mean(arrays, axis=0, dtype=np.float32).astype(arrays[0].dtype)
            tensor.CopyFrom(numpy_helper.from_array(mean, name))
    path.write_bytes(models[-1].SerializeToString())


def _halve_matrices(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        if len(tensor.dims) > 1:
            name, half = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), half))
            graph.node.insert(0, helper.make_node("Cast", [half], [name], to=TensorProto.FLOAT))


def _name_weights(graph: onnx.GraphProto, frozen: Frozen) -> None:
    """Turns the inputs after the first into constants that are kept elsewhere."""
    for weight in graph.input[1:]:
        tensor = graph.initializer.add(
            name=weight.name,
            dims=frozen[weight.name].shape,
            data_type=TensorProto.FLOAT,
            data_location=TensorProto.EXTERNAL,
        )
        tensor.external_data.add(key="location", value="model.safetensors")
    del graph.input[1:]
