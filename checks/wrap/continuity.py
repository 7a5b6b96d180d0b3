"""Whether the wrap stands out from the rest of the same music, in beat, timbre or harmony."""

from collections.abc import Callable

import numpy as np

from audio.clip import Samples
from audio.features import SLOW
from checks.playback import Playback
from checks.rules.length import NO_PULSE
from checks.table import Limits
from checks.verdict import Check, located

# A chord or a fill shows over the first span, and a change of key or section over the second.
SIDES_S = (1.0, 4.0)
SHORTEST_COMPARED_S = 3.0
# Changes under these pass even in music that never changes: 1.6 dB a band, and about one added note.
LEAST_TIMBRE_CHANGE = 0.18
LEAST_HARMONY_CHANGE = 0.2


def wrap_beat(loop: Playback, limits: Limits) -> Check:
    """Fails a loop whose rhythm comes early or late after the wrap."""
    if (timing := loop.timing) is None:
        return NO_PULSE
    slip_ms = abs(1000 * timing.slip_s)
    fault = f"the beat comes {slip_ms:.0f} ms {'early' if timing.slip_s > 0 else 'late'} at the wrap"
    times = loop.around_wrap(1, 1) if slip_ms > limits.wrap_beat_ms else []
    return located(times, slip_ms, limits.wrap_beat_ms, "ms", fault)


def wrap_timbre(loop: Playback, limits: Limits) -> Check:
    """Fails a jump in the spectrum's shape at the wrap. A change of level alone is for `edge_levels`."""
    features = loop.features
    # Bands are joined in pairs, half an octave wide, so that a new chord does not look like a new sound.
    levels = np.logaddexp(2 * features.timbre[:, ::2], 2 * features.timbre[:, 1::2]) / 2

    def changes(seconds: float) -> Samples:
        before, after = features.sides(levels.astype(np.float32), seconds)
        return np.asarray((after - before).std(axis=1))

    return _against_elsewhere(loop, changes, LEAST_TIMBRE_CHANGE, limits.wrap_timbre, "sound")


def wrap_harmony(loop: Playback, limits: Limits) -> Check:
    """Fails a jump in the chroma at the wrap."""
    features = loop.features

    def changes(seconds: float) -> Samples:
        return np.asarray(np.sqrt(features.change(features.harmony, seconds).clip(0)))

    return _against_elsewhere(loop, changes, LEAST_HARMONY_CHANGE, limits.wrap_harmony, "harmony")


def _against_elsewhere(
    loop: Playback, changes: Callable[[float], Samples], least: float, limit: float, what: str
) -> Check:
    """The change at the wrap over the largest one that lies clear of it."""
    features = loop.features
    if features.seconds < SHORTEST_COMPARED_S:
        return Check("not_applicable", note="it is too short to have other changes to compare with")
    ratios = []
    for seconds in {min(seconds, features.seconds / 6) for seconds in SIDES_S}:
        curve, clear = changes(seconds), round(seconds / features.step_s / SLOW) + 3
        ratios.append(float(curve[0] / curve[clear:-clear].max(initial=least)))
    fault = f"the {what} changes {max(ratios):.1f} times as much at the wrap as anywhere else"
    return located(loop.around_wrap(1, 1) if max(ratios) > limit else [], max(ratios), limit, "", fault)
