"""Fits a graph to one server before anything is submitted, or says all that the server lacks."""

from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from pipeline.generate.servers.backend import UnusableServerError
from pipeline.generate.servers.comfyui.graphs import NEW_SAVE_NODE, OLD_SAVE_NODE, Graph
from pipeline.generate.servers.http import Json

MODEL_FOLDERS = {
    "ckpt_name": "checkpoints",
    "unet_name": "diffusion_models",
    **dict.fromkeys(("clip_name", "clip_name1", "clip_name2"), "text_encoders"),
    "vae_name": "vae",
    "lora_name": "loras",
}
MODEL_SOURCE = "https://huggingface.co/Comfy-Org/ace_step_1.5_ComfyUI_files"
FIRST_WITH_XL = (0, 19)


def refuse_too_old_for_xl(version: tuple[int, ...]) -> None:
    """Refuses a server from before the XL models, whose loader would only call their files damaged."""
    if version and version < FIRST_WITH_XL:
        has, needed = (".".join(map(str, each)) for each in (version, FIRST_WITH_XL))
        raise UnusableServerError(f"it is ComfyUI {has}, and the XL models need {needed} or later: update it")


def fit_graph(graphs: Mapping[str, Graph], inputs_of: Callable[[str], Json | None]) -> Graph:
    """Returns the first graph that the server can run. `inputs_of` describes a node, if the server has it."""
    absent_nodes: dict[str, None] = {}
    absent_files: list[str] = []
    for name, graph in graphs.items():
        files, is_whole = [], True
        for node in graph.values():
            if node["class_type"] == NEW_SAVE_NODE and inputs_of(NEW_SAVE_NODE) is None:
                node["class_type"] = OLD_SAVE_NODE
                del node["inputs"]["format"]
            if (spec := inputs_of(node["class_type"])) is None:
                absent_nodes[node["class_type"]], is_whole = None, False
            else:
                files += _fit_inputs(node["inputs"], spec.get("required", {}))
        if is_whole and not files:
            return graph
        if files:
            absent_files.append(f"{'or, ' if absent_files else ''}for {name}:")
            absent_files += [f"  {file}" for file in files]
    nodes = ", ".join(absent_nodes)
    lines = [f"it lacks the nodes {nodes}: update ComfyUI, or install what has them"] if nodes else []
    if absent_files:
        lines += ["it lacks model files,", *absent_files, f"ACE-Step's files are at {MODEL_SOURCE}"]
    raise UnusableServerError("\n  ".join(lines))


def _fit_inputs(inputs: dict[str, Any], required: Json) -> list[str]:
    """Fills in defaults, which the server does not, and returns the model files that it lacks."""
    absent = []
    for name, (kind, *rest) in required.items():
        options = rest[0] if rest and isinstance(rest[0], dict) else {}
        if name not in inputs and "default" in options:
            inputs[name] = options["default"]
        choices = kind if isinstance(kind, list) else options.get("options", [])
        if name == "language" and inputs.get(name) == "unknown" and "unknown" not in choices:
            inputs[name] = "en"  # ComfyUI has offered "unknown" only since May 2026.
        if name in MODEL_FOLDERS and isinstance(inputs.get(name), str) and inputs[name] not in choices:
            # People sort their models into subfolders.
            file_name = PureWindowsPath(inputs[name]).name
            if moved := [choice for choice in choices if PureWindowsPath(choice).name == file_name]:
                inputs[name] = moved[0]
            else:
                absent.append(f"{file_name} in models/{MODEL_FOLDERS[name]}/")
    return absent
