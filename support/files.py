"""Files on disk: which are audio, what they hash to, and writing them whole or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

AUDIO_SUFFIXES = frozenset(
    {".aif", ".aifc", ".aiff", ".caf", ".flac", ".w64", ".wav"}
    | {".aac", ".m4a", ".mka", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".webm", ".wma"}
)
# What `write_atomically` leaves when it is killed.
PARTIAL_FILE_GLOB = f".{'[0-9a-f]' * 12}.part"


def audio_files(folder: Path) -> list[Path]:
    """Lists the audio files directly in a folder, by name. Hidden files and notes are passed over."""
    return sorted(
        (
            path
            for path in folder.iterdir()
            if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".") and path.is_file()
        ),
        key=lambda path: path.name,
    )


def name_as_text(path: Path) -> str:
    """Gives a file's name with any bytes that are not UTF-8 spelt out, so that it can be stored and shown."""
    return path.name.encode(errors="backslashreplace").decode().replace("\\udc", "%")


def sha256_of(path: Path) -> str:
    """Hashes a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Writes a file whole or not at all. One that can be rebuilt need not be `durable`, and is quicker."""
    with written_atomically(path, durable=durable) as file:
        file.write(data)


@contextmanager
def written_atomically(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` only once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with partial.open("x+b") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
