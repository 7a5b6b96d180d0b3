"""Decisions follow the audio, and what was released stays as it was, whatever happens to the pack."""

import io
import json
import re
import shutil
from contextlib import closing
from functools import cache
from itertools import count

import numpy as np
import pytest
import soundfile

from audio.clip import Clip
from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
from checks.table import CHECKS, CheckSpec
from checks.verdict import Check
from cutter.records import ANALYSIS_VERSION
from tests.fake_comfy.server import FakeComfy
from tests.packs import one_sided, run, run_json, settle, write_take
from tests.pipeline.generate.driving import generate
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

RATE = 16_000
HEAD = """[pack]
title = "Small Tunes"
license = "CC0-1.0"
[loop]
min_seconds = 6
max_seconds = 8
[checks]
wrap_match = 10  # These takes are too short to come round to the same chords.
[generate]
takes = 2
seconds = 14
"""
FAILED = Check("fail", 0.9, 0.5, note="it scores differently here")


@cache
def tune(style, seed, bpm=128):
    take = synthesise_take(Piece(style, bpm, seed=seed), 14, Faults(0.2, 0.5, 1), RATE).clip
    return Clip(take.samples.mean(0, keepdims=True) / 2, RATE)


def add_track(root, track_id, *clips, fields="bpm = 128\nallow_voices = true\n"):
    """Its takes are a.flac, b.flac and so on."""
    config = root / "pack.toml"
    root.mkdir(exist_ok=True)
    earlier = config.read_text(encoding="utf-8") if config.exists() else HEAD
    track = f'[[track]]\nid = "{track_id}"\ntitle = "The {track_id}"\n{fields}'
    config.write_text(earlier + track, encoding="utf-8")
    for letter, clip in zip("abc", clips, strict=False):
        write_take(root / "takes" / track_id / f"{letter}.flac", clip)


def add_other_music(root):
    add_track(root, "arcade", tune("chiptune", 10))


def ranked(root, track_id):
    """The present pick of a track with two good takes, then the other."""
    track = checked_tracks(root)[track_id]
    assert [take["passed"] for take in track["takes"]] == [True, True]
    return sorted((take["take"] for take in track["takes"]), key=lambda name: name != track["pick"])


def released_counts(root):
    checked_tracks(root)
    release(root)
    selection = manifest_of(root)["selection"]
    return {name: selection[f"takes_{name}"] for name in ("made", "passed", "stale", "deleted")}


def assert_refused(root):
    before = versions(root)
    status, outcome = run_json("release", root, *ONE_JOB)
    assert (status, outcome["released"], versions(root)) == (1, False, before)


@pytest.fixture(scope="session")
def unreleased_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("unreleased") / "pack"
    add_track(root, "town", tune("folk", 0), tune("folk", 1))
    add_track(root, "cave", tune("piano", 3), tune("piano", 4))
    assert run("check", root, *ONE_JOB).exit_code == 0
    return root


@pytest.fixture(scope="session")
def released_once(unreleased_once, tmp_path_factory):
    """town is the rule's pick, and cave the take that the rule would not pick."""
    root = shutil.copytree(unreleased_once, tmp_path_factory.mktemp("released") / "pack")
    pick(root, "cave", ranked(root, "cave")[1])
    release(root)
    return root


@pytest.fixture(scope="session")
def generated_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("generated") / "pack"
    add_track(root, "town", fields='genre = "folk"\nbpm = 128\nkey = "C major"\nallow_voices = true\n')
    generate_takes(root, "folk")
    return root


def generate_takes(root, style):
    seeds = count()

    def sound(asked):
        flac = io.BytesIO()
        soundfile.write(flac, tune(style, next(seeds)).samples.T, RATE, "PCM_16", format="FLAC")
        return flac.getvalue()

    with closing(FakeComfy(root.parent / f"{style} output", sound=sound)) as fake:
        assert generate(root, fake).status == 0
    for take in root.glob("takes/*/*"):
        settle(take)


@pytest.fixture
def unreleased(unreleased_once, tmp_path):
    return shutil.copytree(unreleased_once, tmp_path / "pack")


@pytest.fixture
def released(released_once, tmp_path):
    return shutil.copytree(released_once, tmp_path / "pack")


