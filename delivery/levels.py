"""The one constant gain of a track."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from audio.loudness import CEILING_DBTP, Level
from delivery.formats import FORMATS


@dataclass(frozen=True)
class Levelling:
    lufs: float | Literal["keep"]
    offset_db: float = 0.0

    def gain_db(self, level: Level, format: str) -> float:
        """To the loudness unless the ceiling comes first, and from there by the offset."""
        room_db = CEILING_DBTP - level.true_peak_dbtp
        plain_db = min(0 if self.lufs == "keep" else self.lufs - level.lufs, room_db)
        return round(min(plain_db + self.offset_db, room_db - FORMATS[format].headroom_db), 3)


def even_lufs(levels: Iterable[Level], lufs: float, formats: Iterable[str]) -> float:
    """The loudness that all of them can reach under the ceiling, in every format, up to `lufs`."""
    ceiling_dbtp = CEILING_DBTP - max(FORMATS[name].headroom_db for name in formats)
    reaches = (level.lufs + ceiling_dbtp - level.true_peak_dbtp for level in levels)
    return min([lufs, *(math.floor(10 * reach) / 10 for reach in reaches)])
