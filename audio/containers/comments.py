"""Loop points and tags as Vorbis comments, which Ogg and FLAC share."""

import re
import struct
from collections.abc import Callable

from audio.containers.label import Label, one_line
from audio.records import Span

Edit = Callable[[list[bytes]], list[bytes]]
"""From the comments that a file has to those that it is to have."""

LOOP_COMMENT = re.compile(rb"LOOP[_-]?(START|LENGTH|END|POINT|MS)=", re.IGNORECASE)
# RPG Maker scans bytes. It takes the low byte of the next comment's length for one more digit of a loop
# tag, if that byte spells one.
DIGITS = range(ord("0"), ord("9") + 1)
SPACER = b"LOOPED=1"


def labelling(label: Label) -> Edit:
    """Gives the edit that replaces all comments. RPG Maker would obey a title that spelt out a loop tag."""
    tags = label.tags
    named = {"SOFTWARE": tags.software, "TITLE": tags.title, "ARTIST": tags.artist}
    named |= {"LICENSE": tags.licence, "COPYRIGHT": tags.copyright, "COMMENT": tags.comment}
    comments = [
        f"{name}={re.sub('LOOP(START|LENGTH)', lambda found: found[0].title(), one_line(text))}".encode()
        for name, text in named.items()
        if one_line(text)
    ]
    return lambda _: pointing(label.loop)(comments) if label.loop else comments


def pointing(loop: Span) -> Edit:
    """Gives the edit that replaces the loop points. They come first, where RPG Maker looks for them."""

    def edit(comments: list[bytes]) -> list[bytes]:
        others = [comment for comment in comments if not LOOP_COMMENT.match(comment)]
        spacer = [SPACER] if others and len(others[0]) % 256 in DIGITS else []
        return [b"LOOPSTART=%d" % loop.start_frame, b"LOOPLENGTH=%d" % loop.frames, *spacer, *others]

    return edit


def edited(block: bytes, edit: Edit) -> bytes:
    """Edits a block, which is a vendor string, the comments, and anything after them."""
    at = head = 4 + struct.unpack_from("<I", block)[0]
    comments = []
    for _ in range(struct.unpack_from("<I", block, head)[0]):
        (size,) = struct.unpack_from("<I", block, at + 4)
        comments.append(block[at + 8 : at + 8 + size])
        at += 4 + size
    new = [struct.pack("<I", len(comment)) + comment for comment in edit(comments)]
    return b"".join([block[:head], struct.pack("<I", len(new)), *new, block[at + 4 :]])
