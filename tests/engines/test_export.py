"""`loopkiln export`, run again and again on one folder."""

import json
import shutil
import subprocess
import sys

import pytest
import soundfile

from pipeline.export.record import RECORD_NAME
from tests.packs import run, run_json

# As Godot 4.6 leaves a sidecar: with its id, its own spelling of numbers, and settings of its own.
GODOTS_HEAD = '[remap]\n\nuid="uid://abc"\n\n[deps]\n\nsource_file="res://win.ogg"\n\n'


@pytest.fixture(scope="module")
def exported_once(game_pack, tmp_path_factory):
    root = tmp_path_factory.mktemp("exported")
    pack = shutil.copytree(game_pack, root / "pack")
    edit(pack / "pack.toml", 'license = "CC0-1.0"\n', "")
    (root / "project.godot").touch()
    assert run("export", pack, root / "game" / "music", "--jobs", 1).exit_code == 0
    return root


@pytest.fixture
def place(exported_once, tmp_path):
    """A pack with no licence, and the Godot project's folder that it has been exported to."""
    root = shutil.copytree(exported_once, tmp_path / "root")
    return root / "pack", root / "game" / "music"


def export(place, *options):
    return run_json("export", *place, "--jobs", 1, *options)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def turn_down_win(place):
    edit(place[0] / "pack.toml", 'id = "win"', 'id = "win"\nlevel_offset_db = -6')


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_it_writes_each_pick_by_its_id_and_releases_nothing(place):
    pack, folder = place
    audio = {path.name for path in folder.glob("*.ogg")}
    assert audio >= {"town.ogg", "town_with_intro.ogg", "town_ending.ogg", "battle.ogg", "win.ogg"}
    others = {"music.gd", "music.tres", "CREDITS.txt", RECORD_NAME}
    assert contents(folder).keys() == audio | {f"{name}.import" for name in audio} | others
    assert '"Town" was made without AI' in (folder / "CREDITS.txt").read_text()
    assert not soundfile.SoundFile(folder / "win.ogg").license
    assert not (pack / "release").exists()
    assert all(track["picked_by"] == "rule" for track in run_json("status", pack)[1]["tracks"])


def test_with_nothing_changed_it_touches_nothing_and_imports_no_signal_code(place):
    before = contents(place[1])
    script = (
        "import atexit, sys\nfrom pipeline.cli.main import main\n"
        "atexit.register(lambda: print({'numpy', 'av', 'requests'} & sys.modules.keys()))\nmain()"
    )
    ran = subprocess.run([sys.executable, "-c", script, "export", *place], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "set()")
    assert contents(place[1]) == before


def test_it_rewrites_only_what_changed_or_is_missing(place):
    turn_down_win(place)
    (place[1] / "music.gd").unlink()
    assert export(place)[1]["written"] == ["win.ogg", "music.gd"]
    (place[1] / "win.ogg").unlink()
    assert export(place)[1]["written"] == ["win.ogg"]


def test_a_new_take_is_checked_and_may_become_the_pick(place):
    takes = place[0] / "takes"
    shutil.copy2(takes / "battle" / "a.wav", takes / "cave" / "b.wav")
    assert export(place)[1]["written"][0] == "cave.ogg"
    assert run_json("status", place[0])[1]["tracks"][2]["pick"] == "b.wav"


def test_godots_id_and_a_change_of_line_ends_are_no_edits(place):
    pack, folder = place
    sidecar = folder / "cave.ogg.import"
    settings = sidecar.read_text().partition("[params]")[2].replace("loop_offset=0", "loop_offset=0.0")
    sidecar.write_text(f"{GODOTS_HEAD}[params]{settings}later=true\n")
    (folder / "music.tres").write_bytes((folder / "music.tres").read_bytes().replace(b"\n", b"\r\n"))
    assert (export(place)[1]["written"], export(place)[1]["edited"]) == ([], [])
    shutil.copytree(pack / "takes" / "win", pack / "takes" / "cave", dirs_exist_ok=True)
    edit(pack / "pack.toml", 'id = "cave"', 'id = "cave"\nkind = "stinger"')
    assert export(place)[1]["written"] == ["cave.ogg", "cave.ogg.import", "music.tres"]
    text = sidecar.read_text()
    assert text.startswith(GODOTS_HEAD) and "loop=false" in text and "later=true" in text


