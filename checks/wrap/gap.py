"""The `wrap_gap` check: does the sound drop away at the wrap, as it does nowhere else?"""

import numpy as np

from audio.correlation import Curve
from checks.damage.holes import FADE_SPANS, FADE_STEP_DB
from checks.envelope import STEP, Envelope, body_of, decibels, pooled, runs
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, located

FADE_DEPTH_DB = 22
AROUND = 200
DIP_DB = 16
DEEPER_DB = 5
SILENT_DB = -48
# A longer silence before the wrap may be a rest, which `holes` can tell.
LONGEST_GAP_S = 0.1


def wrap_gap(loop: Playback, limits: Limits) -> Check:
    """The value is the length of the gap, hole or fade."""
    wrap_s, limit = loop.played.seconds, limits.wrap_gap_s
    sides = [
        (what, max(0.0, wrap_s - start_s), max(0.0, end_s - wrap_s))
        for what, stretches in (("drops out", loop.dropouts), ("ends", loop.endings))
        for start_s, end_s in loop.at_wrap(stretches)
    ]
    sides += [("stops", *_silence_s(loop))]
    if not loop.at_wrap(loop.dropouts):
        sides.append(("fades away", *_fade_s(loop.loop_envelope)))
    what, before_s, after_s = max(sides, key=lambda side: side[1] + side[2])
    seconds = before_s + after_s
    times = loop.around_wrap(max(before_s, 0.25), max(after_s, 0.25)) if seconds > limit else []
    return located(times, seconds, limit, "s", f"the sound {what} for {1000 * seconds:.0f} ms at the wrap")


def _silence_s(loop: Playback) -> tuple[float, float]:
    """The silence before the wrap and after it, or zeros if the music holds one nearly as long."""
    envelope, clip = loop.loop_envelope, loop.clip
    silent = body_of(envelope.total, envelope) * 10 ** (SILENT_DB / 10)
    reach = round(LONGEST_GAP_S * clip.rate)
    before_s, after_s = (
        int(np.append(np.square(side).max(axis=0) > 4 * silent, True).argmax()) / clip.rate
        for side in (clip.samples[:, : -reach - 1 : -1], clip.samples[:, : 20 * reach])
    )
    firsts, ends = runs(envelope.total < silent)
    elsewhere = (ends - firsts)[(firsts > 0) & (ends < len(envelope.total))]
    if before_s >= reach / clip.rate:
        return 0.0, 0.0
    is_usual = ((elsewhere + 1) * envelope.block_s > 0.7 * (before_s + after_s)).sum() >= 2
    return (0.0, 0.0) if is_usual else (before_s, after_s)


def _fade_s(envelope: Envelope) -> tuple[float, float]:
    """How long the level is low before the wrap and after it, or zeros where that is the music's way."""
    forward = pooled(envelope.total, STEP)
    # The steps are counted from both ends, so that the wrap lies exactly between two.
    half = len(forward) // 2
    power = np.concatenate([forward[:half], pooled(envelope.total[::-1], STEP)[:half][::-1]])
    if len(power) < 2 * FADE_SPANS[-1]:
        return 0.0, 0.0
    sums = np.pad(power, AROUND + 1, "wrap").cumsum()

    def mean_db(back: int, on: int) -> Curve:
        return decibels(
            (sums[AROUND + on :][: len(power)] - sums[AROUND - back :][: len(power)]) / (back + on)
        )

    usual, clear = mean_db(AROUND, AROUND), slice(min(half // 2, 150), -min(half // 2, 150))
    # A loop may end on a rest, so its end counts only together with its start.
    reaches = [reach for span in FADE_SPANS[1:4] for reach in ((span // 2 + 1, span // 2 + 1), (0, span))]
    dips = np.array([usual - mean_db(*reach) for reach in reaches])
    is_dip = ((dips[:, 0] > DIP_DB) & (dips[:, 0] > dips[:, clear].max(axis=1) + DEEPER_DB)).any()
    for back, on in ((1, 0), (0, 1), (1, 1)):
        levels = np.array([mean_db(back * span, on * span) for span in FADE_SPANS])
        rises = np.diff(levels, axis=0)
        slopes = np.maximum(rises[:-1].min(axis=0), rises[1:].min(axis=0)) * (
            usual - levels[0] > FADE_DEPTH_DB
        )
        is_dip |= slopes[0] > max(FADE_STEP_DB, slopes[clear].max() - 1) and not _is_habit(slopes[clear])
    if not is_dip:
        return 0.0, 0.0
    loud = decibels(power) > usual[0] - 10
    return (int(loud[::-1].argmax()) + 1) * envelope.step_s, int(loud.argmax()) * envelope.step_s


def _is_habit(slopes: Curve) -> bool:
    return bool((np.diff(np.flatnonzero(slopes > FADE_STEP_DB), prepend=-AROUND) > FADE_SPANS[3]).sum() >= 3)
