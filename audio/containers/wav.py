"""PCM and WAV, the same bytes every time."""

import io
import itertools
import struct
import wave
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from audio.clip import Clip, Samples, db_to_amplitude

DITHER_FRAMES = 1 << 18
FRAMES_AT_ONCE = DITHER_FRAMES // 4


def encode_wav(clip: Clip) -> bytes:
    """Encodes a clip as a 16-bit WAV with no tags."""
    return wav_of(quantised(clip), clip.rate)


def quantised(clip: Clip, bits: int = 16, gain_db: float = 0) -> np.ndarray:
    """Gives PCM of shape (frames, channels): int16 with seeded dither, or 24 bits at the top of an int32."""
    pcm, full_scale = np.empty((clip.frames, clip.channels), "<i2" if bits == 16 else "<i4"), 1 << bits - 1
    for first, channel in itertools.product(range(0, clip.frames, FRAMES_AT_ONCE), range(clip.channels)):
        frames = slice(first, first + FRAMES_AT_ONCE)
        steps = clip.samples[channel, frames] * np.float32(full_scale * db_to_amplitude(gain_db))
        if bits == 16:
            steps += _dither(channel)[first % DITHER_FRAMES :][: len(steps)]
        pcm[frames, channel] = np.rint(steps, out=steps).clip(-full_scale, full_scale - 1, out=steps)
    return pcm if bits == 16 else pcm << 8


def joined_pcm(pieces: Sequence[Clip], bits: float, gain_db: float) -> np.ndarray:
    """Quantises pieces end to end. Each is dithered by itself, so it has the same samples in every file."""
    first, *others = (quantised(piece, int(bits), gain_db) for piece in pieces)
    return np.concatenate([first, *others]) if others else first


def wav_of(pcm: np.ndarray, rate: int) -> bytes:
    """Wraps PCM in the plain WAV header, since Godot refuses the extensible header."""
    frames, channels = pcm.shape
    packed = pcm if pcm.itemsize == 2 else pcm.view(np.uint8).reshape(-1, 4)[:, 1:].copy()
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, min(pcm.itemsize, 3), rate, frames, "NONE", ""))
        file.writeframes(packed.data)
    return append_chunks(buffer.getvalue(), [b"\0"]) if packed.nbytes % 2 else buffer.getvalue()


def riff_chunk(name: bytes, body: bytes | memoryview) -> bytes:
    """Makes one chunk of a RIFF file, padded to an even length."""
    return b"".join([name, struct.pack("<I", len(body)), body, b"\0" * (len(body) % 2)])


def append_chunks(wav: bytes, chunks: Iterable[bytes]) -> bytes:
    """Adds chunks to the end of a WAV, and corrects its stated length."""
    parts: list[bytes | memoryview] = [memoryview(wav)[8:], *chunks]
    return b"".join([b"RIFF", struct.pack("<I", sum(map(len, parts))), *parts])


@cache
def _dither(channel: int) -> Samples:
    noise = np.random.default_rng(channel).random((2, DITHER_FRAMES), dtype=np.float32)
    return np.asarray(noise[0] - noise[1])
