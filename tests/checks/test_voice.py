"""The voice check, with the real models."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from calibration.controls import loudest, mix_voice, speech_clip
from checks.voice import detectors, pieces, scoring
from checks.voice.detect import check_voice
from checks.voice.models import converted_folder
from checks.voice.scoring import SPANS_S
from checks.voice.version import THRESHOLDS, TUNING, VOICE_VERSION
from support.files import sha256_of


def loop_of(style, bars=8):
    return synthesise_loop(Piece(style, bpm=100), bars=bars, rate=24_000)


@pytest.fixture(scope="module")
def music():
    return loop_of("folk")


@pytest.fixture(scope="module")
def spoken(music):
    return mix_voice(music, speech_clip(), at_s=8, level_lu=-6)


@pytest.mark.parametrize("style", ["chiptune", "folk", "battle", "piano", "ambient"])
def test_instrumentals_pass(style):
    check = check_voice(loop_of(style, bars=4))
    assert check.status == "pass"
    assert check.value < check.limit
    assert check.details["times_s"] == []
    assert 0 <= check.details["most_suspect_s"] < 9.6
    assert check.details["silero_share"] < 0.05


def test_speech_under_the_music_fails_and_is_located(spoken):
    check = check_voice(spoken)
    assert check.status == "fail"
    assert check.value > check.limit
    times_s = check.details["times_s"]
    assert times_s[0][0] == pytest.approx(8, abs=SPANS_S["long"])
    assert times_s[-1][1] == pytest.approx(8 + speech_clip().seconds, abs=SPANS_S["long"])
    assert 8 <= check.details["most_suspect_s"] <= 12
    assert f"{times_s[0][0]:.1f} to" in check.note
    json.dumps(check.as_json(), allow_nan=False)


@pytest.mark.parametrize("at_s", [2, 11.3])
def test_half_a_second_of_speech_fails_and_is_located(music, at_s):
    check = check_voice(mix_voice(music, loudest(speech_clip(), 0.5), at_s))
    assert check.status == "fail"
    assert check.details["times_s"] == [pytest.approx([at_s, at_s + 0.5], abs=SPANS_S["long"])]
    assert at_s <= check.details["most_suspect_s"] <= at_s + 0.5


def test_a_voice_that_never_stops_does_not_hide_itself(music):
    talking = music
    for at_s in np.arange(0, music.seconds, speech_clip().seconds):
        talking = mix_voice(talking, speech_clip(), at_s)
    assert check_voice(talking).status == check_voice(speech_clip()).status == "fail"


def test_plain_figures_tell_speech_from_music(music):
    speech, instrumental = check_voice(speech_clip()).details, check_voice(music).details
    assert speech["silero_share"] > 0.7
    assert speech["whisper_language_confidence"] > 0.9 > instrumental["whisper_language_confidence"]
    assert speech["whisper_no_speech_prob"] < instrumental["whisper_no_speech_prob"]


@pytest.mark.parametrize("name", ["singing", "humming"])
def test_vocoded_voices_as_loud_as_the_music_fail(music, name):
    voice = decode(Path(__file__).with_name("voices") / f"{name}.flac").clip
    assert check_voice(mix_voice(music, voice, 3)).status == "fail"


@pytest.mark.parametrize("shift_s", [0.001, 7.3])
def test_a_rotation_gets_the_same_scores_at_rotated_times(music, shift_s):
    loop = mix_voice(music, speech_clip(), 5, -15)
    before = check_voice(loop).details
    after = check_voice(Clip(np.roll(loop.samples, round(shift_s * loop.rate), axis=1), loop.rate)).details
    assert after["scores"] == before["scores"]
    assert after["most_suspect_s"] == pytest.approx(
        (before["most_suspect_s"] + shift_s) % loop.seconds, abs=0.02
    )


def test_another_back_end_gives_the_same_scores(spoken, monkeypatch):
    usual = check_voice(spoken).details["usual_log_odds"]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    unfused = onnxruntime.InferenceSession(converted_folder() / "tuned.onnx", options)
    monkeypatch.setattr(detectors, "_tuned_whisper", lambda: unfused)
    assert check_voice(spoken).details["usual_log_odds"] == pytest.approx(usual, abs=0.002)


@pytest.mark.parametrize(
    ("margin", "status", "near"),
    [(-2, "pass", False), (-0.3, "pass", True), (0.3, "fail", True), (2, "fail", False)],
)
def test_a_score_on_either_side_of_the_limit_asks_for_a_listen(monkeypatch, margin, status, near):
    monkeypatch.setitem(scoring.DETECTORS, "silero", lambda _: np.full((1, 125), 0.5))
    monkeypatch.setitem(THRESHOLDS, "silero", {"long": -margin, "short": -margin})
    check = check_voice(Clip(np.zeros((1, 8_000), np.float32), 8_000))
    assert (check.status, check.details["near_limit"]) == (status, near)


@pytest.mark.parametrize(("choir", "status"), [(0.01, "pass"), (0.9, "fail")])
def test_a_choir_needs_less_certainty_than_a_soloist(monkeypatch, choir, status):
    monkeypatch.setitem(scoring.DETECTORS, "whisper", lambda _: np.full((128, 2), [0.9, choir]).T)
    assert check_voice(Clip(np.zeros((1, 8_000), np.float32), 8_000)).status == status


def test_a_voice_across_the_wrap_is_found_at_both_ends(music):
    voice = speech_clip()
    phrase = Clip(voice.samples[:, : 2 * voice.rate], voice.rate)
    times_s = check_voice(mix_voice(music, phrase, at_s=music.seconds - 1)).details["times_s"]
    assert times_s[0][0] == 0
    assert times_s[-1][1] == pytest.approx(music.seconds, abs=0.1)


def test_a_quiet_file_scores_as_a_loud_one(music, spoken):
    for loop in (music, spoken):
        assert check_voice(loop.with_gain(-70)).value == pytest.approx(check_voice(loop).value, abs=0.02)


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
def test_any_rate(spoken, rate):
    assert check_voice(Clip(soxr.resample(spoken.samples.T, spoken.rate, rate).T, rate)).status == "fail"


def test_opposite_phase_hides_no_voice(music, spoken):
    flip = np.array([[1], [-1]], np.float32)
    assert check_voice(Clip(spoken.mono() * flip, music.rate)).status == "fail"
    opposed_music = Clip(music.mono() * flip, music.rate)
    assert check_voice(opposed_music).status == "pass"
    assert check_voice(mix_voice(opposed_music, speech_clip(), 8, -6)).status == "fail"


def test_a_voice_in_the_centre_of_a_surround_mix(music, spoken):
    channels = np.zeros((6, music.frames), np.float32)
    channels[:2], channels[2] = music.samples, 2 * (spoken.samples - music.samples)[0]
    assert check_voice(Clip(channels, music.rate)).status == "fail"


@pytest.mark.parametrize("seconds", [0.1, 1, 5.01])
def test_short_clips_get_a_verdict(music, seconds):
    check = check_voice(Clip(music.samples[:, : round(seconds * music.rate)], music.rate))
    assert check.status == "pass"
    assert 0 <= check.details["most_suspect_s"] <= seconds


@pytest.mark.parametrize("level", [0, 0.3])
def test_silence_and_a_constant_are_no_voice(level):
    assert check_voice(Clip(np.full((2, 48_000), level, np.float32), 48_000)).status == "pass"


@given(st.integers(50, 2000), st.integers(0, 2000))
def test_pieces_overlap_all_the_way_round_and_rotate_with_the_loop(frames, shift):
    """Few levels and a repeated bar make many moments equally loud, as in clipped or sequenced music."""
    bar, other = np.random.default_rng(frames).choice([-1, 0.3, 0.5, 1], (2, 1, frames))
    loop = Clip(np.hstack([bar, bar, other]).astype(np.float32), 100)
    middles = sorted(pieces.piece_middles(loop))
    gaps_s = np.diff([*middles, middles[0] + loop.frames]) / loop.rate
    assert gaps_s.max() <= pieces.PIECE_S - 2 * pieces.EDGE_S
    rotated = Clip(np.roll(loop.samples, shift), loop.rate)
    firsts = [pieces.piece_at(clip, pieces.piece_middles(clip)[0]).samples for clip in (loop, rotated)]
    assert np.array_equal(*firsts)


def test_the_version_names_the_shipped_tuning():
    assert sha256_of(TUNING)[:8] in VOICE_VERSION
