"""`init`, `check`, `pick`, `calibrate` and `status`, through the command line."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from pipeline.check import stage as check_stage
from pipeline.pack.folder import Pack
from pipeline.pack.state import rank
from pipeline.pack.survey import survey
from pipeline.runtime.run import pack_run
from release.origin import Origin
from support.errors import LoopkilnError
from tests.packs import make_pack, run, run_json, take_clip, write_take

ONE_SIDED = "./-off #1 <b>.wav"


def check(root, *options):
    status, report = run_json("check", root, "--jobs", 1, *options)
    return status, {track["id"]: track for track in report["tracks"]}


def standings(track):
    return {take["take"]: take["standing"] for take in track["takes"]}


def edit(root, old, new):
    path = root / "pack.toml"
    path.write_text(path.read_text().replace(old, new))


def test_init_offers_ten_tracks_and_never_overwrites(tmp_path):
    assert run("init", tmp_path).exit_code == 0
    config = Pack.open(tmp_path).config
    assert (len(config.track), config.pack.license) == (10, None)
    (tmp_path / "pack.toml").write_text("# mine")
    assert run("init", tmp_path).exit_code == 2
    assert (tmp_path / "pack.toml").read_text() == "# mine"


def test_init_copies_each_take_into_a_track_of_its_own(tmp_path):
    takes = [
        write_take(tmp_path / name, take_clip(seed=n)) for n, name in enumerate(["CON.wav", "x/con.flac"])
    ]
    (tmp_path / "bad.wav").touch()
    status, made = run_json(
        "init", tmp_path / "p", "--license", "cc0", "--from", *takes, tmp_path / "bad.wav"
    )
    pack = Pack.open(tmp_path / "p")
    assert (status, len(made["refused"]), pack.config.pack.license) == (1, 1, "CC0-1.0")
    for track, take in zip(pack.tracks, takes, strict=True):
        assert (pack.takes_of(track.id) / take.name).read_bytes() == take.read_bytes()


def test_the_best_passing_wrap_is_picked_and_a_track_is_never_filled_with_a_failure(checked):
    status, tracks = check(checked)
    assert status == 1
    best, rival = tracks["town"]["takes"]
    assert tracks["town"]["pick"] == best["take"]
    assert best["wrap_score"] >= rival["wrap_score"]
    assert (rival["checks"]["voice"]["status"], rival["passed"]) == ("not_measured", False)
    assert (tracks["cave"]["pick"], tracks["cave"]["problem"]) == (None, "no take passes")
    reasons = {take["take"]: " ".join(take["reasons"]) for take in tracks["cave"]["takes"]}
    assert "(voice)" in reasons["talking.wav"]
    assert "(dead_channel)" in reasons[ONE_SIDED[2:]]
    assert "not audio" in reasons["notes.mp3"]


def test_all_looks_for_voices_in_every_take(checked):
    assert set(standings(check(checked, "--all")[1]["town"]).values()) == {"passed"}


def test_ties_go_to_the_base_prompt_and_then_to_the_first(checked):
    take = survey(Pack.open(checked)).track("town").pick
    rivals = [
        replace(take, path=checked / name, origin=Origin(variant=variant))
        for name, variant in (("1", "revised"), ("2", "base"), ("3", "base"))
    ]
    assert [rival.name for rival in sorted(rivals, key=rank)] == ["2", "3", "1"]


def test_a_copied_pack_needs_no_work_and_nothing_heavy(checked):
    script = (
        "import sys\nfrom pipeline.cli.main import loopkiln\n"
        "for words in (['--help'], ['status', sys.argv[1]], ['check', sys.argv[1]]):\n"
        "    try: loopkiln(words)\n    except SystemExit: pass\n"
        "sys.exit(' '.join({'numpy', 'av', 'requests', 'rich'} & sys.modules.keys()) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, checked], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("1 of 2 tracks with a passing loop") == 2


def test_a_pack_holds_no_absolute_path(checked_once):
    for path in checked_once.rglob("*"):
        assert path.is_dir() or str(checked_once).encode() not in path.read_bytes(), path


def test_a_changed_take_limit_or_loop_is_done_again(checked):
    town = survey(Pack.open(checked)).track("town")
    whole = town.pick.files.loop.read_bytes()
    town.pick.files.loop.write_bytes(whole[:1000])
    write_take(town.takes[1].path, take_clip(bpm=131))
    assert set(standings(run_json("status", checked)[1]["tracks"][0]).values()) == {"unchecked"}
    tempos = sorted(take["bpm"] for take in check(checked)[1]["town"]["takes"])
    assert tempos == pytest.approx([128, 131], abs=0.1)
    assert town.pick.files.loop.read_bytes() == whole
    edit(checked, "[loop]", "[checks]\ndead_channel_db = 200\n[loop]")
    assert check(checked)[1]["cave"]["pick"] == ONE_SIDED[2:]


def test_a_track_can_allow_voices(checked):
    edit(checked, 'id = "cave"', 'id = "cave"\nallow_voices = true')
    status, tracks = check(checked)
    assert (status, tracks["cave"]["pick"]) == (0, "talking.wav")


def test_a_file_still_being_copied_waits(checked, monkeypatch):
    arriving = checked / "takes" / "town" / "new.wav"
    arriving.write_bytes(b"RIFF")
    monkeypatch.setattr(check_stage, "QUIET_S", 600)
    monkeypatch.setattr(check_stage.time, "sleep", lambda _: arriving.write_bytes(b"RIFF and more"))
    _, report = run_json("check", checked)
    assert report["arriving"] == ["town/new.wav"]
    assert "new.wav" not in standings(report["tracks"][0])


def test_picks_rejections_and_going_back_to_the_rule(checked):
    best, rival = standings(check(checked)[1]["town"])
    assert run_json("pick", checked, "town", rival)[1]["pick"] == rival
    assert check(checked)[1]["town"]["picked_by"] == "user"
    assert run_json("pick", checked, "town", "--auto")[1]["pick"] == best
    assert run_json("pick", checked, "town", best, "--reject")[1]["pick"] == rival
    assert run_json("pick", checked, "town", best)[1]["pick"] == best
    assert "several takes" in run("pick", checked, "town", "a").stderr
    assert "Did you mean 'town'" in run("pick", checked, "twon", best).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_can_be_checked_and_picked(checked):
    write_take(checked / "takes" / "town" / "caf\udce9.wav")
    assert "caf%e9.wav" in standings(check(checked)[1]["town"])
    assert run_json("pick", checked, "town", "caf%e9.wav")[1]["pick"] == "caf%e9.wav"


def test_only_a_listener_waives_a_check_and_only_for_that_loop(checked):
    assert run("pick", checked, "cave", ONE_SIDED, "--waive", "dead_channel").exit_code == 2
    assert run("pick", checked, "cave", ONE_SIDED, "--listened", "--waive", "peak").exit_code == 2
    assert not (checked / "picks.json").exists()
    assert run("pick", checked, "cave", ONE_SIDED).exit_code == 1
    assert run("pick", checked, "cave", ONE_SIDED, "--listened", "--waive", "dead_channel").exit_code == 0
    edit(checked, "min_seconds = 12\nmax_seconds = 20", "min_seconds = 6\nmax_seconds = 10")
    assert "(dead_channel)" in check(checked)[1]["cave"]["problem"]


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format": 4}', "newer loopkiln")])
def test_picks_that_cannot_be_read_are_left_alone(checked, text, cause):
    (checked / "picks.json").write_text(text)
    assert cause in run("pick", checked, "town", "a.wav").stderr
    assert (checked / "picks.json").read_text() == text


def test_somebody_elses_report_is_not_overwritten(checked):
    (checked / "report.html").write_text("mine")
    assert run("check", checked).exit_code == 2
    assert (checked / "report.html").read_text() == "mine"


def test_a_second_writer_is_told_who_holds_the_pack(checked):
    with pack_run(checked, "generate"):
        refused = run("check", checked)
        assert "loopkiln generate" in run_json("status", checked)[1]["running"]
    assert refused.exit_code == 2
    assert "in use by `loopkiln generate`" in refused.stderr
    assert run_json("status", checked)[1]["running"] is None


def test_a_crash_releases_the_lock(checked):
    script = (
        "import os, pathlib, pipeline.runtime.run as r\nwith r.pack_run(pathlib.Path(), 'x'): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=checked).returncode == 9
    assert check(checked)[1]["town"]["pick"]


def test_a_stop_file_or_a_deadline_ends_the_run_and_the_next_resumes(tmp_path):
    make_pack(tmp_path, {"town/a.wav": take_clip()})
    status, report = run_json("check", tmp_path, "--max-minutes", 0)
    assert (status, report["stopped"]) == (1, "--max-minutes ran out")
    (tmp_path / "STOP.txt").touch()
    assert standings(check(tmp_path)[1]["town"]) == {"a.wav": "unchecked"}
    (tmp_path / "STOP.txt").unlink()
    assert check(tmp_path)[0] == 0


def test_without_the_models_nothing_passes(tmp_path, monkeypatch):
    def no_network(*_):
        raise LoopkilnError("download the model")

    monkeypatch.setattr("checks.voice.models.ensure_models", no_network)
    make_pack(tmp_path, {"town/a.wav": take_clip()})
    assert run("check", tmp_path).exit_code == 2
    assert run_json("status", tmp_path)[1]["tracks"][0]["pick"] is None
    result = run("inspect", tmp_path / "loops" / "town" / "a.wav.loop.wav", "--json")
    (entry,) = json.loads(result.stdout)
    assert (result.exit_code, entry["passed"], entry["checks"]["voice"]["status"]) == (
        2,
        False,
        "not_measured",
    )


def test_calibration_is_kept_for_exactly_the_picked_loop(checked):
    status, report = run_json("calibrate", checked, "--jobs", 1)
    assert (status, list(report["tracks"])) == (0, ["town"])
    assert run_json("status", checked)[1]["calibrated"] == 1
    run("pick", checked, "town", check(checked)[1]["town"]["pick"], "--reject")
    report = run_json("status", checked)[1]
    assert report["calibrated"] == 0
    assert "calibrate" not in report["next"]
    assert "Voice control test: not run in 1 picked loop." in run("status", checked).stdout
