"""PCM and WAV, the same bytes every time."""

import io
import itertools
import struct
import wave
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from audio.clip import Clip, Samples, db_to_amplitude

DITHER_FRAMES = 1 << 18
FRAMES_AT_ONCE = DITHER_FRAMES // 4


def encode_wav(clip: Clip) -> bytes:
    return wav_of(quantised(clip), clip.rate)


def wav_and_samples(clip: Clip, gain_db: float) -> tuple[bytes, Clip]:
    """What `encode_wav` gives after that gain, and what that decodes to, in one pass."""
    pcm, heard = np.empty((clip.frames, clip.channels), "<i2"), np.empty(clip.samples.shape, np.float32)
    for channel, frames, steps in _rounded(clip, 16, gain_db):
        pcm[frames, channel] = steps
        np.multiply(steps, np.float32(2**-15), out=heard[channel, frames])
    return wav_of(pcm, clip.rate), Clip(heard, clip.rate)


def quantised(clip: Clip, bits: int = 16) -> np.ndarray:
    """Of shape (frames, channels): int16 with seeded triangular dither, or 24 bits at the top of an int32."""
    pcm = np.empty((clip.frames, clip.channels), "<i2" if bits == 16 else "<i4")
    for channel, frames, steps in _rounded(clip, bits):
        pcm[frames, channel] = steps
    return pcm if bits == 16 else pcm << 8


def _rounded(clip: Clip, bits: int, gain_db: float = 0) -> Iterator[tuple[int, slice, Samples]]:
    full_scale = 1 << bits - 1
    for first, channel in itertools.product(range(0, clip.frames, FRAMES_AT_ONCE), range(clip.channels)):
        frames = slice(first, first + FRAMES_AT_ONCE)
        steps = clip.samples[channel, frames] * np.float32(full_scale * db_to_amplitude(gain_db))
        if bits == 16:
            steps += _dither(channel)[first % DITHER_FRAMES :][: len(steps)]
        yield channel, frames, np.rint(steps, out=steps).clip(-full_scale, full_scale - 1, out=steps)


def wav_of(pcm: np.ndarray, rate: int) -> bytes:
    """Plain PCM, since Godot refuses the extensible header."""
    frames, channels = pcm.shape
    packed = pcm if pcm.itemsize == 2 else pcm.view(np.uint8).reshape(-1, 4)[:, 1:].copy()
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, min(pcm.itemsize, 3), rate, frames, "NONE", ""))
        file.writeframes(packed.data)
    return append_chunks(buffer.getvalue(), [b"\0"]) if packed.nbytes % 2 else buffer.getvalue()


def riff_chunk(name: bytes, body: bytes | memoryview) -> bytes:
    return b"".join([name, struct.pack("<I", len(body)), body, b"\0" * (len(body) % 2)])


def append_chunks(wav: bytes, chunks: Iterable[bytes]) -> bytes:
    parts: list[bytes | memoryview] = [memoryview(wav)[8:], *chunks]
    return b"".join([b"RIFF", struct.pack("<I", sum(map(len, parts))), *parts])


@cache
def _dither(channel: int) -> Samples:
    noise = np.random.default_rng(channel).random((2, DITHER_FRAMES), dtype=np.float32)
    return np.asarray(noise[0] - noise[1])
