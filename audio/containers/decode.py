"""Decodes audio files with FFmpeg, which is limited to real audio containers and to a size."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from audio.clip import Clip, Samples
from audio.containers.loop_points import stored_loop
from audio.containers.ogg import FIRST_HEADER_MARK, without_repeated_headers
from audio.containers.provenance import provenance_tags
from audio.containers.truncation import ID3_HEADER, OGG_LONGEST_PAGE, declared_frames, ends_early, id3_length
from audio.filtergraph import BLOCK_FRAMES, LAYOUTS, planes_of
from audio.records import Span
from support.errors import AudioError

# Without this list FFmpeg follows a playlist, whatever the file is named.
CONTAINERS = "wav,w64,flac,ogg,mp3,mov,aiff,matroska,aac,caf,asf"
# By default FFmpeg searches a WAV's first seconds for a hidden codec, which outlasts the decoding.
OPTIONS = {"format_whitelist": CONTAINERS, "max_probe_packets": "1"}
MAX_SAMPLES = 30 * 60 * 48_000 * 2
MIN_SECONDS = 0.1
RATES = range(8_000, 192_001)
# Codecs pad and trim by a packet or two, so a shortfall under this is no sign of damage.
SHORTFALL_S = 0.12
PCM_SHORTFALL_S = 0.002
VORBIS_LONGEST_BLOCK = 8192
MAX_AMPLITUDE = 1e6
ID3_START = re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)
CHANGES_PART_WAY = "its sample rate, channels or sample format change part-way"


@dataclass(frozen=True)
class Recording:
    """A decoded file. Tag names are in lower case.

    `points_fault` says why stored loop points cannot be followed, and `loop_points` is then None.
    `padded` is an encoder's silence at the ends, with nothing in the file to tell a player to skip it.
    """

    clip: Clip
    tags: dict[str, str]
    loop_points: Span | None = None
    points_fault: str = ""
    padded: bool = False


class _Nameless(io.BufferedReader):
    """Hides the file's name, so that FFmpeg goes by the contents alone."""

    name = "audio"


@dataclass
class _Decoder:
    """Decodes one stream, and notes any packet that is not audio, and any padding that it is told to skip."""

    stream: av.AudioStream
    container: InputContainer
    met_junk: bool = False
    skips_padding: bool = False

    def frames(self) -> Iterator[av.AudioFrame]:
        """Yields the audio. Junk may follow it, such as an MP3's padding, but may not interrupt it."""
        tag_end, is_mp3 = 0, self.container.format.name == "mp3"
        for number, packet in enumerate(self.container.demux(self.stream)):
            self.skips_padding |= not number and packet.has_sidedata("skip_samples")
            # Joined MP3s have tags between them, and a picture in one may pass for audio.
            if is_mp3 and b"ID3" in (data := bytes(packet)) and (tag := ID3_START.search(data)):
                tag_end = (packet.pos or 0) + tag.start() + id3_length(tag[0])
            if not packet.size or (tag_end and (packet.pos or 0) < tag_end):
                continue
            try:
                frames = self.stream.decode(packet)
            except av.InvalidDataError:
                frames = []
                self.met_junk |= not (is_mp3 and bytes(packet).startswith((b"TAG", b"APETAGEX")))
            if frames and self.met_junk:
                raise AudioError("the file is damaged: part of its audio cannot be decoded")
            yield from frames
        yield from self.stream.decode(None)


def decode(source: Path | bytes, *, may_be_silent: bool = False) -> Recording:
    """Decodes a file, or its bytes. Raises AudioError for anything but whole, finite, audible audio."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else _Nameless(io.FileIO(source)) as file:
            marks = provenance_tags(file)
            recording = _decode(_mended(file))
    except av.FFmpegError as error:
        raise AudioError(f"not audio that can be read, or damaged ({error.strerror})") from error
    except OSError as error:
        raise AudioError(str(error.strerror or error).lower()) from error
    except MemoryError as error:
        raise AudioError("there is not enough memory to decode it") from error
    low, high = float(recording.clip.samples.min()), float(recording.clip.samples.max())
    if not -MAX_AMPLITUDE < low <= high < MAX_AMPLITUDE:
        raise AudioError("it holds samples that are not numbers (NaN) or are far out of range")
    if low == high and not may_be_silent:
        raise AudioError("it holds only silence")
    return replace(recording, tags=marks | recording.tags)


def _mended(file: BinaryIO) -> BinaryIO:
    """Undoes two taggers' habits that FFmpeg refuses: ID3 before other formats, and headers written twice."""
    start = file.seek(id3_length(file.read(ID3_HEADER)))
    head = file.read(OGG_LONGEST_PAGE)
    file.seek(start)
    if head.startswith(b"OggS") and head.count(FIRST_HEADER_MARK) > 1:
        with suppress(struct.error):
            return io.BytesIO(without_repeated_headers(file.read()))
    return io.BytesIO(file.read()) if start and head[:4] in (b"RIFF", b"RF64", b"FORM", b"OggS") else file


