"""`release`, `listing` and `verify` on a pack, with the real cutter and voice detectors."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from audio.containers.decode import decode
from audio.containers.vorbis import encode as encode_vorbis
from audio.containers.wav import encode_wav
from audio.synth.render import synthesise_take
from audio.synth.score import Piece
from pipeline.cli.main import loopkiln
from pipeline.pack.folder import Pack
from pipeline.pack.survey import survey
from pipeline.publish.plan import release_status
from pipeline.publish.seller import published_origin
from release.origin import Origin
from release.previews.layout import PREVIEW_NAMES
from release.verification.audit import audit_release
from release.versions import read_manifest
from tests import packs

HEAD = """[pack]
title = "Roads"
license = "CC0-1.0"
[loop]
min_seconds = 8
max_seconds = 17
"""
TOWN = '[[track]]\nid = "town"\ntitle = "町/Town"\nbpm = 120\nkey = "C major"\n'
BATTLE = '[[track]]\nid = "battle"\ntitle = "Battle"\nbpm = 150\nallow_voices = true\n'
CAVE = '[[track]]\nid = "cave"\ntitle = "Battle"\nallow_voices = true\n'


def run(*words, status=0, previews=False):
    words += ("--no-preview",) * (words[0] in ("release", "listing") and not previews)
    result = CliRunner().invoke(loopkiln, [*map(str, words), "--jobs", "1"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def add_take(pack, name, piece, rate=48_000):
    path = pack / "takes" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_wav(synthesise_take(piece, 22, rate=rate).clip))
    os.utime(path, (1e9, 1e9))


def configure(pack, *parts):
    (pack / "pack.toml").write_text("".join(parts), encoding="utf-8")


def with_about(*lines):
    return HEAD.replace("[loop]", "\n".join([*lines, "[loop]"]))


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def members(pack, version, suffixes=(".ogg", ".wav")):
    found = {}
    for path in (pack / "release" / f"v{version}").glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            found |= {name: archive.read(name) for name in archive.namelist() if name.endswith(suffixes)}
    assert found
    return found


def versions(pack):
    return sorted(path.name for path in (pack / "release").glob("*"))


def status_of(pack):
    return release_status(survey(Pack.open(pack)))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    pack = tmp_path_factory.mktemp("first")
    configure(pack, HEAD, TOWN, BATTLE)
    add_take(pack, "town/a.wav", Piece("folk", 120))
    add_take(pack, "battle/a.wav", Piece("chiptune", 150, tonic=9, minor=True), 44_100)
    run("release", pack)
    return pack


@pytest.fixture
def pack(first, tmp_path):
    return shutil.copytree(first, tmp_path / "my pack")


def test_release_checks_calibrates_and_verifies(first):
    manifest = read_manifest(first / "release" / "v1")
    assert manifest.tracks[0].stem.endswith("_town_120bpm_Cmaj")
    assert "mixed into the loop" in manifest.cut_loop_voice_statement
    assert {track.origin.made for track in manifest.tracks} == {"unknown"}
    assert {decode(data).clip.rate for data in members(first, 1).values()} == {48_000}
    verdict = json.loads(run("verify", first, "--json").stdout)
    assert (verdict["passed"], verdict["files_measured"]) == (True, 4)
    assert not any(str(first).encode() in data for data in files_in(first / "release" / "v1").values())


def test_an_unchanged_pack_makes_no_new_version(pack):
    assert status_of(pack) == (1, True)
    assert "Nothing has changed" in run("release", pack).stdout
    shutil.rmtree(pack / "loops")
    assert json.loads(run("release", pack, "--json").stdout)["new"] is False
    assert versions(pack) == ["v1"]


def test_a_lost_release_comes_back_byte_for_byte_from_its_pins(pack, first):
    shutil.rmtree(pack / "release")
    run("release", pack)
    assert (versions(pack), members(pack, 2)) == (["v2"], members(first, 1))


def test_adding_and_reordering_keeps_the_bytes_and_names_that_buyers_have(pack, first, monkeypatch):
    # As if an upgrade had changed the encoder.
    monkeypatch.setattr("audio.containers.vorbis.encode", lambda *given: encode_vorbis(*given[:2], 5))
    configure(pack, HEAD, CAVE, BATTLE, TOWN)
    add_take(pack, "cave/a.wav", Piece("chiptune", 150, seed=3))
    assert status_of(pack) == (1, False)
    run("release", pack)
    assert files_in(pack / "release" / "v1") == files_in(first / "release" / "v1")
    assert members(pack, 1).items() < members(pack, 2).items()
    manifest = read_manifest(pack / "release" / "v2")
    assert [track.stem[:2] for track in manifest.tracks] == ["03", "02", "01"]
    assert manifest.changes == ('Added "Battle".',)


def test_picking_another_take_changes_that_track_alone(pack):
    add_take(pack, "battle/b.wav", Piece("chiptune", 150, seed=5))
    assert packs.run("pick", pack, "battle", "b.wav").exit_code == 0
    assert 'New music for "Battle".' in run("release", pack).stdout
    before, after = members(pack, 1), members(pack, 2)
    assert {name[:2] for name in after if after[name] != before.get(name)} == {"02"}
    assert status_of(pack) == (2, True)
    assert 'chose the take for "Battle"' in (pack / "release/v2/measurements.md").read_text(encoding="utf-8")


def test_a_new_title_or_licence_changes_tags_but_no_sample_or_name(pack):
    configure(pack, HEAD.replace("CC0-1.0", "CC-BY-4.0"), TOWN, BATTLE.replace('"Battle"', '"Ambush"'))
    assert '"Battle" is now called "Ambush".' in run("release", pack).stdout
    before, after = members(pack, 1), members(pack, 2)
    assert before.keys() == after.keys()
    for name in before:
        old, new = decode(before[name]), decode(after[name])
        assert (old.clip.samples == new.clip.samples).all()
        assert "CC-BY-4.0" in new.tags.values()
    run("verify", pack)


def test_a_damaged_zip_is_left_alone_and_the_next_version_mends_it(pack, first):
    damaged = pack / "release/v1/roads_v1_ogg.zip"
    damaged.write_bytes(data := damaged.read_bytes()[:-500])
    assert "cannot be read as a zip" in run("listing", pack, status=1).stdout
    assert "damaged or lost" in run("release", pack).stdout
    assert damaged.read_bytes() == data
    assert members(pack, 2) == members(first, 1)


def test_a_missing_track_needs_partial_and_buyers_learn_nothing_of_it(pack):
    configure(pack, with_about('description = "2 loops"'), TOWN, CAVE.replace("Battle", "Secret"), BATTLE)
    refused = run("release", pack, status=1).stdout
    assert "cave: it has no takes" in refused
    assert "--partial" in refused
    assert versions(pack) == ["v1"]
    assert "Left out: cave" in run("release", pack, "--partial").stdout
    sold = [*members(pack, 2, (".json", ".txt", ".csv")).values(), *files_in(pack / "release/v2").values()]
    assert not [data for data in sold if b"Secret" in data or b'"cave"' in data]
    configure(pack, with_about('description = "2 loops"'), TOWN, BATTLE)
    assert status_of(pack) == (2, True)


@pytest.mark.parametrize(
    ("head", "status", "message"),
    [
        (HEAD.replace('license = "CC0-1.0"', ""), 2, "choose a licence"),
        (HEAD.replace('license = "CC0-1.0"', 'license_file = "../mine.txt"'), 2, "outside the pack"),
        (HEAD.replace('license = "CC0-1.0"', 'license_file = "absent.txt"'), 2, "not a file"),
        (with_about('cover = "pack.toml"'), 2, "not a whole PNG"),
        (with_about('tags = ["zelda"]'), 2, "real composer"),
        (with_about('itch_project = "me/page; echo"'), 2, "your-name/your-page"),
        (with_about('description = "Ten loops"'), 1, "the release has 2 loops"),
        (with_about('tags = ["seamless"]'), 1, "only an ear"),
        (with_about('description = "In the style of Zelda"'), 2, "real composer"),
        (with_about('description = "{loop_cuont} loops"'), 2, "Did you mean {loop_count}?"),
        (with_about('origin = "recorded live"'), 2, '"model: NAME"'),
        (with_about('cover_theme = "gothic"'), 2, "paper, fantasy"),
        (with_about('cover_colour = "bleu"'), 2, "#2a9d8f"),
        (with_about('listen_url = "youtu.be/x"'), 2, "starts with https://"),
    ],
)
def test_refusals_release_nothing(pack, head, status, message):
    configure(pack, head, TOWN, BATTLE)
    picks = (pack / "picks.json").read_bytes()
    assert message in run("release", pack, status=status).output
    assert versions(pack) == ["v1"]
    assert (pack / "picks.json").read_bytes() == picks


def test_the_owners_licence_and_cover(pack, first):
    (pack / "terms.md").write_bytes(b"Mine.\r\n")
    shutil.copy(first / "release/v1/cover.png", pack / "art.PNG")
    head = with_about('cover = "art.PNG"', 'itch_project = "https://me.itch.io/roads"')
    configure(pack, head.replace('license = "CC0-1.0"', 'license_file = "terms.md"'), TOWN, BATTLE)
    run("release", pack)
    written = files_in(pack / "release" / "v2")
    assert members(pack, 2, ".md") == {"LICENSE.md": b"Mine.\r\n"}
    assert b"LICENSE.md:</p>\n<p>Mine.</p>" in written["listing.html"]
    assert written["cover.png"] == (pack / "art.PNG").read_bytes()
    assert b"butler push roads_v2_wav.zip me/roads:wav --userversion 2" in written["itch.md"]


def test_a_waiver_holds_for_the_loop_that_was_heard_and_is_disclosed(pack):
    configure(pack, HEAD, "[checks]\nrms_min_dbfs = -9\n", BATTLE)
    assert "too quiet" in run("release", pack, status=1).stdout
    assert packs.run("pick", pack, "battle", "a.wav", "--listened", "--waive", "rms").exit_code == 0
    run("release", pack)
    listing = (pack / "release/v2/listing.md").read_text(encoding="utf-8")
    assert '"Battle" did not pass the check for overall level; the publisher listened' in listing
    assert "own limits" in listing
    assert "rms_min_dbfs = -9" in (pack / "release/v2/measurements.md").read_text(encoding="utf-8")
    run("verify", pack)


def test_a_failed_control_test_stops_the_release(pack):
    (path,) = (pack / "loops" / "town").glob("*.calibration.json")
    stored = json.loads(path.read_bytes())
    for control in stored["calibration"]["controls"]:
        control["quietest_lu"] = dict.fromkeys(control["quietest_lu"])
    path.write_text(json.dumps(stored))
    assert "Nothing has changed" in run("release", pack).stdout
    shutil.rmtree(pack / "release")
    (pack / "picks.json").unlink()
    run("check", pack)
    assert "failed their control test on town" in run("release", pack, status=1).stdout


def test_a_full_disk_or_a_stop_leaves_no_part_of_a_release(pack, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    configure(pack, with_about('author = "Ash"'), TOWN, BATTLE)
    with monkeypatch.context() as patch:
        patch.setattr("release.assembly.version.listing_documents", full)
        assert "No space left" in run("release", pack, status=2).output
    (pack / "STOP").touch()
    assert "stopped" in run("release", pack, status=1).stdout
    assert versions(pack) == ["v1"]


def test_listing_mends_what_is_missing_and_overwrites_an_edit_only_when_asked(pack, first):
    folder = pack / "release" / "v1"
    (folder / "listing.md").write_text("99 loops")
    for name in ("cover.png", "itch.md"):
        (folder / name).unlink()
    assert 'says "99 loops"' in run("verify", folder, status=1).stdout
    assert "pack.toml's description" in run("listing", pack, status=1).output
    assert files_in(folder) == files_in(first / "release" / "v1") | {"listing.md": b"99 loops"}
    run("listing", pack, "--force")
    assert files_in(folder) == files_in(first / "release" / "v1")


def test_a_new_version_says_that_it_lacks_a_hand_edit(pack):
    (pack / "release/v1/listing.md").write_text("My words")
    configure(pack, with_about('description = "Inspired by rainy evenings"'), TOWN, BATTLE)
    outcome = json.loads(run("release", pack, "--json").stdout)
    assert "listing.md was edited by hand" in outcome["notices"][0]
    assert "inspired by rainy evenings" in outcome["doubts"][0]
    assert (pack / "release/v1/listing.md").read_text() == "My words"


def test_listing_keeps_a_first_format_text_that_may_have_been_edited(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "format_1" / "pack", tmp_path / "old")
    before = files_in(folder := old / "release" / "v1")
    assert "listing.md" in json.loads(run("listing", old, "--json", status=1).stdout)["kept"]
    assert files_in(folder)["listing.md"] == before["listing.md"]
    run("listing", old, "--force")
    assert files_in(folder)["listing.md"] != before["listing.md"]
    assert not audit_release(folder).faults


def test_a_first_format_release_that_holds_prompts_is_replaced_by_one_without_them(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "format_1" / "pack", tmp_path / "old")
    # This track was added after the release.
    configure(old, (old / "pack.toml").read_text(encoding="utf-8").rpartition("[[track]]")[0])
    prompt = read_manifest(old / "release/v1").tracks[0].origin.prompt.encode()
    assert prompt in members(old, 1, ".json")["manifest.json"]
    assert "version 1 hold your prompts" in run("release", old).stdout
    assert not [name for name, data in members(old, 2, "").items() if prompt in data]
    assert members(old, 2) == members(old, 1)
    assert "Nothing has changed" in run("release", old).stdout


def test_previews_can_be_added_lost_and_dropped_with_no_new_version(pack, few_frames):
    folder, zips = pack / "release" / "v1", members(pack, 1, "")
    assert not list(folder.glob("preview*"))
    run("release", pack, previews=True)
    whole = files_in(folder)
    assert whole.keys() >= set(PREVIEW_NAMES)
    assert b"lower quality" in whole["itch.md"]
    (folder / "preview.mp4").unlink()
    assert [fault.file for fault in audit_release(folder).faults] == ["preview.mp4"]
    run("release", pack)
    assert not audit_release(folder).faults
    assert b"preview.mp4" not in files_in(folder)["itch.md"]
    (folder / "preview.txt").write_text("Mine")
    assert "Kept preview.txt" in run("listing", pack, previews=True, status=1).output
    assert files_in(folder)["preview.mp4"] == whole["preview.mp4"]
    assert (folder / "preview.txt").read_text() == "Mine"
    assert (versions(pack), members(pack, 1, ""), status_of(pack)) == (["v1"], zips, (1, True))


def test_a_new_version_makes_previews_only_of_what_is_new(pack, few_frames):
    def pieces():
        return {(path.name, path.stat().st_ino) for path in (pack / "loops/.previews").iterdir()}

    run("release", pack, previews=True)
    before = pieces()
    configure(pack, HEAD, TOWN, BATTLE.replace('"Battle"', '"Ambush"'))
    run("release", pack, previews=True)
    assert (len(pieces()), len(pieces() & before)) == (6, 3)
    assert b"0:16 Ambush" in files_in(pack / "release/v2")["preview.txt"]


def test_a_draft_uses_no_number_and_pins_nothing(pack):
    shutil.rmtree(pack / "release")
    (pack / "picks.json").unlink()
    configure(pack, HEAD, BATTLE)
    outcome = json.loads(run("release", pack, "--draft", "--json").stdout)
    assert (outcome["draft"], outcome["released"], outcome["version"]) == (True, False, None)
    draft = files_in(pack / "release/draft")
    assert "roads_draft_ogg.zip" in draft
    assert b"butler" not in draft["itch.md"]
    assert not survey(Pack.open(pack)).track("battle").pin
    assert status_of(pack) == (None, False)

    assert packs.run("pick", pack, "battle", "--listened").exit_code == 0
    (pack / "release/draft/notes.txt").write_text("Mine")
    assert "notes.txt" in run("release", pack, "--draft", status=2).output
    (pack / "release/draft/notes.txt").unlink()
    run("release", pack, "--draft")
    assert "draft is as it claims" in run("verify", pack).stdout
    run("release", pack)
    assert versions(pack) == ["draft", "v1"]
    listing = files_in(pack / "release/v1")["listing.md"]
    assert listing == files_in(pack / "release/draft")["listing.md"] != draft["listing.md"]


def test_a_link_to_the_music_opens_the_listing_and_makes_no_new_version(pack):
    zips = members(pack, 1, "")
    configure(pack, with_about('listen_url = "https://example.org/watch?v=a_b&t=1"'), TOWN, BATTLE)
    assert status_of(pack) == (1, False)
    run("release", pack)
    opening = files_in(pack / "release/v1")["listing.html"].splitlines()[0]
    assert b'<a href="https://example.org/watch?v=a_b&amp;t=1">' in opening
    assert (versions(pack), members(pack, 1, ""), status_of(pack)) == (["v1"], zips, (1, True))
    assert not audit_release(pack / "release/v1").faults


def test_genre_and_mood_are_listed_but_for_a_real_name_and_outdate_no_release_that_lacked_them(pack):
    configure(pack, HEAD, TOWN + 'genre = "folk"\nmood = "in the style of Dead Can Dance"\n', BATTLE)
    run("release", pack)
    assert b"| Folk. |" in files_in(pack / "release/v2")["listing.md"]
    assert not [data for data in files_in(pack / "release/v2").values() if b"Can Dance" in data]
    path = pack / "release/v2/manifest.json"
    path.write_bytes(re.sub(rb'"genre_and_mood": "\w*",', b"", path.read_bytes()))
    assert status_of(pack) == (2, True)


def test_a_takes_tags_overrule_the_declared_origin(pack):
    take = pack / "takes/battle/b.flac"
    samples = synthesise_take(Piece("chiptune", 150, seed=5), 22).clip.samples
    with soundfile.SoundFile(take, "w", 48_000, len(samples)) as file:
        file.comment = "made with suno; id=0"
        file.write(samples.T)
    os.utime(take, (1e9, 1e9))
    assert packs.run("pick", pack, "battle", "b.flac").exit_code == 0
    configure(
        pack, with_about('origin = "own work"', 'description = "Hand-made music, no AI."'), TOWN, BATTLE
    )
    assert "1 track came from AI" in run("release", pack, status=1).stdout
    configure(pack, with_about('origin = "own work"'), TOWN, BATTLE)
    said = run("release", pack).stdout
    assert 'not "own work"' in said
    assert "Suno's free plan forbids commercial use" in said
    listing = (pack / "release/v2/listing.md").read_text(encoding="utf-8")
    assert 'publisher states that "町/Town" was made without AI' in listing
    assert '"Battle" was generated with AI, by Suno' in listing


@pytest.mark.parametrize(
    ("weights", "licence"),
    [(("ace_1.5_vae.safetensors", "qwen_4b_ace15.safetensors"), "MIT"), (("harps.safetensors",), None)],
)
def test_a_licence_is_claimed_only_for_the_official_weights(first, weights, licence):
    opened, origin = Pack.open(first), Origin("generated", "acestep_v1.5_turbo.safetensors", weights=weights)
    assert published_origin(opened, opened.config.track[0], origin).model_licence == licence
