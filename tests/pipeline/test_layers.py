"""Stems, the calm layer, the full track, matched tracks and mono, through the command line."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.features import measure_features
from audio.loudness import integrated_lufs
from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
from checks.suite import check_loop
from checks.table import Limits
from checks.verdict import blocking
from cutter.records import Cut
from delivery.arrangement import Arrangement
from support.files import sha256_of
from tests.packs import SHORT_LOOPS, make_pack, run, run_json, take_clip, write_take
from tests.pipeline.released import edit, release, released_tracks, verify

RATE = 24_000
PLAIN_WAVS = '[delivery]\nformats = ["wav"]\nrate = 24000\nplain_names = true\n'


def cut(*words):
    return run_json("cut", *SHORT_LOOPS, "--jobs", 1, *words)


def noise(seed, frames):
    return np.random.default_rng(seed).normal(0, 0.03, (2, frames)).astype(np.float32)


@pytest.fixture(scope="module")
def stems():
    """The drums come in only after the intro."""
    keys, drums = (take_clip(style).samples / 3 for style in ("folk", "battle"))
    drums[:, : 4 * RATE] = 0
    return {"keys": keys, "drums": drums}


def write_stems(folder, stems, **others):
    for name, samples in (stems | others).items():
        write_take(folder / "a.stems" / f"{name}.wav", Clip(samples, RATE), subtype="FLOAT")
    return write_take(folder / "a.wav", Clip(sum(stems.values()), RATE), subtype="FLOAT")


def test_stems_add_up_to_the_loop_and_go_when_it_is_cut_without_them(stems, tmp_path):
    take, out = write_stems(tmp_path / "in", stems, vocals=0 * stems["keys"]), tmp_path / "out"
    status, (entry,) = cut(tmp_path / "in", "--out", out, "--intro", "--bits", 24)
    mix, *layers = (decode(out / f"a{name}.wav") for name in ("", "_keys", "_drums"))
    assert (status, len(entry["files"])) == (0, 3)
    assert {layer.loop_points for layer in layers} == {mix.loop_points}
    assert np.abs(sum(layer.clip.samples for layer in layers) - mix.clip.samples).max() < 1e-6
    (tmp_path / "in" / "a.stems").rename(tmp_path / "elsewhere")
    cut(take, "--out", out)
    assert [path.name for path in out.iterdir()] == ["a.wav"]


def test_what_the_stems_lack_is_a_stem_too(stems, tmp_path):
    take = write_stems(tmp_path, stems)
    (tmp_path / "a.stems" / "drums.wav").unlink()
    _, (entry,) = cut(take, "--out", tmp_path / "out")
    assert [file["layer"] for file in entry["files"]] == ["", "keys", "rest"]
    assert "not the whole mix" in entry["notes"][-1]


@pytest.mark.parametrize(
    ("frames", "cause"), [(28 * RATE, "does not hold the stem"), (RATE, "has 24000 frames")]
)
def test_a_stem_that_misfits_is_named(stems, frames, cause, tmp_path):
    take = write_stems(tmp_path, stems, wind=noise(0, frames))
    status, (entry,) = cut(take, "--out", tmp_path / "out")
    assert (status, "wind.wav" in entry["error"], cause in entry["error"]) == (2, True, True)


def test_stems_that_are_cut_apart_get_a_note(stems, tmp_path):
    write_stems(tmp_path, stems)
    result = run("cut", tmp_path / "a.stems", "--out", tmp_path / "out", *SHORT_LOOPS, "--jobs", 1)
    assert "drums.wav and keys.wav look like stems of one piece" in result.stderr


def test_the_calm_layer_is_calmer_in_phase_with_the_mix_and_wraps(tmp_path):
    status, _ = cut(write_take(tmp_path / "a.flac", take_clip("battle")), "--out", tmp_path, "--calm")
    mix, calm = (decode(tmp_path / name).clip for name in ("a.wav", "a_calm.wav"))
    assert (status, calm.frames) == (0, mix.frames)
    assert not [name for name in blocking(check_loop(calm, Limits()).checks) if name.startswith("wrap_")]
    attacks = [
        np.diff(measure_features(clip, circular=True).bands, axis=0).clip(0).sum() for clip in (mix, calm)
    ]
    assert attacks[1] / calm.samples.std() < 0.75 * attacks[0] / mix.samples.std()
    full, soft = (np.fft.rfft(clip.samples[0]) for clip in (mix, calm))
    hertz = np.linspace(0, RATE / 2, len(full))
    assert np.average(hertz, weights=abs(soft)) < 0.6 * np.average(hertz, weights=abs(full))
    # Comb filtering would show as a band in which the two are out of phase.
    for band in np.array_split(np.arange(len(full) // 2), 40):
        assert abs(np.angle(np.vdot(full[band], soft[band]))) < 0.15


@settings(max_examples=6)
@given(st.integers(RATE, 2 * RATE), st.integers(RATE, 3 * RATE), st.sampled_from([None, 44_100]))
def test_the_calm_pieces_join_without_a_break_wherever_the_cut_is(start, frames, rate):
    tone = 0.3 * np.sin(np.arange(7 * RATE) * 2000 / RATE, dtype=np.float32)
    take = Clip(tone[None], RATE)
    arrangement = Arrangement(lambda: take, Cut(start, start + frames, 4000, (1.0,)), has_calm=True)
    pieces = [arrangement.clip(piece, "calm", rate) for piece in ("intro", "loop", "loop", "ending")]
    assert [piece.frames for piece in pieces[:2]] == [
        arrangement.clip(p, "", rate).frames for p in ("intro", "loop")
    ]
    played = np.concatenate([piece.samples[0] for piece in pieces])
    assert np.abs(np.diff(played[200:], 2)).max() < 1.6 * 0.3 * (2000 / pieces[0].rate) ** 2


def test_a_released_track_gains_layers_and_a_full_version_beside_its_unchanged_loop(stems, tmp_path):
    root = make_pack(tmp_path, {"town/a.wav": take_clip()}, PLAIN_WAVS + "lufs = -24\n")
    write_stems(root / "takes" / "town", stems).touch()
    edit(config := root / "pack.toml", "bpm = 128\n", "bpm = 128\nallow_voices = true\n")
    release(root, "--no-preview")
    before = released_tracks(root)["town"]["files"]
    edit(config, 'id = "town"', 'id = "town"\ncalm = true\nfull = true')
    release(root, "--no-preview")
    after = {file["name"].removeprefix("01_town"): file for file in released_tracks(root)["town"]["files"]}
    assert sorted(after) == [".wav", "_calm.wav", "_drums.wav", "_full.wav", "_keys.wav"]
    assert [file for file in after.values() if file in before] == before
    assert len({file["gain_db"] for file in after.values()}) == 1
    assert (after["_full.wav"]["loop"], after["_full.wav"]["measured"]["frames"] > 27 * RATE) == (None, True)
    assert verify(root).exit_code == 0


def test_a_matched_track_prefers_a_like_take_and_a_matched_stinger_is_transposed_for_good(tmp_path):
    def played(tonic, bpm=128, seconds=28, seed=0):
        faults = Faults(0.3, 2, 3) if seconds > 5 else Faults(fade_s=1)
        return synthesise_take(Piece("folk", bpm, tonic=tonic, seed=seed), seconds, faults, RATE).clip

    takes = {"boss/a.flac": played(0), "win/a.flac": played(1, seconds=5)}
    takes |= {"lair/other.flac": played(6, 110, seed=1), "lair/same.flac": played(0, seed=2)}
    root = make_pack(tmp_path, takes, PLAIN_WAVS)
    edit(config := root / "pack.toml", "bpm = 128\n", "allow_voices = true\n")
    edit(config, 'id = "win"', 'id = "win"\nkind = "stinger"\nmatch = "boss"')
    edit(config, 'id = "lair"', 'id = "lair"\nmatch = "boss"')
    release(root, "--no-preview")
    tracks = released_tracks(root)
    assert (tracks["win"]["cut"]["semitones"], tracks["lair"]["take_sha256"]) == (
        -1,
        sha256_of(root / "takes/lair/same.flac"),
    )
    write_take(root / "takes" / "boss" / "b.flac", played(3))
    assert run("pick", root, "boss", "b").exit_code == 0
    release(root, "--no-preview")
    assert released_tracks(root)["win"]["files"] == tracks["win"]["files"]


def test_mono_is_levelled_as_two_speakers_play_it(tmp_path):
    take = write_take(tmp_path / "a.flac", Clip(take_clip().samples[:1], RATE))
    _, (entry,) = cut(take, "--out", tmp_path, "--lufs", -20)
    both = Clip(decode(tmp_path / "a.wav").clip.samples.repeat(2, axis=0), RATE)
    assert [entry["lufs"], integrated_lufs(both)] == pytest.approx([-20, -20], abs=0.02)
