"""The one rule for a track's constant gain, and the limits that move with it."""

import math
from collections.abc import Iterable
from dataclasses import replace

from audio.loudness import CEILING_DBTP, Level
from checks.table import Limits
from delivery.formats import FORMATS
from delivery.settings import LUFS_RANGE, Delivery

LEVEL_LIMITS = ("rms_min_dbfs", "rms_max_dbfs", "silence_dbfs")


def gain_db_for(level: Level, delivery: Delivery, format: str, offset_db: float = 0.0) -> float:
    """Gives the gain to the asked loudness, unless the ceiling comes first, and from there by the offset."""
    room_db = CEILING_DBTP - level.true_peak_dbtp
    plain_db = min(0 if delivery.lufs == "keep" else delivery.lufs - level.lufs, room_db)
    return round(min(plain_db + offset_db, room_db - FORMATS[format].headroom_db), 3)


def even_lufs(levels: Iterable[Level], delivery: Delivery) -> float:
    """Finds the loudness that every track can reach under the ceiling, up to the one that is asked for."""
    ceiling_dbtp = CEILING_DBTP - max(FORMATS[name].headroom_db for name in delivery.formats)
    reaches = (math.floor(10 * (level.lufs + ceiling_dbtp - level.true_peak_dbtp)) / 10 for level in levels)
    return max(LUFS_RANGE[0], min([float(delivery.lufs), *reaches]))


def moved_by(limits: Limits, shift_db: float) -> Limits:
    """Moves the limits on level, so that music which is asked to be quieter does not fail for being so."""
    moved = {name: min(0.0, max(-200.0, round(getattr(limits, name) + shift_db, 3))) for name in LEVEL_LIMITS}
    return replace(limits, **moved)  # type: ignore[arg-type]
