"""Writes zips that are the same every time, and reads zips and folders without unpacking them."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from release.manifest import MANIFEST_NAME, StoredFile
from support.errors import LoopkilnError

MAX_FILES = 5000
MAX_TEXT_BYTES = 16 << 20
# Half an hour of 24-bit stereo, which is the most that is ever decoded, and its tags.
MAX_AUDIO_BYTES = 520_000_000
# What Finder and Explorer leave in any folder that they show or zip.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
# Python unpacks the other methods with no limit on memory.
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
UNIX = 3


class UnreadableError(LoopkilnError):
    """A zip, or one file in it, cannot be read."""


def write_zip(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """Writes a zip with nothing deflated: audio barely shrinks, and the bytes would depend on zlib."""
    with path.open("xb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in members:
                info = zipfile.ZipInfo(name)
                info.create_system, info.external_attr = UNIX, 0o100644 << 16
                archive.writestr(info, data)
        file.flush()
        os.fsync(file.fileno())


@dataclass(frozen=True)
class Bundle:
    """A zip or a folder. `prefix` is the one folder, if any, that someone wrapped everything in."""

    path: Path
    prefix: str = ""

    @classmethod
    def around_manifest(cls, path: Path) -> "Bundle":
        """Opens a zip or folder at the level of its manifest."""
        if path.is_dir():
            # Not walked, since it could be any folder at all.
            tops = {f"{entry.name}/" for entry in path.iterdir() if entry.name not in (*LITTER, "__MACOSX")}
            names = {name for top in ("", *tops) if (path / (name := top + MANIFEST_NAME)).exists()}
        else:
            names = set(cls(path).names())
            tops = {name.partition("/")[0] + "/" for name in names}
        for prefix in ["", *tops] if len(tops) == 1 else [""]:
            if prefix + MANIFEST_NAME in names:
                return cls(path, prefix)
        raise UnreadableError(f"{path} has no {MANIFEST_NAME}, so it has no claims to verify")

    def names(self) -> Counter[str]:
        """Counts each file name in it. A zip can hold one name twice."""
        if self.path.is_dir():
            found = [
                (Path(folder, name)).relative_to(self.path).as_posix()
                for folder, _, files in os.walk(self.path)
                for name in files
            ]
        else:
            with self._zip() as archive:
                found = [info.filename for info in archive.infolist() if not info.filename.endswith("/")]
        if len(found) > MAX_FILES:
            raise UnreadableError(f"{self.path} holds more than the limit of {MAX_FILES} files")
        return Counter(name.removeprefix(self.prefix) for name in found if not _is_litter(name))

    def read(self, name: str, limit_bytes: int = MAX_TEXT_BYTES) -> bytes:
        """Returns the bytes of one of `names()`."""
        if self.path.is_dir():
            path = self.path / (self.prefix + name)
            if not path.is_file():
                raise UnreadableError(f"{path} is not a plain file")
            _refuse_past(limit_bytes, path.stat().st_size, name)
            return path.read_bytes()
        with self._zip() as archive:
            info = archive.getinfo(self.prefix + name)
            _refuse_past(limit_bytes, info.file_size, name)
            if info.compress_type not in BOUNDED_METHODS:
                raise UnreadableError(f"{name} is neither stored nor deflated: unpack the zip first")
            with archive.open(info) as file:
                # With a size given, no more than that is unpacked, whatever the data holds.
                return file.read(info.file_size + 1)

    def intact(self, file: StoredFile) -> bytes | None:
        """Returns the file's bytes, if it is here and unchanged."""
        try:
            data = self.read(file.name, file.size_bytes)
        except UnreadableError:
            return None
        return data if StoredFile.of(file.name, data).sha256 == file.sha256 else None

    @contextmanager
    def _zip(self) -> Iterator[zipfile.ZipFile]:
        if not self.path.is_file():
            raise UnreadableError(f"{self.path} is neither a zip nor a folder")
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            OSError,
            RuntimeError,
            ValueError,
        ) as error:
            raise UnreadableError(f"{self.path} cannot be read as a zip ({error})") from error


def _is_litter(name: str) -> bool:
    base = name.rpartition("/")[2]
    return base in LITTER or (base.startswith("._") and name.startswith("__MACOSX/"))


def _refuse_past(limit_bytes: int, size_bytes: int, name: str) -> None:
    if size_bytes > limit_bytes:
        raise UnreadableError(f"{name} has {size_bytes} bytes, past the limit of {limit_bytes}")
