"""The reel and the video, from a released version's zips."""

import io
from dataclasses import replace
from itertools import islice

import av
import numpy as np
import pytest
import soxr
from av.video.frame import PictureType
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from audio.containers.decode import decode
from audio.records import Span
from pipeline.publish.previews import make_previews
from pipeline.runtime.workers import Workers
from release.artwork.cover import track_picture
from release.previews.layout import EXCERPT_S, PLAYER_KBPS, RATE, chapters, excerpt_s, kbps_for
from release.versions import read_manifest
from tests.release.making import FORMAT_1

INTRO_S = 4
HOSTILE = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def previews(released, tmp_path_factory):
    """The town's first seconds stand for an intro, and the cave for a stinger."""
    manifest = read_manifest(released)
    town, battle, cave = manifest.tracks
    with_intro = replace(town.main, role="with_intro", loop=Span(INTRO_S * 48_000, town.main.measured.frames))
    tracks = (
        replace(town, files=(*town.files, with_intro)),
        replace(battle, title=HOSTILE, description=HOSTILE),
        replace(cave, files=tuple(replace(file, role="stinger", loop=None) for file in cave.files)),
    )
    shop = tmp_path_factory.mktemp("shop")
    paths = make_previews(replace(manifest, tracks=tracks), released, shop, shop, None, Workers(1))
    return {path.suffix: path for path in paths}


@pytest.fixture(scope="module")
def sources(unpacked):
    folder = unpacked["wav"]
    clips = [decode(folder / track.main.name).clip for track in read_manifest(folder).tracks]
    return [soxr.resample(clip.mono(), clip.rate, RATE) for clip in clips]


def likeness(heard, wanted):
    """Of the least alike short stretch, so that no gap or slip can hide."""
    heard, wanted = (samples[: len(wanted) // 3200 * 3200].reshape(-1, 3200) for samples in (heard, wanted))
    return (np.vecdot(heard, wanted) / np.sqrt(np.vecdot(heard, heard) * np.vecdot(wanted, wanted))).min()


@pytest.mark.parametrize("suffix", [".mp3", ".mp4"])
def test_the_reel_plays_each_track_across_its_wrap_at_its_timestamp(previews, sources, suffix):
    reel = decode(previews[suffix]).clip
    lines = previews[".txt"].read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line[:1].isdigit()] == ["0:00 Town", f"0:16 {HOSTILE}", "0:32 Cave"]
    assert round(reel.seconds) == 2 * EXCERPT_S + 13
    reel = soxr.resample(reel.mono(), reel.rate, RATE)
    town, battle = (
        np.hstack([x[-3 * RATE :], x[: 3 * RATE]]) for x in (sources[0][INTRO_S * RATE :], sources[1])
    )
    for start_s, wanted in (
        (EXCERPT_S // 2 - 3, town),
        (16 + EXCERPT_S // 2 - 3, battle),
        (32, sources[2][: 11 * RATE]),
    ):
        # A piece starts on a whole packet, after its encoder's lead-in: within 0.1 s.
        near = reel[start_s * RATE - 1600 :]
        lag = np.correlate(near[: 2 * RATE + 4800], wanted[: 2 * RATE]).argmax()
        assert likeness(near[lag:], wanted) > 0.9


@given(st.lists(st.sampled_from([0.5, 3, 8.5, 20]), min_size=1, max_size=8))
def test_no_chapter_is_under_ten_seconds_and_every_track_is_in_one(lengths_s):
    town = read_manifest(FORMAT_1).tracks[0]
    reports = [replace(town.main.measured, frames=round(48_000 * seconds)) for seconds in lengths_s]
    tracks = [replace(town, files=(replace(town.main, loop=None, measured=one),)) for one in reports]
    found = chapters(tracks)
    assert min(found) == 0
    assert " / ".join(found.values()).count("Town") == len(tracks)
    assert len(found) == 1 or np.diff([*found, sum(map(excerpt_s, tracks))]).min() >= 10
    assert len(found) == len(tracks) or min(lengths_s) < 8


@pytest.mark.parametrize(("pack_kbps", "preview_kbps"), [(1536, 64), (100, 48), (60, 32)])
def test_a_preview_is_never_as_good_as_the_pack(manifest, pack_kbps, preview_kbps):
    town = manifest.tracks[0]
    file = replace(town.main, size_bytes=round(pack_kbps * 125 * town.main.measured.seconds))
    assert kbps_for(replace(town, files=(file,)), PLAYER_KBPS) == preview_kbps


def test_the_video_is_as_youtube_recommends_and_shows_each_tracks_picture_in_its_time(previews, released):
    manifest, data = read_manifest(released), previews[".mp4"].read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert b"elst" not in data[: data.index(b"mdat")]
    with av.open(previews[".mp4"]) as video:
        picture, sound = video.streams
        assert (picture.profile, picture.average_rate, picture.frames) == ("High", 24, 45 * 24)
        assert (sound.profile, sound.rate, sound.channels) == ("LC", 48_000, 2)
        video.seek(31_500_000)
        frames = list(islice(video.decode(video=0), 13))
    assert [round(24 * frame.time) for frame in frames] == list(range(756, 769))
    assert "".join(PictureType(frame.pict_type).name for frame in frames) == "IBBPBBPBBPBPI"
    pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in frames]
    bars = [(np.abs(one[653] - one[653, 60]).sum(axis=1) < 90).sum() for one in pictures[:12]]
    assert set(np.diff(bars)) <= {2, 3, 4}
    wanted = np.asarray(track_picture(manifest.about, manifest.tracks[2], (1280, 720), None))
    assert np.abs(pictures[12] - wanted).mean() < 4 < np.abs(pictures[11] - wanted).mean()
    assert Image.open(previews[".png"]).size == (1400, 1400)


@pytest.mark.parametrize("size", [(630, 500), (1, 5000)])
def test_the_sellers_own_cover_is_the_videos_picture(manifest, size):
    Image.new("RGB", size, (200, 0, 50)).save(own := io.BytesIO(), "PNG")
    picture = track_picture(manifest.about, manifest.tracks[0], (1280, 720), own.getvalue())
    assert picture.getpixel((639, 200)) == (200, 0, 50)
