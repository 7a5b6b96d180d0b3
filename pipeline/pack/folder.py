"""Where things are in a pack."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path

from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.settings.reader import read_config
from support.errors import LoopkilnError
from support.files import audio_files

CONFIG_NAME = "pack.toml"


@dataclass(frozen=True)
class Pack:
    root: Path
    config: PackConfig

    @classmethod
    def open(cls, root: Path) -> "Pack":
        if root.name == CONFIG_NAME and root.is_file():
            root = root.parent
        if not (root / CONFIG_NAME).is_file():
            raise LoopkilnError(f"{root} is not a pack: it has no {CONFIG_NAME}. `loopkiln init` makes one")
        return cls(root, read_config(root / CONFIG_NAME))

    @property
    def tracks(self) -> tuple[Track, ...]:
        return self.config.track

    def track(self, track_id: str) -> Track:
        by_id = {track.id.lower(): track for track in self.tracks}
        if track_id.lower() not in by_id:
            close = difflib.get_close_matches(track_id.lower(), by_id, 1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Its tracks are: {', '.join(by_id)}"
            raise LoopkilnError(f"{self.root / CONFIG_NAME} has no track {track_id!r}. {advice}")
        return by_id[track_id.lower()]

    def takes_of(self, track_id: str) -> Path:
        return self.takes / track_id

    def take_paths(self, track_id: str) -> list[Path]:
        """First to last: by name, with numbers in their own order."""
        paths = audio_files(folder) if (folder := self.takes_of(track_id)).is_dir() else []
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))

    @property
    def takes(self) -> Path:
        return self.root / "takes"

    @property
    def ledger(self) -> Path:
        return self.root / "ledger.jsonl"

    @property
    def picks(self) -> Path:
        return self.root / "picks.json"

    @property
    def loops(self) -> Path:
        return self.root / "loops"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def releases(self) -> Path:
        return self.root / "release"
