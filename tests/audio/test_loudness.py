import re
import subprocess

import numpy as np
import pyloudnorm
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.wav import encode_wav, quantised
from audio.loudness import integrated_lufs, measure_before_gain, true_peak_dbtp
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from delivery.levels import gain_db_for
from delivery.settings import Delivery
from tests.music import measure_level

LOOP = synthesise_loop(Piece("battle", 140), 8, 24_000)


def sine(hertz, dbfs, seconds=2, rate=48_000, channels=2, phase=0):
    wave = 10 ** (dbfs / 20) * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate + phase)
    return Clip(np.tile(wave.astype(np.float32), (channels, 1)), rate)


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 192_000])
def test_the_ebu_reference_tone_reads_minus_23(rate):
    assert integrated_lufs(sine(1000, -23, rate=rate)) == pytest.approx(-23, abs=0.1)


def test_quiet_stretches_are_gated_out():
    parts = [sine(1000, -36, 3), sine(1000, -23, 20), sine(1000, -72, 3)]
    joined = Clip(np.concatenate([part.samples for part in parts], axis=1), 48_000)
    assert integrated_lufs(joined) == pytest.approx(-23, abs=0.1)


def test_surround_channels_weigh_more_and_the_lfe_nothing():
    def alone_in(channel):
        clip = sine(1000, -20, channels=6)
        return integrated_lufs(Clip(clip.samples * (np.arange(6) == channel)[:, None], clip.rate))

    assert alone_in(4) - alone_in(0) == pytest.approx(1.5, abs=0.02)
    assert alone_in(3) == -70


def test_a_peak_between_samples_is_found():
    clip = sine(12_000, -6, phase=np.pi / 4)
    assert 20 * np.log10(clip.samples.max()) == pytest.approx(-9, abs=0.02)
    assert true_peak_dbtp(clip) == pytest.approx(-6, abs=0.02)


@given(st.integers(0, 1 << 30), st.integers(800, 70_000), st.floats(0.02, 0.8))
def test_no_peak_is_skipped_whatever_the_signal(seed, frames, bandwidth):
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(frames))
    spectrum[round(bandwidth * len(spectrum)) :] = 0
    exact = 4 * np.abs(np.fft.irfft(spectrum, 4 * frames)).max()
    clip = Clip(np.fft.irfft(spectrum, frames).astype(np.float32)[None], 48_000)
    assert true_peak_dbtp(clip) == pytest.approx(20 * np.log10(exact), abs=0.005)


def test_loudness_agrees_with_pyloudnorm_on_the_loop_played_several_times():
    expected = pyloudnorm.Meter(LOOP.rate).integrated_loudness(np.tile(LOOP.samples, 6).T)
    assert integrated_lufs(LOOP) == pytest.approx(expected, abs=0.1)


def test_both_agree_with_ffmpeg(ffmpeg):
    loop = synthesise_loop(Piece("chiptune", 150), 8)
    command = [ffmpeg, "-i", "-", "-af", "ebur128=peak=true", "-f", "null", "-"]
    log = subprocess.run(command, input=encode_wav(loop), capture_output=True, check=True).stderr.decode()
    level = measure_level(loop)
    assert level.lufs == pytest.approx(float(re.findall(r"I:\s+(\S+) LUFS", log)[-1]), abs=0.15)
    assert level.true_peak_dbtp == pytest.approx(float(re.findall(r"Peak:\s+(\S+) dB", log)[-1]), abs=0.2)


@given(st.integers(0, LOOP.frames))
def test_a_rotated_loop_measures_the_same(shift):
    level, rotated = measure_level(LOOP), measure_level(Clip(np.roll(LOOP.samples, shift, 1), LOOP.rate))
    assert rotated.lufs == pytest.approx(level.lufs, abs=0.02)
    assert rotated.true_peak_dbtp == pytest.approx(level.true_peak_dbtp, abs=0.001)


@example(-80, 0)
@given(st.floats(-90, 12), st.floats(0, 8))
def test_the_gain_reaches_the_target_or_the_ceiling_and_passes_neither(take_gain_db, spike):
    samples = LOOP.samples.copy()
    samples[:, 1000] = spike
    loop = Clip(samples, LOOP.rate).with_gain(take_gain_db)
    after = measure_level(loop.with_gain(gain_db_for(measure_before_gain(loop), Delivery(), "wav")))
    assert max(after.lufs + 14, after.true_peak_dbtp + 1.51) == pytest.approx(0, abs=0.01)


@given(st.floats(-40, 20))
def test_a_gain_given_to_the_quantiser_is_that_gain(gain_db):
    assert np.array_equal(quantised(LOOP, 16, gain_db), quantised(LOOP.with_gain(gain_db)))


def test_a_wav_is_dithered_and_the_same_each_time():
    whisper = sine(1000, -100)
    assert encode_wav(whisper) == encode_wav(whisper)
    # The tone is a third of one step high: rounding alone would leave silence.
    heard = decode(encode_wav(whisper)).clip.samples[0]
    assert heard @ whisper.samples[0] / (whisper.samples[0] ** 2).sum() == pytest.approx(1, abs=0.05)


def test_channels_in_opposite_phase_do_not_cancel_in_mono():
    left = LOOP.samples[0]
    assert np.allclose(Clip(np.stack([left, -left]), LOOP.rate).mono(), left)
