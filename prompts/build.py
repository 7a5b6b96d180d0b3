"""From an idea to what the model is asked for each take."""

import hashlib
from dataclasses import dataclass

from prompts.idea import TrackIdea

# For each kind of track: what every take asks for, and what a revised one adds.
ALWAYS = {"loop": "steady tempo, instrumental", "stinger": "short one-shot musical sting, instrumental"}
REVISION = {
    "loop": "constant energy, no intro, no fade out",
    "stinger": "starts at once, one phrase, ends on a final chord",
}
# The model insists on all three. These stand in for what a track leaves out.
DEFAULT_BPM, DEFAULT_KEY, DEFAULT_METRE = 120, "C major", "4/4"


@dataclass(frozen=True)
class Prompt:
    """All that the model is told for one take."""

    text: str
    bpm: int
    key: str
    metre: str
    seed: int


def is_revised(number: int) -> bool:
    """Tells whether a take, counted from 1, gets the revised prompt. Even ones do, so a run tries both."""
    return number % 2 == 0


def build_prompt(idea: TrackIdea, number: int, seed: int) -> Prompt:
    """Puts an idea into the words and values for one take."""
    bpm = idea.whole_bpm or DEFAULT_BPM
    phrases = [*idea.phrases, ALWAYS[idea.kind], *([REVISION[idea.kind]] if is_revised(number) else [])]
    return Prompt(", ".join(phrases), bpm, idea.key or DEFAULT_KEY, idea.metre or DEFAULT_METRE, seed)


def own_words(text: str) -> str:
    """Returns a prompt without what `build_prompt` added to it, if that made it."""
    for added in (*REVISION.values(), *ALWAYS.values()):
        text = text.removesuffix(f", {added}")
    return text


def derive_seed(*parts: str | int) -> int:
    """Returns a seed of 32 bits that is the same on every machine and in every release."""
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:4], "big")
