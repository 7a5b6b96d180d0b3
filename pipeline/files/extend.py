"""`extend`: the intro, repeats, and the ending or a fade, as one long file. It is never whole in memory."""

import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from audio.clip import Clip
from audio.containers.label import Tags
from audio.containers.ogg import fix_serial_number
from audio.containers.vorbis import WRITE_FRAMES
from audio.containers.wav import quantised
from checks.table import CHECKS
from checks.verdict import Check
from cutter.parts.intro_and_ending import fade_out
from cutter.records import NO_STEERING, Cut, CutResult, Steering
from delivery.best_loop import report_of
from delivery.finish import Settled, finish
from delivery.formats import FORMATS
from delivery.roles import ENDING, INTRO, LOOP
from delivery.settings import Delivery
from pipeline.check.open_take import OpenTake
from pipeline.files.outputs import tags_for
from pipeline.pack.settings.config import TrackSettings
from support.errors import AudioError
from support.files import written_atomically

USUAL_FADE_S = 10.0
LARGEST_WAV_BYTES = 4_000_000_000
NO_EDGES = Check("not_applicable", note="the long file does not start or end at the wrap")


@dataclass(frozen=True)
class Extension:
    """What is wanted of a long version. With `fade_s`, it fades out even where the take has an ending."""

    minutes: float
    fade_s: float | None
    delivery: Delivery
    settings: TrackSettings
    steering: Steering


@dataclass(frozen=True)
class Extended:
    """A long version that was written. `result` has the measurements of its loop, at its own gain.

    `repeats` counts a last one that the fade cuts short. `fade_s` is None with the take's own ending.
    """

    result: CutResult
    seconds: float
    repeats: int
    fade_s: float | None


def extend_file(source: Path, output: Path, mark: str, asked: Extension) -> Extended:
    """Writes the long version of a file. `mark` is its software tag."""
    take, delivery = OpenTake(source, asked.settings), asked.delivery
    result = _loop_of(take, asked)
    # A rotated loop plays round the same, but would skip the music's opening.
    arrangement = replace(take.arranged(replace(result.cut, turn_frames=0)), mixes_down=True)
    roles = arrangement.possible(
        [LOOP, INTRO, *[ENDING] * (asked.fade_s is None and not arrangement.is_cut_off)]
    )
    # The long file is encoded at the quality asked for, so no piece is tried at a higher one.
    files = finish(arrangement, delivery, asked.settings.limits, roles, Settled(excused=CHECKS))
    (format,), gain_db, report = delivery.formats, files[0].encoding.gain_db, report_of(files)
    pieces = {role: arrangement.clip(role, rate=delivery.rate).with_gain(gain_db) for role in roles}
    loop, intro = pieces[LOOP], [pieces[INTRO]] if INTRO in pieces else []
    wanted = round(60 * asked.minutes * loop.rate)
    room = wanted - sum(clip.frames for clip in intro)
    if room < loop.frames:
        least = math.ceil((wanted - room + loop.frames) / loop.rate / 6) / 10
        raise AudioError(f"its intro and one loop last longer than that; --minutes {least:g} would work")
    if ENDING in pieces:
        ending, fade_s = pieces[ENDING], None
        whole = repeats = max(1, math.ceil((room - ending.frames) / loop.frames))
    else:
        fade = min(round((USUAL_FADE_S if asked.fade_s is None else asked.fade_s) * loop.rate), room)
        whole, repeats, fade_s = (room - fade) // loop.frames, math.ceil(room / loop.frames), fade / loop.rate
        ending = Clip(
            loop.samples.take(np.arange(room - whole * loop.frames), axis=1, mode="wrap"), loop.rate
        )
        fade_out(ending.samples, fade)
    played = [*((clip, 1) for clip in intro), (loop, whole), (ending, 1)]
    frames = sum(clip.frames * times for clip, times in played)
    if format == "wav" and frames * loop.channels * asked.delivery.bits // 8 > LARGEST_WAV_BYTES:
        raise AudioError("a WAV cannot hold more than 4 GB; use FLAC or Ogg")
    with written_atomically(output) as file:
        _write(file, played, delivery, tags_for(source, take.recording.tags, mark))
    report = replace(report, checks=result.report.checks | report.checks | {"edge_levels": NO_EDGES})
    return Extended(replace(result, gain_db=gain_db, report=report), frames / loop.rate, repeats, fade_s)


def _loop_of(take: OpenTake, asked: Extension) -> CutResult:
    """The file's own points are followed even where they fail a check, unless the user asks for others."""
    points, is_steered = take.recording.loop_points, asked.steering != NO_STEERING
    if points and not is_steered and asked.settings.lengths.allows(points.frames / take.recording.clip.rate):
        return next(take.loops(take.choices(fixed=Cut(points.start_frame, points.end_frame)))).result
    result, fault = (
        next(take.loops(take.choices(steering=asked.steering))).result,
        take.recording.points_fault,
    )
    return replace(result, notes=(f"Its stored loop points were not used: {fault}.",) * bool(fault))


def _write(raw: BinaryIO, played: list[tuple[Clip, int]], delivery: Delivery, tags: Tags) -> None:
    (container, codec), clip = FORMATS[delivery.formats[0]].libsndfile, played[0][0]
    subtype, level = codec or f"PCM_{delivery.bits}", 1 - delivery.ogg_quality / 10 if codec else None
    with soundfile.SoundFile(
        raw, "w", clip.rate, clip.channels, subtype, format=container, compression_level=level
    ) as file:
        named = {"software": tags.software, "title": tags.title, "artist": tags.artist}
        for name, text in (named | {"comment": tags.comment, "copyright": tags.terms}).items():
            if text:
                setattr(file, name, text)
        for block in _blocks(played, None if codec else delivery.bits):
            file.write(block)
    if container == "OGG":
        raw.flush()
        with mmap.mmap(raw.fileno(), 0) as pages:
            fix_serial_number(pages)


def _blocks(played: list[tuple[Clip, int]], bits: int | None) -> Iterator[np.ndarray]:
    for clip, times in played:
        frames = quantised(clip, bits) if bits else np.ascontiguousarray(clip.samples.T)
        for _ in range(times):
            yield from (frames[first : first + WRITE_FRAMES] for first in range(0, clip.frames, WRITE_FRAMES))
