"""A pack that format 2 really wrote: see tests/format_2/README.md."""

import json
import shutil
from pathlib import Path

import pytest

from tests.packs import run_json, settle
from tests.pipeline.released import (
    audio_of,
    changed_audio,
    checked_tracks,
    files_under,
    folder_of,
    release,
    released_tracks,
    rename_track,
    take_in,
    verify,
)

STORED = Path(__file__).parents[1] / "format_2" / "pack"


@pytest.fixture
def old(tmp_path):
    root = shutil.copytree(STORED, tmp_path / "pack")
    for take in root.glob("takes/*/*"):
        settle(take)
    return root


def test_its_release_verifies_and_status_writes_nothing(old):
    assert verify(folder_of(old)).exit_code == 0
    assert run_json("status", old)[1]["release"]["version"] == 1
    assert files_under(old) == files_under(STORED)


def test_it_opens_whole_and_its_next_version_keeps_the_audio(old):
    rename_track(old, "cave", "grotto")
    tracks = checked_tracks(old)
    assert {name: (track["pick"], track["picked_by"]) for name, track in tracks.items()} == {
        "town": ("a.ogg", "user"),
        "grotto": ("one_sided.ogg", "user"),
        "win": ("a.ogg", "release"),
        "arcade": ("b.ogg", "rule"),
    }
    assert take_in(tracks["town"], "b.ogg")["standing"] == "rejected"
    picks = [take_in(track, track["pick"]) for track in tracks.values()]
    assert [take["listened"] for take in picks] == [True, True, False, True]
    assert [take["waived"] for take in picks] == [[], ["dead_channel"], [], []]
    cuts = [mark["cut"] for mark in json.loads((STORED / "picks.json").read_bytes())["listened"]]
    assert all(cut.items() <= picks[at]["cut"].items() for cut, at in zip(cuts, (0, 1, 3), strict=True))

    # The id is its title, which is in its files' tags.
    rename_track(old, "grotto", "cave")
    assert release(old)["version"] == 2
    assert any("_with_intro" in name for name in audio_of(STORED))
    assert changed_audio(audio_of(STORED), audio_of(old)) == []
    assert released_tracks(old)["arcade"]["stem"].startswith("04_")
    assert verify(folder_of(old)).exit_code == 0
