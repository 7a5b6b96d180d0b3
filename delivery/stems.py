"""A take's stems, fitted so that they add up to its mix."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from audio.clip import Clip
from audio.containers.decode import decode
from delivery.roles import REST
from support.errors import AudioError

# A stem with less of the mix's power than this holds nothing, as the vocals of an instrumental do.
EMPTY_SHARE = 1e-5
# A stem that the mix holds at less than this gain is not in it.
LEAST_GAIN = 0.2
# What the stems leave over is a stem of its own from this share of the mix's power. Less is a codec's noise.
REST_SHARE = 0.02
FRAMES_COMPARED = 200_000


def fitted_stems(mix: Clip, paths: Mapping[str, Path]) -> dict[str, Clip]:
    """Decodes the stems, each at its gain in the mix. Raises AudioError, with its name, for one that misfits.

    What they leave over joins the loudest, which comes first, or becomes the stem `REST`.
    """
    stems = {name: _decoded(path, mix) for name, path in paths.items()}
    every = 1 + mix.frames // FRAMES_COMPARED
    whole = mix.samples[:, ::every].astype(float).ravel()
    some = {name: stem[:, ::every].astype(float).ravel() for name, stem in stems.items()}
    powers = {name: float(part @ part) / float(whole @ whole) for name, part in some.items()}
    names = sorted((name for name in stems if powers[name] > EMPTY_SHARE), key=lambda name: -powers[name])
    if not names:
        raise AudioError("its stems hold only silence")
    gains = np.linalg.lstsq(np.array([some[name] for name in names]).T, whole)[0]
    if strangers := [paths[name].name for name, gain in zip(names, gains, strict=True) if gain < LEAST_GAIN]:
        raise AudioError(f"the mix does not hold the stem {', '.join(strangers)}")
    fitted = {name: stems[name] * np.float32(round(gain, 2)) for name, gain in zip(names, gains, strict=True)}
    rest = mix.samples - sum(fitted.values())
    home = REST if np.square(rest[:, ::every]).sum() > REST_SHARE * (whole @ whole) else names[0]
    fitted[home] = fitted.get(home, 0) + rest
    return {name: Clip(samples, mix.rate) for name, samples in fitted.items()}


def _decoded(path: Path, mix: Clip) -> np.ndarray:
    try:
        stem = decode(path, may_be_silent=True).clip
    except AudioError as error:
        raise AudioError(f"the stem {path.name} cannot be used: {error}") from error
    if stem.rate != mix.rate:
        raise AudioError(f"the stem {path.name} is at {stem.rate} Hz, and the mix at {mix.rate} Hz")
    if stem.frames != mix.frames:
        raise AudioError(f"the stem {path.name} has {stem.frames} frames, and the mix {mix.frames}")
    if stem.channels not in (1, mix.channels):
        raise AudioError(f"the stem {path.name} has {stem.channels} channels, and the mix {mix.channels}")
    return np.broadcast_to(stem.samples, mix.samples.shape)
