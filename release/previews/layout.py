"""What the previews are called, what plays when, and where each track's pieces of them are kept."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from delivery.roles import CALM, ENDING, MIX, WITH_INTRO
from release.about import About
from release.manifest import AudioFile, Manifest, ReleasedTrack

REEL_NAME = "preview.mp3"
VIDEO_NAME = "preview.mp4"
PLAYER_NAME = "preview.html"
TIMESTAMPS_NAME = "preview.txt"
SQUARE_NAME = "cover_square.png"
PREVIEW_NAMES = (REEL_NAME, VIDEO_NAME, PLAYER_NAME, TIMESTAMPS_NAME, SQUARE_NAME)

# Raise this when a piece would come out differently, so that those on disk are made again.
PIECE_VERSION = 1
# The sample rate of every MP3.
RATE = 32_000
MP3_KBPS = (32, 40, 48, 56, 64, 80, 96)
REEL_KBPS = 96
# The page holds whole loops, which anyone can save.
PLAYER_KBPS = 64
# The reel plays this much of a loop, with its wrap in the middle.
EXCERPT_S = 16
# What the page holds of a loop's second time round, and of the loop before an ending.
OVERRUN_S = 1.0
# YouTube shows no chapters if one is shorter.
SHORTEST_CHAPTER_S = 10


@dataclass(frozen=True)
class TrackSound:
    """One track's pieces of the previews. `source` is a zip or folder with the track's files.

    Pieces are kept in `folder`, each named by a hash of all that went into it, for later versions to reuse.
    """

    track: ReleasedTrack
    source: Path
    folder: Path
    about: About
    own_cover: bytes | None

    def mp3(self, file: AudioFile) -> Path:
        """Returns the page's piece for one of `previewed_files`."""
        return self._piece(".mp3", file.sha256, file.loop, kbps_for(self.track, PLAYER_KBPS))

    @property
    def reel(self) -> Path:
        """The track's excerpt, as an MP3."""
        return self._piece(
            ".reel.mp3", previewed_files(self.track)[0].sha256, kbps_for(self.track, REEL_KBPS)
        )

    @property
    def video(self) -> Path:
        """The track's excerpt with its picture, as an MP4."""
        about, track, cover = self.about, self.track, hashlib.sha256(self.own_cover or b"").hexdigest()
        shown = about.title, about.author, about.cover_theme, about.cover_colour, track.title, track.number
        return self._piece(".mp4", self.reel.name, track.outline, cover, shown)

    @property
    def pieces(self) -> list[Path]:
        """All its pieces, made or not."""
        return [self.reel, self.video, *map(self.mp3, previewed_files(self.track))]

    def _piece(self, suffix: str, *inputs: object) -> Path:
        return self.folder / (
            hashlib.sha256(ascii((PIECE_VERSION, inputs)).encode()).hexdigest()[:24] + suffix
        )


@dataclass(frozen=True)
class Material:
    """All that a preview is made from. Every piece of the `sounds` is there."""

    manifest: Manifest
    sounds: Sequence[TrackSound]
    own_cover: bytes | None
    terms_html: str


def previewed_files(track: ReleasedTrack) -> list[AudioFile]:
    """Returns the files that the page plays. The first is the mix, with its intro if it has one."""
    format = track.main.format
    first = WITH_INTRO if track.file(format, WITH_INTRO) else track.main.role
    files = (track.file(format, role, layer) for layer in (MIX, CALM) for role in (first, ENDING))
    return [file for file in files if file]


def kbps_for(track: ReleasedTrack, most: int) -> int:
    """Returns a bit rate plainly under the pack's own, even where that is a small Ogg and nothing else."""
    half = track.main.size_bytes * 8 / 1000 / track.main.measured.seconds / 2
    return max((kbps for kbps in MP3_KBPS if kbps <= min(most, half)), default=MP3_KBPS[0])


def excerpt_s(track: ReleasedTrack) -> int:
    """Returns how long a track plays in the reel."""
    return EXCERPT_S if track.main.loop else min(EXCERPT_S, math.ceil(track.main.measured.seconds) + 1)


def chapters(tracks: Sequence[ReleasedTrack]) -> dict[int, str]:
    """Returns the title of each chapter of the reel, by its start in seconds. Short tracks share one."""
    found: dict[int, list[str]] = {}
    start_s, now_s, total_s = 0, 0, sum(map(excerpt_s, tracks))
    for track in tracks:
        if min(now_s - start_s, total_s - now_s) >= SHORTEST_CHAPTER_S:
            start_s = now_s
        found.setdefault(start_s, []).append(track.title)
        now_s += excerpt_s(track)
    return {start: " / ".join(titles) for start, titles in found.items()}
