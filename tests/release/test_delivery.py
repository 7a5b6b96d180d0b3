"""Parts, levels and formats in a release, and what a later release keeps of them."""

import csv
import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.loudness import CEILING_DBTP, Level
from audio.records import Pulse
from checks.verdict import Check
from cutter.records import Cut
from delivery.levels import even_lufs, gain_db_for
from delivery.settings import Delivery
from release.assembly.track import make_track
from release.assembly.track_job import EarlierTrack
from release.bundle import Bundle
from release.manifest import Manifest, Selection
from release.pages.documents import zip_documents
from release.verification.audit import AudioClaim
from release.verification.remeasure import remeasure
from tests.release.making import ABOUT, job_for, loop_of, texts_of

INTRO_FRAMES = 40_001
WAV = Delivery(formats=("wav",), rate=24_000)


def job_with(folder, delivery, intro_peak=0.0, **changes):
    loop = loop_of("battle", 22_050)
    dying = loop.samples[:, :60_000] * np.linspace(1, 0, 60_000, dtype=np.float32) ** 3
    take = Clip(np.concatenate([loop.samples[:, -INTRO_FRAMES:], loop.samples, dying], axis=1), loop.rate)
    take.samples[:, 9_000:9_200] += intro_peak * np.hanning(200).astype(np.float32)
    job = job_for("battle", folder / "takes", loop=take)
    cut = Cut(INTRO_FRAMES, INTRO_FRAMES + loop.frames)
    return replace(job, track=replace(job.track, cut=cut, delivery=delivery, **changes))


def again(folder, job, delivery):
    """The track as first released, and as the next release makes it with another delivery."""
    first = make_track(folder, job)
    with zipfile.ZipFile(folder / "v1.zip", "w") as archive:
        for file in first.files:
            archive.write(folder / file.name, file.name)
    earlier = EarlierTrack(first, {file.format: folder / "v1.zip" for file in first.files}, True)
    track = replace(job.track, delivery=delivery)
    assert track.asked != first.asked
    return first, make_track(folder, replace(job, track=track, earlier=(earlier,), buyers_have_it=True))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    delivery = replace(WAV, intro=True, split=True, formats=("ogg", "flac", "wav"))
    return folder, make_track(folder, job_with(folder, delivery, title="=1+1"))


def test_the_parts_are_the_one_file_to_the_sample_and_share_a_gain(whole):
    folder, track = whole
    heard = {(file.role, file.format): decode(folder / file.name) for file in track.files}
    assert len(heard) == 15
    for format in ("wav", "flac"):
        intro, loop = (heard[role, "wav"].clip for role in ("intro", "split_loop"))
        together = heard["with_intro", format]
        assert np.array_equal(together.clip.samples, np.concatenate([intro.samples, loop.samples], axis=1))
    for format in track.delivery.formats:
        assert heard["with_intro", format].loop_points.start_frame == intro.frames
        assert heard["intro", format].loop_points is heard["ending", format].loop_points is None
        assert len({file.gain_db for file in track.files if file.format == format}) == 1
        joins = {"with_intro": "way_in", "intro": "way_in", "ending": "way_out"}
        assert {track.file(format, role).measured.checks[name].status for role, name in joins.items()} == {
            "pass"
        }


def test_verify_measures_every_part(whole):
    folder, track = whole
    for file in track.files:
        assert not remeasure(AudioClaim(Bundle(folder), track, file, {}))
        louder = replace(file, measured=replace(file.measured, lufs=file.measured.lufs + 0.1))
        if file.format == "flac":
            assert [f.claim for f in remeasure(AudioClaim(Bundle(folder), track, louder, {}))] == ["loudness"]
    moved = replace(track.file("ogg", "with_intro"), loop=track.main.loop)
    assert "loop points and tags" in [
        f.claim for f in remeasure(AudioClaim(Bundle(folder), track, moved, {}))
    ]


