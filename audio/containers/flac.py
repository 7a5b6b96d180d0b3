"""FLAC: encoding it, and changing its comments and nothing else."""

import io
from collections.abc import Sequence

import soundfile

from audio.clip import Clip
from audio.containers.comments import Edit, edited, labelling, pointing
from audio.containers.label import Label
from audio.containers.wav import joined_pcm
from audio.records import Span

COMMENT_BLOCK = 4
LAST_BLOCK = 0x80
NO_COMMENTS = bytes(8)


def encode(pieces: Sequence[Clip], gain_db: float, bits: float) -> bytes:
    """Encodes the pieces end to end."""
    encoded = io.BytesIO()
    soundfile.write(
        encoded, joined_pcm(pieces, bits, gain_db), pieces[0].rate, f"PCM_{bits:g}", format="FLAC"
    )
    return encoded.getvalue()


def labelled(flac: bytes, label: Label) -> bytes:
    """Replaces the file's loop points and tags."""
    return with_comments(flac, labelling(label))


def with_points(flac: bytes, loop: Span) -> bytes:
    """Replaces the file's loop points, and nothing else."""
    return with_comments(flac, pointing(loop))


def with_comments(flac: bytes, edit: Edit) -> bytes:
    """Edits the comments, and keeps every other block."""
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
