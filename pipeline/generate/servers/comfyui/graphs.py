"""The built-in ACE-Step 1.5 graphs, a user's own, and how either is filled in for one job."""

import copy
import json
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from pipeline.pack.ledger_lines import Planned
from pipeline.pack.settings.ace_step import LARGE_PLANNER, MODELS, SMALL_PLANNER, TEXT_ENCODER, VAE, Sampling
from pipeline.pack.settings.generate import GenerateSettings
from support.errors import LoopkilnError

Graph = dict[str, dict[str, Any]]

TEXT_NODE = "TextEncodeAceStepAudio1.5"
LATENT_NODE = "EmptyAceStep1.5LatentAudio"
NEW_SAVE_NODE, OLD_SAVE_NODE = "SaveAudioAdvanced", "SaveAudio"
SAVE_NODES = (NEW_SAVE_NODE, OLD_SAVE_NODE, "SaveAudioMP3", "SaveAudioOpus")
OUTPUT_FOLDER = "loopkiln"
TURBO_ALL_IN_ONE = "ace_step_1.5_turbo_aio.safetensors"
# The save node writes 16 bits and clips hard, and the model's peaks are not limited.
GAIN_NODE, HEADROOM_DB = "AudioAdjustVolume", -6
LARGEST_WORKFLOW_BYTES = 4 << 20


def model_of(graph: Graph) -> str | None:
    """Returns the weights' file name, if the graph loads exactly one."""
    given = [node["inputs"].get(key) for node in graph.values() for key in ("ckpt_name", "unet_name")]
    names = {PureWindowsPath(name).name for name in given if isinstance(name, str)}
    return names.pop() if len(names) == 1 else None


def _nodes_of(graph: Graph, *class_types: str) -> list[dict[str, Any]]:
    return [node for node in graph.values() if node["class_type"] in class_types]


def candidates(settings: GenerateSettings) -> dict[str, Graph]:
    """Returns the graphs that `[generate]` allows, best first, each under its name for messages."""
    if settings.workflow:
        return {f"the workflow {Path(settings.workflow).name}": read_workflow(Path(settings.workflow))}
    sampling, graphs = MODELS[settings.model], {}
    if settings.model == "turbo":
        loader = {"checkpoint": _node("CheckpointLoaderSimple", ckpt_name=TURBO_ALL_IN_ONE)}
        graphs["all-in-one"] = loader | _sampling(sampling, *(["checkpoint", output] for output in range(3)))
        weights, planner = "acestep_v1.5_turbo.safetensors", SMALL_PLANNER
    else:
        weights, planner = f"acestep_v1.5_{settings.model.replace('-', '_')}_bf16.safetensors", LARGE_PLANNER
    encoders = {"clip_name1": TEXT_ENCODER, "clip_name2": planner}
    graphs["split"] = {
        "unet": _node("UNETLoader", unet_name=weights, weight_dtype="default"),
        "clip": _node("DualCLIPLoader", **encoders, type="ace", device="default"),
        "vae": _node("VAELoader", vae_name=VAE),
    } | _sampling(sampling, ["unet", 0], ["clip", 0], ["vae", 0])
    allowed = [name for name in graphs if settings.weights in ("auto", name)]
    return {f"the {name} {settings.model} weights": _made_safe(graphs[name]) for name in allowed}


