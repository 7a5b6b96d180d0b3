"""The loop that a file names for itself, in its tags or in a WAV's `smpl` chunk."""

import os
import re
import struct
from collections.abc import Mapping
from typing import BinaryIO

from audio.containers.truncation import chunk_length
from audio.records import Span

SHORTEST_SPAN_S = 0.1
# Between the two families no ratio is a musical one, so a match is no chance.
RATE_FAMILIES = ((11_025, 22_050, 44_100, 88_200, 176_400), (16_000, 24_000, 32_000, 48_000, 96_000, 192_000))
RESAMPLER_SLACK_S = 0.002
SMPL_HEAD = struct.Struct("<28xI4x")
SMPL_LOOP = struct.Struct("<8x2I8x")


def stored_loop(file: BinaryIO, tags: Mapping[str, str], frames: int, rate: int) -> Span | None:
    """Reads the loop that a file names, if any.

    Raises ValueError, in a user's words, for points that no player can follow.
    """
    span = _from_smpl(file) or _from_tags(tags, frames, rate)
    if span is None:
        return None
    if earlier := _rate_before_resampling(span.end_frame, frames, rate):
        raise ValueError(f"its loop points were set at {earlier} Hz, and it has been resampled to {rate} Hz")
    if span.end_frame > frames:
        raise ValueError(f"its loop ends at frame {span.end_frame}, but it has only {frames} frames")
    if span.frames < SHORTEST_SPAN_S * rate:
        raise ValueError(f"its loop points, frames {span.start_frame} and {span.end_frame}, hold no loop")
    return span


def _from_smpl(file: BinaryIO) -> Span | None:
    file.seek(0)
    size = SMPL_HEAD.size + SMPL_LOOP.size
    if file.read(4) != b"RIFF":
        return None
    file.seek(8, os.SEEK_CUR)
    if (chunk_length(file, b"smpl", "little") or 0) < size or len(body := file.read(size)) < size:
        return None
    (loops,), (first, last) = SMPL_HEAD.unpack_from(body), SMPL_LOOP.unpack_from(body, SMPL_HEAD.size)
    return Span(first, last + 1) if loops and last else None


def _from_tags(tags: Mapping[str, str], frames: int, rate: int) -> Span | None:
    """As players read them: an end or a length that is missing or zero means the file's end."""
    named = {re.sub("[_-]", "", name): text.split(";")[0].strip() for name, text in tags.items()}
    found = {part: text for part in ("start", "length", "end") if (text := named.get(f"loop{part}"))}
    if not found:
        return None
    start, length, end = (_frame(part, found.get(part, "0"), rate) for part in ("start", "length", "end"))
    return Span(start, start + length if length else end or frames)


def _frame(part: str, text: str, rate: int) -> int:
    """A count of frames, or a time with colons, as SDL_mixer allows."""
    if re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    if re.fullmatch(r"([0-9]{1,6}:){1,2}[0-9]{1,6}(\.[0-9]+)?", text):
        return round(rate * sum(float(each) * 60**place for place, each in enumerate(text.split(":")[::-1])))
    raise ValueError(f"its LOOP{part.upper()} tag, {text[:40]!r}, is not a count of frames")


def _rate_before_resampling(end_frame: int, frames: int, rate: int) -> int | None:
    """The rate at which the loop would end just where the file does."""
    others = (other for family in RATE_FAMILIES if rate not in family for other in family)
    return next(
        (other for other in others if abs(end_frame / other - frames / rate) < RESAMPLER_SLACK_S), None
    )
