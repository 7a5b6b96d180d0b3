"""Faults between the left and right channels. In surround these are the front pair."""

import numpy as np

from checks.envelope import decibels, pooled, runs
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, located, times_in_words

ONE_CHANNEL = Check("not_applicable", note="it has one channel")
PASSAGE_S = 1.0
# One passage may be far wider than the whole, so it has this much more room.
PASSAGE_ROOM_DB = 12
AUDIBLE_SHARE = 0.03


def dead_channel(loop: Playback, limits: Limits) -> Check:
    """Fails a loop with one channel far quieter than the other."""
    if loop.clip.channels < 2:
        return ONE_CHANNEL
    power = loop.loop_envelope.power[:2].mean(axis=1)
    # A channel that is stuck off centre has power, and no sound.
    stuck = np.ptp(loop.clip.samples[:2, :: 1 + loop.clip.frames // 5000], axis=1) == 0
    left, right = decibels(power * ~stuck if stuck.sum() == 1 else power)
    gap_db, limit = abs(left - right), limits.dead_channel_db
    fault = f"its {'left' if left < right else 'right'} channel is dead"
    return located([(loop.start_s, loop.played.seconds)] * int(gap_db > limit), gap_db, limit, "dB", fault)


def mono_loss(loop: Playback, limits: Limits) -> Check:
    """Fails a loop that is far quieter on one speaker. Channels with nothing in common lose 3 dB."""
    if loop.clip.channels < 2:
        return ONE_CHANNEL
    envelope, limit = loop.envelope, limits.mono_loss_db
    width = envelope.blocks(PASSAGE_S)
    stereo = pooled(envelope.power[:2], width).mean(axis=0)
    mono = (stereo + pooled(envelope.shared, width)) / 2
    passages_db = (decibels(stereo) - decibels(mono) - PASSAGE_ROOM_DB) * (
        stereo > AUDIBLE_SHARE * stereo.mean()
    )
    loss_db = float(decibels(stereo.mean()) - decibels(mono.mean()))
    lost = [envelope.stretch(a * width, b * width) for a, b in zip(*runs(passages_db > limit), strict=True)]
    lost = [(0.0, loop.played.seconds)] if loss_db > limit else lost
    fault = f"its channels cancel, so it vanishes in mono at {times_in_words(lost)}"
    return located(lost, max(loss_db, passages_db.max()), limit, "dB", fault)