def read_workflow(path: Path) -> Graph:
    """Reads a graph that was exported from ComfyUI in API format."""
    if path.stat().st_size > LARGEST_WORKFLOW_BYTES:
        raise LoopkilnError(f"{path}: larger than the limit of 4 MiB for a workflow")
    try:
        # `float` would let NaN through, which cannot be sent on.
        graph = json.loads(path.read_bytes(), parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise LoopkilnError(f"{path}: not JSON ({error})") from error
    if isinstance(graph, dict) and _is_api_format(graph.get("prompt")):
        graph = graph["prompt"]
    if not _is_api_format(graph):
        raise LoopkilnError(f"{path}: not a workflow in API format. In ComfyUI, use Export (API)")
    for needed in (TEXT_NODE, LATENT_NODE):
        if not _nodes_of(graph, needed):
            raise LoopkilnError(f"{path}: it has no {needed} node for loopkiln to fill in")
    if len(saves := _nodes_of(graph, *SAVE_NODES)) != 1:
        raise LoopkilnError(f"{path}: it needs one node that saves audio, and has {len(saves)}")
    if not (isinstance(link := saves[0]["inputs"].get("audio"), list) and link and str(link[0]) in graph):
        raise LoopkilnError(f"{path}: nothing is connected to the node that saves audio")
    return _made_safe(graph)


def _made_safe(graph: Graph) -> Graph:
    """Makes the graph ask for an instrumental, and save it as FLAC with headroom."""
    for text in _nodes_of(graph, TEXT_NODE):
        text["inputs"]["language"] = "unknown"
    (save,) = _nodes_of(graph, *SAVE_NODES)
    audio = save["inputs"]["audio"]
    last = graph[str(audio[0])]
    if last["class_type"] == GAIN_NODE and isinstance(volume := last["inputs"].get("volume"), int | float):
        last["inputs"]["volume"] = min(volume, HEADROOM_DB)
    else:
        gain = next(key for key in ("gain" + "_" * n for n in count()) if key not in graph)
        graph[gain], audio = _node(GAIN_NODE, audio=audio, volume=HEADROOM_DB), [gain, 0]
    save.update(_node(NEW_SAVE_NODE, audio=audio, format="flac"))
    return graph


def _is_api_format(graph: object) -> bool:
    return isinstance(graph, dict) and all(
        isinstance(node, dict)
        and isinstance(node.get("class_type"), str)
        and isinstance(node.get("inputs"), dict)
        for node in graph.values()
    )


def filled(template: Graph, plan: Planned) -> Graph:
    """Returns a copy of a graph with one job's prompt, seed, length and file name."""
    graph, prompt = copy.deepcopy(template), plan.prompt
    negative_only = _linked_to(graph, "negative") - _linked_to(graph, "positive")
    for name, node in graph.items():
        inputs = node["inputs"]
        inputs.update({key: prompt.seed for key in ("seed", "noise_seed") if key in inputs})
        if node["class_type"] == TEXT_NODE:
            inputs.update(
                seed=prompt.seed,
                bpm=prompt.bpm,
                duration=plan.seconds,
                timesignature=prompt.metre.partition("/")[0],
                keyscale=prompt.key,
            )
            if name not in negative_only:
                inputs.update(tags=prompt.text, lyrics="[Instrumental]")
        elif node["class_type"] == LATENT_NODE:
            inputs.update(seconds=plan.seconds, batch_size=1)
        elif node["class_type"] in SAVE_NODES:
            # A name of its own makes the save node run even when all before it is cached.
            inputs.update(filename_prefix=f"{OUTPUT_FOLDER}/{plan.job}")
    return graph


def _linked_to(graph: Graph, input_name: str) -> set[str]:
    links = (node["inputs"].get(input_name) for node in graph.values())
    return {str(link[0]) for link in links if isinstance(link, list) and link}


def _node(class_type: str, **inputs: object) -> dict[str, Any]:
    return {"class_type": class_type, "inputs": inputs}


def _sampling(settings: Sampling, model: object, clip: object, vae: object) -> Graph:
    planning = {"cfg_scale": 2.0, "temperature": 0.85, "top_p": settings.top_p, "top_k": 0, "min_p": 0.0}
    return {
        "shift": _node("ModelSamplingAuraFlow", model=model, shift=3.0),
        "text": _node(TEXT_NODE, clip=clip, generate_audio_codes=True, **planning),
        "negative": _node("ConditioningZeroOut", conditioning=["text", 0]),
        "latent": _node(LATENT_NODE),
        "sampler": _node(
            "KSampler",
            model=["shift", 0],
            positive=["text", 0],
            negative=["negative", 0],
            latent_image=["latent", 0],
            seed=0,
            steps=settings.steps,
            cfg=settings.cfg,
            sampler_name="euler",
            scheduler="simple",
            denoise=1.0,
        ),
        "decode": _node("VAEDecodeAudio", samples=["sampler", 0], vae=vae),
        "save": _node(NEW_SAVE_NODE, audio=["decode", 0]),
    }
