"""`add` and `init`: which track a file joins, and what becomes of pack.toml."""

import json
import os

import numpy as np
import pytest
from click.testing import CliRunner

from pipeline.cli.init import init
from pipeline.cli.main import loopkiln
from pipeline.pack.create import starters
from pipeline.pack.folder import Pack
from pipeline.runtime import workers
from tests.fake_comfy.sound import RATE, flac


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers.Workers, "_spread", workers.Workers._here)


@pytest.fixture
def write(tmp_path):
    """Writes a second of noise under each name, each different."""
    random = np.random.default_rng(0)

    def write_takes(*names):
        for name in names:
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(flac(random.integers(-999, 999, RATE, np.int16)))
            os.utime(path, (0, 0))
        return names

    return write_takes


def run(*words):
    result = CliRunner().invoke(loopkiln, [*words, "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout) if result.stdout else result.stderr


def takes(root):
    pack = Pack.open(root)
    return {track.id: sorted(path.name for path in pack.take_paths(track.id)) for track in pack.tracks}


def test_numbered_copies_are_takes_of_one_track_now_and_later(tmp_path, write):
    write("in/Song.flac", "in/Song (1).flac", "in/Song 2.flac", "in/Song (2019).flac", "in/boss/a.flac")
    assert run("init", "p", "--from", "in")[0] == 0
    status, added = run("add", "p", *write("later/song(2).flac", "later/Song.flac", "later/New.flac"), "in")
    assert takes(tmp_path / "p") == {
        "song": ["Song (1).flac", "Song (2).flac", "Song.flac", "song(2).flac"],
        "song_2019": ["Song (2019).flac"],
        "song_2": ["Song 2.flac"],
        "boss": ["a.flac"],
        "new": ["New.flac"],
    }
    assert (status, len(added["added"]), len(added["skipped"]), added["new_tracks"]) == (0, 3, 5, ["new"])


def test_a_take_joins_a_track_by_title_or_by_option_and_known_audio_is_named(tmp_path, write):
    run("init", "p", "--cues", "menu,boss")
    run("add", "p", *write("the last gate.flac"))
    (tmp_path / "copy.flac").write_bytes((tmp_path / "the last gate.flac").read_bytes())
    added = run("add", "p", *write("x.flac"), "copy.flac", "--track", "MENU")[1]
    assert takes(tmp_path / "p") == {"menu": ["x.flac"], "boss": ["the last gate.flac"]}
    assert added["skipped"] == [{"file": "copy.flac", "track": "boss", "take": "the last gate.flac"}]


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"[pack]\rtitle = 'T'\r",
        b"[pack]\ntitle = 'T' # no end of line",
        b'\xef\xbb\xbf[[Tracks]]\r\nid = "a"\r\n[delivery]\r\nintro = true\r\n',
    ],
)
def test_every_byte_of_pack_toml_stays(text, tmp_path, write):
    (config := tmp_path / "pack.toml").write_bytes(text)
    assert run("add", ".", *write('in/Caf\u00e9 "1".flac'))[0] == 0
    assert config.read_bytes().startswith(text)
    assert b"\r\n" not in text or config.read_bytes().count(b"\r") == config.read_bytes().count(b"\n")
    assert Pack.open(tmp_path).tracks[-1].title == 'Caf\u00e9 "1"'


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [('track = [{id = "a"}]\n', [], "inline"), ("", ["--track", "../x"], "an id")],
)
def test_what_cannot_be_appended_changes_nothing(text, options, words, tmp_path, write):
    (config := tmp_path / "pack.toml").write_text(text)
    status, message = run("add", ".", *write("in/b.flac"), *options)
    assert (status, words in message, config.read_text()) == (2, True, text)
    assert not (tmp_path / "takes").exists()


def test_stems_go_with_their_take_even_when_it_is_renamed(tmp_path, write):
    write(
        "a/Song.flac", "a/Song.stems/drums.flac", "b/Song.flac", "b/Song.stems/bass.flac", "b/x.stems/y.flac"
    )
    run("init", "p", "--from", "a")
    status, added = run("add", "p", "b")
    stems = sorted(
        path.relative_to(tmp_path / "p/takes/song").as_posix() for path in tmp_path.glob("p/*/*/*/*")
    )
    assert stems == ["Song (1).stems/bass.flac", "Song.stems/drums.flac"]
    assert list(takes(tmp_path / "p")) == ["song"]
    assert (status, [each["file"][-6:] for each in added["refused"]]) == (1, ["y.flac"])


def test_cues_are_written_in_the_order_given(tmp_path):
    assert run("init", "p", "--cues", "Victory, game-over,menu,menu,")[0] == 0
    tracks = Pack.open(tmp_path / "p").tracks
    assert [(t.id, t.is_stinger) for t in tracks] == [("victory", True), ("game_over", True), ("menu", False)]
    status, message = run("init", "q", "--cues", "bos")
    assert (status, "boss" in message, (tmp_path / "q").exists()) == (2, True, False)
    assert ", ".join(starters()) in " ".join(init.help.split())


def test_like_carries_the_sellers_choices_and_not_the_music(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/terms.md").write_text("Mine.")
    (config := tmp_path / "old/pack.toml").write_text(
        '[pack]\ntitle = "Old"\nauthor = "Me"\nlicense_file = "terms.md"\ncover_theme = "neon"\n'
        '[generate]\nstyle = "warm"\nseed = 3\n[delivery]\nintro = false\nformats = "flac"\nrate = ""\n'
    )
    run("init", "new", "--like", "old", "--cues", "menu")
    old, new = (Pack.open(tmp_path / name).config for name in ("old", "new"))
    assert (new.pack.title, new.pack.author, new.pack.cover_theme) == ("New", "Me", "neon")
    assert (new.delivery, new.generate.seed, new.track[0].style) == (old.delivery, 0, "warm")
    assert (tmp_path / "new" / new.pack.license_file).read_text() == "Mine."
    config.write_text('[pack]\nlicense_file = "../new/pack.toml"')
    assert "outside the pack" in run("init", "third", "--like", "old")[1]
