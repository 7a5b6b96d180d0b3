"""Makes one track's pieces of the previews from its finished files: MP3s, and a stretch of the video."""

import io
from collections.abc import Iterator

import av
import numpy as np
import soxr
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image, ImageDraw

from audio.clip import Clip
from audio.containers.decode import decode
from release.artwork.cover import look_of, track_picture
from release.artwork.lettering import PLAIN, font
from release.bundle import Bundle, UnreadableError
from release.manifest import AudioFile
from release.previews import layout
from release.previews.layout import TrackSound, excerpt_s, kbps_for, previewed_files
from support.files import write_atomically

FADE_IN_S, FADE_OUT_S = 0.4, 1.2
SAME_EVERY_TIME = {"fflags": "+bitexact"}
# LAME's quick search costs half as much as its usual one. Each encoder ignores the other's option.
QUICK_SOUND = {"compression_level": "7", "aac_coder": "fast"}
# YouTube recommends these: High profile, two B-frames, closed groups of half a second, BT.709, and its AAC.
VIDEO_SIZE, FRAMES_PER_S, BT_709 = (1280, 720), 24, 1
AAC_RATE, AAC_KBPS = 48_000, 384
H264 = f"threads=1:cabac=1:8x8dct=1:deblock=1:bframes=2:keyint={FRAMES_PER_S // 2}:qp=24"
BAR_LEFT, BAR_TOP, BAR_BOTTOM = 58, 650, 656
BAR_WIDTH = VIDEO_SIZE[0] - 2 * BAR_LEFT


def make_pieces(sound: TrackSound) -> None:
    """Writes the pieces. An ending opens with the last of its loop, so that the page can find the join."""
    track, files, before_wrap = sound.track, previewed_files(sound.track), {}
    for file in files:
        clip = _decoded(sound, file)
        samples, overrun = clip.samples, round(layout.OVERRUN_S * clip.rate)
        excerpt = samples[:, : layout.EXCERPT_S * clip.rate]
        if file.loop:
            loop, side = (
                samples[:, file.loop.start_frame : file.loop.end_frame],
                layout.EXCERPT_S * clip.rate // 2,
            )
            excerpt = loop.take(np.arange(-side, side), axis=1, mode="wrap")
            samples = np.hstack([samples[:, : file.loop.end_frame], excerpt[:, side : side + overrun]])
            before_wrap[file.layer] = excerpt[:, side - overrun : side]
        elif file.layer in before_wrap:
            samples = np.hstack([before_wrap[file.layer], samples])
        write_atomically(sound.mp3(file), _mp3(Clip(samples, clip.rate), kbps_for(track, layout.PLAYER_KBPS)))
        if file is files[0]:
            faded = _faded(Clip(excerpt, clip.rate), excerpt_s(track), is_loop=bool(file.loop))
            write_atomically(sound.reel, _mp3(faded, kbps_for(track, layout.REEL_KBPS)))
            write_atomically(sound.video, _mp4(sound, faded))


def _decoded(sound: TrackSound, file: AudioFile) -> Clip:
    if not (data := Bundle(sound.source).intact(file)):
        raise UnreadableError(f"{file.name} is missing from {sound.source}, or is damaged")
    return decode(data).clip


def _faded(clip: Clip, seconds: int, *, is_loop: bool) -> Clip:
    """Pads an excerpt to its length and fades it, so that pieces meet in silence."""
    samples = np.pad(clip.samples, ((0, 0), (0, seconds * clip.rate - clip.frames)))
    corners_s = [0, FADE_IN_S, seconds - FADE_OUT_S, seconds] if is_loop else [-1, 0, seconds - 1, seconds]
    ramps = np.interp(np.arange(samples.shape[1]) / clip.rate, corners_s, [0, np.pi / 2, np.pi / 2, 0])
    return Clip(samples * np.sin(ramps, dtype=np.float32) ** 2, clip.rate)


def _mp3(clip: Clip, kbps: int) -> bytes:
    with av.open(encoded := io.BytesIO(), "w", format="mp3", options=SAME_EVERY_TIME) as container:
        _add_sound(container, clip, "libmp3lame", layout.RATE, kbps)
    return encoded.getvalue()


def _mp4(sound: TrackSound, clip: Clip) -> bytes:
    with av.open(encoded := io.BytesIO(), "w", format="mp4", options=SAME_EVERY_TIME) as container:
        video = container.add_stream("libx264", FRAMES_PER_S, {"preset": "ultrafast", "x264-params": H264})
        assert isinstance(video, av.VideoStream)
        video.width, video.height = VIDEO_SIZE
        codec = video.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = (
            BT_709,
            ColorPrimaries.BT709,
            ColorTrc.BT709,
        )
        _add_sound(container, clip, "aac", AAC_RATE, AAC_KBPS)
        for frame in _pictures(sound):
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return encoded.getvalue()


def _add_sound(container: OutputContainer, clip: Clip, codec: str, rate: int, kbps: int) -> None:
    stream = container.add_stream(codec, rate, QUICK_SOUND, layout="stereo", bit_rate=kbps * 1000)
    assert isinstance(stream, av.AudioStream)
    samples = soxr.resample(clip.samples.T, clip.rate, rate, "MQ").T
    frame = av.AudioFrame.from_ndarray(
        np.broadcast_to(samples, (2, samples.shape[1])).copy(), "fltp", "stereo"
    )
    # From its time the container learns how much of the encoder's lead-in to skip.
    frame.sample_rate, frame.pts = rate, 0
    container.mux([*stream.encode(frame), *stream.encode(None)])


def _pictures(sound: TrackSound) -> Iterator[av.VideoFrame]:
    """Yields the track's picture for each frame, with a bar that fills as it plays."""
    track, colours = sound.track, look_of(sound.about).colours
    picture = track_picture(sound.about, track, VIDEO_SIZE, sound.own_cover)
    pen, middle = ImageDraw.Draw(picture, "RGBA"), VIDEO_SIZE[0] // 2
    pen.rectangle((BAR_LEFT, BAR_TOP, BAR_LEFT + BAR_WIDTH - 1, BAR_BOTTOM - 1), (*colours["ink"], 50))
    if track.main.loop:
        pen.rectangle((middle - 2, BAR_TOP - 8, middle + 1, BAR_BOTTOM + 7), colours["accent"])
    words = "loop point" if track.main.loop else "plays once"
    pen.text((middle, BAR_BOTTOM + 30), words, colours["accent"], font(PLAIN, 20), "ms")
    planes, ink = _planes(picture), _planes(Image.new("RGB", (16, 16), colours["ink"]))[0, 0]
    for index in range(count := excerpt_s(track) * FRAMES_PER_S):
        # The first rows are the picture's brightness, and the bar needs no more than that.
        planes[BAR_TOP:BAR_BOTTOM, BAR_LEFT : BAR_LEFT + BAR_WIDTH * index // count] = ink
        yield av.VideoFrame.from_numpy_buffer(planes, "yuv420p")


def _planes(picture: Image.Image) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709").to_ndarray().astype(np.uint8)
