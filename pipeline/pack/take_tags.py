"""Reads a take's origin from its own tags. ComfyUI stores the whole graph in the `prompt` tag."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from audio.records import Hints
from pipeline.pack.settings.reader import BPM_RANGE
from prompts.idea import TrackIdea
from prompts.notation import parse_key, parse_metre
from release.generators import GENERATORS
from release.origin import Origin
from support.errors import PromptError

SYNTHESISED_COMMENT = "Synthesised by loopkiln"
# Of ComfyUI's API format or its editor's. A tag that was cut short still shows these.
COMFY_GRAPH = re.compile(r'"(?:class_type|last_node_id|widgets_values)\\?"\s*:')
WEIGHTS_FILE = re.compile(r".{1,200}\.(?:safetensors|sft|ckpt|pth?|bin|gguf|onnx)", re.IGNORECASE)
ADAPTER_INPUT = re.compile(r"(?:lora|lokr|adapter)(?:_(?:name|path|dir|file))?(?:_?\d+)?")
ADAPTER_IN_TEXT = re.compile(r"<lora:([^:<>]{1,200})")
SOFTWARE_TAGS = ("encoder", "encoded_by", "software", "generator", "tool", "model", "originator")
NAMING_TAGS = ("title", "album")
NOT_DENIED = r"(?<!not )(?<!no )(?<!non-)(?<!never )(?<!without )\b"
MADE_WITH = rf"{NOT_DENIED}(?:made|created|generated|produced|composed) (?:with|by|using|in|on) "
SAYS_AI = re.compile(rf"{NOT_DENIED}ai[ -]generated|{MADE_WITH}(?:generative )?ai\b|trainedalgorithmicmedia")


def origin_from_tags(tags: Mapping[str, str]) -> Origin:
    """Returns what the tags say of the take's origin. Whatever is missing or malformed is unknown."""
    if graphs := [text for text in (tags.get("prompt", ""), *tags.values()) if COMFY_GRAPH.search(text)]:
        return _origin_from_graph(_parsed_json(graphs[0]))
    if tags.get("comment") == SYNTHESISED_COMMENT:
        return Origin("synthesised")
    texts = {name: text.lower().strip() for name, text in tags.items()}
    for generator, (spelling, _) in GENERATORS.items():
        if any(_credits(name, text, spelling) for name, text in texts.items()):
            return Origin("generated", model_family=generator)
    # AIGC is the field that China's labelling rules require of generated files.
    if "aigc" in texts or any(map(SAYS_AI.search, texts.values())):
        return Origin("generated")
    return Origin()


def origin_comment(tags: Mapping[str, str]) -> str:
    """Returns a comment that keeps a take's origin, but not its prompt, in a file that is cut from it."""
    origin = origin_from_tags(tags)
    maker = origin.model_family or "AI"
    return {"generated": f"Generated with {maker}", "synthesised": SYNTHESISED_COMMENT}.get(origin.made, "")


def _credits(tag: str, text: str, spelling: str) -> bool:
    """Whether a tag credits a generator. A name alone may not: "Suno Na" is a song, and a bass is boomy."""
    name = rf"\b(?:{spelling})\b"
    if tag in SOFTWARE_TAGS:
        return bool(re.search(name, text))
    is_all_it_says = tag not in NAMING_TAGS and re.fullmatch(rf"{name}(?: ai)?(?: v?[\d.]+)?", text)
    return bool(is_all_it_says or re.search(rf"{MADE_WITH}{name}|{name}\.(?:com|ai|io)\b", text))


def _origin_from_graph(graph: object) -> Origin:
    items = graph.items() if isinstance(graph, dict) else ()
    nodes = {
        name: node for name, node in items if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
    }

    def given(node: dict[str, Any], name: str, *kinds: type) -> Any:
        value = node["inputs"].get(name)
        if isinstance(value, list) and value and str(value[0]) in nodes:
            value = nodes[str(value[0])]["inputs"].get("value")
        return value if type(value) in kinds else None

    encoders = [n for n in nodes.values() if str(n.get("class_type")).startswith("TextEncodeAceStep")]
    # A second encoder is the negative prompt, which is usually the shorter.
    text = max(encoders or [{"inputs": {}}], key=lambda node: len(given(node, "tags", str) or ""))
    models = {given(n, name, str) for n in nodes.values() for name in ("unet_name", "ckpt_name")} - {None}
    bpm, seed = given(text, "bpm", int, float), given(text, "seed", int)
    return Origin(
        made="generated",
        model=_base_name(models.pop()) if len(models) == 1 else None,
        prompt=given(text, "tags", str),
        seed=seed if seed is not None and -(2**63) <= seed < 2**64 else None,
        prompted_bpm=float(bpm) if bpm and BPM_RANGE[0] <= bpm <= BPM_RANGE[1] else None,
        prompted_key=_parsed(parse_key, given(text, "keyscale", str)),
        prompted_metre=_parsed(parse_metre, given(text, "timesignature", str, int)),
        weights=tuple(sorted(set(map(_base_name, _weights_in(graph))) - {"", "None", "none"})),
    )


def _weights_in(graph: object) -> Iterator[str]:
    """Finds every weights file in a graph. Custom nodes name theirs under any input, at any depth."""
    waiting: list[tuple[str, object]] = [("", graph)]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [("", item) for item in value]
        elif isinstance(value, str) and name not in ("title", "filename_prefix"):
            is_file = WEIGHTS_FILE.fullmatch(value) or ADAPTER_INPUT.fullmatch(name)
            yield from [value] if is_file else ADAPTER_IN_TEXT.findall(value)


def _base_name(path: str) -> str:
    """Returns a file's name without its folders, which are the seller's own business."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2][:200]


def hints_for(given: Hints, origin: Origin) -> Hints:
    """Returns the user's hints, with the gaps filled from the take's origin."""
    beats_per_bar = given.beats_per_bar or TrackIdea(metre=origin.prompted_metre).beats_per_bar
    return replace(given, bpm=given.bpm or origin.prompted_bpm, beats_per_bar=beats_per_bar)


def _parsed_json(tag: str) -> object:
    try:
        return json.loads(json.dumps(json.loads(tag), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _parsed(parse: Callable[[str], str], value: object) -> str | None:
    try:
        return None if value is None else parse(str(value))
    except PromptError:
        return None
