"""What `check` keeps in loops/ for each take. All of it can be rebuilt."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from checks.verdict import Check
from cutter.records import ANALYSIS_VERSION, CutChoices, CutResult
from delivery.roles import CALM, ENDING, INTRO, LOOP, MIX
from pipeline.pack.settings.config import TrackSettings
from release.origin import Origin
from support.files import write_atomically

Record = TypeVar("Record")


@dataclass(frozen=True)
class LoopFiles:
    """Where one take's results lie. They have its whole file name, so that a.mp3 and a.flac stay apart."""

    folder: Path
    take_name: str

    def _with(self, suffix: str) -> Path:
        name = self.take_name
        if len(name.encode()) > 200:
            name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        return self.folder / f"{name}.{suffix}"

    @property
    def loop(self) -> Path:
        """The loop or stinger, as it was checked."""
        return self._with("loop.wav")

    @property
    def beside_the_loop(self) -> dict[tuple[str, str], Path]:
        """The other audio that the review page plays, by role and layer. A take may lack any of it."""
        kept = [(INTRO, MIX), (ENDING, MIX), (LOOP, CALM), (INTRO, CALM), (ENDING, CALM)]
        return {(role, layer): self._with(f"{layer}.{role}.wav".lstrip(".")) for role, layer in kept}

    @property
    def intro(self) -> Path:
        """The intro, if the take has one."""
        return self.beside_the_loop[INTRO, MIX]

    @property
    def result(self) -> Path:
        """The stored `TakeResult`."""
        return self._with("result.json")

    @property
    def voice(self) -> Path:
        """The stored `VoiceResult`."""
        return self._with("voice.json")

    @property
    def calibration(self) -> Path:
        """The stored control test of the voice detectors."""
        return self._with("calibration.json")

    @property
    def wrap_audio(self) -> Path:
        """The loop's end joined to its start."""
        return self._with("wrap.wav")

    @property
    def wrap_picture(self) -> Path:
        """A spectrogram of the wrap."""
        return self._with("wrap.png")

    @property
    def waveform(self) -> Path:
        """The take's level from start to end, for the page to draw."""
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
    """A loop's voice check. `in_parts` is the worst verdict on those of the `parts` that the take has."""

    loop_sha256: str
    voice_version: str
    check: Check
    parts: tuple[str, ...] = ()
    in_parts: Check | None = None


def cut_settings(settings: TrackSettings) -> str:
    """Spells the settings that bear on a cut. picks.json stores this, so the recipe must not change."""
    hints, lengths = settings.hints, settings.lengths
    values = (hints.bpm, hints.beats_per_bar, lengths.shortest_s, lengths.longest_s, settings.is_stinger)
    return " ".join(f"{value or 0:g}" for value in values)


def result_key(settings: TrackSettings, *audio_sha256: object) -> str:
    """Hashes all that a take's stored result hangs on: the settings, and the audio that it is made from."""
    return hashlib.sha256(msgspec.json.encode((audio_sha256, settings, ANALYSIS_VERSION))).hexdigest()


def load(path: Path, kind: type[Record]) -> Record | None:
    """Reads a stored record, or gives None for one that is absent or of another shape."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None


def store(path: Path, record: object) -> None:
    """Writes a record that can be made again if it is lost."""
    write_atomically(path, msgspec.json.encode(record, enc_hook=float), durable=False)
