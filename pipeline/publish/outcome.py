"""One run of `release`: what it works with, what became of it, and the error that ends it early."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.pack.state import PackState
from pipeline.runtime.workers import Workers
from release.manifest import Manifest
from support.errors import LoopkilnError


@dataclass
class ReleaseOutcome:
    """All that `release` reports, filled in as it goes. With no manifest, `refusals` say why.

    `left_out` gives each missing track's reason, by id. `doubts` are the seller's phrases that may be untrue,
    and that stop nothing.
    """

    manifest: Manifest | None = None
    folder: Path | None = None
    is_new: bool = False
    left_out: dict[str, str] = field(default_factory=dict)
    refusals: tuple[str, ...] = ()
    partial_would_do: bool = False
    notices: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ReleaseRun:
    """What every step of one `release` works with. `history` has the earlier versions, newest first."""

    state: PackState
    history: dict[Path, Manifest]
    workers: Workers
    allow_partial: bool
    previews: bool
    is_draft: bool
    outcome: ReleaseOutcome


class RefusedError(LoopkilnError):
    """The work cannot go on as the pack stands. Each argument is a reason."""


def refuse_if_stopped(workers: Workers) -> None:
    """Raises RefusedError once a stop has been asked for, since the workers then leave jobs undone."""
    if workers.stop.reason:
        raise RefusedError(f"stopped: {workers.stop.reason}")
