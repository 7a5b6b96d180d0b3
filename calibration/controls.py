"""Loads the known voices of the control test, and mixes them into music at a stated level."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import soxr

from audio.clip import Clip, Samples, db_to_amplitude
from audio.containers.decode import decode
from audio.loudness import integrated_lufs
from calibration.records import Placing, VoiceKind
from checks.voice.pieces import PIECE_S, RATE, levelled
from support.errors import AudioError, LoopkilnError

CLIPS = Path(__file__).with_name("clips")
BRIEF_S = 1
ROOM_S = 1.2
ROOM_DB = -4.0
FAR_SIDE_DB = -6.0

SHIPPED: dict[str, Placing] = {"speech-linda": "dry", "speech-john": "wide", "speech-cori": "wide"}


@dataclass(frozen=True)
class Control:
    """A known voice to mix in. `voice` is mono at the detectors' rate, and at most `PIECE_S` long."""

    kind: VoiceKind
    name: str
    placing: Placing
    voice: Clip


@cache
def shipped_controls() -> tuple[Control, ...]:
    """Loads the controls that come with loopkiln: three speakers, and the loudest second of one."""
    speech = [
        Control("speech", name, at, decode(CLIPS / f"{name}.flac").clip) for name, at in SHIPPED.items()
    ]
    return (*speech, replace(speech[1], kind="brief", voice=loudest(speech[1].voice, BRIEF_S)))


def speech_clip() -> Clip:
    """Returns a few seconds of synthetic speech."""
    return shipped_controls()[0].voice


def own_controls(path: Path) -> list[Control]:
    """Makes two controls, dry and wide, from the loudest `PIECE_S` of a user's recording."""
    try:
        clip = decode(path).clip
    except AudioError as error:
        raise LoopkilnError(f"{path}: {error}") from error
    voice = loudest(Clip(levelled(soxr.resample(clip.mono(), clip.rate, RATE))[None], RATE), PIECE_S)
    return [Control("own", path.name, "dry", voice), Control("own", path.name, "wide", voice)]


def loudest(voice: Clip, seconds: float) -> Clip:
    """Returns the loudest `seconds` of a mono recording, or all of a shorter one."""
    frames = min(voice.frames, round(seconds * voice.rate))
    energy = np.concatenate([[0], np.cumsum(np.square(voice.samples[0]), dtype=np.float64)])
    first = int((energy[frames:] - energy[:-frames]).argmax())
    return Clip(voice.samples[:, first : first + frames], voice.rate)


def mix_voice(music: Clip, voice: Clip, at_s: float, level_lu: float = 0, placing: Placing = "dry") -> Clip:
    """Adds a voice at `level_lu` against the music that plays during it. It may run across the wrap."""
    track = voice_track(music, voice, at_s, placing)
    return Clip(music.samples + track.samples * np.float32(db_to_amplitude(level_lu)), music.rate)


def voice_track(music: Clip, voice: Clip, at_s: float, placing: Placing) -> Clip:
    """Returns the voice alone at 0 LU, with the music's rate, channels and length."""
    placed = _at_0_lufs(voice, placing, music.rate, music.channels, music.frames)
    during = (round(at_s * music.rate) + np.arange(placed.frames)) % music.frames
    under = music.samples.take(during, axis=1)
    # Loudness is gated at an absolute level, so quiet music is measured louder and scaled back.
    scale = np.float32(max(float(np.abs(under).max()), 1e-12))
    gain_db = integrated_lufs(Clip(under / scale, music.rate))
    track = np.zeros_like(music.samples)
    track[:, during] = placed.with_gain(gain_db).samples * scale
    return Clip(track, music.rate)


@lru_cache(maxsize=16)
def _at_0_lufs(voice: Clip, placing: Placing, rate: int, channels: int, most_frames: int) -> Clip:
    mono = soxr.resample(voice.mono(), voice.rate, rate)[:most_frames]
    placed = Clip(_placed(mono, rate, channels, placing), rate)
    return placed.with_gain(-integrated_lufs(placed))


def _placed(mono: Samples, rate: int, channels: int, placing: Placing) -> Samples:
    """Spreads a voice over the channels: dry is centred in the front pair; wide is to the left, in a room."""
    placed = np.zeros((channels, len(mono)), np.float32)
    if placing == "dry":
        placed[:2] = mono
        return placed
    frames = round(ROOM_S * rate)
    room = np.random.default_rng(0).normal(size=(2, frames)) * np.logspace(0, -3, frames)
    room *= db_to_amplitude(ROOM_DB) / np.linalg.norm(room, axis=1, keepdims=True)
    room[:, 0] += (1, db_to_amplitude(FAR_SIDE_DB))
    size = 1 << (len(mono) + frames).bit_length()
    wet = np.fft.irfft(np.fft.rfft(mono, size) * np.fft.rfft(room[:channels].astype(np.float32), size))
    placed[:2] = wet[:, : len(mono)]
    return placed
