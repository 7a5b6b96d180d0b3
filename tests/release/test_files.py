"""Names, loop metadata, resampling and the finished WAV and OGG."""

import io
import re
import struct
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.label import Label, Tags
from audio.loudness import CEILING_DBTP
from audio.records import Pulse
from checks.table import Limits
from checks.verdict import Check, KeyEstimate, LoopReport, whole_bars
from cutter.records import Cut
from delivery.arrangement import Arrangement
from delivery.conform import mixed_down, resample_loop
from delivery.finish import Settled, finish
from delivery.formats import FORMATS
from delivery.settings import Delivery
from pipeline.files.outputs import software_of
from release.assembly.track import make_track
from release.licences import parse_licence_id
from release.names import loop_stem, slug, stem_is_true, stem_number
from release.versions import read_manifest
from support.errors import LoopkilnError
from tests.music import check_levels, measure_level
from tests.release.making import job_for, loop_of


def finished(format, loop, gain_db, tags, check):
    """Judged by `check` alone, since test tones are not music."""

    arrangement = Arrangement(lambda: loop, Cut(0, loop.frames))
    settled = Settled(gains_db={} if gain_db is None else {format: gain_db})
    with patch("delivery.finish.check_file", lambda clip, *_: check(clip)):
        (file,) = finish(arrangement, Delivery(formats=(format,), rate=None), Limits(), ["loop"], settled)
    data = FORMATS[format].labelled(file.encoding.data, Label(tags, file.encoding.loop))
    return SimpleNamespace(data=data, gain_db=file.encoding.gain_db, report=file.report)


def levels_only(clip):
    level = measure_level(clip)
    checks = check_levels(clip, Limits(seam_jump=2, rms_max_dbfs=0))
    return LoopReport(
        checks, clip.frames, clip.rate, clip.channels, level.lufs, level.true_peak_dbtp, None, None
    )


def tones(frames, rate=48_000, channels=2):
    """Whole cycles, and another pitch in each channel."""
    phase = 2 * np.pi * np.arange(frames) / frames
    return Clip(
        np.array([0.2 * np.sin((500 + 170 * c) * phase + 1) for c in range(channels)], np.float32), rate
    )


