"""Reads a file's loop points from its tags, from a WAV's `smpl` chunk, or from Godot's sidecar."""

import re
import struct
from collections.abc import Mapping
from typing import BinaryIO

from audio.containers.truncation import wav_chunk_length
from audio.records import Span

SHORTEST_SPAN_S = 0.1
# Between the two families no ratio is a musical one, so a match is no chance.
RATE_FAMILIES = ((11_025, 22_050, 44_100, 88_200, 176_400), (16_000, 24_000, 32_000, 48_000, 96_000, 192_000))
RESAMPLER_SLACK_S = 0.002
# What follows LOOP in a tag's name. POINT and MS give the start, in frames and in milliseconds.
TAG_PARTS = ("start", "length", "end", "point", "ms")
DIRECTIONS = {1: "to and fro", 2: "backwards"}
SMPL_HEAD = struct.Struct("<28xI4x")
SMPL_LOOP = struct.Struct("<4x3I8x")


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


def godot_loop(sidecar: str, frames: int, rate: int) -> Span | None:
    """The loop that Godot plays, by the text of an Ogg's or MP3's sidecar, or None if it plays once."""
    if not re.search(r"^loop\s*=\s*true", sidecar, re.MULTILINE):
        return None
    given = dict(re.findall(r"^(\w+)\s*=\s*(\d{1,9}(?:\.\d*)?(?:e-\d+)?)", sidecar, re.MULTILINE))
    offset_s, bpm, beats = (float(given.get(key, 0)) for key in ("loop_offset", "bpm", "beat_count"))
    end = min(frames, beats * rate * 60 / bpm) if bpm and beats else frames
    return Span(int(offset_s * rate), int(end))


def _from_smpl(file: BinaryIO) -> Span | None:
    size = SMPL_HEAD.size + SMPL_LOOP.size
    if wav_chunk_length(file, b"smpl") < size or len(body := file.read(size)) < size:
        return None
    (loops,), (direction, first, last) = (
        SMPL_HEAD.unpack_from(body),
        SMPL_LOOP.unpack_from(body, SMPL_HEAD.size),
    )
    if loops and direction in DIRECTIONS:
        raise ValueError(f"its loop is marked to play {DIRECTIONS[direction]}, which cannot be judged")
    return Span(first, last + 1) if loops and last else None


def _from_tags(tags: Mapping[str, str], frames: int, rate: int) -> Span | None:
    """Reads loop tags as players do: an end or a length that is missing or zero means the file's end."""
    named = {re.sub("[_-]", "", name): text.split(";")[0].strip() for name, text in tags.items()}
    found = {part: _frame(part, text, rate) for part in TAG_PARTS if (text := named.get(f"loop{part}"))}
    start = found.get("start", found.get("point", found.get("ms", 0) * rate // 1000))
    end = start + found["length"] if found.get("length") else found.get("end") or frames
    return Span(start, end) if found else None


def _frame(part: str, text: str, rate: int) -> int:
    """A count of frames, or a time with colons, as SDL_mixer allows."""
    if re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    if re.fullmatch(r"([0-9]{1,6}:){1,2}[0-9]{1,6}(\.[0-9]+)?", text):
        return round(rate * sum(float(each) * 60**place for place, each in enumerate(text.split(":")[::-1])))
    raise ValueError(f"its LOOP{part.upper()} tag, {text[:40]!r}, is not a count")


def _rate_before_resampling(end_frame: int, frames: int, rate: int) -> int | None:
    """The rate at which the loop would end just where the file does."""
    others = (other for family in RATE_FAMILIES if rate not in family for other in family)
    return next(
        (other for other in others if abs(end_frame / other - frames / rate) < RESAMPLER_SLACK_S), None
    )
