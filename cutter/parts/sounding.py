"""Finds where a take sounds and where it is silent, for trimming its parts."""

import numpy as np

from audio.clip import Clip, Samples
from audio.records import Span

BLOCK_S = 0.005
# Under the take's loud moments by this much, nothing is heard beside them.
SILENT_DB = -60
# A take that is louder than this at its last frame was stopped in mid-music.
DIED_AWAY_DB = -25
LAST_S = 0.1
# A longer silence before the music is trimmed, down to the second length.
LONGEST_LEAD_S = 1.0
TRIMMED_LEAD_S = 0.05


class Sounding:
    """A take's level over time. `level_db` has a value for each `block` of frames; loud moments are 0."""

    def __init__(self, take: Clip) -> None:
        self.rate, self.frames, self.block = take.rate, take.frames, round(BLOCK_S * take.rate)
        blocks = take.samples[:, : take.frames // self.block * self.block].reshape(
            take.channels, -1, self.block
        )
        sums = blocks.sum(axis=2)
        means = sums.mean(axis=1, keepdims=True) / self.block
        # The power about each channel's mean, multiplied out so that the take is not copied.
        power = (np.vecdot(blocks, blocks) - means * (2 * sums - self.block * means)).sum(axis=0).clip(1e-20)
        loud = np.percentile(power[power >= 1e-4 * power.max()], 95)
        self.level_db: Samples = 10 * np.log10(power / loud)

    @property
    def opening_frame(self) -> int:
        """Where an intro opens: at the first frame, or just ahead of the music if that comes late."""
        music = int((self.level_db > SILENT_DB).argmax()) * self.block
        return music - round(TRIMMED_LEAD_S * self.rate) if music > LONGEST_LEAD_S * self.rate else 0

    def stretch(self, first_frame: int, *, rest_s: float, over_db: float = SILENT_DB) -> Span | None:
        """Returns the span from the first sound at or after `first_frame`, up to a silence over `rest_s`."""
        first = first_frame // self.block
        loud = first + np.flatnonzero(self.level_db[first:] > over_db)
        if not loud.size:
            return None
        last = int(loud[np.argmax(np.diff(loud, append=np.inf) > rest_s / BLOCK_S)]) + 1
        return Span(
            int(loud[0]) * self.block, self.frames if last == len(self.level_db) else last * self.block
        )

    def before_db(self, frame: int) -> float:
        """Returns the level of the last moments before `frame`."""
        end = frame // self.block
        return float(self.level_db[max(0, end - round(LAST_S / BLOCK_S)) : end].max(initial=-200))

    def stops_dead_at(self, frame: int) -> bool:
        """Whether the take ends at that frame, in mid-music."""
        return frame == self.frames and self.before_db(frame) > DIED_AWAY_DB
