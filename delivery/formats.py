"""The file formats. A new one is its row here. Nothing heavy is imported until a file is made or read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from audio.containers import comments
from audio.containers.label import Label
from audio.records import Span

if TYPE_CHECKING:
    import numpy as np

    from audio.clip import Clip


@dataclass(frozen=True)
class FileFormat:
    """`signature` matches a file's first bytes. `headroom_db` is what encoding may add to a peak.

    `libsndfile` names the container and, unless it is PCM, the codec.
    """

    words: str
    signature: bytes
    headroom_db: float
    libsndfile: tuple[str, str | None]

    @property
    def is_lossless(self) -> bool:
        return self.libsndfile[1] is None

    def encode(self, pieces: Sequence["Clip"], setting: float) -> bytes:
        """The pieces end to end. `setting` is the bits of a lossless format, and the quality of another."""
        raise NotImplementedError

    def labelled(self, data: bytes, label: Label) -> bytes:
        """With these points and tags in place of any that it had, and the same samples."""
        return self._with_comments(data, comments.labelling(label))

    def with_points(self, data: bytes, loop: Span) -> bytes:
        """Anybody's file, with all else that it holds."""
        return self._with_comments(data, comments.pointing(loop))

    def states_tempo(self, data: bytes, label: Label) -> bool:
        """Whether it holds the label's tempo and no other, as far as the format can hold one."""
        return True

    def _with_comments(self, data: bytes, edit: comments.Edit) -> bytes:
        raise NotImplementedError


class _Wav(FileFormat):
    def encode(self, pieces: Sequence["Clip"], setting: float) -> bytes:
        from audio.containers.wav import wav_of

        return wav_of(_pcm(pieces, setting), pieces[0].rate)

    def labelled(self, data: bytes, label: Label) -> bytes:
        from audio.containers import riff

        return riff.labelled(data, label)

    def with_points(self, data: bytes, loop: Span) -> bytes:
        from audio.containers import riff

        return riff.with_points(data, loop)

    def states_tempo(self, data: bytes, label: Label) -> bool:
        from audio.containers import riff

        return riff.states_tempo(data, label)


class _Flac(FileFormat):
    def encode(self, pieces: Sequence["Clip"], setting: float) -> bytes:
        from audio.containers.flac import encode_flac

        return encode_flac(_pcm(pieces, setting), pieces[0].rate)

    def _with_comments(self, data: bytes, edit: comments.Edit) -> bytes:
        from audio.containers import flac

        return flac.with_comments(data, edit)


class _Ogg(FileFormat):
    def encode(self, pieces: Sequence["Clip"], setting: float) -> bytes:
        from audio.containers.vorbis import encode_vorbis
        from delivery.conform import joined

        return encode_vorbis(joined(pieces), setting)

    def _with_comments(self, data: bytes, edit: comments.Edit) -> bytes:
        from audio.containers import ogg

        return ogg.with_comments(data, edit)


# Lossless first: the first file stands for its track, and the others take no more gain than it did.
FORMATS: dict[str, FileFormat] = {
    # Dither and rounding to 16 bits move a peak by about a thousandth of a decibel.
    "wav": _Wav("WAV", rb"RIFF....WAVE", 0.01, ("WAV", None)),
    "flac": _Flac("FLAC", rb"fLaC", 0.01, ("FLAC", None)),
    # At quality 6, Vorbis raised the true peak of 17 pieces of game music by 0.3 dB at most.
    "ogg": _Ogg("Ogg Vorbis", rb"OggS.{24}\x01vorbis", 0.3, ("OGG", "VORBIS")),
}


def format_of(data: bytes) -> str | None:
    return next((name for name, row in FORMATS.items() if re.match(row.signature, data, re.DOTALL)), None)


def _pcm(pieces: Sequence["Clip"], bits: float) -> "np.ndarray":
    """Each piece is dithered by itself, so that it has the same samples in every file."""
    import numpy as np

    from audio.containers.wav import quantised

    first, *others = (quantised(piece, int(bits)) for piece in pieces)
    return np.concatenate([first, *others]) if others else first