def _decode(file: BinaryIO) -> Recording:
    file.seek(0)
    if not file.read(1):
        raise AudioError("the file is empty")
    if ends_early(file):
        raise AudioError("the file is truncated: it ends before its audio does")
    promised = declared_frames(file)
    file.seek(0)
    with av.open(file, "r", options=dict(OPTIONS), metadata_errors="replace") as container:
        stream = _audio_stream(container)
        rate, channels, kind = stream.sample_rate, stream.channels, container.format.name
        stated = round((stream.duration or 0) * (stream.time_base or 0) * rate)
        is_pcm = stream.codec_context.name.startswith("pcm")
        if kind == "caf" and is_pcm:
            # Its duration is that of what is left of it.
            stated = stream.frames
        if "matroska" in kind and len(container.streams) == 1:
            stated = round(((container.duration or 0) - (container.start_time or 0)) / av.time_base * rate)
        # With no length header there is only a guess from the first bit rate, and an excerpt that was
        # copied out of a FLAC keeps the length of the whole.
        if kind not in ("mp3", "aac", "flac") or promised is not None:
            _refuse_past_limit(stated, channels, rate)
        decoder = _Decoder(stream, container)
        samples = _read_samples(decoder, max(stated, 0) if stated * channels <= MAX_SAMPLES else 0)
        padded = stream.codec_context.codec.canonical_name in ("mp3", "aac") and not decoder.skips_padding
        tags = {name.lower(): text for name, text in (container.metadata | stream.metadata).items()}
    frames, ends_whole, is_mp4 = samples.shape[1], not decoder.met_junk, "mov" in kind
    states_length = (
        is_pcm or is_mp4 or kind in ("matroska,webm", "asf") or (kind == "flac" and not ends_whole)
    )
    expected = stated if states_length else promised or 0
    if frames < expected - (PCM_SHORTFALL_S if is_pcm else SHORTFALL_S) * rate:
        raise AudioError(
            f"the file is truncated: it holds {frames / rate:.1f} of its {expected / rate:.1f} s"
        )
    if kind in ("aac", "caf") and not ends_whole:
        raise AudioError("the file is truncated: it ends before its audio does")
    # FFmpeg leaves an Ogg's last block untrimmed when an empty packet follows it.
    if stated and (is_mp4 or (kind == "ogg" and frames - stated <= VORBIS_LONGEST_BLOCK)):
        frames = min(frames, stated)
    if frames < MIN_SECONDS * rate:
        raise AudioError(
            f"too short to be music: it holds {frames / rate:.3f} s of audio that can be decoded"
        )
    clip = Clip(samples[:, :frames], rate)
    try:
        return Recording(clip, tags, stored_loop(file, tags, frames, rate), padded=padded)
    except ValueError as error:
        return Recording(clip, tags, points_fault=str(error), padded=padded)


def _audio_stream(container: InputContainer) -> av.AudioStream:
    stream = next(iter(container.streams.audio), None)
    if stream is None or stream.codec_context is None:
        raise AudioError("it holds no audio that can be decoded")
    rate, channels = stream.sample_rate, stream.channels
    if not (rate and channels and stream.format):
        raise AudioError("not audio that can be read, or damaged")
    if rate not in RATES or channels not in LAYOUTS:
        raise AudioError(f"{rate} Hz, {channels} channels: the limits are 8 to 192 kHz and 8 channels")
    return stream


def _read_samples(decoder: _Decoder, stated: int) -> Samples:
    """Decodes into one array, which is copied only if the file holds more frames than it states."""
    channels, rate, frames = decoder.stream.channels, decoder.stream.sample_rate, 0
    samples = np.empty((channels, stated + rate), np.float32)
    for block in _float_blocks(decoder):
        if (block.layout.nb_channels, block.sample_rate) != (channels, rate):
            raise AudioError(CHANGES_PART_WAY)
        first, frames = frames, frames + block.samples
        _refuse_past_limit(frames, channels, rate)
        if frames > samples.shape[1]:
            filled, samples = samples[:, :first], np.empty((channels, 2 * frames), np.float32)
            samples[:, :first] = filled
            del filled
        for channel, plane in zip(samples, planes_of(block), strict=True):
            channel[first:frames] = plane
    return samples[:, :frames]


def _float_blocks(decoder: _Decoder) -> Iterator[av.AudioFrame]:
    """Yields the audio as large planar float frames, since each frame handled in Python costs time."""
    gathered, to_float = av.AudioFifo(), av.AudioResampler(format="fltp")
    for frame in decoder.frames():
        frame.pts = None
        try:
            gathered.write(frame)
        except ValueError as error:
            raise AudioError(CHANGES_PART_WAY) from error
        if gathered.samples >= BLOCK_FRAMES:
            yield from to_float.resample(gathered.read())
    yield from to_float.resample(gathered.read())


def _refuse_past_limit(frames: int, channels: int, rate: int) -> None:
    if frames * channels > MAX_SAMPLES:
        minutes = MAX_SAMPLES / channels / rate / 60
        raise AudioError(f"too long: the limit at {rate} Hz and {channels} channels is {minutes:.3g} minutes")
