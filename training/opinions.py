"""Sorts music into instrumental, confusing and sung, by the labellers' probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audio.clip import Samples
from checks.voice.pieces import RATE

FIRERED_HEARS = 0.9
YAMNET_HEARS = 0.1
# YAMNet misses most quiet voices, so beside FireRedVAD's word even this much casts doubt.
YAMNET_DOUBTS = 0.03
FIRERED_DOUBTS = 0.6
STRETCH_S = 6


@dataclass(frozen=True, eq=False)
class Opinions:
    """Each labeller's probability of a voice, for each second."""

    firered: Samples
    yamnet: Samples

    @property
    def neither_hears(self) -> bool:
        """Whether neither labeller finds a voice in any second."""
        return bool(self.firered.max() < FIRERED_HEARS and self.yamnet.max() < YAMNET_HEARS)

    @property
    def is_clear(self) -> bool:
        """Whether neither labeller so much as suspects a voice."""
        return bool(self.firered.max() < FIRERED_DOUBTS and self.yamnet.max() < YAMNET_DOUBTS)


def sorted_stretches(track: Samples, opinions: Opinions) -> Iterator[tuple[str, Samples]]:
    """Yields a track's stretches, each with its bank: "music", "confusing" or "songs".

    Doubtful ones are left out. What fools one labeller is a hard negative, unless the track has a
    voice elsewhere.
    """
    count = len(opinions.firered) // STRETCH_S
    firered, yamnet = (
        heard[: count * STRETCH_S].reshape(count, STRETCH_S) for heard in (opinions.firered, opinions.yamnet)
    )
    by_firered, by_yamnet = firered.max(axis=1) > FIRERED_DOUBTS, yamnet.max(axis=1) > YAMNET_DOUBTS
    has_voice = ((firered > FIRERED_HEARS) & (yamnet > YAMNET_HEARS)).sum() > 1
    for index, stretch in enumerate(track[: count * STRETCH_S * RATE].reshape(count, STRETCH_S * RATE)):
        if np.median(firered[index]) > FIRERED_HEARS and np.median(yamnet[index]) > YAMNET_DOUBTS:
            yield "songs", stretch
        elif not (by_firered[index] or by_yamnet[index]):
            yield "music", stretch
        elif by_firered[index] != by_yamnet[index] and not has_voice:
            yield "confusing", stretch
