"""The reel, which plays each track across its wrap: as an MP3, and as a video."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image, ImageDraw

from audio.clip import Samples
from audio.containers.label import one_line
from release.artwork.cover import look_of, track_picture
from release.artwork.lettering import PLAIN, font
from release.manifest import Manifest
from release.previews.layout import REEL_KBPS, Material, TrackSound, kbps_for, turn_s
from release.previews.sound import SAME_EVERY_TIME, encode_mp3, sound_frames, sound_stream

VIDEO_SIZE = (1280, 720)
FRAMES_PER_S = 1
# Only the playhead moves, so a search for motion would find nothing.
QUICK_H264 = {"preset": "ultrafast", "crf": "23", "x264-params": "threads=1:keyint=16:deblock=1:cabac=1"}
BT_709 = 1
BAR_LEFT, BAR_TOP, BAR_BOTTOM = 58, 650, 656
BAR_RIGHT = VIDEO_SIZE[0] - BAR_LEFT


def write_reel(path: Path, material: Material) -> None:
    """Writes the reel as an MP3."""
    path.write_bytes(encode_mp3(_excerpts(material), _kbps(material), _tags(material.manifest)))


def write_video(path: Path, material: Material) -> None:
    """Writes the reel as a video."""
    # By its whole path, since FFmpeg would take a relative name with a colon in it for a protocol.
    options = SAME_EVERY_TIME | {"movflags": "+faststart"}
    with av.open(str(path.absolute()), "w", format="mp4", options=options) as container:
        container.metadata.update(_tags(material.manifest))
        video = container.add_stream("libx264", FRAMES_PER_S, QUICK_H264)
        assert isinstance(video, av.VideoStream)
        video.width, video.height = VIDEO_SIZE
        codec = video.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = (
            BT_709,
            ColorPrimaries.BT709,
            ColorTrc.BT709,
        )
        audio = sound_stream(container, "aac", _kbps(material), {"aac_coder": "fast"})
        turns = zip(material.sounds, sound_frames(_excerpts(material)), strict=True)
        for place, (sound, excerpt) in enumerate(turns, 1):
            for frame in _frames(material, place, sound):
                container.mux(video.encode(frame))
            container.mux(audio.encode(excerpt))
        container.mux([*video.encode(None), *audio.encode(None)])


def _kbps(material: Material) -> int:
    return min(kbps_for(track, REEL_KBPS) for track in material.manifest.tracks)


def _excerpts(material: Material) -> Iterator[Samples]:
    return (np.load(sound.excerpt) for sound in material.sounds)


def _frames(material: Material, place: int, sound: TrackSound) -> Iterator[av.VideoFrame]:
    about, track = material.manifest.about, sound.track
    picture, colours = (
        track_picture(about, track, place, VIDEO_SIZE, material.own_cover),
        look_of(about).colours,
    )
    pen, middle = ImageDraw.Draw(picture, "RGBA"), VIDEO_SIZE[0] // 2
    pen.rectangle((BAR_LEFT, BAR_TOP, BAR_RIGHT - 1, BAR_BOTTOM - 1), (*colours["ink"], 50))
    if track.main.loop:
        pen.rectangle((middle - 2, BAR_TOP - 8, middle + 1, BAR_BOTTOM + 7), colours["accent"])
    words = "loop point" if track.main.loop else "plays once"
    pen.text((middle, BAR_BOTTOM + 30), words, colours["accent"], font(PLAIN, 20), "ms")
    planes, ink = _planes(picture), _planes(Image.new("RGB", (16, 16), colours["ink"]))[0, 0]
    count = turn_s(track) * FRAMES_PER_S
    for index in range(count):
        # The first rows are the picture's brightness, and the bar needs no more than that.
        planes[BAR_TOP:BAR_BOTTOM, BAR_LEFT : BAR_LEFT + (BAR_RIGHT - BAR_LEFT) * index // count] = ink
        yield av.VideoFrame.from_ndarray(planes, "yuv420p")


def _planes(picture: Image.Image) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709").to_ndarray().astype(np.uint8)


def _tags(manifest: Manifest) -> dict[str, str]:
    tags = {"title": f"{manifest.about.title} (preview)", "artist": manifest.about.author}
    return {name: one_line(text) for name, text in tags.items() if text}
