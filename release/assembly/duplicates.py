"""Finds loops that are the same recording, at any level and after re-encoding."""

import itertools
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import soxr

from audio.clip import Samples
from audio.containers.decode import decode
from audio.correlation import sliding_products

# Every codec keeps the waveform below half of this rate.
SKETCH_RATE = 3000
# Two sketches are lined up to within a part of a sample this small.
FINENESS = 4
BLOCK_S = 0.5
# Another melody over the same bass and drums stays under this; an MP3 at 64 kbit/s is well over it.
SAME_WAVEFORM = 0.9
SAME_SPECTRUM = 0.6
# Of the longer loop. Stretches of one take that share less are different loops.
SHARED_SHARE = 0.55


def duplicates(loops: Mapping[str, Path]) -> list[tuple[str, str]]:
    """Returns each pair of keys whose loops are the same recording, in the order given."""
    sketches = {name: _sketch(path) for name, path in loops.items()}
    spectra = {name: _fine_spectrum(samples) for name, samples in sketches.items()}
    return [
        (one, other)
        for one, other in itertools.combinations(loops, 2)
        if spectra[one] @ spectra[other] > SAME_SPECTRUM and _is_shared(sketches[one], sketches[other])
    ]


def _sketch(loop: Path) -> Samples:
    """A small mono copy, tilted so that the bass does not drown the rest."""
    clip = decode(loop).clip
    return np.asarray(np.diff(soxr.resample(clip.mono(), clip.rate, SKETCH_RATE, "LQ")))


def _fine_spectrum(samples: Samples) -> Samples:
    """The mean log spectrum less its outline, as a unit vector: a quick way to rule most pairs out."""
    blocks = np.resize(samples, (-(-len(samples) // SKETCH_RATE), SKETCH_RATE))
    power = np.mean(np.abs(np.fft.rfft(blocks * np.hanning(SKETCH_RATE))) ** 2, axis=0)
    level = np.log(power + 1e-3 * power.mean() + 1e-30)
    detail = level[10:-10] - np.convolve(level, np.full(21, 1 / 21), "valid")
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-30))


def _is_shared(*pair: Samples) -> bool:
    short, long = (soxr.resample(one, 1, FINENESS, "LQ") for one in sorted(pair, key=len))
    lags = sliding_products(np.concatenate([long, long[: len(short) - 1]])[None], short[None])
    lined_up, block = np.roll(long, -int(np.abs(lags).argmax())), round(BLOCK_S * SKETCH_RATE * FINENESS)
    a, b = (one[: len(short) // block * block].reshape(-1, block) for one in (short, lined_up))
    same = np.abs(np.vecdot(a, b)) > SAME_WAVEFORM * np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
    return bool(same.sum() * block > SHARED_SHARE * len(long))
