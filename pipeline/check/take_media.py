"""What the page needs of a take beside its loop. It is made for every take, so it has to cost little."""

import io
import wave
from pathlib import Path

import numpy as np
from PIL import Image

from audio.clip import Clip
from audio.correlation import spectra
from pipeline.pack.results import LoopFiles
from support.files import write_atomically

WRAP_SIDE_S = 3.0
WAVEFORM_COLUMNS = 240
SPECTROGRAM_SIZE = (160, 64)
SPECTROGRAM_HZ = (60, 12_000)
SPECTROGRAM_RANGE_DB = 56
WINDOW_S = 0.043
# One colour at sixteen opacities, so that the picture suits a light page and a dark one.
INK, SHADES = (226, 104, 36), 16


def write_take_media(files: LoopFiles, take: Clip, loop: Clip) -> None:
    """Writes the wrap's sound and picture, and the take's levels. The loop's file must be there."""
    write_atomically(files.wrap_audio, wrap_wav(files.loop), durable=False)
    write_atomically(files.wrap_picture, wrap_spectrogram_png(loop), durable=False)
    write_atomically(files.waveform, levels(take), durable=False)


def wrap_wav(loop_path: Path) -> bytes:
    """Joins the loop's end to its start, for a page on disk, which cannot repeat a file with no gap."""
    joined = io.BytesIO()
    with loop_path.open("rb") as file, wave.open(file) as loop, wave.open(joined, "wb") as wrap:
        wrap.setparams(loop.getparams())
        side = min(round(WRAP_SIDE_S * loop.getframerate()), loop.getnframes())
        for first in (loop.getnframes() - side, 0):
            loop.setpos(first)
            wrap.writeframes(loop.readframes(side))
    return joined.getvalue()


def wrap_spectrogram_png(loop: Clip) -> bytes:
    """Draws the spectrogram of the seconds on each side of the wrap."""
    width, height = SPECTROGRAM_SIZE
    size = 1 << round(np.log2(WINDOW_S * loop.rate))
    side = min(round(WRAP_SIDE_S * loop.rate), loop.frames)
    wrap = Clip(np.concatenate([loop.samples[:, -side:], loop.samples[:, :side]], axis=1), loop.rate)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(wrap.mono(), size // 2, "reflect"), size)
    columns = windows[np.linspace(0, 2 * side, width).astype(int)]
    power = np.abs(spectra(columns * np.hanning(size).astype(np.float32))) ** 2
    hertz = np.geomspace(SPECTROGRAM_HZ[0], min(SPECTROGRAM_HZ[1], 0.49 * loop.rate), height + 1)
    rows = np.add.reduceat(power, np.round(hertz * size / loop.rate).astype(int), axis=1)[:, :-1]
    level_db = 10 * np.log10(rows.T[::-1] + 1e-12)
    heat = np.clip(1 + (level_db - level_db.max()) / SPECTROGRAM_RANGE_DB, 0, 1) ** 2
    image = Image.fromarray(np.rint((SHADES - 1) * heat).astype(np.uint8))
    image.putpalette([part for shade in range(SHADES) for part in (*INK, 17 * shade)], "RGBA")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def levels(take: Clip) -> bytes:
    """Returns the take's RMS level from start to end, a byte for each column, where 255 is the loudest."""
    count = min(WAVEFORM_COLUMNS, take.frames)
    columns = take.samples[:, : take.frames // count * count].reshape(take.channels, count, -1)
    level = np.sqrt(np.vecdot(columns, columns).sum(axis=0))
    return bytes(np.rint(255 * level / (level.max() + 1e-9)).astype(np.uint8))
