"""What a track is meant to be."""

import hashlib
import json
from dataclasses import dataclass


@dataclass(frozen=True)
class TrackIdea:
    """What the user asks of a track. `key` and `metre` are spelt as `prompts.notation` gives them."""

    genre: str = ""
    bpm: float | None = None
    key: str | None = None
    metre: str | None = None
    instruments: tuple[str, ...] = ()
    mood: str = ""
    kind: str = "loop"
    prompt: str = ""
    style: str = ""

    @property
    def has_prompt(self) -> bool:
        """Whether it says enough to generate from. A mood or a style alone does not."""
        return bool(self.prompt or self.genre)

    @property
    def beats_per_bar(self) -> int | None:
        """The metre's upper figure."""
        return int(self.metre.split("/")[0]) if self.metre else None

    @property
    def whole_bpm(self) -> int | None:
        """The tempo as the model takes it, in whole beats a minute."""
        return None if self.bpm is None else round(self.bpm)

    @property
    def phrases(self) -> tuple[str, ...]:
        """The user's own words, in the prompt's order."""
        own = (self.prompt.rstrip(".,; \n"), self.genre, *self.instruments, self.mood, self.style)
        return tuple(filter(None, (" ".join(phrase.split()) for phrase in own)))

    @property
    def fingerprint(self) -> str:
        """A hash of what is asked. Ledgers store it to tell stale takes, so its recipe must never change."""
        asked = [", ".join(self.phrases), self.whole_bpm, self.key, self.metre]
        asked += [self.kind] * (self.kind != "loop")
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]
