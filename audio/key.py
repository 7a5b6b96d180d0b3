"""Estimates the major or minor key of a clip from its pitch classes."""

import numpy as np

from audio.correlation import Curve
from audio.features import Features, standing_out

# Each key is spelt as its usual key signature has it.
TONICS = {
    "major": ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"),
    "minor": ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"),
}
# For each mode: how well listeners found each degree to fit (Krumhansl and Kessler, 1982),
# and a plainer profile of the scale with its tonic chord raised.
PROFILES = {
    "major": (
        (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
        (3, 0, 1, 0, 2, 1, 0, 2.3, 0, 1, 0, 1),
    ),
    "minor": (
        (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
        (3, 0, 1, 2, 0, 1, 0, 2.3, 1, 0, 0.8, 0.4),
    ),
}
# The third and fifth harmonics, by semitones above a note. Left in, they make everything sound major.
OVERTONES = {19: 0.45, 28: 0.3}
LEAST_FIT = 0.55
CLOSE_FIT = 0.1
# Under this spread about their mean the twelve pitch classes are alike, as in noise or drums.
# Brief noise is less even, so brief audio needs more.
LEAST_SPREAD = 0.2
# One third must lead the other by this share of the tonic for the mode to count as clear.
CLEAR_THIRD = 0.15


def fitting_keys(features: Features) -> tuple[str, ...]:
    """Returns the best key and any that fit nearly as well, best first; none if there is no clear pitch."""
    profile = pitch_profile(features)
    if profile.std() <= LEAST_SPREAD * profile.mean() * (1 + 1 / features.seconds):
        return ()
    fits = {
        (tonic, mode): float(np.corrcoef(np.roll(profile, -tonic), profiles)[0, 1:].mean())
        for mode, profiles in PROFILES.items()
        for tonic in range(len(TONICS[mode]))
    }
    least = max(LEAST_FIT, max(fits.values()) - CLOSE_FIT)
    keys = [key for key in sorted(fits, key=lambda key: -fits[key]) if fits[key] >= least]
    if keys:
        degrees = np.roll(profile, -keys[0][0])
        if abs(degrees[4] - degrees[3]) < CLEAR_THIRD * degrees[0]:
            keys += [(keys[0][0], mode) for mode in PROFILES]
    return tuple(dict.fromkeys(f"{TONICS[mode][tonic]} {mode}" for tonic, mode in keys))


def key_name(fitting: tuple[str, ...]) -> str:
    """Names the best key, or gives "A major or minor" where both fit, as they do for bare fifths."""
    tonic, best_mode = fitting[0].split()
    both = all(f"{names[TONICS[best_mode].index(tonic)]} {mode}" in fitting for mode, names in TONICS.items())
    return f"{tonic} major or minor" if both else fitting[0]


def pitch_profile(features: Features) -> Curve:
    """Measures how much each of the twelve pitch classes is played, from C."""
    peaks = standing_out(features.pitches)
    played = peaks.copy()
    for semitones, share in OVERTONES.items():
        played[:, semitones:] -= share * peaks[:, :-semitones]
    return np.asarray((played.clip(0) ** 0.7).reshape(-1, 12).sum(axis=0, dtype=np.float64))