@pytest.fixture
def generated(generated_once, tmp_path):
    return shutil.copytree(generated_once, tmp_path / "pack")


class TestOtherMusicUnderTheSameName:
    @pytest.mark.parametrize("track_id", ["town", "cave"])
    def test_a_released_track_waits_for_a_decision(self, released, track_id):
        name = ranked(released, track_id)[0]
        write_take(released / "takes" / track_id / name, tune("chiptune", 10))
        assert_refused(released)
        assert checked_tracks(released)[track_id]["pick"] is None
        pick(released, track_id, name)
        assert release(released)["version"] == 2
        stem = released_tracks(released, 1)[track_id]["stem"]
        assert changed_audio(audio_of(released, 1), audio_of(released)) == [f"{stem}.ogg", f"{stem}.wav"]

    def test_a_pick_and_a_listening_do_not_pass_to_it(self, unreleased):
        name = ranked(unreleased, "town")[1]
        pick(unreleased, "town", name, "--listened")
        write_take(unreleased / "takes" / "town" / name, tune("chiptune", 10))
        town = checked_tracks(unreleased)["town"]
        assert (town["pick"], take_in(town, name)["listened"]) == (None, False)
        assert_refused(unreleased)

    def test_a_rejection_does_not_pass_to_it(self, unreleased):
        pick(unreleased, "town", "a.flac", "--reject")
        write_take(unreleased / "takes" / "town" / "a.flac", tune("chiptune", 10))
        assert take_in(checked_tracks(unreleased)["town"], "a.flac")["reasons"] == []

    def test_putting_the_released_take_back_ends_the_wait(self, released, released_once):
        name = ranked(released, "town")[0]
        write_take(released / "takes" / "town" / name, tune("chiptune", 10))
        assert_refused(released)
        shutil.copy2(released_once / "takes" / "town" / name, released / "takes" / "town")
        release(released)
        assert changed_audio(audio_of(released, 1), audio_of(released)) == []


class TestRenames:
    def test_a_rejected_take_stays_out_under_another_name(self, unreleased):
        best, other = ranked(unreleased, "town")
        pick(unreleased, "town", best, "--reject")
        rename_take(unreleased, "town", best, "renamed.flac")
        assert checked_tracks(unreleased)["town"]["pick"] == other

    def test_a_rejected_take_stays_out_under_another_track_id(self, unreleased):
        best, other = ranked(unreleased, "town")
        pick(unreleased, "town", best, "--reject")
        rename_track(unreleased, "town", "village")
        shutil.rmtree(unreleased / "loops")
        assert checked_tracks(unreleased)["village"]["pick"] == other

    def test_a_copy_of_a_rejected_take_stays_out(self, unreleased):
        best, other = ranked(unreleased, "town")
        pick(unreleased, "town", best, "--reject")
        shutil.copy2(unreleased / "takes" / "town" / best, unreleased / "takes" / "town" / "copy.flac")
        assert checked_tracks(unreleased)["town"]["pick"] == other

    def test_a_pick_follows_its_audio_when_two_takes_swap_names(self, unreleased):
        best, other = ranked(unreleased, "town")
        pick(unreleased, "town", other, "--listened")
        for old, new in ((best, "spare.flac"), (other, best), ("spare.flac", other)):
            rename_take(unreleased, "town", old, new)
        town = checked_tracks(unreleased)["town"]
        assert (town["pick"], town["picked_by"], take_in(town, best)["listened"]) == (best, "user", True)

    def test_a_waiver_follows_its_take_and_track(self, tmp_path):
        root = tmp_path / "pack"
        add_track(root, "town", one_sided(tune("folk", 0)))
        checked_tracks(root)
        pick(root, "town", "a.flac", "--listened", "--waive", "dead_channel")
        rename_take(root, "town", "a.flac", "renamed.flac")
        rename_track(root, "town", "village")
        release(root)
        assert released_tracks(root)["village"]["cut_loop"]["waived"] == ["dead_channel"]

    def test_renaming_released_takes_changes_nothing(self, released):
        for take in list(released.glob("takes/*/*")):
            take.rename(take.with_stem(f"old {take.stem}"))
        assert not release(released)["new"]

    def test_a_released_track_keeps_its_files_under_another_id(self, released):
        rename_track(released, "town", "village")
        rename_track(released, "cave", "grotto")
        add_other_music(released)
        release(released)
        assert changed_audio(audio_of(released, 1), audio_of(released)) == []
        assert released_tracks(released)["arcade"]["stem"].startswith("03_")
        assert not any("The town" in change for change in manifest_of(released)["changes"])

    def test_two_tracks_that_swap_ids_are_not_renamed_and_wait(self, released):
        for old, new in (("town", "spare"), ("cave", "town"), ("spare", "cave")):
            rename_track(released, old, new)
        assert_refused(released)

    def test_a_freed_id_can_be_used_again_once_the_rename_has_been_seen(self, released):
        rename_track(released, "cave", "grotto")
        checked_tracks(released)
        add_track(released, "new", tune("chiptune", 10))
        rename_track(released, "new", "cave")
        release(released)
        assert changed_audio(audio_of(released, 1), audio_of(released)) == []
        assert released_tracks(released)["cave"]["stem"].startswith("03_")

    def test_a_renamed_generated_take_is_neither_lost_nor_counted_twice(self, generated):
        rename_take(generated, "town", ranked(generated, "town")[0], "renamed.flac")
        assert released_counts(generated) == {"made": 2, "passed": 2, "stale": 0, "deleted": 0}
        assert released_tracks(generated)["town"]["origin"]["made"] == "generated"


