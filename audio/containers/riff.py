"""WAV files, with their loop points, tempo and tags as RIFF chunks."""

import re
import struct
from collections.abc import Iterator, Sequence

from audio.clip import Clip
from audio.containers.label import Label, one_line
from audio.containers.wav import append_chunks, joined_pcm, riff_chunk, wav_of
from audio.records import Span

MIDDLE_C = 60
ACID_STRETCH = 4
SHORT_TEXT_FRAME = re.compile(rb"TXXX\0\0\0([\1-\x7f])\0\0")
LOOP_FRAME = re.compile(rb"\W*LOOP[_-]?(START|LENGTH|END|POINT|MS)", re.IGNORECASE)
OUR_CHUNKS = (b"smpl", b"acid", b"LIST")


def encode(pieces: Sequence[Clip], gain_db: float, bits: float) -> bytes:
    """Encodes the pieces end to end."""
    return wav_of(joined_pcm(pieces, bits, gain_db), pieces[0].rate)


def labelled(wav: bytes, label: Label) -> bytes:
    """Replaces a WAV's loop points, tempo and tags."""
    chunks = {b"smpl": _smpl(wav, label.loop)} if label.loop else {}
    if pulse := label.pulse:
        # The root note is not flagged as valid, so that no editor transposes the music on import.
        fields = (ACID_STRETCH, MIDDLE_C, 0x8000, 0.0, pulse.beats, 4, pulse.beats_per_bar, pulse.bpm)
        chunks[b"acid"] = struct.pack("<IHHfIHHf", *fields)
    tags = label.tags
    named = {
        b"ISFT": tags.software,
        b"INAM": tags.title,
        b"IART": tags.artist,
        b"ICOP": tags.terms,
        b"ICMT": tags.comment,
    }
    info = [riff_chunk(name, one_line(text).encode() + b"\0") for name, text in named.items() if text]
    return _replaced(wav, OUR_CHUNKS, chunks | {b"LIST": b"".join([b"INFO", *info])})


def with_points(wav: bytes, loop: Span) -> bytes:
    """Replaces a WAV's loop points, and nothing else."""
    id3 = {name: _without_loop_frames(tag) for name in (b"ID3 ", b"id3 ") if (tag := _chunk(wav, name))}
    return _replaced(wav, (b"smpl", *id3), {b"smpl": _smpl(wav, loop)} | id3)


def states_tempo(wav: bytes, label: Label) -> bool:
    """Says whether a WAV holds the label's tempo and no other."""
    return _chunk(wav, b"acid")[20:24] == (struct.pack("<f", label.pulse.bpm) if label.pulse else b"")


def _smpl(wav: bytes, loop: Span) -> bytes:
    """One endless forward loop. Its end is inclusive. A sampler's own tuning is kept."""
    (rate,) = struct.unpack_from("<I", _chunk(wav, b"fmt "), 4)
    tuning = _chunk(wav, b"smpl")[:28].ljust(28, b"\0")
    head = tuning if any(tuning) else struct.pack("<7I", 0, 0, round(1e9 / rate), MIDDLE_C, 0, 0, 0)
    return head + struct.pack("<8I", 1, 0, 0, 0, loop.start_frame, loop.end_frame - 1, 0, 0)


def _without_loop_frames(tag: bytes) -> bytes:
    """An ID3 tag with padding in place of the text frames that give loop points."""
    for frame in reversed(list(SHORT_TEXT_FRAME.finditer(tag))):
        end = frame.end() + frame[1][0]
        if LOOP_FRAME.match(tag[frame.end() : end].replace(b"\0", b"")):
            tag = (tag[: frame.start()] + tag[end:]).ljust(len(tag), b"\0")
    return tag


def _replaced(wav: bytes, dropped: tuple[bytes, ...], added: dict[bytes, bytes]) -> bytes:
    kept: list[tuple[bytes, bytes | memoryview]] = [
        (name, body) for name, body in _chunks(wav) if name not in dropped
    ]
    return append_chunks(wav[:12], (riff_chunk(name, body) for name, body in [*kept, *added.items()]))


def _chunk(wav: bytes, name: bytes) -> bytes:
    """The body of the first chunk of that name; empty if there is none."""
    return next((bytes(body) for found, body in _chunks(wav) if found == name), b"")


def _chunks(wav: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 12
    while at + 8 <= len(wav):
        name, size = struct.unpack_from("<4sI", wav, at)
        yield name, memoryview(wav)[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
