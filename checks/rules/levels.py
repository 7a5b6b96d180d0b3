"""The seven file checks that need no beat. The eighth, `length`, is in its own module."""

import numpy as np

from audio.clip import Samples, amplitude_to_db
from checks.envelope import runs
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, judged

SILENCE_WINDOW_S = 0.05
EDGE_S = 0.5
SUMMED_AT_ONCE = 1 << 16
# The largest positive 16-bit sample.
FULL_SCALE = 32767 / 32768


def silence(loop: Playback, limits: Limits) -> Check:
    """Limits the share of the loop that is silent."""
    size = min(round(SILENCE_WINDOW_S * loop.clip.rate), loop.clip.frames)
    windows = loop.clip.samples[:, : loop.clip.frames // size * size].reshape(loop.clip.channels, -1, size)
    power = np.vecdot(windows, windows).mean(axis=0) / size
    share = float(np.mean(power < 10 ** (limits.silence_dbfs / 10)))
    return judged(
        share <= limits.silence_share, share, limits.silence_share, "", f"{share:.0%} of it is silent"
    )


def peak(loop: Playback, limits: Limits) -> Check:
    """Limits the highest sample of the intro and the loop."""
    level = amplitude_to_db(loop.peak)
    return judged(level <= limits.peak_dbfs, level, limits.peak_dbfs, "dBFS", "it peaks too near full scale")


def clipping(loop: Playback, limits: Limits) -> Check:
    """Fails a run of samples at full scale. The limit is the longest run that passes."""
    run = 0
    if loop.peak >= FULL_SCALE:
        run = max(
            _longest_run(sign * channel >= FULL_SCALE) for channel in loop.played.samples for sign in (1, -1)
        )
    longest = limits.clipping_run - 1
    return judged(run <= longest, run, longest, "samples", f"{run} samples in a row are at full scale")


def rms(loop: Playback, limits: Limits) -> Check:
    """Keeps the loop's RMS level within a range."""
    level, low, high = _rms_dbfs(loop.clip.samples), limits.rms_min_dbfs, limits.rms_max_dbfs
    fault = "it is too quiet" if level < low else "it is too loud"
    return judged(low <= level <= high, level, (low, high), "dBFS", fault)


def dc_offset(loop: Playback, limits: Limits) -> Check:
    """Limits how far any channel's mean lies from zero."""
    offset = max(abs(float(channel.mean())) for channel in loop.clip.samples)
    return judged(offset <= limits.dc_offset, offset, limits.dc_offset, "", "its waveform sits off centre")


def edge_levels(loop: Playback, limits: Limits) -> Check:
    """Fails a loop whose first and last half second differ in level, or either of which is silent."""
    size = round(EDGE_S * loop.clip.rate)
    first, last = _rms_dbfs(loop.clip.samples[:, :size]), _rms_dbfs(loop.clip.samples[:, -size:])
    step, silent = abs(first - last), min(first, last) < limits.silence_dbfs
    fault = (
        "it starts or ends in silence" if silent else f"its start and end differ in level by {step:.1f} dB"
    )
    passes = not silent and step <= limits.edge_levels_db
    return judged(
        passes, step, limits.edge_levels_db, "dB", fault, first_dbfs=round(first, 2), last_dbfs=round(last, 2)
    )


def seam_jump(loop: Playback, limits: Limits) -> Check:
    """Limits the step from the loop's last sample to its first, in each channel."""
    jump = float(np.abs(loop.clip.samples[:, 0] - loop.clip.samples[:, -1]).max())
    passes = np.float32(jump) <= np.float32(limits.seam_jump)
    return judged(
        bool(passes), jump, limits.seam_jump, "", "the waveform steps from its last sample to its first"
    )


def _rms_dbfs(samples: Samples) -> float:
    # Each piece is short enough to sum in single precision.
    pieces = np.array_split(samples, 1 + samples.shape[1] // SUMMED_AT_ONCE, axis=1)
    energy = sum(float(np.vecdot(piece, piece).sum(dtype=np.float64)) for piece in pieces)
    return amplitude_to_db((energy / samples.size) ** 0.5)


def _longest_run(flags: np.ndarray) -> int:
    """The most true values in a row, counting round the wrap, since that is how the file plays."""
    firsts, ends = runs(np.roll(flags, -int(flags.argmin())))
    return int((ends - firsts).max(initial=0))