class TestADecisionStaysWithItsTrack:
    def test_a_pick_does_not_pass_to_a_track_that_has_a_copy(self, released):
        name = ranked(released, "cave")[1]
        shutil.copy2(released / "takes/cave" / name, released / "takes/town/copy.flac")
        pick(released, "cave", name)
        (released / "takes/cave" / name).unlink()
        assert_refused(released)
        tracks = checked_tracks(released)
        assert (tracks["cave"]["pick"], tracks["town"]["picked_by"]) == (None, "release")

    def test_a_removed_tracks_cut_does_not_pass_to_another_cut_of_the_take(self, tmp_path):
        root, medley = tmp_path / "pack", np.hstack([tune("folk", 0).samples, tune("piano", 3).samples])
        for track_id, start_s in (("town", 2), ("cave", 17)):
            add_track(root, track_id, Clip(medley, RATE))
            pick(root, track_id, "a.flac", "--start", start_s)
        release(root)
        (root / "pack.toml").write_text((root / "pack.toml").read_text().rpartition("[[track]]")[0])
        release(root)
        assert list(released_tracks(root)) == ["town"]
        assert changed_audio(audio_of(root), audio_of(root, 1)) == []

    def test_a_rejection_does_not_pass_to_a_track_that_picked_a_copy(self, unreleased):
        pick(unreleased, "town", "a.flac", "--reject")
        shutil.copy2(unreleased / "takes/town/a.flac", unreleased / "takes/cave/copy.flac")
        pick(unreleased, "cave", "copy.flac")
        (unreleased / "takes/town/a.flac").unlink()
        assert checked_tracks(unreleased)["cave"]["pick"] == "copy.flac"

    def test_a_take_remembers_its_steered_cut_and_listening(self, unreleased):
        other = take_in(checked_tracks(unreleased)["town"], "a.flac")["alternatives"][0]["cut"]
        run("pick", unreleased, "town", "a.flac", "--cut", 1)
        run("pick", unreleased, "town", "--listened")
        steered = take_in(checked_tracks(unreleased)["town"], "a.flac")
        pick(unreleased, "town", "b.flac")
        assert take_in(run_json("pick", unreleased, "town", "a.flac")[1], "a.flac") == steered
        assert (steered["listened"], steered["cut"]) == (True, other)

    @pytest.mark.parametrize("is_released", [False, True])
    def test_auto_forgets_listening_and_waivers_and_undo_brings_them_back(self, tmp_path, is_released):
        add_track(root := tmp_path / "pack", "town", one_sided(tune("folk", 0)))
        checked_tracks(root)
        pick(root, "town", "a.flac", "--listened", "--waive", "dead_channel")
        if is_released:
            release(root)
        status, town = run_json("pick", root, "town", "--auto")
        assert "no other cut can mend" in town["notices"][0]
        assert (status, town["takes"][0]["listened"], town["takes"][0]["waived"]) == (1, False, [])
        assert run_json("pick", root, "town", "--undo")[1]["takes"][0]["waived"] == ["dead_channel"]

    def test_undoing_a_released_decision_brings_back_the_earlier_bytes(self, released):
        pick(released, "town", ranked(released, "town")[1])
        release(released)
        pick(released, "town", "--undo")
        assert release(released)["version"] == 3
        assert changed_audio(audio_of(released, 1), audio_of(released, 2))
        assert changed_audio(audio_of(released, 1), audio_of(released, 3)) == []
        assert "no decision to undo" in run("pick", released, "town", "--undo").stderr
        assert verify(folder_of(released)).exit_code == 0


