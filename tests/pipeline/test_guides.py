"""The two guides and the demo, which share one run since each guide starts from the demo's takes."""

from pathlib import Path

from tests.guides import follow, wording
from tests.packs import run, run_json


def test_the_guides_commands_print_what_they_show(tmp_path, monkeypatch, few_frames):
    monkeypatch.setattr("pipeline.runtime.workers.available_cores", lambda: 1)
    monkeypatch.chdir(tmp_path)
    Path("my-game").mkdir()
    Path("my-game/project.godot").touch()
    commands = []
    for guide in ("guide-game.md", "guide-pack.md"):
        for command, result, shown in follow(guide):
            commands.append(command.split()[0])
            assert result.exit_code == 0, result.output
            assert shown == ["..."] or wording(result.stdout.splitlines()) == wording(shown), result.stdout
    assert {"init", "add", "check", "export", "release", "verify"} <= set(commands)
    assert Path("my-game/music/boss_calm.ogg").is_file()
    the_demo_went_from_faulty_takes_to_a_release_that_verifies(tmp_path / "demo-pack")


def the_demo_went_from_faulty_takes_to_a_release_that_verifies(root):
    status, result = run_json("demo", root)
    assert (status, result["release"]["version"], result["release"]["new"]) == (0, 1, False)
    assert {"battle_calm.ogg", "music.gd"} <= {path.name for path in Path(result["export"]).iterdir()}
    takes = {(track["id"], take["take"]): take for track in result["tracks"] for take in track["takes"]}
    assert [name for name, take in takes.items() if take["checks"]["voice"]["status"] == "fail"] == [
        ("town", "take_1.flac")
    ]
    battle = takes["battle", "take_1.flac"]
    assert (battle["prompted_bpm"], round(battle["bpm"])) == (144, 147)
    assert takes["cave", "take_1.flac"]["checks"]["length"]["status"] == "not_applicable"
    assert "synthesised" in (root / "release" / "v1" / "listing.md").read_text(encoding="utf-8")
    assert run("verify", root / "release" / "v1").exit_code == 0
    status, standing = run_json("status", root)
    assert (status, standing["release"], standing["next"]) == (0, {"version": 1, "up_to_date": True}, None)


def test_the_demo_leaves_other_folders_alone(tmp_path):
    (tmp_path / "pack.toml").write_text("# mine")
    assert run("demo", tmp_path).exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["pack.toml"]
