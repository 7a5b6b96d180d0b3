"""PCM and WAV, the same bytes every time."""

import io
import struct
import wave
from collections.abc import Iterable
from functools import cache

import numpy as np

from audio.clip import Clip, Samples

DITHER_FRAMES = 1 << 18


def encode_wav(clip: Clip) -> bytes:
    return wav_of(quantised(clip), clip.rate)


def quantised(clip: Clip, bits: int = 16) -> np.ndarray:
    """Of shape (frames, channels): int16 with seeded triangular dither, or 24 bits at the top of an int32."""
    pcm, full_scale = np.empty((clip.frames, clip.channels), "<i2" if bits == 16 else "<i4"), 1 << bits - 1
    for index, channel in enumerate(clip.samples):
        for first in range(0, clip.frames, DITHER_FRAMES):
            scaled = channel[first : first + DITHER_FRAMES] * np.float32(full_scale)
            if bits == 16:
                scaled += _dither(index)[: len(scaled)]
            np.rint(scaled, out=scaled).clip(-full_scale, full_scale - 1, out=scaled)
            pcm[first : first + DITHER_FRAMES, index] = scaled
    return pcm if bits == 16 else pcm << 8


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