def test_a_poor_wrap_asks_for_a_listen_until_it_has_had_one(unreleased, monkeypatch):
    monkeypatch.setattr("cutter.records.WRAP_WORDS", ((0.0, "poor"),))
    assert "its wrap score is poor" in run("status", unreleased).stdout
    assert run_json("pick", unreleased, "town", "--listened")[1]["notices"] == []


def test_the_report_is_true_after_a_release(released):
    edit(released / "pack.toml", "The town", "Market Day")
    add_other_music(released)
    release(released)
    report = (released / "report.html").read_text(encoding="utf-8")
    assert ("Market Day" in report, "The town" in report, "3 of 3 tracks" in report) == (True, False, True)


class TestLostPicks:
    def test_pins_come_back_from_the_manifest(self, released):
        (released / "picks.json").unlink()
        shutil.rmtree(released / "loops")
        add_other_music(released)
        pick(released, "arcade", "a.flac")
        release(released)
        assert changed_audio(audio_of(released, 1), audio_of(released)) == []
        assert released_tracks(released)["cave"]["cut_loop"]["chosen_by"] == "publisher"

    def test_pins_come_back_when_an_earlier_picks_file_is_restored(self, unreleased):
        best, other = ranked(unreleased, "cave")
        pick(unreleased, "town", "a.flac", "--listened")
        earlier = (unreleased / "picks.json").read_bytes()
        pick(unreleased, "cave", other)
        release(unreleased)
        (unreleased / "picks.json").write_bytes(earlier)
        assert checked_tracks(unreleased)["cave"]["pick"] == other != best

    def test_recut_lets_go_of_a_pin_that_came_back(self, released):
        (released / "picks.json").unlink()
        assert checked_tracks(released)["town"]["picked_by"] == "release"
        pick(released, "town", "--recut")
        assert checked_tracks(released)["town"]["picked_by"] == "rule"

    def test_a_rejected_release_does_not_come_back(self, released):
        shipped, other = ranked(released, "town")
        (released / "picks.json").unlink()
        pick(released, "town", shipped, "--reject")
        assert checked_tracks(released)["town"]["pick"] == other

    def test_any_misspelt_key_is_an_error_and_nothing_is_erased(self, released):
        pick(released, "town", ranked(released, "town")[1], "--reject")
        pick(released, "cave", ranked(released, "cave")[0], "--listened")
        path = released / "picks.json"
        text = json.dumps(json.loads(path.read_bytes()))
        keys = set(re.findall(r'"([a-z_]+\d{0,3})":', text)) - {"format", "wrap_match", "town", "cave"}
        assert keys
        for key in sorted(keys):
            misspelt = text.replace(f'"{key}":', f'"{key}x":', 1)
            path.write_text(misspelt, encoding="utf-8")
            result = run("pick", released, "town", "--auto")
            assert (key, result.exit_code, path.read_text(encoding="utf-8")) == (key, 2, misspelt)
            assert "picks.json" in result.output


class TestVersionNumbers:
    def test_none_is_used_again_after_release_is_deleted(self, released):
        names = set(audio_of(released))
        shutil.rmtree(released / "release")
        edit(released / "pack.toml", "CC0-1.0", "CC-BY-4.0")
        assert release(released)["version"] == manifest_of(released)["version"] == 2
        assert set(audio_of(released)) == names

    def test_none_is_used_again_after_a_version_that_changed_only_words_is_deleted(self, released):
        edit(released / "pack.toml", "Small Tunes", "Little Tunes")
        assert release(released)["version"] == 2
        shutil.rmtree(folder_of(released))
        edit(released / "pack.toml", "Little Tunes", "Tiny Tunes")
        assert release(released)["version"] == 3

    def test_none_is_used_again_after_every_pin_is_let_go(self, released):
        shutil.rmtree(released / "release")
        for track_id in ("town", "cave"):
            pick(released, track_id, "--auto", "--recut")
        assert release(released)["version"] == 2


