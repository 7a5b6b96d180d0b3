"""`inspect` and `init --from` on folders, and on files that carry their own loop points."""

import struct
import subprocess
import sys

import numpy as np
import pytest

from audio.clip import Clip
from audio.containers.wav import append_chunks, encode_wav, riff_chunk
from tests.music import RATE, loop_of
from tests.packs import run, run_json, write_take

LOOP = loop_of(bars=4)
DEAD = Clip(LOOP.samples * np.float32([[1], [0]]), RATE)


def inspect(*words):
    return run_json("inspect", "--jobs", 1, *words)


@pytest.fixture
def library(tmp_path):
    write_take(tmp_path / "music" / "good.wav", LOOP)
    write_take(tmp_path / "music" / "caves" / "deep" / "dead.flac", DEAD)
    write_take(tmp_path / "music" / "caves" / "deep" / "quiet.flac", LOOP.with_gain(-20))
    return tmp_path / "music"


def test_a_bad_file_in_a_subfolder_fails_the_run_and_the_summary_names_it(library):
    (library / "old.wav.bak").write_bytes(encode_wav(LOOP))
    (library / "tune.xm").touch()
    (library / "notes.txt").write_text("not audio")
    result = run("inspect", library, "--skip", "voice", "--jobs", 1)
    summary = result.stdout.partition("1 of 3 passed")[2]
    assert result.exit_code == 1
    assert "dead.flac: dead_channel" in summary and "spreads over 20.0 LU" in summary
    named = [line.partition(": passed over")[0] for line in result.stderr.splitlines()]
    assert named == [str(library / "old.wav.bak"), str(library / "tune.xm")]


def test_faults_only_runs_no_rule_and_loads_no_voice_model(library):
    _, entries = inspect(library, "--faults-only")
    assert [entry["passed"] for entry in entries] == [True, False, True]
    assert {check["kind"] for entry in entries for check in entry["checks"].values()} == {"fault"}
    command = [sys.executable, "-X", "importtime", "-m", "pipeline", "inspect", library / "good.wav"]
    imports = subprocess.run([*command, "--faults-only"], capture_output=True, check=True).stderr
    assert b"checks.damage.verdicts" in imports or b"checks.damage.noise" in imports
    assert b"checks.voice.detect" not in imports


def test_limits_come_from_a_file_and_checks_can_be_skipped(library, tmp_path):
    limits = tmp_path / "limits.toml"
    limits.write_text("[checks]\nrms_min_dbfs = -60\nsilence_dbfs = -90\n")
    status, entries = inspect(library, "--limits", limits, "--skip", "voice", "--skip", "dead_channel")
    assert (status, entries[1]["skipped"]) == (0, ["voice", "dead_channel"])
    assert "dead_channel" not in entries[1]["checks"]
    limits.write_text("[checks]\nrms_minimum = -60\n")
    assert "rms_min_dbfs" in run("inspect", library, "--limits", limits).stderr


@pytest.mark.parametrize(("extra", "failed"), [(0, []), (-1120, ["wrap_beat"]), (1, ["loop_points"])])
def test_a_file_is_judged_at_its_stored_points(tmp_path, extra, failed):
    intro = LOOP.samples[:, -RATE * 7 // 10 :] * np.linspace(0, 1, RATE * 7 // 10, dtype=np.float32)
    clip = Clip(np.hstack([intro, LOOP.samples]), RATE)
    smpl = struct.pack("<15I", *[0] * 7, 1, 0, 0, 0, intro.shape[1], clip.frames + extra - 1, 0, 0)
    (tmp_path / "a.wav").write_bytes(append_chunks(encode_wav(clip), [riff_chunk(b"smpl", smpl)]))
    status, (entry,) = inspect(tmp_path, "--faults-only")
    assert status == bool(failed)
    assert all(entry["checks"][name]["status"] == "fail" for name in failed)
    assert ("stored loop points" in run("inspect", tmp_path, "--faults-only").stdout) == (extra <= 0)


@pytest.mark.parametrize(
    ("params", "points", "failed"),
    [
        ("loop=true\r\nloop_offset=2", [32_000, 128_000], []),
        ("loop=true\nloop_offset=0.3", [4_800, 128_000], ["wrap_beat"]),
        ("loop=true\nloop_offset=0\nbpm=120\nbeat_count=8", [0, 64_000], []),
        ("loop=true\nloop_offset=9", None, ["loop_points"]),
        ("loop=false\nloop_offset=0.3", None, []),
    ],
)
def test_a_godot_sidecar_sets_the_loop(tmp_path, params, points, failed):
    write_take(tmp_path / "a.ogg", LOOP)
    (tmp_path / "a.ogg.import").write_text(f"[params]\n\n{params}\n")
    _, (entry,) = inspect(tmp_path, "--faults-only", "--skip", "wrap_click")
    assert [name for name, check in entry["checks"].items() if check["status"] == "fail"] == failed
    assert (entry["loop_points"] and list(entry["loop_points"].values())) == points


def test_each_subfolder_becomes_one_track(library, tmp_path):
    status, made = run_json("init", tmp_path / "pack", "--from", library)
    assert (status, made["tracks"]) == (0, ["good", "deep"])
    assert sorted(path.name for path in (tmp_path / "pack/takes/deep").iterdir()) == [
        "dead.flac",
        "quiet.flac",
    ]
