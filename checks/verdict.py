"""The records that checks return. They need no numpy, so `status` reads stored results 0.15 s sooner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from audio.records import Pulse, Span
from checks.table import CHECKS

# A start and an end, in seconds.
Stretch = tuple[float, float]
Status = Literal["pass", "fail", "not_applicable", "not_measured"]

TIMES_IN_NOTE = 3


@dataclass(frozen=True)
class Check:
    """One check's verdict.

    `limit` is a bound or a (low, high) range. `note` says in plain words why it did not pass.
    """

    status: Status
    value: float | None = None
    limit: float | tuple[float, float] | None = None
    unit: str = ""
    note: str = ""
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def blocks(self) -> bool:
        """Whether it stops the file from passing: it failed, or did not run."""
        return self.status in ("fail", "not_measured")

    def as_json(self) -> dict[str, Any]:
        """The verdict as `--json` gives it."""
        words = {name: text for name, text in (("unit", self.unit), ("note", self.note)) if text}
        return {"status": self.status, "value": self.value, "limit": self.limit} | words | self.details


@dataclass(frozen=True)
class KeyEstimate:
    """The likeliest key, like "C# minor". `fitting` lists each key that the audio agrees with, best first."""

    name: str
    fitting: tuple[str, ...]


@dataclass(frozen=True)
class LoopReport:
    """All that was measured in one finished file. `pulse` and `key` are None where it has none.

    `span` is the loop, where that is not the whole file. `lufs`, `pulse` and `key` are the loop's.
    """

    checks: dict[str, Check]
    frames: int
    rate: int
    channels: int
    lufs: float
    true_peak_dbtp: float
    pulse: Pulse | None
    key: KeyEstimate | None
    span: Span | None = None

    @property
    def seconds(self) -> float:
        """The length of the file."""
        return self.frames / self.rate

    @property
    def loop_seconds(self) -> float:
        """The length of the loop, without any intro."""
        return (self.span.frames if self.span else self.frames) / self.rate


def whole_bars(report: LoopReport) -> Pulse | None:
    """The pulse that an engine may sync to: one that fits the loop a whole number of bars, with no rival."""
    length = report.checks.get("length")
    is_whole = length and length.status == "pass"
    return report.pulse if is_whole and report.pulse and not report.pulse.tied else None


def judged(
    passes: bool, value: float, limit: float | tuple[float, float], unit: str, if_failed: str, **details: Any
) -> Check:
    """Makes a verdict from a measured value. `if_failed` becomes the note of one that fails."""
    status: Status = "pass" if passes else "fail"
    return Check(status, round(float(value), 4), limit, unit, "" if passes else if_failed, details)


def located(times: Sequence[Stretch], value: float, limit: float, unit: str, if_failed: str) -> Check:
    """Makes a fault's verdict, which fails if there are times at which to listen."""
    return judged(not times, value, limit, unit, if_failed, times_s=rounded(times))


def rounded(times: Sequence[Stretch]) -> list[list[float]]:
    """Stretches as they are stored: lists, to the millisecond."""
    return [[round(start_s, 3), round(end_s, 3)] for start_s, end_s in times]


def times_in_words(times: Sequence[Sequence[float]]) -> str:
    """Names the first few stretches, like "6.1 to 7.0 s, 9.25 s and 2 more"."""
    named = ", ".join(
        f"{start:.1f} to {end:.1f} s" if end - start >= 0.1 else f"{start:.2f} s"
        for start, end in times[:TIMES_IN_NOTE]
    )
    return named + (f" and {len(times) - TIMES_IN_NOTE} more" if len(times) > TIMES_IN_NOTE else "")


def checks_json(checks: Mapping[str, Check]) -> dict[str, Any]:
    """The verdicts as `--json` gives them, each with its kind and what it looks for."""
    entries = {name: check.as_json() for name, check in checks.items()}
    for name in entries.keys() & CHECKS.keys():
        entries[name] |= {"kind": CHECKS[name].kind, "words": CHECKS[name].words}
        if CHECKS[name].kind == "fault":
            entries[name].setdefault("times_s", [])
    return entries


def blocking(checks: Mapping[str, Check]) -> list[str]:
    """The names of the checks that failed or did not run."""
    return [name for name, check in checks.items() if check.blocks]


def blocking_checks(checks: Mapping[str, Check]) -> dict[str, Check]:
    """The checks that failed or did not run, by name."""
    return {name: checks[name] for name in blocking(checks)}