class TestAnotherVerdictOnAReleasedLoop:
    def assert_it_stays_and_the_owner_is_told(self, root):
        shutil.rmtree(root / "loops")
        outcome = release(root)
        assert changed_audio(audio_of(root, 1), audio_of(root)) == []
        assert "stays as it was" in str(outcome["notices"])
        status, state = run_json("status", root)
        assert (status, state["tracks"][0]["picked_by"]) == (0, "release")
        assert "stays as it was" in str(state["tracks"][0]["notices"])

    def test_from_the_voice_check(self, tmp_path, monkeypatch):
        root = tmp_path / "pack"
        add_track(root, "town", tune("folk", 1), fields="bpm = 128\n")
        assert "stays as it was" not in str(release(root))
        monkeypatch.setattr("pipeline.check.voice_job.check_voice", lambda *_, **__: FAILED)
        self.assert_it_stays_and_the_owner_is_told(root)

    @pytest.mark.parametrize("later_analysis", [False, True])
    def test_from_a_wrap_check_even_in_the_next_version(self, released, monkeypatch, later_analysis):
        assert "stays as it was" not in str(checked_tracks(released))
        monkeypatch.setattr("checks.wrap.continuity.wrap_harmony", lambda *_: FAILED)
        if later_analysis:
            for module in (
                "release.verification.remeasure",
                "release.assembly.track",
                "pipeline.pack.results",
                "cutter.records",
            ):
                monkeypatch.setattr(f"{module}.ANALYSIS_VERSION", ANALYSIS_VERSION + 1)
        self.assert_it_stays_and_the_owner_is_told(released)
        edit(released / "pack.toml", "Small Tunes", "Little Tunes")
        assert release(released)["new"]
        assert changed_audio(audio_of(released, 1), audio_of(released)) == []
        assert verify(folder_of(released)).exit_code == (0 if later_analysis else 1)


def test_no_page_claims_a_check_that_a_file_never_ran(released, monkeypatch):
    monkeypatch.setitem(CHECKS, "hum", CheckSpec("rule", "mains hum", "rules.levels:dc_offset"))
    add_other_music(released)
    release(released)
    assert changed_audio(audio_of(released, 1), audio_of(released)) == []
    folder = folder_of(released)
    pages = [(folder / name).read_text(encoding="utf-8") for name in ("listing.md", "listing.html")]
    pages += [members(path)["README.txt"].decode() for path in folder.glob("*.zip")]
    sentences = [sentence for page in pages for sentence in " ".join(page.split()).split(". ")]
    claimed_with_the_rest = any("mains hum" in words and "DC offset" in words for words in sentences)
    ran = {
        track_id: all("hum" in file["measured"]["checks"] for file in track["files"])
        for track_id, track in released_tracks(released).items()
    }
    assert ran["arcade"]
    assert all(ran.values()) or not claimed_with_the_rest
    assert verify(folder).exit_code == verify(folder_of(released, 1)).exit_code == 0


