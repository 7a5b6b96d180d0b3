"""The `length` check: is the loop a whole number of bars?"""

from audio.records import Pulse
from audio.rhythm.timing import Timing, off_whole_s
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, judged

NO_PULSE = Check("not_applicable", note="it has no steady pulse")
USUAL_BEATS_PER_BAR = 4


def whole_bars(loop: Playback, limits: Limits) -> Check:
    """Checks the loop's length at the tempo that is claimed for it, or else at the measured one."""
    if loop.claimed_bpm:
        return claimed_length(
            loop.clip.seconds, loop.claimed_bpm, loop.hints.beats_per_bar, loop.timing, limits
        )
    return length(loop.timing, limits)


def length(timing: Timing | None, limits: Limits) -> Check:
    """Checks the length at the tempo measured in the file."""
    if timing is None:
        return NO_PULSE
    return _whole_bars(timing.seconds, 60 / timing.beat_s, timing.beats_per_bar, limits)


def claimed_length(
    seconds: float, bpm: float, beats_per_bar: int | None, timing: Timing | None, limits: Limits
) -> Check:
    """Checks the length at a stated tempo, in the stated metre, or else the measured one, or else 4/4."""
    if beats_per_bar is None and timing:
        # The claim may count the measured bar in other notes, as 6/8 is counted in two, three or six.
        counted = timing.beat_s * timing.beats_per_bar * bpm / 60
        recounted = (
            round(counted) in (2, 3, 6) and timing.beats_per_bar != 4 and abs(counted - round(counted)) < 0.1
        )
        beats_per_bar = round(counted) if recounted else timing.beats_per_bar
    return _whole_bars(seconds, bpm, beats_per_bar or USUAL_BEATS_PER_BAR, limits)


def pulse_of(timing: Timing, limits: Limits) -> Pulse:
    """Returns the pulse to report. For whole bars, its tempo fills the loop exactly."""
    beats = max(1, round(timing.seconds / timing.beat_s))
    whole = timing.off_bars_s <= limits.length_tolerance_s
    bpm = 60 * beats / timing.seconds if whole else 60 / timing.beat_s
    return Pulse(bpm, beats, timing.beats_per_bar, timing.tied)


def _whole_bars(seconds: float, bpm: float, beats_per_bar: int, limits: Limits) -> Check:
    bar_s = beats_per_bar * 60 / bpm
    off_s, bars, limit = off_whole_s(seconds, bar_s), round(seconds / bar_s, 2), limits.length_tolerance_s
    fault = f"it is {bars:g} bars of {beats_per_bar} beats at {bpm:.1f} BPM"
    return judged(off_s <= limit, off_s, limit, "s", fault, bars=bars, bpm=round(bpm, 2))
