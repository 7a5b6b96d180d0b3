"""Moves a stinger into the key of the loop that it plays over."""

import numpy as np
import soxr

from audio.clip import Clip
from audio.features import measure_features
from audio.key import pitch_profile

# Nearest first, so that a tie goes to the smaller move. Further than this, instruments sound unnatural.
SEMITONES = (0, -1, 1, -2, 2, -3, 3)
# Of the correlation between the two pitch profiles: what a move must reach, and what it must gain.
LEAST_FIT = 0.5
LEAST_GAIN = 0.3


def semitones_to_fit(stinger: Clip, loop: Clip) -> int:
    """Finds the move that clearly fits a stinger's notes to a loop's better, or else gives 0."""
    # The root lets the scale count for more than the one chord that a brief stinger dwells on.
    own, wanted = (np.sqrt(pitch_profile(measure_features(c, circular=False))) for c in (stinger, loop))
    if not (own.std() and wanted.std()):
        return 0
    fits = {move: float(np.corrcoef(np.roll(own, move), wanted)[0, 1]) for move in SEMITONES}
    best = max(fits, key=lambda move: fits[move])
    return best if fits[best] >= max(LEAST_FIT, fits[0] + LEAST_GAIN) else 0


def transposed(clip: Clip, semitones: int) -> Clip:
    """Plays a clip faster or slower, as a sampler would, which keeps its attacks sharp."""
    if not semitones:
        return clip
    speed = 2 ** (semitones / 12)
    return Clip(np.stack([soxr.resample(channel, speed, 1, "HQ") for channel in clip.samples]), clip.rate)
