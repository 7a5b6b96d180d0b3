"""A pack that format 1 really wrote: see tests/format_1/README.md."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from support.files import sha256_of
from tests.packs import run, run_json, settle
from tests.pipeline.released import (
    ONE_JOB,
    audio_of,
    changed_audio,
    checked_tracks,
    edit,
    files_under,
    folder_of,
    manifest_of,
    members,
    pick,
    release,
    released_tracks,
    rename_take,
    rename_track,
    take_in,
    verify,
    versions,
)

STORED = Path(__file__).parents[1] / "format_1" / "pack"
PICKS = {"town": "take_02_c2f9d4.flac", "cave": "a.flac", "battle": "off_centre.flac", "arcade": "a.flac"}
ZIPS = ("old_kiln_v1_ogg.zip", "old_kiln_v1_wav.zip")


@pytest.fixture
def old(tmp_path):
    root = shutil.copytree(STORED, tmp_path / "pack")
    for take in root.glob("takes/*/*"):
        settle(take)
    return root


@pytest.fixture(params=["with loops", "without loops"])
def carried(request, old):
    if request.param == "without loops":
        shutil.rmtree(old / "loops")
    return old


def drop_added_track(root):
    config = root / "pack.toml"
    config.write_bytes(config.read_bytes().rpartition(b"[[track]]")[0])
    shutil.rmtree(root / "takes" / "arcade")


def write_zip(path, files):
    with ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def heard_the_added_track(track):
    """Format 1 kept only the loop's hash, and its cut in loops/. Listening never passes to another cut."""
    loop = Path(take_in(track, "a.flac")["loop"])
    return sha256_of(loop).encode() in (STORED / "picks.json").read_bytes()


def keep_added_track(root):
    """Its 7 s loop fails `wrap_match`, which format 1 did not have. The owner's pick waits for their ear."""
    arcade = checked_tracks(root)["arcade"]
    assert arcade["problem"].startswith("your pick, a.flac, is out")
    pick(root, "arcade", "--listened", "--waive", "wrap_match")


def test_it_opens_whole(carried):
    knows_the_cut = (carried / "loops").exists()
    arcade = checked_tracks(carried)["arcade"]
    heard = knows_the_cut or heard_the_added_track(arcade)
    assert [take_in(arcade, name)["listened"] for name in ("a.flac", "b.flac")] == [heard, False]
    keep_added_track(carried)
    tracks = checked_tracks(carried)
    assert {name: track["pick"] for name, track in tracks.items()} == PICKS
    assert [track["picked_by"] for track in tracks.values()] == ["release", "user", "user", "user"]
    assert take_in(tracks["cave"], "c.flac")["standing"] == "rejected"
    waived = take_in(tracks["battle"], "off_centre.flac")
    assert (waived["listened"], waived["waived"]) == (True, ["dc_offset"])
    status, state = run_json("status", carried)
    assert status == 0
    assert state["ledger"] == {"whole": 2, "damaged": 0, "lost": 0}
    assert (state["generation"]["made"], state["generation"]["to_make"]) == (2, 0)
    assert state["release"] == {"version": 1, "up_to_date": False}


def test_status_writes_nothing_to_it(old):
    before = files_under(old)
    assert run_json("status", old)[1]["release"]["version"] == 1
    assert files_under(old) == before


def test_its_decisions_then_follow_renamed_files(old):
    keep_added_track(old)
    renamed = {name: f"{name} pick.flac" for name in PICKS if name != "town"}
    for track_id, name in renamed.items():
        rename_take(old, track_id, PICKS[track_id], name)
    rename_take(old, "cave", "c.flac", "a.flac")
    rename_track(old, "arcade", "bonus")
    tracks = checked_tracks(old)
    assert [tracks[name]["pick"] for name in ("cave", "battle", "bonus")] == list(renamed.values())
    assert take_in(tracks["cave"], "a.flac")["standing"] == "rejected"
    assert take_in(tracks["battle"], renamed["battle"])["waived"] == ["dc_offset"]
    assert take_in(tracks["bonus"], renamed["arcade"])["listened"]


