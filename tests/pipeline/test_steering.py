"""A track's own cut and lengths, approval, and cutting round a voice."""

import shutil

import numpy as np
import pytest

from audio.clip import Clip
from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
from calibration.controls import mix_voice, speech_clip
from checks.verdict import Check
from cutter.records import Lengths
from pipeline.pack.settings.config import PackConfig, Track
from release.assembly.duplicates import duplicates
from tests.packs import make_pack, one_sided, run, run_json, take_clip, write_take
from tests.pipeline.released import checked_tracks, edit, release, released_tracks, rename_take

BAR_S, RATE = 4 * 60 / 128, 24_000


def drifting(seconds):
    """It never repeats exactly, as a generated take does not."""
    return synthesise_take(Piece("folk", 128), seconds, Faults(drift=0.002), RATE).clip


@pytest.fixture(scope="module")
def checked_once(tmp_path_factory):
    root = make_pack(
        tmp_path_factory.mktemp("steer") / "pack", {"town/a.wav": drifting(28)}, "allow_voices = true\n"
    )
    checked_tracks(root)
    return root


@pytest.fixture
def pack(checked_once, tmp_path):
    return shutil.copytree(checked_once, tmp_path / "pack")


def the_take(root):
    return checked_tracks(root)["town"]["takes"][0]


def test_a_steered_cut_is_kept_by_the_takes_hash_through_an_upgrade(pack, monkeypatch):
    found, other = (take := the_take(pack))["cut"], take["alternatives"][0]
    start_s = other["cut"]["start_frame"] / RATE + 0.3
    status, track = run_json("pick", pack, "town", "--start", start_s, "--bars", 8)
    take = track["takes"][0]
    assert (status, take["seconds"]) == (0, pytest.approx(8 * BAR_S, abs=0.03))
    assert take["cut"]["start_frame"] / RATE == pytest.approx(start_s, abs=BAR_S)
    rename_take(pack, "town", "a.wav", "b.wav")
    shutil.rmtree(pack / "loops")
    monkeypatch.setattr("pipeline.pack.results.ANALYSIS_VERSION", 999)
    release(pack)
    released = released_tracks(pack)["town"]
    assert (released["cut"], released["cut_loop"]["chosen_by"]) == (take["cut"], "publisher")
    assert run_json("pick", pack, "town", "--recut")[1]["takes"][0]["cut"] == found != take["cut"]


def test_a_cut_that_cannot_be_had_changes_nothing(pack):
    before = the_take(pack)
    refused = run("pick", pack, "town", "--start", 500)
    assert (refused.exit_code, "a.wav cannot be cut there" in refused.stderr) == (2, True)
    assert run("pick", pack, "town", "--start", 8, "--listened").exit_code == 2
    assert (the_take(pack), (pack / "picks.json").exists()) == (before, False)


def test_an_alternative_can_be_listed_and_taken(pack):
    other = the_take(pack)["alternatives"][0]["cut"]
    assert (
        f"--cut 1: {other['start_frame'] / RATE:.1f} to"
        in run("pick", pack, "town", "--alternatives", 2).stdout
    )
    assert not (pack / "picks.json").exists()
    assert run_json("pick", pack, "town", "--cut", 1)[1]["takes"][0]["cut"] == other


@pytest.mark.parametrize("words", [["town"], ["--all"]])
def test_listening_to_the_present_pick_is_not_choosing(pack, words):
    assert run("pick", pack, *words, "--listened").exit_code == 0
    track = checked_tracks(pack)["town"]
    assert (track["picked_by"], track["takes"][0]["listened"]) == ("rule", True)


def test_a_track_can_have_its_own_lengths(pack):
    edit(pack / "pack.toml", "allow_voices", "max_seconds = 9\nallow_voices")
    assert 4 < the_take(pack)["seconds"] <= 9


@pytest.mark.parametrize(
    ("own", "lengths"),
    [((15, None), (15, 20)), ((None, 9), (None, 9)), ((25, None), (25, None)), ((None, None), (12, 20))],
)
def test_the_packs_lengths_fill_in_for_a_tracks(own, lengths):
    track = Track("a", min_seconds=own[0], max_seconds=own[1])
    assert PackConfig(loop=Lengths(12, 20)).lengths_of(track) == Lengths(*lengths)


def test_a_loop_is_found_clear_of_a_voice(tmp_path):
    music = drifting(50).with_gain(-9)
    root = make_pack(tmp_path, {"town/a.wav": music})
    cut = the_take(root)["cut"]
    voice_s = (cut["start_frame"] + cut["end_frame"]) / 2 / RATE
    write_take(root / "takes/town/a.wav", mix_voice(music, speech_clip(), voice_s, 3))
    # The voice spoils no wrap, so the cutter's first choice still holds it.
    take = the_take(root)
    assert take["passed"]
    assert "avoids a voice" in take["notes"][-1]
    assert take["cut"]["end_frame"] / RATE < voice_s or take["cut"]["start_frame"] / RATE > voice_s + 2


@pytest.mark.parametrize("status", ["pass", "fail"])
def test_a_voice_score_near_the_limit_asks_for_a_listen(pack, monkeypatch, status):
    close = Check(status, 0.5, 0.5, details={"near_limit": True, "times_s": [[0, 12]]})
    monkeypatch.setattr("pipeline.check.voice_job.check_voice", lambda _: close)
    edit(pack / "pack.toml", "allow_voices = true", "")
    checked_tracks(pack)
    assert "voice score" in run("status", pack).stdout


def test_different_stretches_of_one_tune_are_not_duplicates(tmp_path):
    tune = synthesise_take(Piece("piano", 100), 44, rate=RATE).clip.samples
    stretches = {"first": tune[:, : 20 * RATE], "later": tune[:, 13 * RATE : 33 * RATE]}
    stretches["turned"] = -0.5 * np.roll(stretches["first"], 7 * RATE, axis=1)
    loops = {name: write_take(tmp_path / f"{name}.ogg", Clip(s, RATE)) for name, s in stretches.items()}
    assert duplicates(loops) == [("first", "turned")]


def test_a_voice_in_an_intro_is_never_released_even_with_a_released_loop(tmp_path):
    talking = mix_voice(drifting(28).with_gain(-9), speech_clip(), 0.5, 3)
    root = make_pack(tmp_path, {"town/a.wav": talking})
    assert run("pick", root, "town", "a.wav", "--start", 9, "--bars", 8).exit_code == 0
    release(root)
    edit(root / "pack.toml", "bpm = 128", "bpm = 128\nintro = true")
    assert "in its intro, a voice is suspected" in checked_tracks(root)["town"]["problem"]
    assert run("release", root).exit_code == 1


def test_a_release_finishes_only_the_takes_that_can_win_and_picks_as_check_does(tmp_path):
    takes = {
        f"town/{seed}.wav": take_clip(seed=seed) if seed else one_sided(take_clip()) for seed in range(3)
    }
    root = make_pack(tmp_path / "pack", takes | {"town/3.wav": drifting(28)}, "allow_voices = true\n")
    checked = checked_tracks(shutil.copytree(root, tmp_path / "checked"))["town"]
    counts = release(root)["manifest"]["selection"]
    status = run_json("status", root)[1]
    assert (status["tracks"][0]["pick"], status["next"]) == (checked["pick"], None)
    assert counts["takes_unchecked"] == 4 - len(list(root.glob("loops/town/*.loop.wav"))) > 0
    assert all("wrap_score" in take for take in checked_tracks(root)["town"]["takes"])
    assert not release(root)["new"]
