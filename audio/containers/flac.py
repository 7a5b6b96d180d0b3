"""FLAC: encoding it, and changing its comments and nothing else."""

import io

import numpy as np
import soundfile

from audio.containers.comments import Edit, edited

COMMENT_BLOCK = 4
LAST_BLOCK = 0x80
NO_COMMENTS = bytes(8)


def encode_flac(pcm: np.ndarray, rate: int) -> bytes:
    """`pcm` is from `audio.containers.wav.quantised`."""
    encoded = io.BytesIO()
    soundfile.write(encoded, pcm, rate, "PCM_16" if pcm.itemsize == 2 else "PCM_24", format="FLAC")
    return encoded.getvalue()


def with_comments(flac: bytes, edit: Edit) -> bytes:
    blocks, at, is_last = [], 4, False
    while not is_last:
        is_last, size = bool(flac[at] & LAST_BLOCK), int.from_bytes(flac[at + 1 : at + 4])
        blocks.append((flac[at] & ~LAST_BLOCK, flac[at + 4 : at + 4 + size]))
        at += 4 + size
    if COMMENT_BLOCK not in dict(blocks):
        blocks.insert(1, (COMMENT_BLOCK, NO_COMMENTS))
    header = [flac[:4]]
    for number, (kind, old) in enumerate(blocks, 1):
        body = edited(old, edit) if kind == COMMENT_BLOCK else old
        header += [bytes([kind | LAST_BLOCK * (number == len(blocks))]), len(body).to_bytes(3), body]
    return b"".join([*header, memoryview(flac)[at:]])
