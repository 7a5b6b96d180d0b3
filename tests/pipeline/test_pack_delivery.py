"""A pack's `[delivery]` table, through the command line."""

import pytest

from audio.clip import Clip
from tests.packs import make_pack, run_json, take_clip
from tests.pipeline.released import edit, release, released_tracks, verify

SETTINGS = '[delivery]\neven_levels = true\nformats = ["flac"]\nrate = 24000\nplain_names = true\n'


def test_a_loop_and_a_stinger_are_levelled_alike_and_a_new_part_is_a_new_version(tmp_path):
    sting = take_clip("chiptune", seed=2).samples[:, -4 * 24_000 :] / 4
    sting[:, 1000] = 0.3
    root = make_pack(tmp_path, {"town/a.flac": take_clip(), "win/a.flac": Clip(sting, 24_000)}, SETTINGS)
    edit(config := root / "pack.toml", "bpm = 128\n", "bpm = 128\nallow_voices = true\n")
    edit(config, 'id = "win"', 'id = "win"\nkind = "stinger"')
    release(root, "--no-preview")
    (town,), (win,) = (track["files"] for track in released_tracks(root).values())
    assert (town["name"], win["name"], win["loop"]) == ("01_town.flac", "02_win.flac", None)
    assert town["measured"]["lufs"] == pytest.approx(win["measured"]["lufs"], abs=0.02)
    assert -1.65 < win["measured"]["true_peak_dbtp"] <= -1.5
    assert town["measured"]["lufs"] < -16

    edit(config, "[delivery]", "[delivery]\nintro = true")
    assert run_json("status", root)[1]["release"] == {"version": 1, "up_to_date": False}
    release(root, "--no-preview")
    kept, added = released_tracks(root)["town"]["files"]
    assert (kept, added["name"]) == (town, "01_town_with_intro.flac")
    assert verify(root).exit_code == 0


def test_the_limits_on_level_move_with_the_level_that_is_asked_for(tmp_path):
    root = make_pack(tmp_path, {"town/a.flac": take_clip()}, '[delivery]\nformats = ["wav"]\nrate = 24000\n')
    edit(config := root / "pack.toml", "bpm = 128\n", "bpm = 128\nallow_voices = true\n")
    release(root, "--no-preview")
    edit(config, "[delivery]", "[delivery]\nlufs = -38")
    release(root, "--no-preview")
    (file,) = released_tracks(root)["town"]["files"]
    assert file["measured"]["lufs"] == pytest.approx(-38, abs=0.05)
    assert file["measured"]["checks"]["rms"]["value"] < -30
    assert verify(root).exit_code == 0