def test_engines_are_told_the_points(whole):
    _, track = whole
    manifest = Manifest(
        about=ABOUT, selection=Selection(1, 1, 0, ""), cut_loop_voice_statement="", tracks=(track,)
    )
    texts, file = texts_of(zip_documents, manifest.for_zip("ogg")), track.file("ogg", "with_intro")
    godot = dict(line.split("=") for line in texts[f"{file.name}.import"].splitlines() if "=" in line)
    assert int(float(godot["loop_offset"]) * 24_000) == file.loop.start_frame
    assert godot["beat_count"] == "0", "Godot counts beats from the file's start, and would wrap early"
    assert "bpm=150.0\nbeat_count=32\n" in texts[f"{track.stem}.ogg.import"]
    rows = {row["role"]: row for row in csv.DictReader(io.StringIO(texts["tracks.csv"].lstrip("\ufeff")))}
    assert rows["with_intro"]["loop_start_frame"] == rows["intro"]["frames"] == str(file.loop.start_frame)
    assert (rows["ending"]["loop_end_frame"], rows["loop"]["title"]) == ("", "'=1+1")


def test_adding_an_intro_leaves_the_loops_bytes_alone(tmp_path):
    before, after = again(
        tmp_path, job_with(tmp_path, WAV), replace(WAV, intro=True, formats=("wav", "flac"))
    )
    assert after.files[0] == before.main
    assert len(after.files) == 4


def test_an_intro_that_peaks_higher_lowers_every_part(tmp_path):
    before, after = again(tmp_path, job_with(tmp_path, WAV, intro_peak=1.5), replace(WAV, intro=True))
    assert after.files[0].gain_db == after.files[1].gain_db < before.main.gain_db - 1
    assert CEILING_DBTP - 0.3 < after.files[1].measured.true_peak_dbtp <= CEILING_DBTP


def test_a_new_level_and_depth_make_new_files_under_the_old_name(tmp_path):
    before, after = again(
        tmp_path, job_with(tmp_path, WAV, level_offset_db=-2), replace(WAV, lufs=-20, bits=24)
    )
    assert after.main.measured.lufs == pytest.approx(-22, abs=0.02)
    assert (after.stem, soundfile.info(tmp_path / after.main.name).subtype) == (before.stem, "PCM_24")


def test_plain_names_rename_and_change_no_byte(tmp_path):
    before, after = again(tmp_path, job_with(tmp_path, WAV), replace(WAV, plain_names=True))
    assert "150bpm" in before.stem
    assert (after.main.name, after.main.sha256) == ("01_battle.wav", before.main.sha256)


def test_a_tempo_with_a_rival_is_stated_nowhere(tmp_path, monkeypatch):
    monkeypatch.setattr("checks.suite.pulse_of", lambda *_: Pulse(150, 32, 4, tied=True))
    track = make_track(tmp_path, job_with(tmp_path, WAV))
    assert (track.pulse, "bpm" in track.stem) == (None, False)
    assert b"acid" not in (tmp_path / track.main.name).read_bytes()[-200:]


def test_a_new_part_that_fails_is_refused_though_buyers_have_the_loop(tmp_path, monkeypatch):
    monkeypatch.setattr("delivery.file_checks.check_join", lambda *_: Check("fail", note="it clicks"))
    _, refusal = again(tmp_path, job_with(tmp_path, WAV), replace(WAV, ending=True))
    assert refusal == "its ending as WAV fails once encoded: it clicks (way_out)"


@given(st.lists(st.tuples(st.floats(-40, -5), st.floats(3, 22)), min_size=1), st.floats(-6, 6))
def test_even_levels_are_reached_by_all_and_no_offset_passes_the_ceiling(tracks, offset_db):
    levels = [Level(lufs, lufs + crest) for lufs, crest in tracks]
    lufs = even_lufs(levels, Delivery())
    assert lufs > min(-14, -1.8 - max(crest for _, crest in tracks)) - 0.11
    for level in levels:
        assert level.lufs + gain_db_for(level, Delivery(lufs=lufs), "ogg") == pytest.approx(lufs, abs=0.001)
        plain, moved = (gain_db_for(level, Delivery(), "wav", offset) for offset in (0, offset_db))
        assert level.true_peak_dbtp + moved <= CEILING_DBTP
        assert offset_db > 0 or moved - plain == pytest.approx(offset_db, abs=0.012)