class TestOneLoopInTwoTracks:
    @pytest.mark.parametrize(
        ("name", "gain_db", "lead_in_s"),
        [
            ("same.flac", 0, 0),
            ("lossy.ogg", 0, 0),
            ("lossy.mp3", 0, 0),
            ("loud.wav", 3, 0),
            ("late.wav", 0, 0.3),
        ],
    )
    def test_a_copy_of_a_released_take_is_refused(self, released, name, gain_db, lead_in_s):
        samples, _ = soundfile.read(
            released / "takes" / "town" / ranked(released, "town")[0], dtype="float32"
        )
        copy = Clip(np.pad(samples, (round(lead_in_s * RATE), 0))[None], RATE).with_gain(gain_db)
        add_track(released, "again")
        write_take(released / "takes" / "again" / name, copy)
        assert take_in(checked_tracks(released)["again"], name)["checks"]["wrap_beat"]["status"] == "pass"
        assert_refused(released)

    def test_it_is_refused_in_a_first_release(self, tmp_path):
        for track_id in ("town", "again"):
            add_track(tmp_path / "pack", track_id, tune("folk", 0))
        assert_refused(tmp_path / "pack")

    def test_a_partial_release_does_not_let_it_through(self, tmp_path):
        root = tmp_path / "pack"
        for track_id in ("town", "again"):
            add_track(root, track_id, tune("folk", 0))
        run("release", root, "--partial", *ONE_JOB)
        assert not versions(root) or len(released_tracks(root)) == 1

    def test_rejecting_it_in_one_track_leaves_it_to_the_other(self, unreleased):
        best, other = ranked(unreleased, "town")
        add_track(unreleased, "again")
        shutil.copytree(unreleased / "takes" / "town", unreleased / "takes" / "again")
        (unreleased / "takes" / "again" / other).unlink()
        pick(unreleased, "town", best, "--reject")
        tracks = checked_tracks(unreleased)
        assert (tracks["town"]["pick"], tracks["again"]["pick"]) == (other, best)
        release(unreleased)

    def test_different_stretches_of_one_take_are_fine(self, tmp_path):
        root, first, second = tmp_path / "pack", tune("folk", 0), tune("piano", 3)
        medley = Clip(np.hstack([first.samples, second.samples]), RATE)
        add_track(root, "town", medley)
        release(root)
        used = released_tracks(root)["town"]
        start_frame = next(part["start_frame"] for part in used.values() if "start_frame" in str(part))
        add_track(root, "cave", second if start_frame < first.frames else first)
        release(root)
        assert list(released_tracks(root)) == ["town", "cave"]


def test_a_generated_pack_is_up_to_date_once_released(generated):
    release(generated)
    state = run_json("status", generated)[1]
    assert (state["release"], state["next"]) == ({"version": 1, "up_to_date": True}, None)
    assert not release(generated)["new"]


@pytest.mark.parametrize("command", ["listing", "release"])
def test_the_next_run_clears_what_a_killed_listing_left(released, command, few_frames):
    before = files_under(folder_of(released))
    (folder_of(released) / ".0123456789ab.part").write_text("half a listing")
    assert run(command, released, *ONE_JOB).exit_code == 0
    assert versions(released) == [1]
    assert before.keys() <= (after := files_under(folder_of(released))).keys()
    assert not [path for path in after if path.suffix == ".part"]
    assert verify(folder_of(released)).exit_code == 0


class TestCounts:
    def test_stale_takes_did_not_fail(self, generated):
        edit(generated / "pack.toml", 'genre = "folk"', 'genre = "piano"')
        generate_takes(generated, "piano")
        assert released_counts(generated) == {"made": 4, "passed": 2, "stale": 2, "deleted": 0}

    def test_a_deleted_generated_take_was_still_made(self, generated):
        (generated / "takes" / "town" / ranked(generated, "town")[1]).unlink()
        assert released_counts(generated) == {"made": 2, "passed": 1, "stale": 0, "deleted": 1}

    def test_a_deleted_imported_take_was_still_made(self, unreleased):
        (unreleased / "takes" / "town" / ranked(unreleased, "town")[1]).unlink()
        shutil.rmtree(unreleased / "loops")
        assert released_counts(unreleased) == {"made": 4, "passed": 3, "stale": 0, "deleted": 1}

    def test_a_renamed_take_counts_once(self, unreleased):
        rename_take(unreleased, "town", "a.flac", "renamed.flac")
        rename_track(unreleased, "cave", "grotto")
        assert released_counts(unreleased) == {"made": 4, "passed": 4, "stale": 0, "deleted": 0}


@pytest.mark.parametrize("when", ["unreleased", "released"])
def test_listening_is_not_choosing(request, when):
    root = request.getfixturevalue(when)
    pick(root, "town", ranked(root, "town")[0], "--listened")
    if when == "unreleased":
        pick(root, "cave", ranked(root, "cave")[1], "--listened")
    release(root)
    town, cave = (track["cut_loop"] for track in released_tracks(root).values())
    assert (town["chosen_by"], town["listened"], cave["chosen_by"]) == ("rule", True, "publisher")
