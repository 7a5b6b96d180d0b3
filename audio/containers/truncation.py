"""Reads what WAV, Ogg and MP3 say of their own length. FFmpeg decodes a cut-off file without complaint."""

import os
from typing import BinaryIO

ID3_HEADER = 10
OGG_LONGEST_PAGE = 65_307
OGG_HEADER = 27
OGG_LAST_PAGE_FLAG = 4
# What a writer that could not seek back, such as one on a pipe, leaves in a size field.
OPEN_ENDED_SIZE = 0x7FFF_0000


def ends_early(file: BinaryIO) -> bool:
    """Whether a WAV is shorter than its audio chunk, or an Ogg lacks its last page."""
    size = file.seek(0, os.SEEK_END)
    if length := wav_chunk_length(file, b"data"):
        return length < OPEN_ENDED_SIZE and file.tell() + length > size
    file.seek(0)
    is_ogg = file.read(4) == b"OggS"
    file.seek(max(0, size - 2 * OGG_LONGEST_PAGE))
    return is_ogg and not _holds_last_page(file.read())


def declared_frames(file: BinaryIO) -> int | None:
    """The length in an MP3's Xing or Info header, less the most that an encoder pads."""
    file.seek(0)
    file.seek(id3_length(file.read(ID3_HEADER)))
    frame = file.read(64)
    at = max(frame.find(b"Xing"), frame.find(b"Info"))
    if not frame.startswith(b"\xff") or not 0 < at < len(frame) - 12 or not frame[at + 7] & 1:
        return None
    frames_per_packet = 1152 if frame[1] & 0x08 else 576
    return (int.from_bytes(frame[at + 8 : at + 12], "big") - 4) * frames_per_packet


def id3_length(header: bytes) -> int:
    """The bytes in the ID3v2 tag that starts with these ten, or 0 if none does."""
    if len(header) < ID3_HEADER or not header.startswith(b"ID3"):
        return 0
    body = sum(byte << 7 * (3 - place) for place, byte in enumerate(header[6:ID3_HEADER]))
    has_footer = bool(header[5] & 0x10)
    return ID3_HEADER + body + ID3_HEADER * has_footer


def wav_chunk_length(file: BinaryIO, wanted: bytes) -> int:
    """Moves to the body of a WAV's chunk, and returns its length. It is 0 if there is no such chunk."""
    file.seek(0)
    is_wav = file.read(12).startswith(b"RIFF")
    while is_wav and len(header := file.read(8)) == 8 and any(header):
        length = int.from_bytes(header[4:], "little")
        if header[:4] == wanted:
            return length
        file.seek(length + length % 2, os.SEEK_CUR)
    return 0


def _holds_last_page(tail: bytes) -> bool:
    page = len(tail)
    while (page := tail.rfind(b"OggS\0", 0, page)) >= 0:
        table = page + OGG_HEADER
        if table <= len(tail) and tail[page + 5] & OGG_LAST_PAGE_FLAG:
            segments = tail[table - 1]
            return table + segments + sum(tail[table : table + segments]) <= len(tail)
    return False
