"""Decides whether all of a file's music is a loop already: whether its end was made to run into its start."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audio.clip import Clip, Samples
from audio.rhythm.timing import off_whole_s
from checks.playback import Playback
from checks.suite import run_checks
from checks.table import Limits
from checks.verdict import blocking
from cutter.existing.trim import ways_to_trim
from cutter.records import SHORTEST_LOOP_S, Cut
from cutter.render import render_loop
from cutter.score import wrap_checks
from cutter.take import AnalysedTake

# A loop may end on a dying note, but a fade-out or a fade-in goes deeper than this.
LOOP_EDGE_DB = 15
SEAM_S = 0.02
# Shares of the RMS level: a first sample that counts as zero, and an end that has been faded out.
AT_REST = 0.15
FADED = 0.03
# Each sample is predicted from so many before it. The waveform breaks at the wrap if the error there is
# so many times the power of the largest errors around it: game loops lie under 1.6, and excerpts over 2.5.
PREDICTOR_ORDER = 8
BREAK = 2.0
# How uneven the wrap may be, where 1 is the most that a searched cut should be. A composer may go further,
# so the better the evidence that the wrap was meant, the more is allowed.
UNEVEN_IF_UNBROKEN = 2.5
UNEVEN_IF_BOUNCED = 1.75
UNEVEN_OTHERWISE = 1.2
# No game loop was found to drop from a full band to a thin one by more than this.
UNEVEN_IN_A_BAND = 1.4


def whole_loop(take: AnalysedTake, limits: Limits) -> tuple[Cut, Playback] | None:
    """Returns the cut that keeps all the music, and its loop, if that was made to loop and plays round."""
    for cut in dict.fromkeys(ways_to_trim(take)):
        if cut.frames >= max(SHORTEST_LOOP_S * take.clip.rate, cut.tail_frames + 1) and _may_be_in_time(
            take, cut
        ):
            loop = Playback(render_loop(take.clip, cut))
            if (
                _has_full_ends(loop.clip)
                and _was_made_to_loop(take, cut, loop, limits)
                and not blocking(run_checks(["length"], loop, limits) | wrap_checks(loop, limits))
            ):
                return cut, loop
    return None


def _may_be_in_time(take: AnalysedTake, cut: Cut) -> bool:
    """Whether it is near to whole half beats, steady or as tracked. It spares most takes the checks."""
    if not take.grid or len(beats_s := take.grid.beats_s) < 32:
        return True
    seconds, unit_s = cut.frames / take.clip.rate, take.grid.metre.beat_s / 2
    return min(off_whole_s(s, unit_s) for s in (seconds, seconds - (beats_s[-3] - beats_s[2]))) < 0.04


def _has_full_ends(loop: Clip) -> bool:
    edge = loop.rate // 2
    quieter = min(_level(loop.samples[:, :edge]), _level(loop.samples[:, -edge:]))
    return quieter >= _level(loop.samples[:, ::97]) * 10 ** (-LOOP_EDGE_DB / 20)


def _was_made_to_loop(take: AnalysedTake, cut: Cut, loop: Playback, limits: Limits) -> bool:
    """Weighs the waveform at the wrap. Whole bars are no evidence, since any excerpt may be whole bars."""
    samples, size = loop.clip.samples, round(SEAM_S * loop.clip.rate)
    head, tail, level = samples[:, :size], samples[:, -size:], _level(samples[:, ::97])
    # A sequencer's bounce cuts off what was still ringing, but then it opens from rest or on a hit.
    opens = np.abs(head[:, 0]).max() < AT_REST * level or _level(head) > 2 * _level(tail)
    is_broken = _break(loop.clip) > BREAK
    if is_broken and not (opens and take.metre):
        return False
    allowed = UNEVEN_IF_BOUNCED if is_broken else UNEVEN_IF_UNBROKEN
    # Any piece may ring out or be faded, and a rotation that mends `edge_levels` must not hide a step.
    is_faded = _level(tail[:, -size // 20 :]) < FADED * level
    if cut.tail_frames or is_faded or blocking(run_checks(["edge_levels"], loop, limits)):
        allowed = UNEVEN_OTHERWISE
    start, end = np.rint(
        np.array([cut.start_frame, cut.end_frame]) / take.clip.rate / take.comparison.row_s
    ).astype(int)
    overall, *bands = take.comparison.unevenness(start, end)
    return bool(overall <= allowed and max(bands) <= min(allowed, UNEVEN_IN_A_BAND))


def _break(loop: Clip) -> float:
    """The power of a linear predictor's error at the wrap, over that of its largest errors nearby."""
    reach, order = loop.rate // 20, PREDICTOR_ORDER
    seam = np.hstack([loop.samples[:, -reach:], loop.samples[:, :reach]]).astype(np.float64)
    windows = sliding_window_view(seam, order + 1, axis=1)
    products = np.einsum("cti,ctj->ij", windows, windows)
    # The ridge is a noise floor 30 dB down, under which a codec's own break is lost.
    ridge = (1e-3 * products[0, 0] + 1e-12) * np.eye(order)
    weights = np.linalg.solve(products[:order, :order] + ridge, products[:order, order])
    errors = np.square(windows[..., order] - windows[..., :order] @ weights).sum(axis=0)
    return float(errors[reach - order :][:2].max() / (np.percentile(errors, 99) + 1e-12))


def _level(samples: Samples) -> float:
    """The RMS level about the mean, so that silence which sits off centre is still silence."""
    return float(samples.var(axis=1).mean() ** 0.5)
