"""Ogg Vorbis, the same bytes every time."""

import io
from collections.abc import Sequence

import av
import numpy as np
import soundfile

from audio.clip import Clip
from audio.containers.comments import labelling, pointing
from audio.containers.label import Label
from audio.containers.ogg import with_comments
from audio.records import Span

# One large write overflows libsndfile's stack.
WRITE_FRAMES = 8192
# Where Vorbis puts the channels that FFmpeg orders otherwise (Vorbis I specification, 4.3.9).
CHANNEL_ORDER = {
    3: (0, 2, 1),
    5: (0, 2, 1, 3, 4),
    6: (0, 2, 1, 4, 5, 3),
    7: (0, 2, 1, 5, 6, 4, 3),
    8: (0, 2, 1, 6, 7, 4, 5, 3),
}


def encode(pieces: Sequence[Clip], gain_db: float, quality: float) -> bytes:
    """Encodes the pieces end to end. `quality` runs from 0 to 10, as oggenc's does."""
    clip = Clip(np.concatenate([piece.samples for piece in pieces], axis=1), pieces[0].rate).with_gain(
        gain_db
    )
    order = list(CHANNEL_ORDER.get(clip.channels, range(clip.channels)))
    encoded = io.BytesIO()
    with soundfile.SoundFile(
        encoded, "w", clip.rate, clip.channels, "VORBIS", format="OGG", compression_level=1 - quality / 10
    ) as file:
        for first in range(0, clip.frames, WRITE_FRAMES):
            file.write(np.ascontiguousarray(clip.samples[order, first : first + WRITE_FRAMES].T))
    # FFmpeg misreads the length of a stream that fits in one page, and its own pages last a second.
    return _repaged(encoded.getvalue(), page_s=min(1, clip.seconds / 1.25))


def labelled(ogg: bytes, label: Label) -> bytes:
    """Replaces the file's loop points and tags."""
    return with_comments(ogg, labelling(label))


def with_points(ogg: bytes, loop: Span) -> bytes:
    """Replaces the file's loop points, and nothing else."""
    return with_comments(ogg, pointing(loop))


def _repaged(ogg: bytes, page_s: float) -> bytes:
    """The same packets, without the random serial number that libsndfile gives each stream."""
    options = {"fflags": "+bitexact", "page_duration": str(round(page_s * 1e6))}
    result = io.BytesIO()
    with (
        av.open(io.BytesIO(ogg), "r", format="ogg") as source,
        av.open(result, "w", format="ogg", options=options) as target,
    ):
        stream = target.add_stream_from_template(source.streams.audio[0])
        stream.metadata.clear()
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                target.mux(packet)
    return result.getvalue()
