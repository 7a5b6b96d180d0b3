"""The `[generate]` table of pack.toml."""

from dataclasses import dataclass

from pipeline.pack.settings.ace_step import MODELS

WEIGHTS = ("auto", "all-in-one", "split")
# ACE-Step's own range of lengths.
SHORTEST_TAKE_S, LONGEST_TAKE_S = 10, 600
MOST_TAKES = 100


@dataclass(frozen=True)
class GenerateSettings:
    """How many takes to make, how long, with which model, and the `style` that every prompt ends in."""

    style: str = ""
    takes: int = 4
    seed: int = 0
    seconds: int | None = None
    model: str = "turbo"
    weights: str = "auto"
    workflow: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.takes <= MOST_TAKES:
            raise ValueError(f"takes must be from 1 to {MOST_TAKES}, not {self.takes}")
        if self.seconds is not None and not SHORTEST_TAKE_S <= self.seconds <= LONGEST_TAKE_S:
            raise ValueError(
                f"seconds must be from {SHORTEST_TAKE_S} to {LONGEST_TAKE_S}, not {self.seconds}"
            )
        if self.weights not in WEIGHTS:
            raise ValueError(f'weights must be one of {", ".join(WEIGHTS)}, not "{self.weights}"')
        if self.model not in MODELS:
            raise ValueError(f'model must be one of {", ".join(MODELS)}, not "{self.model}"')
        if self.weights == "all-in-one" and self.model != "turbo":
            raise ValueError(f'model "{self.model}" has no all-in-one file: leave weights out')
        if self.workflow and self.model != GenerateSettings.model:
            raise ValueError("a workflow loads its own model: leave model or workflow out")
