"""What `check` keeps in loops/ for each take. All of it can be rebuilt."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from checks.verdict import Check
from cutter.records import ANALYSIS_VERSION, CutChoices, CutResult
from pipeline.pack.settings.config import TrackSettings
from release.origin import Origin
from support.files import write_atomically

Record = TypeVar("Record")


@dataclass(frozen=True)
class LoopFiles:
    """Named after the take's whole file name, so that a.mp3 and a.flac stay apart."""

    folder: Path
    take_name: str

    def _with(self, suffix: str) -> Path:
        name = self.take_name
        if len(name.encode()) > 200:
            name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        return self.folder / f"{name}.{suffix}"

    @property
    def loop(self) -> Path:
        return self._with("loop.wav")

    @property
    def intro(self) -> Path:
        return self._with("intro.wav")

    @property
    def result(self) -> Path:
        return self._with("result.json")

    @property
    def voice(self) -> Path:
        return self._with("voice.json")

    @property
    def calibration(self) -> Path:
        return self._with("calibration.json")

    @property
    def wrap_audio(self) -> Path:
        return self._with("wrap.wav")

    @property
    def wrap_picture(self) -> Path:
        return self._with("wrap.png")

    @property
    def waveform(self) -> Path:
        return self._with("levels.bin")


@dataclass(frozen=True)
class TakeResult:
    """Holds a loop, the reason why there is none, or the `choices` from which it is yet to be finished.

    `origin` is from the take's tags. `was_held` marks a cut that was given, not searched for.
    """

    key: str
    origin: Origin
    error: str | None = None
    loop: CutResult | None = None
    loop_sha256: str = ""
    take_seconds: float = 0.0
    was_held: bool = False
    choices: CutChoices | None = None


@dataclass(frozen=True)
class VoiceResult:
    """`in_parts` is the worst verdict on the intro and ending, of the `parts` that the take has."""

    loop_sha256: str
    voice_version: str
    check: Check
    parts: tuple[str, ...] = ()
    in_parts: Check | None = None


def cut_settings(settings: TrackSettings) -> str:
    """What the owner has set that bears on a cut. picks.json stores it, so the recipe must not change."""
    hints, lengths = settings.hints, settings.lengths
    values = (hints.bpm, hints.beats_per_bar, lengths.shortest_s, lengths.longest_s, settings.is_stinger)
    return " ".join(f"{value or 0:g}" for value in values)


def result_key(take_sha256: str | None, settings: TrackSettings) -> str:
    return hashlib.sha256(msgspec.json.encode((take_sha256, settings, ANALYSIS_VERSION))).hexdigest()


def load(path: Path, kind: type[Record]) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None


def store(path: Path, record: object) -> None:
    write_atomically(path, msgspec.json.encode(record, enc_hook=float), durable=False)
