"""The `wrap_gap` check: does the sound drop away at the wrap, as it does nowhere else?"""

import numpy as np

from checks.damage.holes import fade_s
from checks.envelope import runs
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, Stretch, located

SILENT_DB = -48
# A longer silence before the wrap may be a rest, which `find_dropouts` can tell.
LONGEST_GAP_S = 0.1


def wrap_gap(loop: Playback, limits: Limits) -> Check:
    """Fails a silence, a dropout, an ending or a fade at the wrap. The value is its length."""
    wrap_s, limit, envelope = loop.played.seconds, limits.wrap_gap_s, loop.loop_envelope
    sides = [
        (what, max(0.0, wrap_s - start_s), max(0.0, end_s - wrap_s))
        for what, stretches in (("drops out", loop.dropouts), ("ends", loop.endings), ("stops", _gaps(loop)))
        for start_s, end_s in loop.at_wrap(stretches)
    ]
    power = envelope.relative(envelope.total)
    sides.append(("fades away", fade_s(power[::-1], envelope.block_s), fade_s(power, envelope.block_s)))
    what, before_s, after_s = max(sides, key=lambda side: side[1] + side[2])
    seconds = before_s + after_s
    times = loop.around_wrap(max(before_s, 0.25), max(after_s, 0.25)) if seconds > limit else []
    return located(times, seconds, limit, "s", f"the sound {what} for {1000 * seconds:.0f} ms at the wrap")


def _gaps(loop: Playback) -> list[Stretch]:
    """The silences that start close to the wrap, unless the music holds two others nearly as long."""
    envelope = loop.through_the_wrap
    silences = list(map(envelope.stretch, *runs(envelope.relative(envelope.total) < 10 ** (SILENT_DB / 10))))
    others_s = np.diff([each for each in loop.inside(silences) if each[0] > loop.start_s])
    return [
        (start_s, end_s)
        for start_s, end_s in loop.at_wrap(silences)
        if start_s > loop.played.seconds - LONGEST_GAP_S and (others_s > 0.7 * (end_s - start_s)).sum() < 2
    ]
