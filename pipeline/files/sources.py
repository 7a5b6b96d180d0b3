"""Finds the audio files that a command line names."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from support.errors import LoopkilnError
from support.files import AUDIO_SUFFIXES, audio_files

UNREAD_SUFFIXES = frozenset(
    {".ac3", ".amr", ".ape", ".au", ".dsf", ".m4b", ".mp2", ".mpc", ".qoa", ".spx", ".tta", ".wv"}
    | {".it", ".mid", ".midi", ".mod", ".s3m", ".xm"}
)
AUDIO_SIGNATURES = (b"OggS", b"fLaC", b"ID3", b"RF64", b"caff")


def expand(paths: Iterable[Path], *, leave_out: Path | None = None) -> list[Path]:
    """Lists the files named, and all audio under the folders named. One that is named twice counts once."""
    return [file for files in grouped(paths, leave_out=leave_out).values() for file in files]


def size_of(path: Path) -> int:
    """Gives a file's size, or 0 if it cannot be read."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def grouped(paths: Iterable[Path], *, leave_out: Path | None = None) -> dict[Path, list[Path]]:
    """Groups the files of each subfolder under that subfolder, and every other file under its own path."""
    groups: dict[Path, list[Path]] = {}
    seen: set[Path] = set()
    for path in paths:
        found = [(path, path)]
        if path.is_dir():
            folders = _folders(path, {leave_out.resolve()} if leave_out else set())
            found = [(file if each == path else each, file) for each in folders for file in audio_files(each)]
        if not found:
            raise LoopkilnError("\n".join([f"{path} holds no audio files", *passed_over([path])]))
        for group, file in found:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                groups.setdefault(group, []).append(file)
    return groups


def passed_over(paths: Iterable[Path]) -> list[str]:
    """Words a line for each file in these folders that looks like audio, and that `expand` leaves out."""
    named = list(paths)
    return [
        f"{file}: passed over: {reason}"
        for path in named
        if path.is_dir()
        for folder in _folders(path, set())
        for file in sorted(folder.iterdir())
        if file not in named and (reason := _why_passed_over(file))
    ]


def _folders(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """It and all under it but the hidden ones. A link is followed once."""
    seen.add(folder.resolve())
    yield folder
    for inner in sorted(folder.iterdir()):
        is_clutter = inner.name.startswith(".") or inner.name == "__MACOSX"
        if inner.is_dir() and not is_clutter and inner.resolve() not in seen:
            yield from _folders(inner, seen)


def _why_passed_over(file: Path) -> str | None:
    suffix = file.suffix.lower()
    if file.is_dir() or file.name.startswith("._"):
        return None
    if suffix in UNREAD_SUFFIXES:
        return f"loopkiln does not read {suffix} files"
    if suffix in AUDIO_SUFFIXES:
        if file.name.startswith("."):
            return "it is hidden"
        return None if file.is_file() else "it is a broken link, or not an ordinary file"
    try:
        with file.open("rb") if file.is_file() else io.BytesIO() as opened:
            head = opened.read(12)
    except OSError:
        return None
    is_audio = head.startswith(AUDIO_SIGNATURES) or head[8:] in (b"WAVE", b"AIFF", b"AIFC", b"M4A ")
    return "it holds audio, but is not named as audio" if is_audio else None
