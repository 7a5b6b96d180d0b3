"""`cut` and `inspect`, through the command line."""

import subprocess
import sys

import numpy as np
import pytest

from audio.containers.decode import decode
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from tests.packs import SHORT_LOOPS, run, run_json, take_clip, write_take

FILE_CHECKS = ["length", "silence", "peak", "clipping", "rms", "dc_offset", "edge_levels", "seam_jump"]


def cut(*words):
    return run_json("cut", *SHORT_LOOPS, "--jobs", 1, *words)


def test_a_cut_loop_is_its_take_at_one_gain_and_passes_inspection(tmp_path):
    take = write_take(tmp_path / "a take.flac")
    status, (entry,) = cut(take, "--out", tmp_path / "out")
    output = tmp_path / "out" / "a take.wav"
    assert (status, entry["file"], entry["voices_checked"]) == (0, str(output), False)
    assert b"smpl" in output.read_bytes()[-400:]
    loop, start = decode(output).clip, entry["cut"]["start_frame"]
    assert (loop.rate, loop.channels) == (24_000, 2)
    source = decode(take).clip.with_gain(entry["gain_db"]).samples[:, start : start + loop.frames]
    assert np.abs(loop.samples - source)[:, : loop.frames - entry["cut"]["fade_frames"]].max() < 2e-4
    status, (report,) = run_json("inspect", tmp_path / "out")
    assert (status, report["passed"]) == (0, True)
    assert list(report["checks"])[:8] == FILE_CHECKS
    assert report["checks"]["voice"].keys() >= {"status", "value", "limit"}
    assert report["bpm"] == pytest.approx(128, abs=0.1)


def test_two_runs_give_the_same_bytes_on_any_number_of_cores(tmp_path):
    for seed in (1, 2):
        write_take(tmp_path / "takes" / f"{seed}.wav", take_clip(seed=seed))
    cut(tmp_path / "takes", "--out", tmp_path / "one")
    command = ["cut", tmp_path / "takes", "--out", tmp_path / "two", "--jobs", 2, *SHORT_LOOPS]
    done = subprocess.run(
        [sys.executable, "-m", "pipeline", *map(str, command)], capture_output=True, check=True
    )
    assert b"Voices were not checked" in done.stdout
    for name in ("1.wav", "2.wav"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()


def test_only_an_earlier_cut_of_the_same_take_is_overwritten(tmp_path):
    first = write_take(tmp_path / "a.wav")
    second = write_take(tmp_path / "other" / "a.flac", take_clip(seed=1))
    before = first.read_bytes()
    names = [cut(take, "--out", tmp_path)[1][0]["file"] for take in (first, second, first)]
    assert names == [str(tmp_path / name) for name in ("a_2.wav", "a_3.wav", "a_2.wav")]
    assert first.read_bytes() == before
    _, together = cut(first, second, "--out", tmp_path / "new")
    assert len({entry["file"] for entry in together}) == 2


def test_godot_gets_an_ogg_and_keeps_a_sidecar_that_it_has_taken_over(tmp_path):
    take, sidecar = write_take(tmp_path / "a.wav"), tmp_path / "out" / "a.ogg.import"
    for _ in range(2):
        status, (entry,) = cut(take, "--out", tmp_path / "out", "--godot")
        assert (status, entry["file"]) == (0, str(tmp_path / "out" / "a.ogg"))
    assert decode(tmp_path / "out" / "a.ogg").tags["looplength"] == str(entry["frames"])
    assert entry["true_peak_dbtp"] <= -1.5
    taken_over = sidecar.read_text() + 'uid="uid://abc"\n'
    assert "loop=true" in taken_over
    sidecar.write_text(taken_over)
    assert cut(take, "--out", tmp_path / "out", "--godot")[1][0]["file"].endswith("a_2.ogg")
    assert sidecar.read_text() == taken_over


def test_a_bad_file_gets_one_line_and_the_batch_goes_on(tmp_path):
    write_take(tmp_path / "good.wav")
    (tmp_path / "empty.wav").touch()
    result = run("cut", tmp_path, tmp_path / "gone.wav", "--out", tmp_path / "out", "--jobs", 1, *SHORT_LOOPS)
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        f"{tmp_path / 'empty.wav'}: the file is empty",
        f"{tmp_path / 'gone.wav'}: no such file or directory",
    ]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.wav"]


def test_a_failing_loop_is_written_and_says_what_it_fails(tmp_path):
    clip = take_clip()
    clip.samples[1] = 0
    result = run("cut", write_take(tmp_path / "left.wav", clip), "--out", tmp_path / "out", *SHORT_LOOPS)
    assert result.exit_code == 1
    assert "FAIL  dead_channel" in result.stdout
    assert (tmp_path / "out" / "left.wav").exists()


def test_a_claimed_tempo_is_tested(tmp_path):
    loop = write_take(tmp_path / "loop.wav", synthesise_loop(Piece("battle", 120), 8, 24_000))
    verdicts = [
        run_json("inspect", loop, "--bpm", bpm)[1][0]["checks"]["length"]["status"] for bpm in (120, 123)
    ]
    assert verdicts == ["pass", "fail"]


@pytest.mark.parametrize("options", [("--bpm", "nan"), ("--min-seconds", 50, "--max-seconds", 40)])
def test_nonsense_options_are_refused(tmp_path, options):
    assert run("cut", write_take(tmp_path / "a.wav"), "--out", tmp_path / "out", *options).exit_code == 2
    assert not (tmp_path / "out").exists()
