"""Measurements in words, the same on the terminal and in the report."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from checks.verdict import Check, LoopReport
from support.english import counted

# Commands that have no pack use this module too, and would spend 0.1 s on a pack's records.
if TYPE_CHECKING:
    from pipeline.pack.state import PackState, TakeState, TrackState


def value_of(check: Check) -> str:
    """Puts a check's measured value into words, with its unit."""
    if check.value is None:
        return "" if check.status in ("pass", "fail") else check.status.replace("_", " ")
    return f"{_number(check.value)} {check.unit}".rstrip()


def limit_of(check: Check) -> str:
    """Puts a check's limit into words, with its unit."""
    if check.limit is None:
        return ""
    bounds = check.limit if isinstance(check.limit, tuple) else (check.limit,)
    return f"{' to '.join(map(_number, bounds))} {check.unit}".rstrip()


def bars_of(report: LoopReport) -> int | None:
    """Counts a loop's bars, but only where the length check found whole ones."""
    pulse, length = report.pulse, report.checks.get("length")
    return round(pulse.beats / pulse.beats_per_bar) if pulse and length and length.status == "pass" else None


def describe_loop(report: LoopReport, prompted_bpm: float | None = None) -> str:
    """Gives a loop's length, bars, tempo, key and loudness in one line."""
    parts = [f"{report.loop_seconds:.1f} s"]
    if pulse := report.pulse:
        if (bars := bars_of(report)) is not None:
            parts.append(counted(bars, "bar"))
        tempo = f"about {pulse.bpm:.0f} BPM or half or double that" if pulse.tied else f"{pulse.bpm:.1f} BPM"
        parts.append(tempo + (f" (prompted {prompted_bpm:g})" if prompted_bpm else ""))
    elif "wrap_beat" in report.checks:
        parts.append("no pulse")
    if report.key:
        parts.append(f"key about {report.key.name}")
    return ", ".join([*parts, f"{report.lufs:.1f} LUFS"])


def tally(state: "PackState") -> str:
    """Says how many of a pack's tracks have a passing loop, and how many have takes still to be checked."""
    waiting = [track for track in state.missing if track.needs_check]
    passing = len(state.tracks) - len(state.missing) + sum(track.has_passing_take for track in waiting)
    unchecked = f" so far, and {len(waiting)} with takes still to check" if waiting else ""
    return f"{passing} of {counted(len(state.tracks), 'track')} with a passing loop{unchecked}"


def distinct_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Makes titles, keyed by track id, distinct: one that several tracks share is followed by the id."""
    uses = Counter(titles.values())
    return {name: title if uses[title] == 1 else f"{title} ({name})" for name, title in titles.items()}


def prompted_bpm(track: "TrackState", take: "TakeState") -> float | None:
    """Returns the tempo that was asked of a take, by its own record or else by its track's."""
    return take.origin.prompted_bpm or track.track.bpm


def _number(value: float) -> str:
    return f"{value + 0.0:.3g}" if abs(value) < 100 else f"{value:.0f}"
