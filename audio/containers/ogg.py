"""Changes an Ogg Vorbis file's comments and nothing else, after RFC 3533.

A remux by FFmpeg would merge repeated tags, rename others, and turn a cover into a stream.
"""

import mmap
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from audio.containers.comments import Edit, edited

HEADER = struct.Struct("<4sBBqIIIB")
CHECKSUM_AT = 22
CONTINUED = 1
FULL = 255
FIRST_HEADER_MARK = b"\x01vorbis"
COMMENT_MARK = b"\x03vorbis"
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Page(NamedTuple):
    """One Ogg page. `lacing` gives the sizes of the body's segments: one under `FULL` ends a packet."""

    flags: int
    granule: int
    serial: int
    lacing: bytes
    body: bytes


def with_comments(ogg: bytes, edit: Edit) -> bytes:
    """Edits the comments. Raises ValueError for a file that is not one plain Vorbis stream."""
    first, *rest = _pages(ogg)
    lacing, body, used = b"", b"", 0
    # The comments and the codebooks are the second and third packets, and audio starts on a new page.
    while len(lacing) - lacing.count(FULL) < 2:
        lacing, body, used = lacing + rest[used].lacing, body + rest[used].body, used + 1
    if len(lacing) - lacing.count(FULL) > 2 or not body.startswith(COMMENT_MARK):
        raise ValueError("its headers are not laid out as Vorbis asks")
    if any(page.serial != first.serial for page in rest):
        raise ValueError("it holds more than one stream")
    size = sum(lacing[: len(lacing) - len(lacing.lstrip(bytes([FULL]))) + 1])
    packets = [COMMENT_MARK + edited(body[len(COMMENT_MARK) : size], edit), body[size:]]
    pages = [first, *_header_pages(packets, first.serial), *rest[used:]]
    return b"".join(_written(page, number) for number, page in enumerate(pages))


def fix_serial_number(ogg: mmap.mmap) -> None:
    """Replaces, in place, the random number that libsndfile gives a stream, so that its bytes repeat."""
    for number, page in enumerate(_pages(ogg)):
        ogg.write(_written(page._replace(serial=0), number))


def without_repeated_headers(ogg: bytes) -> bytes:
    """Drops a second copy of the three headers, which some taggers leave before the audio."""
    pages = list(_pages(ogg))
    for number, page in enumerate(pages):
        ends = [index + 1 for index, size in enumerate(page.lacing) if size < FULL]
        if page.body.startswith(FIRST_HEADER_MARK) and len(ends) >= 3:
            body = page.body[sum(page.lacing[: ends[2]]) :]
            pages[number] = page._replace(lacing=page.lacing[ends[2] :], body=body)
    return b"".join(_written(page, number) for number, page in enumerate(pages))


def _pages(ogg: bytes | mmap.mmap) -> Iterator[Page]:
    at = 0
    while ogg[at : at + 4] == b"OggS":
        _, _, flags, granule, serial, _, _, segments = HEADER.unpack_from(ogg, at)
        start = at + HEADER.size + segments
        lacing = ogg[start - segments : start]
        at = start + sum(lacing)
        yield Page(flags, granule, serial, lacing, ogg[start:at])


def _header_pages(packets: list[bytes], serial: int) -> Iterator[Page]:
    lacing = b"".join(bytes([FULL] * (len(packet) // FULL) + [len(packet) % FULL]) for packet in packets)
    body, at = b"".join(packets), 0
    for first in range(0, len(lacing), FULL):
        sizes = lacing[first : first + FULL]
        flags = CONTINUED if first and lacing[first - 1] == FULL else 0
        yield Page(flags, 0 if min(sizes) < FULL else -1, serial, sizes, body[at : (at := at + sum(sizes))])


def _written(page: Page, number: int) -> bytes:
    head = HEADER.pack(b"OggS", 0, page.flags, page.granule, page.serial, number, 0, len(page.lacing))
    data = head + page.lacing + page.body
    # Ogg's checksum is zlib's, with every bit in the other order and nothing inverted.
    mirrored = zlib.crc32(data.translate(MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return data[:CHECKSUM_AT] + mirrored.to_bytes(4).translate(MIRRORED) + data[CHECKSUM_AT + 4 :]
