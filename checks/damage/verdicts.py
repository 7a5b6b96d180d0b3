"""Faults that may lie anywhere in the audio: dropouts, endings, bursts of noise and clipping."""

from checks.damage.flat_tops import find_flat_tops
from checks.damage.noise import find_bursts
from checks.envelope import clear_of
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, Stretch, located, times_in_words


def dropout(loop: Playback, limits: Limits) -> Check:
    """Fails sound that stops at a stroke and comes back. The value is the longest such silence."""
    return _longest(loop.inside(loop.dropouts), limits.dropout_s, "the sound drops out")


def ending_inside(loop: Playback, limits: Limits) -> Check:
    """Fails music that ends and starts again within the loop. An intro may die away before it."""
    endings = [each for each in clear_of(loop.inside(loop.endings), loop.dropouts) if each[0] > loop.start_s]
    return _longest(endings, limits.ending_inside_s, "the music ends and starts again")


def noise_burst(loop: Playback, limits: Limits) -> Check:
    """Fails bursts of noise. The value is the length of the longest."""
    if loop.hints.ambience:
        return Check("not_applicable", note="it is declared to be ambience")
    return _longest(find_bursts(loop.played, loop.envelope), limits.noise_burst_s, "noise bursts in")


def flat_tops(loop: Playback, limits: Limits) -> Check:
    """Fails peaks that were clipped, at whatever level they now lie."""
    found, limit = find_flat_tops(loop.played), limits.flat_tops_share
    clipped = found.over(limit)
    fault = f"it is clipped: its peaks are flattened at {times_in_words(clipped)}"
    return located(clipped, 100 * found.share, 100 * limit, "%", fault)


def _longest(stretches: list[Stretch], limit_s: float, what: str) -> Check:
    longest_s = max((end_s - start_s for start_s, end_s in stretches), default=0.0)
    faulty = [(start_s, end_s) for start_s, end_s in stretches if end_s - start_s > limit_s]
    return located(faulty, longest_s, limit_s, "s", f"{what} at {times_in_words(faulty)}")
