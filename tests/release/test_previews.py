"""The reel, the video and the player page, from a released version's zips."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest
import soxr
from PIL import Image

from audio.containers.decode import decode
from audio.records import Span
from pipeline.publish.previews import make_previews
from pipeline.runtime.workers import Workers
from release.artwork.cover import track_picture
from release.previews.layout import PLAYER_KBPS, RATE, TURN_S, kbps_for
from release.versions import read_manifest

INTRO_S = 4
HOSTILE = '</script><img src=x onerror="document.title=1">'
# Gives the page a context that renders at once, and keeps what it renders.
RECORDER = """
window.AudioContext = class extends OfflineAudioContext {
  constructor() { super(1, 40 * 32000, 32000); window.recorder = this; }
  resume() {}
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...when) {
  start.apply(this, when);
  recorder.startRendering().then((heard) => (window.heard = heard.getChannelData(0)));
};
"""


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
    paths = make_previews(
        replace(manifest, tracks=tracks), tmp_path_factory.mktemp("shop"), None, Workers(1), released
    )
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
    assert (reel.rate, round(reel.seconds)) == (RATE, 2 * TURN_S + 13)
    for start_s, loop in ((0, sources[0][INTRO_S * RATE :]), (16, sources[1])):
        across = np.hstack([loop[-3 * RATE :], loop[: 3 * RATE]])
        assert likeness(reel.mono()[(start_s + TURN_S // 2 - 3) * RATE :], across) > 0.9
    assert likeness(reel.mono()[32 * RATE :], sources[2][: 11 * RATE]) > 0.9


@pytest.mark.parametrize(("pack_kbps", "preview_kbps"), [(1536, 64), (100, 48), (60, 32)])
def test_a_preview_is_never_as_good_as_the_pack(manifest, pack_kbps, preview_kbps):
    town = manifest.tracks[0]
    file = replace(town.main, size_bytes=round(pack_kbps * 125 * town.main.measured.seconds))
    assert kbps_for(replace(town, files=(file,)), PLAYER_KBPS) == preview_kbps


def test_the_video_shows_each_tracks_picture_in_its_turn(previews, released):
    manifest = read_manifest(released)
    with av.open(previews[".mp4"]) as video:
        assert [stream.codec_context.name for stream in video.streams] == ["h264", "aac"]
        frames = {round(frame.time): frame for frame in video.decode(video=0)}
    assert list(frames) == list(range(45))
    wanted = np.asarray(track_picture(manifest.about, manifest.tracks[2], 3, (1280, 720), None)).astype(int)
    errors = {
        second: np.abs(frames[second].to_ndarray(format="rgb24") - wanted).mean() for second in (31, 32)
    }
    assert errors[32] < 4 < errors[31]


@pytest.mark.parametrize("size", [(630, 500), (1, 5000)])
def test_the_sellers_own_cover_is_the_videos_picture(manifest, size):
    Image.new("RGB", size, (200, 0, 50)).save(own := io.BytesIO(), "PNG")
    picture = track_picture(manifest.about, manifest.tracks[0], 1, (1280, 720), own.getvalue())
    assert picture.getpixel((639, 200)) == (200, 0, 50)


def test_the_page_plays_each_loop_round_and_round_and_fetches_nothing(previews, sources, browser):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.add_init_script(RECORDER)
    town, battle, cave = sources
    wanted = [np.hstack([town, *[town[INTRO_S * RATE :]] * 2]), np.tile(battle, 3), cave[: 11 * RATE]]
    for row, samples in enumerate(wanted):
        page.goto(previews[".html"].as_uri())
        page.locator(".play").nth(row).click()
        page.wait_for_function("window.heard")
        heard = np.array(page.evaluate("window.heard.filter((_, n) => n % 8 == 0).join()").split(","), float)
        assert likeness(heard, samples[::8]) > 0.9
    assert not heard[13 * RATE // 8 :].any()
    assert page.locator("li b").all_inner_texts() == ["Town", HOSTILE, "Cave"]
    assert set(fetched) == {previews[".html"].as_uri()}
