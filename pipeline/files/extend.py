"""`extend`: the intro, repeats, and the ending or a fade, as one long file. It is never whole in memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.label import Tags
from audio.containers.vorbis import WRITE_FRAMES
from audio.containers.wav import quantised
from cutter.parts import fade_out
from cutter.records import CutResult
from delivery.arrangement import Music
from delivery.formats import FORMATS
from delivery.levels import Levelling
from delivery.settings import Delivery
from pipeline.files.search import Search
from pipeline.pack.take_tags import origin_comment
from support.errors import AudioError
from support.files import name_as_text, written_atomically

USUAL_FADE_S = 10.0
LARGEST_WAV_BYTES = 4_000_000_000


@dataclass(frozen=True)
class Extension:
    """With `fade_s`, it fades out even where the take has an ending."""

    minutes: float
    fade_s: float | None
    delivery: Delivery


@dataclass(frozen=True)
class Extended:
    """`repeats` counts a last one that the fade cuts short. `fade_s` is None with the take's own ending."""

    result: CutResult
    seconds: float
    repeats: int
    fade_s: float | None
    gain_db: float


def extend_file(source: Path, output: Path, mark: str, search: Search, asked: Extension) -> Extended:
    take = decode(source)
    result = search.loops(take)[0].result
    # A turn plays round the same, but would skip the music's opening.
    music = Music(lambda: take.clip, replace(result.cut, turn_frames=0), asked.delivery.rate, mixes_down=True)
    roles = music.possible(["loop", "intro", *["ending"] * (asked.fade_s is None)])
    if "ending" in roles and music.parts and music.parts.ending and music.parts.ending.is_cut_off:
        roles.remove("ending")
    (format,) = asked.delivery.formats
    gain_db = Levelling(asked.delivery.lufs).gain_db(music.level(roles), format)
    loop = music.clip("loop").with_gain(gain_db)
    intro = [music.clip("intro").with_gain(gain_db)] if "intro" in roles else []
    wanted = round(60 * asked.minutes * loop.rate)
    room = wanted - sum(clip.frames for clip in intro)
    if room < loop.frames:
        least = math.ceil((wanted - room + loop.frames) / loop.rate / 6) / 10
        raise AudioError(f"its intro and one loop last longer than that; --minutes {least:g} would work")
    if "ending" in roles:
        ending, fade_s = music.clip("ending").with_gain(gain_db), None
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
    _write(
        output,
        played,
        asked.delivery,
        Tags.of_take(take.tags, Path(name_as_text(source)).stem, mark, origin_comment(take.tags)),
    )
    return Extended(result, frames / loop.rate, repeats, fade_s, gain_db)


def _write(output: Path, played: list[tuple[Clip, int]], delivery: Delivery, tags: Tags) -> None:
    (container, codec), clip = FORMATS[delivery.formats[0]].libsndfile, played[0][0]
    level = 1 - delivery.ogg_quality / 10 if codec else None
    with (
        written_atomically(output) as raw,
        soundfile.SoundFile(
            raw,
            "w",
            clip.rate,
            clip.channels,
            codec or f"PCM_{delivery.bits}",
            format=container,
            compression_level=level,
        ) as file,
    ):
        named = {
            "software": tags.software,
            "title": tags.title,
            "artist": tags.artist,
            "comment": tags.comment,
            "copyright": tags.terms,
        }
        for name, text in named.items():
            if text:
                setattr(file, name, text)
        for block in _blocks(played, None if codec else delivery.bits):
            file.write(block)


def _blocks(played: list[tuple[Clip, int]], bits: int | None) -> Iterator[np.ndarray]:
    for clip, times in played:
        frames = quantised(clip, bits) if bits else np.ascontiguousarray(clip.samples.T)
        for _ in range(times):
            yield from (frames[first : first + WRITE_FRAMES] for first in range(0, clip.frames, WRITE_FRAMES))
