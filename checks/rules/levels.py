"""The seven file checks that need no beat. The eighth, `length`, is in its own module."""

import numpy as np

from audio.clip import Samples, amplitude_to_db
from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, judged

SILENCE_WINDOW_S = 0.05
EDGE_S = 0.5
SUMMED_AT_ONCE = 1 << 16
# The largest positive 16-bit sample.
FULL_SCALE = 32767 / 32768


def silence(loop: Playback, limits: Limits) -> Check:
    size = min(round(SILENCE_WINDOW_S * loop.clip.rate), loop.clip.frames)
    windows = loop.clip.samples[:, : loop.clip.frames // size * size].reshape(loop.clip.channels, -1, size)
    power = np.vecdot(windows, windows).mean(axis=0) / size
    share = float(np.mean(power < 10 ** (limits.silence_dbfs / 10)))
    return judged(
        share <= limits.silence_share, share, limits.silence_share, "", f"{share:.0%} of it is silent"
    )


def peak(loop: Playback, limits: Limits) -> Check:
    level = amplitude_to_db(loop.peak)
    return judged(level <= limits.peak_dbfs, level, limits.peak_dbfs, "dBFS", "it peaks too near full scale")


def clipping(loop: Playback, limits: Limits) -> Check:
    """The value is the longest run at full scale, and the limit the longest that passes."""
    run = 0
    if loop.peak >= FULL_SCALE:
        run = max(
            _longest_run(sign * channel >= FULL_SCALE) for channel in loop.played.samples for sign in (1, -1)
        )
    longest = limits.clipping_run - 1
    return judged(run <= longest, run, longest, "samples", f"{run} samples in a row are at full scale")


def rms(loop: Playback, limits: Limits) -> Check:
    level, low, high = _rms_dbfs(loop.clip.samples), limits.rms_min_dbfs, limits.rms_max_dbfs
    fault = "it is too quiet" if level < low else "it is too loud"
    return judged(low <= level <= high, level, (low, high), "dBFS", fault)


def dc_offset(loop: Playback, limits: Limits) -> Check:
    offset = max(abs(float(channel.mean())) for channel in loop.clip.samples)
    return judged(offset <= limits.dc_offset, offset, limits.dc_offset, "", "its waveform sits off centre")


def edge_levels(loop: Playback, limits: Limits) -> Check:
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
    jump = float(np.abs(loop.clip.samples[:, 0] - loop.clip.samples[:, -1]).max())
    passes = np.float32(jump) <= np.float32(limits.seam_jump)
    return judged(
        bool(passes), jump, limits.seam_jump, "", "the waveform steps from its last sample to its first"
    )


def _rms_dbfs(samples: Samples) -> float:
    energy = sum(float(np.vecdot(part, part).sum(dtype=np.float64)) for part in _pieces(samples))
    return amplitude_to_db((energy / samples.size) ** 0.5)


def _pieces(samples: Samples) -> list[Samples]:
    """Short enough to sum in single precision."""
    return np.array_split(samples, 1 + samples.shape[1] // SUMMED_AT_ONCE, axis=1)


def _longest_run(flags: np.ndarray) -> int:
    """Round the wrap too, since that is how the file plays."""
    if flags.all():
        return len(flags)
    edges = np.flatnonzero(np.diff(np.roll(flags, -int(flags.argmin())), append=False))
    return int((edges[1::2] - edges[::2]).max(initial=0))
