"""What the previews are called, and what plays when. Nothing heavy is imported here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from release.manifest import AudioFile, Manifest, ReleasedTrack

REEL_NAME = "preview.mp3"
VIDEO_NAME = "preview.mp4"
PLAYER_NAME = "preview.html"
TIMESTAMPS_NAME = "preview.txt"
PREVIEW_NAMES = (REEL_NAME, VIDEO_NAME, PLAYER_NAME, TIMESTAMPS_NAME)

RATE = 32_000
MP3_KBPS = (32, 40, 48, 56, 64, 80, 96)
REEL_KBPS = 96
# The page holds whole loops, which anyone can save.
PLAYER_KBPS = 64
# A loop's turn in the reel, with its wrap in the middle.
TURN_S = 16
# What the page holds of a loop's second time round.
OVERRUN_S = 1.0


@dataclass(frozen=True)
class TrackSound:
    """`source` is a zip or folder with the track's files. What is made of them waits in `folder`."""

    track: ReleasedTrack
    source: Path
    folder: Path

    @property
    def whole(self) -> Path:
        """An MP3 that runs a little past the wrap."""
        return self.folder / f"{self.track.number}.mp3"

    @property
    def excerpt(self) -> Path:
        """The samples of its turn in the reel."""
        return self.folder / f"{self.track.number}.npy"


@dataclass(frozen=True)
class Material:
    """All that a preview is made from. `sounds` have been prepared."""

    manifest: Manifest
    sounds: Sequence[TrackSound]
    own_cover: bytes | None


def previewed_file(track: ReleasedTrack) -> AudioFile:
    """The one with the intro, where there is one."""
    return max(track.files, key=lambda file: file.loop.start_frame if file.loop else 0)


def kbps_for(track: ReleasedTrack, most: int) -> int:
    """Plainly under the pack's own, even where that is a small Ogg and nothing else."""
    half = track.main.size_bytes * 8 / 1000 / track.main.measured.seconds / 2
    return max((kbps for kbps in MP3_KBPS if kbps <= min(most, half)), default=MP3_KBPS[0])


def turn_s(track: ReleasedTrack) -> int:
    """Returns how long a track plays in the reel."""
    return TURN_S if track.main.loop else min(TURN_S, math.ceil(track.main.measured.seconds) + 1)


def starts_s(manifest: Manifest) -> list[int]:
    """When each track begins in the reel."""
    return list(accumulate(map(turn_s, manifest.tracks[:-1]), initial=0))