@pytest.mark.parametrize("name", ["win.ogg", "music.gd", "battle.ogg.import"])
def test_an_edit_stays_until_it_is_forced(place, name):
    path = place[1] / name
    ours = path.read_bytes()
    path.write_bytes(mine := ours.replace(b"loop=true", b"loop=false") + b"\n")
    status, done = export(place)
    assert (status, done["edited"], path.read_bytes()) == (0, [name], mine)
    assert (export(place, "--force")[1]["written"], path.read_bytes()) == ([name], ours)


@pytest.mark.parametrize("has_record", [True, False])
def test_new_music_never_replaces_a_file_that_is_not_as_export_left_it(place, has_record):
    (place[1] / "win.ogg").write_bytes(b"mine")
    if not has_record:
        (place[1] / RECORD_NAME).unlink()
        config = place[0] / "pack.toml"
        config.write_text("[[track]]" + config.read_text().rpartition("[[track]]")[2])
    turn_down_win(place)
    status, done = export(place)
    assert (status, list(done["problems"]), (place[1] / "win.ogg").read_bytes()) == (1, ["win"], b"mine")
    assert "--force" in done["problems"]["win"]


def test_it_removes_only_the_files_that_it_wrote_and_that_are_unedited(place):
    pack, folder = place
    for name in ("town_ending.ogg", "mine.ogg"):
        (folder / name).write_bytes(b"mine")
    config = (pack / "pack.toml").read_text().split("[[track]]")
    (pack / "pack.toml").write_text("[[track]]".join(part for part in config if '"town"' not in part))
    assert export(place)[0] == 0
    assert {path.name for path in folder.glob("[tm][oi]*")} == {
        "town_ending.ogg",
        "town_ending.ogg.import",
        "mine.ogg",
    }
    assert "town" not in (folder / "music.tres").read_text()


def test_a_track_with_no_loop_is_named_and_keeps_its_files(place):
    before = contents(place[1])
    (place[0] / "takes" / "battle" / "a.wav").unlink()
    ran = run("export", *place)
    assert (ran.exit_code, contents(place[1])) == (1, before)
    assert "battle: it has no takes" in ran.output


def test_a_chosen_engine_is_remembered(place):
    assert "music.gd" in export(place, "--engine", "web")[1]["removed"]
    assert export(place)[1]["engine"] == "web"
    town = json.loads((place[1] / "music.json").read_text())["tracks"]["town"]
    assert town["loop"]["end"] == soundfile.info(place[1] / town["layers"]["mix"]).duration


@pytest.mark.parametrize(("marker", "written"), [("package.json", "music.js"), ("notes.txt", "tracks.csv")])
def test_the_engine_is_told_from_the_project(place, marker, written):
    root = place[0].parent
    (root / "project.godot").rename(root / marker)
    assert written in export(place)[1]["written"]


def test_two_tracks_never_share_a_file(place):
    pack, folder = place
    before = (folder / "town_ending.ogg").read_bytes()
    shutil.copytree(pack / "takes" / "win", pack / "takes" / "town_ending")
    edit(pack / "pack.toml", 'id = "win"', 'id = "town_ending"')
    status, done = export(place, "--force")
    assert (status, (folder / "town_ending.ogg").read_bytes()) == (1, before)
    assert "also a file of track town" in done["problems"]["town_ending"]


def test_bad_places_and_formats_are_refused_with_nothing_written(place):
    pack, folder = place
    before = contents(folder)

    def refusal(*words):
        ran = run("export", pack, *words)
        assert ran.exit_code == 2
        return ran.output

    assert "is a file" in refusal(folder / "win.ogg")
    assert "pack's own files" in refusal(pack / "takes" / "town")
    assert "cannot play flac" in refusal(folder, "--format", "flac")
    (pack / "pack.toml").write_text('[pack]\ntitle = "Other"\n[[track]]\nid = "win"\n')
    assert 'holds the music of "Lantern Roads"' in refusal(folder)
    assert contents(folder) == before
    edit(folder / RECORD_NAME, '"format": 1', '"format": 2')
    assert "needs a newer loopkiln" in refusal(folder)
