"""File hashes, remembered until a file's size, times or inode change."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from pipeline.pack.folder import Pack
from support.files import name_as_text, sha256_of, write_atomically


def stamp_of(path: Path) -> str:
    """Returns text that changes whenever the file may have."""
    stat = path.stat()
    facts = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
    return f"{path.parent.name}/{name_as_text(path)} {facts}"


class Hashes:
    """The hashes of a pack's files, which loops/hashes.json keeps from one run to the next."""

    def __init__(self, pack: Pack) -> None:
        self._path = pack.loops / "hashes.json"
        try:
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except (OSError, msgspec.DecodeError):
            self._saved = {}
        self._seen: dict[str, str] = {}

    def of(self, path: Path) -> str | None:
        """Returns the file's hash, or None where it is absent or cannot be read."""
        try:
            stamp = stamp_of(path)
            if stamp not in self._seen:
                self._seen[stamp] = self._saved.get(stamp) or sha256_of(path)
        except OSError:
            return None
        return self._seen[stamp]

    def read_ahead(self, paths: Iterable[Path]) -> None:
        """Hashes files several at a time, so that `of` then has them."""
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(self.of, paths))

    def save(self) -> None:
        """Stores the hashes that were asked for. The caller holds the pack's lock."""
        if self._seen != self._saved:
            write_atomically(self._path, msgspec.json.encode(self._seen), durable=False)
            self._saved = dict(self._seen)
