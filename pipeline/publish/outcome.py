"""What became of a release."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.runtime.workers import Workers
from release.manifest import Manifest


@dataclass(frozen=True)
class ReleaseOutcome:
    """With no manifest, `refusals` say why. `left_out` gives each missing track's reason, by id.

    `doubts` are the seller's phrases that may be untrue, and that stop nothing.
    """

    manifest: Manifest | None = None
    folder: Path | None = None
    is_new: bool = False
    left_out: dict[str, str] = field(default_factory=dict)
    refusals: tuple[str, ...] = ()
    partial_would_do: bool = False
    notices: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


def stopped(workers: Workers) -> ReleaseOutcome | None:
    return ReleaseOutcome(refusals=(f"stopped: {reason}",)) if (reason := workers.stop.reason) else None
