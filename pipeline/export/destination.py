"""Changes the files in a game's folder, and never one that somebody else has written or edited."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from delivery.engines import godot_import
from support.files import AUDIO_SUFFIXES, write_atomically


@dataclass
class Destination:
    """The folder. `digests` are of our files as we wrote them, and are kept up to date."""

    path: Path
    digests: dict[str, str]
    force: bool = False
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Edited files that are left as they are, though there is nothing newer to put in their place.
    edited: set[str] = field(default_factory=set)

    def lacks(self, names: Iterable[str]) -> bool:
        """Tells whether any of these files of ours is missing, or has an edit that `force` is to undo."""
        changed = {name: found for name in names if (found := self._found(name)) != self.digests.get(name)}
        self.edited |= {name for name, found in changed.items() if found and not self.force}
        return not self.edited.issuperset(changed)

    def write(self, files: Mapping[str, bytes]) -> list[str]:
        """Writes those that differ. If any would replace an edit, it writes none, and returns their names."""
        new = {name: _digest(name, data) for name, data in files.items()}
        differing = {name: found for name in files if (found := self._found(name)) != new[name]}
        edited = [name for name, found in differing.items() if not (self.force or self._is_ours(name, found))]
        if in_the_way := [name for name in edited if new[name] != self.digests.get(name)]:
            return in_the_way
        for name in (name for name in differing if name not in edited):
            path, data = self.path / name, files[name]
            if name.endswith(godot_import.SUFFIX) and path.exists():
                data = godot_import.renewed(path.read_bytes(), data.decode())
            write_atomically(path, data, durable=False)
            self.written.append(name)
        self.edited.update(edited)
        self.digests |= new
        return []

    def remove(self, name: str) -> None:
        """Removes a file that we wrote. One that was edited stays, as does the sidecar of one that stays."""
        path, found = self.path / name, self._found(name)
        if name not in self.digests or (path.suffix == godot_import.SUFFIX and path.with_suffix("").exists()):
            return
        if found and (self.force or found == self.digests[name]):
            path.unlink()
            self.removed.append(name)
        elif found:
            self.edited.add(name)
        del self.digests[name]

    def _is_ours(self, name: str, found: str | None) -> bool:
        """Godot makes a sidecar for any file that has none, so that one is no edit."""
        is_godots = name.endswith(godot_import.SUFFIX) and name not in self.digests
        return is_godots or found in (None, self.digests.get(name))

    def _found(self, name: str) -> str | None:
        path = self.path / name
        return _digest(name, path.read_bytes()) if path.exists() else None


def _digest(name: str, data: bytes) -> str:
    """What Godot adds to a sidecar is no edit, and nor are the line ends that version control changes."""
    if name.endswith(godot_import.SUFFIX):
        data = repr(godot_import.own_settings(data.decode(errors="replace"))).encode()
    elif Path(name).suffix not in AUDIO_SUFFIXES:
        data = data.replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()
