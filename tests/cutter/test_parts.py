"""Intros, endings and stingers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.records import Hints
from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
from checks.table import Limits
from checks.verdict import blocking
from cutter.parts.intro_and_ending import find_parts, render_ending
from cutter.parts.records import Ending, Parts
from cutter.parts.stinger import render_stinger
from cutter.records import Cut
from delivery.arrangement import Arrangement
from support.errors import AudioError
from tests.cutter.cutting import make_stinger

RATE = 22_050


def tone(seconds, before_s=0.0, after_s=0.0, rate=RATE):
    wave = 0.3 * np.sin(np.arange(round(seconds * rate)) * 2000 / rate)
    return Clip(np.pad(wave, (round(before_s * rate), round(after_s * rate))).astype(np.float32)[None], rate)


@given(
    st.integers(15_000, 60_000),
    st.integers(23_000, 50_000),
    st.sampled_from([None, 16_000, 48_000]),
    st.sampled_from([0, 0, 0, 20, 9000]),
    st.sampled_from([(), (0.1,)]),
)
def test_the_pieces_join_without_a_break_wherever_the_cut_is_and_at_any_rate(
    start, frames, rate, turn, offsets
):
    """The cut is at any phase of the tone, so only its crossfades can make the joins smooth."""
    take = Clip(tone(7).samples + np.float32(sum(offsets)), RATE)
    cut = Cut(start, start + frames, 4000, (1.0,), offsets, turn_frames=turn)
    arrangement = Arrangement(lambda: take, cut)
    pieces = [arrangement.clip(piece, rate=rate) for piece in ("intro", "loop", "loop", "ending")]
    played = Clip(np.concatenate([piece.samples for piece in pieces], axis=1), pieces[0].rate)
    sharpest = 0.3 * (2000 / played.rate) ** 2
    assert np.abs(np.diff(played.samples[0, 200:], 2)).max() < 1.6 * sharpest
    assert abs(played.samples[0, -1]) < 1e-4


def test_the_ending_is_the_takes_own_up_to_its_silence():
    take, cut = tone(6, after_s=2), Cut(RATE, 3 * RATE, 1000)
    ending = find_parts(take, cut).ending
    samples = render_ending(take, cut, ending).samples
    assert samples.shape[1] / RATE == pytest.approx(3, abs=0.01)
    assert np.array_equal(
        samples[:, 1000:-300], take.samples[:, cut.end_frame + 1000 : ending.end_frame - 300]
    )
    assert not ending.is_cut_off
    assert find_parts(tone(6), cut).ending.is_cut_off


def test_released_endings_render_as_they_did():
    ramp = Clip(np.arange(12, dtype=np.float32)[None], RATE)
    samples = render_ending(ramp, Cut(1, 5), Ending(12, 4, 2, 1.0)).samples[0]
    assert samples.tolist() == [3, 6, 7, 8 * 9 / 16, 9 / 4, 10 / 16, 0]


def test_silence_is_neither_an_intro_nor_an_ending():
    assert find_parts(tone(3, 2, 2), Cut(2 * RATE, 5 * RATE)) == Parts()
    assert find_parts(tone(5, 0.3), Cut(2 * RATE, 5 * RATE)).intro_frame == 0
    assert find_parts(tone(5, 4), Cut(6 * RATE, 8 * RATE)).intro_frame / RATE == pytest.approx(3.95, abs=0.01)


@pytest.mark.parametrize(
    ("seconds", "fade_s", "lasts_s"), [(3, 1.5, (2.5, 3)), (3, 0, (2.9, 3.1)), (30, 0, (4, 10))]
)
def test_a_stinger_opens_on_its_attack_and_ends_in_silence(seconds, fade_s, lasts_s):
    music = synthesise_take(Piece("chiptune", 150), seconds, Faults(fade_s=fade_s), RATE).clip
    take = Clip(np.pad(music.samples, ((0, 0), (2 * RATE, RATE * bool(fade_s)))), RATE)
    take.samples[:, 100] = 0.5
    take.samples[:] += 0.05
    stinger = make_stinger(take, Hints(), Limits())
    result = stinger.result
    assert result.cut.start_frame / RATE == pytest.approx(2, abs=0.015)
    assert lasts_s[0] < stinger.clip.seconds < lasts_s[1]
    assert not render_stinger(take, result.cut).samples[:, [0, -1]].any()
    assert np.abs(stinger.clip.samples[:, [0, -1]]).max() <= 2**-15
    assert not blocking(result.report.checks)
    assert not {"length", "seam_jump", "wrap_click"} & result.report.checks.keys()
    assert (result.wrap_score > 0.9) == bool(fade_s)
    assert make_stinger(take, Hints(), Limits(), fixed=result.cut).wav == stinger.wav


def test_a_blip_is_no_stinger():
    with pytest.raises(AudioError, match="too short for a stinger"):
        make_stinger(tone(0.2, 1, 1), Hints(), Limits())