def chunks_of(wav):
    assert struct.unpack_from("<I", wav, 4)[0] == len(wav) - 8
    chunks, at = {}, 12
    while at < len(wav):
        name, size = struct.unpack_from("<4sI", wav, at)
        chunks[name] = wav[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    return chunks


@pytest.mark.parametrize(("typed", "licence"), [("cc0", "CC0-1.0"), ("CC BY 4.0", "CC-BY-4.0")])
def test_licences_as_people_type_them(typed, licence):
    assert parse_licence_id(typed) == parse_licence_id(licence) == licence


@pytest.mark.parametrize("typed", ["CC-BY-NC-4.0", "CC-BY-3.0", "MIT", ""])
def test_a_near_licence_is_not_taken_for_an_offered_one(typed):
    with pytest.raises(LoopkilnError, match="license_file"):
        parse_licence_id(typed)


def test_names_read_well():
    assert loop_stem(1, "Quiet Menu", 80.2, "C major") == "01_quiet_menu_80bpm_Cmaj"
    assert loop_stem(12, "Café/Hero's Rest", None, "F# minor") == "12_cafe_heros_rest_Fsharpmin"
    assert [slug(text) for text in ("CON", "さくら", "🔥", "../..")] == ["con_loop", "sakura", "fire", "loop"]


@given(st.text(), st.integers(1, 999))
@example("x" * 300, 1)
def test_any_title_gives_a_safe_name(title, number):
    stem = loop_stem(number, title, 120, "Bb minor")
    assert re.fullmatch(r"\w{1,70}", stem, re.ASCII)
    assert stem_number(stem) == number
    assert stem_is_true(stem, Pulse(120.3, 32, 4), KeyEstimate("A# minor", ("A# minor",)))
    assert not stem_is_true(stem, Pulse(121, 32, 4), KeyEstimate("A# minor", ("A# minor",)))
    assert not stem_is_true(stem, Pulse(120, 32, 4), KeyEstimate("A# major", ("A# major",)))


def test_a_name_claims_only_what_the_audio_has(released):
    town, battle, cave = read_manifest(released).tracks
    assert town.stem == "01_town_120bpm_Cmaj"
    assert (battle.stem, battle.key) == ("02_battle_150bpm", None), (
        "it is in A minor, not the prompted Eb major"
    )
    assert cave.pulse is None
    assert "bpm" not in cave.stem


def test_wav_chunks(unpacked):
    town, _, cave = read_manifest(unpacked["wav"]).tracks
    chunks = chunks_of((unpacked["wav"] / town.main.name).read_bytes())
    assert struct.unpack("<HHIIHH", chunks[b"fmt "]) == (1, 2, 48_000, 192_000, 4, 16)
    assert struct.unpack("<15I", chunks[b"smpl"])[7:] == (1, 0, 0, 0, 0, 16 * 48_000 - 1, 0, 0)
    assert struct.unpack("<IHHfIHHf", chunks[b"acid"])[4:] == (32, 4, 4, 120)
    tags = decode(unpacked["wav"] / town.main.name).tags
    assert (tags["title"], tags["artist"], tags["copyright"]) == ("Town", "Ash & Ember", "CC-BY-4.0")
    assert b"acid" not in chunks_of((unpacked["wav"] / cave.main.name).read_bytes())


def test_no_tempo_to_sync_to_unless_the_loop_is_whole_bars():
    file = finished("wav", tones(48_000), 0, Tags(), levels_only)
    report = replace(file.report, pulse=Pulse(100, 2, 4), checks={"length": Check("fail")})
    assert whole_bars(report) is None


@pytest.mark.parametrize("title", ["x" * 44, "LOOPSTART=99 LOOPLENGTH=5", "森\n🔥\0\udcff"])
def test_rpg_makers_byte_scan_reads_the_loop_whatever_the_title(title):
    ogg = finished("ogg", tones(60_001), 0, Tags(title), levels_only).data
    packet = ogg[ogg.index(b"\x03vorbis") : ogg.index(b"\x05vorbis")]
    assert re.findall(rb"LOOP(?:START|LENGTH)=(\d+)", packet) == [b"0", b"60001"]
    assert packet.index(b"LOOPLENGTH") < 200


@given(st.sampled_from([8_000, 22_050, 44_100, 44_101, 96_000, 192_000]), st.floats(1, 2))
def test_resampling_keeps_the_seam(rate, seconds):
    loop = tones(round(rate * seconds), rate)
    resampled = resample_loop(loop, 48_000)
    assert abs(resampled.seconds - loop.seconds) <= 0.5 / 48_000 + 1e-12
    # Any flaw at the seam would spread the tone into other bins.
    spectrum = np.fft.rfft(resampled.samples[0].astype(float))
    assert abs(spectrum[500]) == pytest.approx(0.1 * resampled.frames, rel=0.01)
    spectrum[500] = 0
    assert np.abs(np.fft.irfft(spectrum, resampled.frames)).max() < 1e-5


def test_surround_is_mixed_down_and_mono_is_left():
    surround = tones(48_000, channels=6).samples
    left = mixed_down(Clip(surround, 48_000)).samples[0]
    assert np.allclose(left, surround[0] + 0.5**0.5 * (surround[2] + surround[4]), atol=1e-6)
    assert mixed_down(tones(44_100, 44_100, 1)).channels == 1


@given(st.integers(24_000, 90_000), st.sampled_from([1, 2, 3, 6]), st.sampled_from([22_050, 44_100, 48_000]))
def test_an_ogg_keeps_frames_and_channels_and_is_the_same_twice(frames, channels, rate):
    loop = tones(frames, rate, channels)
    loop.samples[:] += np.random.default_rng(frames).normal(0, 0.005, loop.samples.shape)
    data = finished("ogg", loop, -3, Tags(), levels_only).data
    assert data == finished("ogg", loop, -3, Tags(), levels_only).data
    assert len(soundfile.read(io.BytesIO(data))[0]) == frames
    errors = np.std(decode(data).clip.samples - loop.with_gain(-3).samples, axis=1)
    assert np.delete(errors, [3] if channels == 6 else []).max() < 0.02, "Vorbis low-passes the LFE channel"


def test_a_loop_too_short_for_an_exact_ogg_is_refused():
    with pytest.raises(LoopkilnError, match="needs WAV"):
        finished("ogg", tones(5_381), 0, Tags(), levels_only)


def test_the_ceiling_holds_by_constant_gain_where_vorbis_raises_peaks():
    noise = Clip(np.random.default_rng(0).uniform(-0.5, 0.5, (2, 96_000)).astype(np.float32), 48_000)
    noise = Clip(np.repeat(np.sign(noise.samples[:, ::8]), 8, axis=1) / 2, 48_000)
    at_ceiling = CEILING_DBTP - measure_level(noise).true_peak_dbtp
    ogg = finished("ogg", noise, at_ceiling, Tags(), levels_only)
    heard = decode(ogg.data).clip
    assert ogg.gain_db < at_ceiling
    assert CEILING_DBTP - 1 < measure_level(heard).true_peak_dbtp <= CEILING_DBTP
    parts = (clip.samples[0].reshape(8, -1) for clip in (heard, noise.with_gain(ogg.gain_db)))
    assert np.ptp(np.divide(*(part.std(axis=1) for part in parts))) < 0.01


def test_a_wav_at_the_ceiling_stays_under_it():
    spiky = tones(96_000)
    spiky.samples[:, 5000] = 3
    report = finished("wav", spiky, None, Tags(), levels_only).report
    assert CEILING_DBTP - 0.02 < report.true_peak_dbtp <= CEILING_DBTP


def test_an_ogg_that_fails_is_tried_at_a_higher_quality():
    loop, errors = loop_of("town"), []
    loop = Clip(loop.samples[:, :96_000], loop.rate)

    def fails_once(clip):
        errors.append(np.std(clip.samples - loop.with_gain(-6).samples))
        return replace(levels_only(clip), checks={"wrap_click": Check("pass" if errors[1:] else "fail")})

    assert not finished("ogg", loop, -6, Tags(), fails_once).report.checks["wrap_click"].blocks
    assert len(errors) == 2
    assert errors[1] < errors[0]


def test_a_file_that_fails_is_not_written_unless_waived(tmp_path):
    job = job_for("battle", tmp_path / "takes", limits=Limits(rms_min_dbfs=-9))
    assert "too quiet (rms)" in make_track(tmp_path, job)
    assert not list(tmp_path.glob("*.*"))
    heard = replace(job.track.cut_loop, listened=True, waived=("rms",))
    assert make_track(tmp_path, replace(job, track=replace(job.track, cut_loop=heard))).failed == ["rms"]


def test_the_software_tag_tells_our_files_from_others(tmp_path):
    loop, tags = tones(60_000), Tags(software="loopkiln cut")
    for name in ("a.wav", "a.ogg", "a.flac"):
        (tmp_path / name).write_bytes(finished(name[2:], loop, 0, tags, levels_only).data)
        assert software_of(tmp_path / name) == "loopkiln cut"
    soundfile.write(tmp_path / "theirs.wav", loop.samples.T, loop.rate)
    (tmp_path / "notes.wav").write_text("not audio")
    assert [software_of(tmp_path / name) for name in ("theirs.wav", "notes.wav", "absent.wav")] == [""] * 3
