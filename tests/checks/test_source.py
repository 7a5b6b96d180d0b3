"""`source_clipping` finds flattened peaks at any level, and nothing that merely looks like them."""

import numpy as np
import pytest

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.wav import encode_wav
from checks.damage.source import source_clipping
from checks.table import Limits
from tests.music import clip_of, loop_of, sines, times

RATE = 48_000


def status(clip):
    return source_clipping(clip, Limits()).status


def square(hertz):
    return np.sign(np.sin(2 * np.pi * hertz * times(2, RATE) + 0.1))


@pytest.mark.parametrize("gain", [0.99, 0.2])
@pytest.mark.parametrize("drive", [3, 10])
def test_clipping_is_found_after_the_take_was_turned_down_and_dithered(drive, gain):
    loop = loop_of(bars=4)
    clipped = Clip((loop.samples * drive).clip(-1, 1) * gain, loop.rate)
    assert status(clipped) == status(decode(encode_wav(clipped)).clip) == "fail"


def test_one_side_of_one_channel_is_enough():
    bass = sines(2, 60, rate=RATE)
    assert status(clip_of(bass, bass.clip(-0.35, 1), rate=RATE)) == "fail"


@pytest.mark.parametrize(("cycles", "expected"), [(1, "pass"), (8, "fail")])
def test_both_sides_of_the_limit(cycles, expected):
    tone = sines(4, 1000, rate=RATE)
    tone[: 48 * cycles] = (tone[: 48 * cycles] * 1.35).clip(-0.5, 0.5)
    assert status(clip_of(tone, rate=RATE)) == expected


@pytest.mark.parametrize(
    "wave",
    [
        square(220),
        0.5 * square(220) + 0.3 * square(331) + 0.2 * square(87),
        np.convolve(square(440), np.ones(3) / 3),
        np.convolve(square(110), 0.5 ** np.arange(1, 30)),
        4 * sines(2, 220, 331, rate=RATE),
        np.zeros(RATE),
    ],
    ids=["square", "three squares", "soft edges", "filtered square", "overs", "silence"],
)
def test_square_waves_and_overs_are_not_clipping(wave):
    assert status(clip_of(wave, rate=RATE)) == "pass"


@pytest.mark.parametrize("bits", [8, 16, 24])
def test_nor_is_the_rounded_peak_of_any_tone(bits):
    for hertz in np.geomspace(20, 4000, 40):
        tone = np.round(2 * sines(0.2, hertz, rate=RATE) * 2 ** (bits - 1)) / 2 ** (bits - 1)
        assert status(clip_of(tone, rate=RATE)) == "pass", hertz


def test_nor_is_a_chiptune():
    assert status(loop_of("chiptune", 132, 3).with_gain(6)) == "pass"
