"""Measures a loop's tempo, its count of beats and the slip at its wrap, from the loop alone."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from audio.features import Features
from audio.rhythm.beats import track_beats
from audio.rhythm.metre import Metre, hinted, read_metres
from audio.rhythm.slip import possible_slips

# Log odds by which another metre may trail the best and still be tried. The audio says less about the metre
# of under two bars or of a very slow beat, and least about which of two octaves is the beat.
OPEN_METRE = 1.0
OPEN_IF_VAGUE = 5.0
OPEN_OCTAVE = 9.0
VERY_SLOW_BPM = 55
# A count this near to whole beats is put down to an inexact tempo, and not to a missing part of a beat.
WHOLE_BEAT = 0.2
# What a slip's fit gains for being none at all, and for leaving whole bars. A perfect fit is about 1.
NO_SLIP_BONUS = 0.15
WHOLE_BARS_BONUS = 0.2
# The chance that an unhinted tempo needs to be stated.
SURE_TEMPO = 0.88
# The scores lean to the slower octave, which must not make a fast piece seem surely slow.
FASTER_DOUBT = 3.0


@dataclass(frozen=True)
class Timing:
    """A loop's tempo and metre. `beat_s` is its mean beat, and `slip_s` what its end lacks to keep time.

    It is `tied` where another tempo, such as half or double, may as well be the true one.
    """

    seconds: float
    beat_s: float
    beats_per_bar: int
    slip_s: float
    tied: bool = False

    @property
    def off_bars_s(self) -> float:
        """How far the loop's length is from whole bars."""
        return off_whole_s(self.seconds, self.beat_s * self.beats_per_bar)


def measure_timing(
    features: Features, tolerance_s: float, bpm_hint: float | None = None, beats_per_bar: int | None = None
) -> Timing | None:
    """Measures a loop's timing, or returns None if it has no pulse.

    Hints choose how bars are counted, never whether they are whole.
    """
    readings = read_metres(features)
    if not readings:
        return None
    best, slips = readings[0], possible_slips(features, readings[0].bar_s)

    @cache
    def tracked_ratio() -> float:
        """The mean beat over the commonest, which differ when the tempo drifts."""
        beats = track_beats(features, best.beat_s)
        return float(np.diff(beats).mean()) * features.step_s / best.beat_s if len(beats) > 32 else 1.0

    def counted(metre: Metre, slip_s: float) -> Timing:
        # A whole count of beats gives the tempo more exactly than any one lag does.
        whole_s = features.seconds + slip_s
        beats = whole_s / metre.beat_s
        allowed = WHOLE_BEAT * min(1, best.beat_s / metre.beat_s)
        if off_whole_s(beats, 1) > allowed:
            beats /= tracked_ratio()
        beat_s = whole_s / round(beats) if off_whole_s(beats, 1) <= allowed else metre.beat_s
        return Timing(features.seconds, beat_s, metre.beats_per_bar, slip_s)

    def is_whole(metre: Metre, slip_s: float) -> bool:
        return (
            off_whole_s(features.seconds + slip_s, counted(metre, slip_s).beat_s * metre.beats_per_bar) < 0.02
        )

    unhinted = [metre for metre in readings if _is_open(metre, best, features.seconds)]
    if best.ternary and best.beats_per_bar == 4:
        unhinted.append(Metre(best.beat_s, 2, best.score, ternary=True))
    slip_s = max(
        slips,
        key=lambda slip_s: (
            slips[slip_s]
            + NO_SLIP_BONUS * (abs(slip_s) < 0.06)
            + WHOLE_BARS_BONUS * any(is_whole(metre, slip_s) for metre in unhinted)
        ),
    )

    def whole(metres: list[Metre]) -> list[Metre]:
        return [metre for metre in metres if counted(metre, slip_s).off_bars_s <= tolerance_s]

    chosen, preferred = best, hinted(readings, bpm_hint, beats_per_bar)
    if fitting := whole(unhinted):
        chosen = (whole([metre for metre in preferred if metre.score > fitting[0].score]) or fitting)[0]
    if preferred[0].fits(bpm_hint):
        return replace(counted(chosen, slip_s), tied=not chosen.fits(bpm_hint))
    return replace(counted(chosen, slip_s), tied=_chance_of_tempo(chosen, preferred) < SURE_TEMPO)


def _chance_of_tempo(chosen: Metre, readings: list[Metre]) -> float:
    odds = np.exp(
        [
            metre.score + FASTER_DOUBT * (metre.bpm > 1.4 * chosen.bpm) - readings[0].score
            for metre in readings
        ]
    )
    return float(odds[[metre.fits(chosen.bpm) for metre in readings]].sum() / odds.sum())


def off_whole_s(seconds: float, unit_s: float) -> float:
    """Returns the distance to the nearest whole number of units, of which there is at least one."""
    return abs(seconds - max(1, round(seconds / unit_s)) * unit_s)


def _is_open(metre: Metre, best: Metre, seconds: float) -> bool:
    doubled = metre.beats_per_bar == best.beats_per_bar and abs(metre.bpm / best.bpm - 2) < 0.02
    is_vague = seconds < 2 * best.bar_s or best.bpm < VERY_SLOW_BPM
    return best.score - metre.score <= (OPEN_OCTAVE if doubled else OPEN_IF_VAGUE if is_vague else OPEN_METRE)
