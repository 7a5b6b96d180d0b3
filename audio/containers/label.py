"""What a file says of itself: its loop points, tempo and tags. Nothing heavy is imported here."""

import re
from dataclasses import dataclass

from audio.records import Pulse, Span


@dataclass(frozen=True)
class Tags:
    """A file's text tags. Empty ones are left out. `software` is short and ours: see `comments`."""

    title: str = ""
    artist: str = ""
    licence: str = ""
    software: str = "loopkiln"
    copyright: str = ""
    comment: str = ""

    @property
    def terms(self) -> str:
        """The copyright and the licence together, for formats that have one tag for both."""
        return "; ".join(filter(None, (self.copyright, self.licence)))


@dataclass(frozen=True)
class Label:
    """All that a file says of itself.

    `loop` is None in a file that plays once. `pulse` is given only if the whole file is bars of it.
    """

    tags: Tags
    loop: Span | None = None
    pulse: Pulse | None = None


def label_for(tags: Tags, loop: Span | None, bar_pulse: Pulse | None) -> Label:
    """Makes a file's label. One with an intro gets no tempo: engines count beats from the first frame."""
    return Label(tags, loop, bar_pulse if loop and not loop.start_frame else None)


def one_line(text: str) -> str:
    """Flattens text to one line, without the lone surrogates that stand for undecodable bytes."""
    return re.sub(r"[\x00-\x20\x7f\ud800-\udfff]+", " ", text).strip()
