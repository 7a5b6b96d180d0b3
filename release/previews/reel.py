"""Joins the tracks' pieces into the reel and its video, by copying packets: nothing is encoded again."""

from fractions import Fraction
from pathlib import Path

import av

from audio.containers.label import one_line
from release.previews.layout import Material, excerpt_s

MP3_OPTIONS = {"id3v2_version": "3"}
# YouTube asks for the index at the front, and for no edit lists.
MP4_OPTIONS = {"movflags": "+faststart+negative_cts_offsets", "use_editlist": "0"}


def write_reel(path: Path, material: Material) -> None:
    """Writes the reel as an MP3."""
    _join(path, [sound.reel for sound in material.sounds], material, MP3_OPTIONS)


def write_video(path: Path, material: Material) -> None:
    """Writes the reel as a video."""
    _join(path, [sound.video for sound in material.sounds], material, MP4_OPTIONS)


def _join(path: Path, pieces: list[Path], material: Material, options: dict[str, str]) -> None:
    """Sound comes in whole packets, so those past a piece's end, which are silent, are dropped."""
    about, end_s, written_s = material.manifest.about, 0, [Fraction(0), Fraction(0)]
    # By whole paths, since FFmpeg would take a relative name with a colon in it for a protocol.
    with av.open(str(path.absolute()), "w", options={"fflags": "+bitexact", **options}) as joined:
        joined.metadata.update(title=one_line(f"{about.title} (preview)"), artist=one_line(about.author))
        for piece, track in zip(pieces, material.manifest.tracks, strict=True):
            start_s, end_s = end_s, end_s + excerpt_s(track)
            with av.open(str(piece.absolute())) as source:
                for stream in () if joined.streams else source.streams:
                    joined.add_stream_from_template(stream)
                for packet in source.demux():
                    if not (packet.size and packet.pts is not None and packet.dts is not None):
                        continue
                    index, tick_s = packet.stream.index, packet.time_base
                    if not isinstance(packet.stream, av.AudioStream):
                        shift = round(start_s / tick_s)
                    elif written_s[index] < end_s:
                        shift = round(written_s[index] / tick_s) - packet.pts
                        written_s[index] += Fraction(packet.stream.frame_size, packet.stream.rate)
                    else:
                        continue
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = joined.streams[index]
                    joined.mux(packet)
