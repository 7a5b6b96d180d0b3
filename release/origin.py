"""Where a take came from, as far as anything records it."""

from dataclasses import dataclass, replace
from typing import Literal

from release.about import About

OWN_WORK = "own work"


@dataclass(frozen=True)
class Origin:
    """How a take was made. None is unknown, and prompted values were asked for, not measured.

    `model` is the main weights' file name, and `weights` every such file that the take's graph names.
    `declared` is the seller's word for a take that records nothing: `OWN_WORK`, or a model's name.
    """

    made: Literal["generated", "synthesised", "unknown"] = "unknown"
    model: str | None = None
    model_family: str | None = None
    model_licence: str | None = None
    prompt: str | None = None
    variant: Literal["base", "revised"] | None = None
    seed: int | None = None
    prompted_bpm: float | None = None
    prompted_key: str | None = None
    prompted_metre: str | None = None
    weights: tuple[str, ...] = ()
    declared: str | None = None

    @property
    def stated(self) -> tuple[object, ...]:
        """What a page says of it. A change to this makes a new version."""
        return self.made, self.declared, self.model_licence

    @property
    def is_ai(self) -> bool:
        """Whether the take's record, or the seller, says that AI made it."""
        return self.made == "generated" or self.declared not in (None, OWN_WORK)

    @property
    def is_known(self) -> bool:
        """Whether anything says how it was made."""
        return self.made != "unknown" or self.declared is not None

    @property
    def weights_files(self) -> tuple[str, ...]:
        """The names of all its weights files, the main one first."""
        return tuple(dict.fromkeys(filter(None, (self.model, *self.weights))))

    def with_tags(self, tagged: "Origin") -> "Origin":
        """Returns this record, from the ledger, with what only the graph in the take's file can add."""
        return replace(self, model=self.model or tagged.model, weights=tagged.weights or self.weights)

    def for_buyers(self, about: About) -> "Origin":
        """Returns it as a zip's manifest holds it: with no prompt or seed, unless the seller shows them."""
        if about.publish_prompts:
            return self
        return Origin(
            self.made,
            self.model,
            self.model_family,
            self.model_licence,
            weights=self.weights,
            declared=self.declared,
        )
