"""Each track's share of the previews, from its finished file, and the encoding of sound."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np
import soxr
from av.container import OutputContainer

from audio.clip import Samples
from audio.containers.decode import decode
from release.bundle import Bundle, UnreadableError
from release.previews.layout import (
    OVERRUN_S,
    PLAYER_KBPS,
    RATE,
    TURN_S,
    TrackSound,
    kbps_for,
    previewed_file,
    turn_s,
)

FADE_IN_S, FADE_OUT_S = 0.4, 1.2
SAME_EVERY_TIME = {"fflags": "+bitexact"}
# LAME's quick search, at half the cost of its usual one.
QUICK_MP3 = {"compression_level": "7"}


def prepare(sound: TrackSound) -> None:
    """Writes one track's share of the previews."""
    file = previewed_file(sound.track)
    if not (data := Bundle(sound.source).intact(file)):
        raise UnreadableError(f"{file.name} is missing from {sound.source}, or is damaged")
    clip, frames = decode(data).clip, turn_s(sound.track) * RATE
    whole, excerpt = clip.samples, clip.samples[:, : TURN_S * clip.rate]
    if file.loop:
        loop, side = whole[:, file.loop.start_frame : file.loop.end_frame], TURN_S * clip.rate // 2
        overrun = loop.take(np.arange(round(OVERRUN_S * clip.rate)), axis=1, mode="wrap")
        whole = np.hstack([whole[:, : file.loop.end_frame], overrun])
        excerpt = loop.take(np.arange(-side, side), axis=1, mode="wrap")
    sound.whole.write_bytes(
        encode_mp3([_conformed(whole, clip.rate)], kbps_for(sound.track, PLAYER_KBPS), {})
    )
    excerpt = _conformed(excerpt, clip.rate)[:, :frames]
    excerpt = np.pad(excerpt, ((0, 0), (0, frames - excerpt.shape[1])))
    rising, falling = _fade(FADE_IN_S if file.loop else 0), _fade(FADE_OUT_S if file.loop else 1)[::-1]
    excerpt[:, : len(rising)] *= rising
    excerpt[:, -len(falling) :] *= falling
    np.save(sound.excerpt, excerpt)


def encode_mp3(pieces: Iterable[Samples], kbps: int, tags: dict[str, str]) -> bytes:
    """Encodes the pieces end to end."""
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp3", options=SAME_EVERY_TIME | {"id3v2_version": "3"}) as container:
        container.metadata.update(tags)
        stream = sound_stream(container, "libmp3lame", kbps, QUICK_MP3)
        for frame in sound_frames(pieces):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return encoded.getvalue()


def sound_stream(
    container: OutputContainer, codec: str, kbps: int, options: dict[str, str]
) -> av.AudioStream:
    """Adds a stereo stream to a container."""
    stream = container.add_stream(codec, RATE, options, layout="stereo", bit_rate=kbps * 1000)
    assert isinstance(stream, av.AudioStream)
    return stream


def sound_frames(pieces: Iterable[Samples]) -> Iterator[av.AudioFrame]:
    """With their times, from which a container learns how much of an encoder's lead-in to skip."""
    position = 0
    for samples in pieces:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), position
        position += frame.samples
        yield frame


def _conformed(samples: Samples, rate: int) -> Samples:
    resampled: Samples = soxr.resample(samples.T, rate, RATE, "MQ").T
    return np.broadcast_to(resampled, (2, resampled.shape[1]))


def _fade(seconds: float) -> Samples:
    return np.sin(np.linspace(0, np.pi / 2, round(seconds * RATE), dtype=np.float32)) ** 2
