"""Correlation by FFT, and the positions of a curve's peaks between its samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audio.clip import Samples

Curve = NDArray[np.float64]

COLUMNS_AT_ONCE = 20
PIECE_PLACES = 8


def lagged_sums(rows: Samples, fineness: int = 1) -> Curve:
    """Returns the autocorrelation of the rows, summed over the columns.

    Entry L sums the products of all rows that lie L / fineness apart. Nothing wraps round.
    """
    size = _fast_size(2 * len(rows))
    power = np.zeros(size // 2 + 1)
    for first in range(0, rows.shape[1], COLUMNS_AT_ONCE):
        columns = _filled(rows.T[first : first + COLUMNS_AT_ONCE], size)
        power += np.square(np.abs(spectra(columns))).sum(axis=0)
    return np.asarray(fineness * size * np.fft.irfft(power, fineness * size)[: fineness * len(rows)])


def sliding_products(longer: Samples, shorter: Samples) -> Samples:
    """Returns the cross-correlation, summed over the rows, wherever the shorter lies within the longer."""
    places = longer.shape[1] - shorter.shape[1] + 1
    # With few places, the rows are broken into pieces, since many short transforms beat one long one.
    size = _fast_size(min(longer.shape[1], PIECE_PLACES * places))
    step = size - places + 1
    filled = -(-shorter.shape[1] // step) * step
    windows = sliding_window_view(_filled(longer, filled + places - 1), size, axis=1)
    long = windows[:, ::step].reshape(-1, size)
    short = _filled(_filled(shorter, filled).reshape(-1, step), size)
    return np.asarray(size * np.fft.irfft((spectra(long) * spectra(short).conj()).sum(axis=0), size)[:places])


def spectra(rows: np.ndarray) -> np.ndarray:
    """Returns each row's spectrum. With no `norm`, numpy would work in double precision, which is slower."""
    return np.fft.rfft(rows, norm="ortho")


def _fast_size(least: int) -> int:
    return min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 45, 75))


def _filled(rows: Samples, size: int) -> Samples:
    """Pads the rows with zeros. numpy transforms several rows at once only if it need not pad them itself."""
    filled = np.zeros((len(rows), size), rows.dtype)
    filled[:, : rows.shape[1]] = rows
    return filled


def correlation_by_lag(sums: Curve) -> Curve:
    """Scales `lagged_sums` to correlations: 1 at lag 0, and not fading as the pairs grow fewer."""
    means = sums / np.arange(len(sums), 0, -1)
    return np.asarray(means / (means[0] + 1e-12))


def at(curve: np.ndarray, positions: np.ndarray | float) -> Curve:
    """Reads the curve at fractional positions, by linear interpolation."""
    return np.asarray(np.interp(positions, np.arange(len(curve)), curve))


def peak_position(curve: np.ndarray, index: int | None = None) -> float:
    """Returns the top of the parabola through a peak, by default the highest, and its two neighbours."""
    index = int(curve.argmax()) if index is None else index
    if not 0 < index < len(curve) - 1:
        return float(index)
    before, top, after = (float(value) for value in curve[index - 1 : index + 2])
    bend = before - 2 * top + after
    return index + (min(max((before - after) / (2 * bend), -0.5), 0.5) if bend < 0 else 0.0)


def local_peaks(curve: np.ndarray) -> NDArray[np.int64]:
    """Returns the index of each value that is higher than its neighbours."""
    return np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
