"""Where things are in a pack."""

import difflib
import re
from pathlib import Path

from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.settings.reader import read_config
from support.errors import LoopkilnError
from support.files import audio_files

CONFIG_NAME = "pack.toml"


class Pack:
    """A pack's folder, with its pack.toml as read."""

    def __init__(self, root: Path, config: PackConfig) -> None:
        self.root, self.config, self.tracks = root, config, config.track
        self.takes = root / "takes"
        self.ledger = root / "ledger.jsonl"
        self.picks = root / "picks.json"
        self.loops = root / "loops"
        self.report = root / "report.html"
        self.releases = root / "release"

    @classmethod
    def open(cls, root: Path) -> "Pack":
        """Reads the pack in a folder, or beside a pack.toml."""
        if root.name == CONFIG_NAME and root.is_file():
            root = root.parent
        if not (root / CONFIG_NAME).is_file():
            raise LoopkilnError(f"{root} is not a pack: it has no {CONFIG_NAME}. `loopkiln init` makes one")
        return cls(root, read_config(root / CONFIG_NAME))

    def track(self, track_id: str) -> Track:
        """Finds a track by its id, in any case."""
        by_id = {track.id.lower(): track for track in self.tracks}
        if track_id.lower() not in by_id:
            close = difflib.get_close_matches(track_id.lower(), by_id, 1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Its tracks are: {', '.join(by_id)}"
            raise LoopkilnError(f"{self.root / CONFIG_NAME} has no track {track_id!r}. {advice}")
        return by_id[track_id.lower()]

    def own_file(self, field: str, typed: str) -> Path:
        """Finds a file that pack.toml names. A pack from someone else must not reach any outside it."""
        path = self.root / typed.replace("\\", "/")
        if "\0" in typed or not path.resolve().is_relative_to(self.root.resolve()):
            problem = "is outside the pack: copy the file into the pack's folder"
        elif not path.is_file():
            problem = "is not a file in the pack's folder"
        else:
            return path
        raise LoopkilnError(f"{self.root / CONFIG_NAME}: {field} = {typed!r} {problem}")

    def takes_of(self, track_id: str) -> Path:
        """Returns the folder of a track's takes."""
        return self.takes / track_id

    def take_paths(self, track_id: str) -> list[Path]:
        """Lists a track's takes by name, with take_2 before take_10."""
        paths = audio_files(folder) if (folder := self.takes_of(track_id)).is_dir() else []
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))
