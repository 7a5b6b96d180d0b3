"""Whether there is any music: not only noise, one bare tone, or a moment of sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.correlation import Curve, local_peaks
from audio.features import BAND_EDGES_HZ, FLOOR
from checks.envelope import TINY, Envelope, decibels, measure_envelope, pooled
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, located
from support.errors import AudioError

SHORTEST_MUSIC_S = 0.9
# How far the level of noise strays in a band 1 Hz wide. It falls with the root of the width.
CHANCE_DB = 15
# A tick fills less than half of so many steps of 10 ms, so it leaves their median alone.
TICK_STEPS = 13
SPECTRUM_S = 0.25
MOST_WINDOWS = 48
# A partial stands this far over the median of the bins around it. Averaged noise does not.
PARTIAL_BINS = 15
PARTIAL_RATIO = 4
MOST_TONAL = 0.3
# Of the strongest partial: the weakest that counts, and the weakest that may be the tone's own pitch.
FAINT_PARTIAL = 1e-3
FUNDAMENTAL = 0.03
# The noise floor of 16 bits lies near -92 dBFS, and that of a cheap recorder near -65.
FLOOR_DBFS = -85
HISS_DBFS = -60


def no_music(loop: Playback, limits: Limits) -> Check:
    """Fails steady noise, one bare tone or a mere moment of sound. A sustained chord passes.

    The value is how much the sound changes.
    """
    whole, limit = [(loop.start_s, loop.played.seconds)], limits.no_music_change_db
    if loop.clip.seconds < SHORTEST_MUSIC_S and not loop.once:
        return located(whole, loop.clip.seconds, SHORTEST_MUSIC_S, "s", "it is too short to judge as music")
    change_db = _change_db(loop)
    sound = _steady_sound(loop.clip) if change_db < limit else None
    if sound == "noise" and loop.hints.ambience:
        return Check("not_applicable", note="it is declared to be ambience")
    if change_db < limit and not sound:
        return Check("not_applicable", note="it is a sustained chord")
    fault = (
        "it is one bare tone"
        if sound == "tone"
        else "it is only steady noise or ticks (for rain or wind, set ambience)"
    )
    return located(whole if sound else [], change_db, limit, "dB", fault)


def require_sound(take: Clip, envelope: Envelope | None = None) -> None:
    """Raises AudioError for a take at the noise floor, which a gain would only turn into loud hiss."""
    envelope = envelope or measure_envelope(take)
    level = float(decibels(pooled(envelope.total, envelope.blocks(1)).max()))
    if level < FLOOR_DBFS or (level < HISS_DBFS and _steady_sound(take) == "noise"):
        raise AudioError(f"it is silent: it holds only a noise floor, at {level:.0f} dBFS")


def _change_db(loop: Playback) -> float:
    """How far the bands that carry the sound stray from their usual levels, beyond chance.

    A slow swell of them all is left out, since a gust or a fade makes no music of noise. So are ticks.
    """
    bands = loop.features.bands
    power = np.square(bands).mean(axis=0)
    if power.sum() < 1e-4 * loop.loop_envelope.total.mean() or len(bands) < TICK_STEPS:
        return 0.0
    audible = power >= 1e-3 * power.max()
    windows = np.ascontiguousarray(sliding_window_view(bands, TICK_STEPS, axis=0)[::TICK_STEPS, audible])
    levels = np.log(np.sort(windows)[..., TICK_STEPS // 2] + FLOOR * bands.mean() + TINY)
    levels -= loop.features.averaged(levels.mean(axis=1, keepdims=True), 5)
    strays = np.abs(levels - np.median(levels, axis=0))
    strays_db = 20 / np.log(10) * np.quantile(strays, 0.8, axis=0)
    chance = CHANCE_DB**2 / np.diff(BAND_EDGES_HZ)[audible]
    return float(np.median(np.sqrt((strays_db**2 - chance).clip(0))))


def _steady_sound(clip: Clip) -> str | None:
    """What a sound that never changes is: "noise", "tone", or None for a chord."""
    spectrum = _mean_spectrum(clip.samples, min(round(SPECTRUM_S * clip.rate), clip.frames // 2))
    partials = _partials(spectrum)
    if partials.sum() < MOST_TONAL * spectrum.sum():
        return "noise"
    peaks = local_peaks(partials)
    peaks = peaks[partials[peaks] > FAINT_PARTIAL * partials.max()]
    if len(peaks) < 2:
        return "tone"
    around = spectrum[peaks[:, None] + [-1, 0, 1]]
    places, powers = peaks + (around[:, 2] - around[:, 0]) / around.sum(axis=1), around.sum(axis=1)
    multiples = places / places[powers > FUNDAMENTAL * powers.max()][0]
    is_harmonic = np.abs(multiples - multiples.round()) < 0.02 + 0.004 * multiples
    return "tone" if powers[~is_harmonic].sum() < FUNDAMENTAL * powers.sum() else None


def _mean_spectrum(samples: Samples, size: int) -> Curve:
    """Power by frequency, over windows of `size` frames spread through all channels."""
    windows = sliding_window_view(samples, size, axis=1)
    windows = windows[:, :: max(size // 2, windows.shape[1] // MOST_WINDOWS)]
    tapered = (windows - windows.mean(axis=2, keepdims=True)) * np.hanning(size)
    return np.asarray(np.square(np.abs(np.fft.rfft(tapered))).mean(axis=(0, 1)) + TINY)


def _partials(spectrum: Curve) -> Curve:
    """The bins that stand out from those on both sides, and zero for the rest. Rumble only slopes."""
    padded = np.pad(spectrum, PARTIAL_BINS, "maximum", stat_length=3)
    sides = np.median(sliding_window_view(padded, PARTIAL_BINS), axis=1)
    around = np.maximum(sides[: len(spectrum)], sides[-len(spectrum) :])
    return np.asarray(spectrum * (spectrum > PARTIAL_RATIO * around))
