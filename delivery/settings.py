"""How music is delivered: its parts, level and formats. The `[delivery]` table, and the options of `cut`."""

from dataclasses import dataclass
from typing import Literal

from delivery.formats import FORMATS

LUFS_RANGE = (-40, -5)
RATE_RANGE = (8_000, 192_000)
# Coding noise differs at a file's two ends, which can be a click in very smooth music.
HIGHER_QUALITIES = (8, 10)


@dataclass(frozen=True)
class Delivery:
    """The files that are wanted of a track, and their level and encoding.

    `split` brings the intro and the ending unless they are False. With no `rate`, they keep the take's.
    """

    intro: bool | None = None
    ending: bool | None = None
    split: bool = False
    lufs: float | Literal["keep"] = -14.0
    even_levels: bool = False
    formats: tuple[str, ...] = ("wav", "ogg")
    rate: int | None = 48_000
    bits: int = 16
    ogg_quality: float = 6.0
    plain_names: bool = False
    calm: bool = False
    full: bool = False

    def __post_init__(self) -> None:
        if self.lufs != "keep" and not LUFS_RANGE[0] <= self.lufs <= LUFS_RANGE[1]:
            raise ValueError(
                f"lufs must be from {LUFS_RANGE[0]} to {LUFS_RANGE[1]}, or keep, not {self.lufs:g}"
            )
        if self.lufs == "keep" and self.even_levels:
            raise ValueError("levels cannot be both kept and made even")
        if self.rate is not None and not RATE_RANGE[0] <= self.rate <= RATE_RANGE[1]:
            raise ValueError(f"rate must be from {RATE_RANGE[0]} to {RATE_RANGE[1]} Hz, not {self.rate}")
        if self.bits not in (16, 24):
            raise ValueError(f"bits must be 16 or 24, not {self.bits}")
        if not 0 <= self.ogg_quality <= 10:
            raise ValueError(f"the Ogg quality must be from 0 to 10, not {self.ogg_quality:g}")
        given = {name.lower().lstrip(".") for name in self.formats}
        if not given or given - FORMATS.keys():
            raise ValueError(f"formats must be some of {', '.join(FORMATS)}, not {list(self.formats)}")
        object.__setattr__(self, "formats", tuple(name for name in FORMATS if name in given))

    def settings_for(self, format: str) -> tuple[float, ...]:
        """Lists the bits or qualities to encode at. A file that fails a check is tried at the next."""
        if FORMATS[format].is_lossless:
            return (self.bits,)
        return self.ogg_quality, *(quality for quality in HIGHER_QUALITIES if quality > self.ogg_quality)

    def encoding_of(self, format: str) -> tuple[object, ...]:
        """Gives all that bears on a file's samples, but for the level."""
        return format, self.rate, self.settings_for(format)[0]

    def is_as_auditioned(self, take_rate: int) -> bool:
        """Says whether its WAV files are encoded as those in which a cut is first checked."""
        return self.bits == AUDITION.bits and self.rate in (None, take_rate)


# How a cut is finished to be judged and listened to, so that the choice of cut never hangs on its delivery.
AUDITION = Delivery(formats=("wav",), rate=None)
