"""The control test, with the real models and with broken ones."""

import msgspec
import numpy as np
import pyloudnorm
import pytest
import soundfile

from audio.clip import Clip
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from calibration.controls import mix_voice, own_controls, shipped_controls, speech_clip
from calibration.records import LoopCalibration
from calibration.run import calibrate_loop
from checks.voice import scoring
from checks.voice.detect import check_voice
from checks.voice.version import VOICE_VERSION
from support.errors import LoopkilnError


@pytest.fixture(scope="module")
def loop():
    return synthesise_loop(Piece("battle", bpm=100), bars=8, rate=24_000)


@pytest.fixture(scope="module")
def result(loop):
    return calibrate_loop(loop, "abc")


def always(monkeypatch, probability, detectors=("silero", "whisper")):
    for detector in detectors:
        monkeypatch.setitem(scoring.DETECTORS, detector, lambda _: np.full((2, 300), probability, np.float32))


def test_the_real_detectors_pass(result):
    assert result.passed
    assert result.failure == ""
    assert not result.unmixed_flagged()
    assert result.quietest_lu("speech") <= -6
    assert result.quietest_lu("brief") <= 0
    assert (result.loop_sha256, result.voice_version) == ("abc", VOICE_VERSION)
    assert msgspec.json.decode(msgspec.json.encode(result), type=LoopCalibration) == result


def test_it_predicts_the_voice_check_on_the_whole_mixed_loop(loop, result):
    for control, found in zip(shipped_controls(), result.controls, strict=True):
        level = found.quietest_lu["together"]
        for level_lu, status in [(0, "pass")] if level is None else [(level, "fail")]:
            mixed = mix_voice(loop, control.voice, found.at_s, level_lu, control.placing)
            assert check_voice(mixed).status == status, control.name


def test_detectors_that_always_answer_zero_fail(loop, monkeypatch):
    always(monkeypatch, 0)
    deaf = calibrate_loop(loop, "abc")
    assert not deaf.passed
    assert "was not caught" in deaf.failure


def test_detectors_that_always_answer_one_earn_no_credit(loop, monkeypatch):
    always(monkeypatch, 1)
    jumpy = calibrate_loop(loop, "abc")
    assert not jumpy.passed
    assert jumpy.unmixed_flagged()
    assert jumpy.controls == ()


def test_each_detector_is_recorded_apart(loop, monkeypatch):
    always(monkeypatch, 0, ["silero"])
    found = calibrate_loop(loop, "abc")
    assert found.quietest_lu("speech", "silero") is None
    assert found.quietest_lu("speech", "whisper") == found.quietest_lu("speech") is not None


def test_controls_avoid_a_voice_that_is_already_there_and_pauses(loop):
    samples = mix_voice(loop, speech_clip(), at_s=1).samples
    samples[:, round(9.6 * loop.rate) : round(15.6 * loop.rate)] = 0
    found = calibrate_loop(Clip(samples, loop.rate), "abc")
    assert found.unmixed_flagged()
    placed = zip(found.controls, shipped_controls(), strict=True)
    middles_s = [(result.at_s + control.voice.seconds / 2) % loop.seconds for result, control in placed]
    assert not any(0 < middle_s < 6 or 11.6 < middle_s < 13.6 for middle_s in middles_s)


def test_a_loop_that_was_checked_is_not_heard_again(loop, result, monkeypatch):
    unmixed = check_voice(loop)
    monkeypatch.setattr("calibration.run.check_voice", None)
    assert calibrate_loop(loop, "abc", unmixed=unmixed) == result


def test_own_recordings_are_tried_at_their_loudest_and_cannot_fail_the_test(loop, tmp_path):
    speech = speech_clip()
    soundfile.write(tmp_path / "me.wav", np.pad(speech.samples[0], (8 * speech.rate, 0)), speech.rate)
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 8_000), 8_000)
    found = calibrate_loop(loop, "abc", [tmp_path / "me.wav", tmp_path / "hiss.wav"])
    caught = [(own.name, own.quietest_lu["together"] is not None) for own in found.of_kind("own")]
    assert caught == [("me.wav", True)] * 2 + [("hiss.wav", False)] * 2
    assert found.passed


def test_a_bad_recording_is_named(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio", encoding="utf-8")
    with pytest.raises(LoopkilnError, match=r"notes\.wav"):
        own_controls(tmp_path / "notes.wav")


@pytest.mark.parametrize("placing", ["dry", "wide"])
@pytest.mark.parametrize(("level_lu", "gain_db", "channels"), [(0, 0, 2), (-18, 0, 2), (-6, -70, 1)])
def test_a_voice_is_mixed_at_the_stated_level(loop, placing, level_lu, gain_db, channels):
    music = Clip(loop.samples[:channels], loop.rate).with_gain(gain_db)
    added = mix_voice(music, speech_clip(), 5, level_lu, placing).samples - music.samples
    during = slice(5 * loop.rate, round((5 + speech_clip().seconds) * loop.rate))
    voice_lufs, music_lufs = (
        pyloudnorm.Meter(loop.rate).integrated_loudness(samples[:, during].T * 10 ** (-gain_db / 20))
        for samples in (added, music.samples)
    )
    assert voice_lufs - music_lufs == pytest.approx(level_lu, abs=0.5)
    assert not added[:, : during.start].any()
