"""The lines of ledger.jsonl, and how they are read and appended. A field, once written, keeps its meaning."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from prompts.build import Prompt
from support.errors import LoopkilnError

# Each line states the first format that had its kind.
FORMATS = (1, 2, 3)

Outcome = Literal["stored", "failed", "bad_audio", "lost", "withdrawn"]
"""`lost`: no server could account for the job. `withdrawn`: taken off the queue before it ran."""

# These end up in file names, and a pack may have come from somebody else.
Name = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]
Suffix = Annotated[str, msgspec.Meta(pattern=r"^\.\w+$")]


class Slot(msgspec.Struct, frozen=True):
    """One take to be made, by however many jobs. `number` counts from 1 for each prompt of a track."""

    track: Name
    fingerprint: str
    number: int


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _Line(msgspec.Struct, frozen=True, kw_only=True, tag_field="event"):
    """What every line has."""

    format: int = 1
    time: str = msgspec.field(default_factory=_now)


class Started(_Line, frozen=True, tag="started"):
    """A run began. `options` are those of `generate` that resume it, without secrets or paths."""

    options: tuple[str, ...]


class Wanted(_Line, frozen=True, tag="wanted"):
    """`--more` raised the takes for this prompt of a track, by `more` to `takes`."""

    track: str
    fingerprint: str
    takes: int
    more: int


class Planned(_Line, frozen=True, tag="planned"):
    """A job is about to be submitted. `job` is loopkiln's id for it."""

    job: Name
    slot: Slot
    prompt: Prompt
    seconds: float
    model: str | None
    server: str
    suffix: Suffix

    @property
    def name(self) -> str:
        """The take's path under takes/. The job's id makes it a name that no other file has."""
        return f"{self.slot.track}/take_{self.slot.number:02}_{self.job[:6]}{self.suffix}"


class Accepted(_Line, frozen=True, kw_only=True, tag="accepted"):
    """A server took a job under an id of its own, by which a later run can ask after it."""

    job: str
    server_id: str
    format: int = 3


class Result(_Line, frozen=True, tag="result"):
    """A job's fate is known. `gpu_s` is the server's own timing, or None where it gave none."""

    job: str
    outcome: Outcome
    why: str = ""
    sha256: str = ""
    gpu_s: float | None = None


class GaveUp(_Line, frozen=True, tag="gave_up"):
    """A track was given up, for this run."""

    track: str
    fingerprint: str
    why: str


class EndedEarly(_Line, frozen=True, tag="ended_early"):
    """A run ended with takes still to make."""

    why: str


class Imported(_Line, frozen=True, kw_only=True, tag="imported"):
    """A take that came from elsewhere, so that it is still counted once it is deleted."""

    track: str
    sha256: str
    format: int = 2


Line = Started | Wanted | Planned | Accepted | Result | GaveUp | EndedEarly | Imported


def read_lines(path: Path) -> list[Line]:
    """Reads a ledger. A line that is not JSON was torn by a crash or a full disk, and is passed over."""
    lines = []
    for number, text in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            fields = msgspec.json.decode(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
        if isinstance(fields, dict) and fields.get("format", 1) not in FORMATS:
            raise LoopkilnError(f"{path} has format {fields['format']}, which needs you to upgrade loopkiln")
        try:
            lines.append(msgspec.convert(fields, Line))
        except msgspec.ValidationError as error:
            raise LoopkilnError(f"{path}, line {number}: not a ledger line ({error})") from error
    return lines


def append_lines(path: Path, *lines: Line) -> None:
    """Appends lines, never joined to a torn one. They are on disk when it returns."""
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        is_torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * is_torn + msgspec.json.Encoder().encode_lines(lines))
        file.flush()
        os.fsync(file.fileno())
