"""What containers say of their own length. FFmpeg decodes a cut-off file without complaint."""

import os
from typing import BinaryIO, Literal

ID3_HEADER = 10
OGG_LONGEST_PAGE = 65_307
OGG_HEADER = 27
OGG_LAST_PAGE_FLAG = 4
# What a writer that could not seek back, such as one on a pipe, leaves in a size field.
OPEN_ENDED_SIZE = 0x7FFF_0000
CAF_OPEN_ENDED = b"\xff" * 8


def ends_early(file: BinaryIO) -> bool:
    """Whether a WAV, AIFF or CAF is shorter than its audio chunk, or an Ogg lacks its last page."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(12)[:4]
    if magic == b"RIFF":
        return _chunk_overruns(file, size, b"data", "little")
    if magic == b"RF64":
        return int.from_bytes(file.read(16)[8:], "little") + 8 > size
    if magic == b"FORM":
        return _chunk_overruns(file, size, b"SSND", "big")
    if magic == b"caff":
        file.seek(8)
        while len(header := file.read(12)) == 12 and header[4:] != CAF_OPEN_ENDED:
            if int.from_bytes(header[4:], "big") > size - file.tell():
                return header[:4] in (b"data", b"pakt")
            file.seek(int.from_bytes(header[4:], "big"), os.SEEK_CUR)
    if magic == b"OggS":
        file.seek(max(0, size - 2 * OGG_LONGEST_PAGE))
        return not _holds_last_page(file.read())
    return False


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


def chunk_length(file: BinaryIO, wanted: bytes, order: Literal["little", "big"]) -> int | None:
    """Moves on from one chunk's header to the body of the wanted one, if there is one."""
    while len(header := file.read(8)) == 8 and any(header):
        length = int.from_bytes(header[4:], order)
        if header[:4] == wanted:
            return length
        file.seek(length + length % 2, os.SEEK_CUR)
    return None


def _chunk_overruns(file: BinaryIO, size: int, wanted: bytes, order: Literal["little", "big"]) -> bool:
    length = chunk_length(file, wanted, order)
    return length is not None and length < OPEN_ENDED_SIZE and file.tell() + length > size


def _holds_last_page(tail: bytes) -> bool:
    page = len(tail)
    while (page := tail.rfind(b"OggS\0", 0, page)) >= 0:
        table = page + OGG_HEADER
        if table <= len(tail) and tail[page + 5] & OGG_LAST_PAGE_FLAG:
            segments = tail[table - 1]
            return table + segments + sum(tail[table : table + segments]) <= len(tail)
    return False
