"""The file formats. A new one is its row here.

Its functions are named, not imported, since `status` and `--help` read this table and numpy costs 0.1 s.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from audio.containers.label import Label
from audio.records import Span

if TYPE_CHECKING:
    from audio.clip import Clip


@dataclass(frozen=True)
class FileFormat:
    """One format. Its `module` in `audio.containers` has `encode`, `labelled` and `with_points`.

    `signature` matches a file's first bytes, and `headroom_db` is what encoding may add to a peak.
    `libsndfile` names the container and, unless it is PCM, the codec.
    """

    words: str
    module: str
    signature: bytes
    headroom_db: float
    libsndfile: tuple[str, str | None]

    @property
    def is_lossless(self) -> bool:
        """Whether it keeps the samples that it is given."""
        return self.libsndfile[1] is None

    def encode(self, pieces: Sequence["Clip"], gain_db: float, setting: float) -> bytes:
        """Encodes the pieces end to end. `setting` is a lossless format's bits, or another's quality."""
        return self._call("encode", pieces, gain_db, setting)

    def labelled(self, data: bytes, label: Label) -> bytes:
        """Gives a file these points and tags in place of any that it had, and the same samples."""
        return self._call("labelled", data, label)

    def with_points(self, data: bytes, loop: Span) -> bytes:
        """Gives anybody's file these loop points, and keeps all else that it holds."""
        return self._call("with_points", data, loop)

    def _call(self, function: str, *arguments: Any) -> bytes:
        data: bytes = resolve_name(f"audio.containers.{self.module}:{function}")(*arguments)
        return data


# Lossless first: the first file stands for its track, and the others take no more gain than it did.
FORMATS = {
    # Dither and rounding to 16 bits move a peak by about a thousandth of a decibel.
    "wav": FileFormat("WAV", "riff", rb"RIFF....WAVE", 0.01, ("WAV", None)),
    "flac": FileFormat("FLAC", "flac", rb"fLaC", 0.01, ("FLAC", None)),
    # At quality 6, Vorbis raised the true peak of 17 pieces of game music by 0.3 dB at most.
    "ogg": FileFormat("Ogg Vorbis", "vorbis", rb"OggS.{24}\x01vorbis", 0.3, ("OGG", "VORBIS")),
}


def format_of(data: bytes) -> str | None:
    """Names the format that a file's first bytes show, if it is one of these."""
    return next((name for name, row in FORMATS.items() if re.match(row.signature, data, re.DOTALL)), None)