@pytest.mark.parametrize("name", [".", *ZIPS])
def test_its_release_verifies_but_for_the_wording(name):
    result = verify(folder_of(STORED) / name)
    assert result.exit_code == 0, result.output
    assert "wording" in result.output.replace(str(STORED), "")


@pytest.mark.parametrize("name", ZIPS)
def test_swapped_audio_fails(old, name):
    path = folder_of(old) / name
    files = members(path)
    first, second, _ = (name for name in files if name.endswith((".ogg", ".wav")))
    write_zip(path, files | {first: files[second]})
    status, verdict = run_json("verify", path, *ONE_JOB)
    assert status == 1
    assert first in {fault["file"] for fault in verdict["faults"]}
    assert verify(folder_of(old)).exit_code == 1


@pytest.mark.parametrize(("figure", "change"), [("lufs", 3), ("true_peak_dbtp", -3), ("frames", 4800)])
def test_a_false_figure_fails(old, figure, change):
    path = folder_of(old) / ZIPS[1]
    files = members(path)
    manifest = json.loads(files["manifest.json"])
    file = manifest["tracks"][1]["files"]["wav"]
    file["measured"][figure] += change
    write_zip(path, files | {"manifest.json": json.dumps(manifest)})
    status, verdict = run_json("verify", path, *ONE_JOB)
    assert status == 1
    assert file["name"] in {fault["file"] for fault in verdict["faults"]}


def test_unchanged_it_makes_one_version_without_the_prompts(old):
    drop_added_track(old)
    assert (release(old)["version"], versions(old)) == (2, [1, 2])
    assert changed_audio(audio_of(STORED), audio_of(old)) == []
    assert files_under(folder_of(old, 1)) == files_under(folder_of(STORED))
    assert run_json("status", old)[1]["release"] == {"version": 2, "up_to_date": True}


def test_its_next_version_keeps_the_audio_the_names_and_the_decisions(carried):
    keep_added_track(carried)
    assert release(carried)["version"] == 2
    assert changed_audio(audio_of(STORED), audio_of(carried)) == []
    assert files_under(folder_of(carried, 1)) == files_under(folder_of(STORED))
    manifest, tracks = manifest_of(carried), released_tracks(carried)
    assert manifest["format"] == 3
    assert tracks["arcade"]["stem"].startswith("04_")
    loops = [tracks[name]["cut_loop"] for name in PICKS]
    assert [loops[index]["chosen_by"] for index in (0, 1, 3)] == ["rule", "publisher", "publisher"]
    assert [loop["listened"] for loop in loops] == [False, False, True, True]
    assert [loop["waived"] for loop in loops] == [[], [], ["dc_offset"], ["wrap_match"]]
    assert (manifest["selection"]["takes_made"], manifest["selection"]["takes_rejected"]) == (8, 1)
    assert not any("damaged" in change for change in manifest["changes"])
    result = verify(folder_of(carried))
    assert result.exit_code == 0, result.output


def test_its_pins_come_back_from_its_manifest(old):
    drop_added_track(old)
    (old / "picks.json").unlink()
    release(old)
    assert changed_audio(audio_of(STORED), audio_of(old)) == []


def test_its_version_number_is_not_used_again(old):
    keep_added_track(old)
    shutil.rmtree(old / "release")
    edit(old / "pack.toml", "CC0-1.0", "CC-BY-4.0")
    assert release(old)["version"] == 2
    assert set(audio_of(STORED)) < set(audio_of(old))


def test_listing_works_on_it(old, few_frames):
    listing = folder_of(old) / "listing.md"
    listing.unlink()
    result = run("listing", old, *ONE_JOB)
    # It keeps the other pages, which format 1 cannot tell from edited ones.
    assert result.exit_code == 1, result.output
    assert all(track["title"] in listing.read_text("utf-8") for track in manifest_of(STORED)["tracks"])
    for name in ZIPS:
        assert (folder_of(old) / name).read_bytes() == (folder_of(STORED) / name).read_bytes()
    assert verify(folder_of(old)).exit_code == 0
