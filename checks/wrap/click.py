"""Whether the waveform breaks at a join more sharply than the music around it ever does."""

import numpy as np

from audio.clip import Clip, Samples, amplitude_to_db
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, Stretch, located

# Bends are taken over one sample at this rate, so that the verdict is the same at higher ones.
BEND_RATE = 48_000
AROUND_S = 1.0
# A break under these shares of the music's RMS level, and of its steepest step, is lost in it.
LEAST_BEND = 0.07
LEAST_OF_STEP = 0.4
# A loop bounced from a sequencer opens on a hit or from rest, and cuts off what was still ringing. The
# opening masks that break, so it is limited only to a multiple of the steepest step around it.
HIT_S = 0.02
HIT = 2.5
HIT_MASKING = 1.5
AT_REST = 0.07
FROM_REST_AROUND_S = 4.0
FROM_REST_MASKING = 2.0


def wrap_click(loop: Playback, limits: Limits) -> Check:
    """Fails a click where the loop's end runs into its start."""
    return _click(loop.clip, loop.clip, limits, "the wrap", loop.around_wrap())


def way_in(loop: Playback, limits: Limits) -> Check:
    """Fails a click where the intro runs into the loop."""
    intro = Clip(loop.file.samples[:, : loop.start_frame], loop.file.rate)
    times = [(max(0.0, loop.start_s - 0.25), min(loop.played.seconds, loop.start_s + 0.25))]
    return _click(intro, loop.clip, limits, "the way into the loop", times)


def check_join(before: Clip, after: Clip, limits: Limits) -> Check:
    """Fails a click between two files that play back to back. The times that it gives are the first's."""
    return _click(before, after, limits, "the join", [(max(0.0, before.seconds - 0.25), before.seconds)])


def _click(before: Clip, after: Clip, limits: Limits, where: str, times: list[Stretch]) -> Check:
    excess_db, limit = _excess_db(before.samples, after.samples, after.rate), limits.wrap_click_db
    fault = f"it clicks: the waveform breaks at {where} more sharply than at the attacks around it"
    return located(times if excess_db > limit else [], excess_db, limit, "dB", fault)


def _excess_db(before: Samples, after: Samples, rate: int) -> float:
    stride, reach = max(1, round(rate / BEND_RATE)), round(FROM_REST_AROUND_S * rate)
    tail, head = before[:, : -reach - 1 : -stride][:, ::-1], after[:, stride - 1 : reach : stride]
    near, hit = round(AROUND_S * rate / stride), round(HIT_S * rate / stride)
    sides = tail[:, -near:], head[:, :near]
    level = float(np.hstack(sides).std())
    broken = _steepest(2, np.hstack([tail[:, -2:], head[:, :2]]))
    around = tail[:, -hit:], head[:, :hit]
    if np.abs(after[:, 0]).max() < AT_REST * level:
        own = FROM_REST_MASKING * _steepest(1, tail, head)
    else:
        is_hit = any(_level(order, around[1]) > HIT * _level(order, around[0]) for order in (0, 1))
        own = max(_steepest(2, *sides), (HIT_MASKING if is_hit else LEAST_OF_STEP) * _steepest(1, *sides))
    return amplitude_to_db(broken / max(own, LEAST_BEND * level, 1e-9))


def _level(order: int, part: Samples) -> float:
    """Of the samples, or for order 1 of their treble."""
    return float(np.linalg.norm(np.diff(part, order)))


def _steepest(order: int, *parts: Samples) -> float:
    """The largest step between samples, or for order 2 the sharpest bend."""
    return max(float(np.abs(np.diff(part, order)).max(initial=0)) for part in parts)
