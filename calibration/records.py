"""The records of what the control test found in one loop."""

from dataclasses import dataclass
from typing import Literal

from checks.voice.version import Detector

VoiceKind = Literal["speech", "brief", "own"]
Placing = Literal["dry", "wide"]
# One detector, or the check as a whole.
Judge = Detector | Literal["together"]

LEVELS_LU = (0, -6, -12, -18)


@dataclass(frozen=True)
class ControlResult:
    """The result for one voice, which was mixed in at `at_s`.

    `quietest_lu` holds, for each detector, the lowest level down to which it caught the voice at every
    level; None if it missed the voice at 0 LU.
    """

    kind: VoiceKind
    name: str
    placing: Placing
    at_s: float
    quietest_lu: dict[Judge, int | None]


@dataclass(frozen=True)
class LoopCalibration:
    """The control test of one loop. `unmixed_scores` is the loop with nothing added, against `limit`.

    Controls go only where the unmixed loop is not flagged. With no such place, `controls` is empty.
    """

    loop_sha256: str
    voice_version: str
    unmixed_scores: dict[Detector, float]
    limit: float
    controls: tuple[ControlResult, ...]

    def unmixed_flagged(self, judge: Judge = "together") -> bool:
        """Says whether a voice is suspected in the loop with nothing added."""
        scores = self.unmixed_scores.values() if judge == "together" else [self.unmixed_scores[judge]]
        return max(scores) > self.limit

    def of_kind(self, kind: VoiceKind) -> list[ControlResult]:
        """Returns the results for one kind of voice."""
        return [control for control in self.controls if control.kind == kind]

    def quietest_lu(self, kind: VoiceKind, judge: Judge = "together") -> int | None:
        """Returns the lowest level at which every control of the kind was caught; None if there is none."""
        levels = [control.quietest_lu[judge] for control in self.of_kind(kind)]
        caught = [level for level in levels if level is not None]
        return max(caught) if caught and len(caught) == len(levels) else None

    @property
    def passed(self) -> bool:
        """Whether all the shipped speech was caught at 0 LU."""
        return self.quietest_lu("speech") is not None

    @property
    def failure(self) -> str:
        """Why it did not pass, in plain words; empty if it did."""
        if self.passed:
            return ""
        if not self.controls:
            return "the loop is silent or flagged throughout, so no control could be tested"
        missed = [one for one in self.of_kind("speech") if one.quietest_lu["together"] is None]
        places = ", ".join(f"{one.name} ({one.placing}) at {one.at_s:.1f} s" for one in missed)
        return f"speech as loud as the music was not caught: {places}"
