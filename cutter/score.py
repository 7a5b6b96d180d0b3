"""Scores the wrap of any cut, searched or not, on one scale, and gives its verdict in `wrap_match`."""

from dataclasses import replace

import numpy as np

from audio.features import SLOW, Features
from checks.playback import Playback
from checks.suite import run_checks
from checks.table import CHECKS, Limits
from checks.verdict import Check, blocking
from checks.wrap.match import wrap_match
from cutter.compare import CONTEXT_S, Comparison
from cutter.records import Cut, ScoredCut
from cutter.render import render_loop
from cutter.take import AnalysedTake

MADE_TO_LOOP = Check("not_applicable", note="the take was made to loop there, so no two places are joined")
# Music that never returns to its opening has nothing to be compared with. If it was made to loop, it is
# given this likeness, which scores as barely fair.
UNMATCHED_LIKENESS = 0.2


def scored_cut(take: AnalysedTake, cut: Cut, limits: Limits, loop: Playback | None = None) -> ScoredCut:
    """Scores a cut by how like the music's own course its wrap is. `loop` is given for an existing loop."""
    clip, comparison = take.clip, take.comparison
    start_s, seconds = cut.start_frame / clip.rate, cut.frames / clip.rate
    after_s = (clip.frames - cut.end_frame - cut.tail_frames) / clip.rate
    bars = round(seconds / take.metre.bar_s) if take.metre else None
    if after_s > CONTEXT_S and _goes_on_alike(take, cut):
        # What led up to the start is never heard at this wrap, which is the take playing on.
        return ScoredCut(cut, 1.0, bars, MADE_TO_LOOP)
    # A fixed cut may be an existing loop. Any other has a crossfade, unless it starts on the first frame.
    if not loop and not cut.fade_frames and (cut.start_frame or after_s < CONTEXT_S):
        loop = Playback(render_loop(take.source, cut))
    if loop and not blocking(wrap_checks(loop, limits)):
        return ScoredCut(cut, _score(_quality_within(loop.features)), bars, MADE_TO_LOOP)
    start, lags = (
        np.array([round(start_s / comparison.row_s)]),
        int(seconds / comparison.row_s) + np.arange(2),
    )
    quality = (comparison.likeness(start, lags)[0] - comparison.level_cost(start, start + lags)).max()
    return ScoredCut(
        cut, _score(quality), bars, wrap_match(take.features, start_s, start_s + seconds, limits)
    )


def wrap_checks(loop: Playback, limits: Limits) -> dict[str, Check]:
    """Runs the checks of how a loop plays round."""
    return run_checks([name for name in CHECKS if name.startswith("wrap_")], loop, limits)


def _score(quality: float) -> float:
    """From 0 to 1, which is an exact repeat. Unrelated music at the same level gets about 0.2."""
    return round(float(np.clip(np.exp(0.7 * (quality - 1)), 0, 1)), 3)


def _quality_within(loop: Features) -> float:
    """An existing loop joins no second place, so its wrap is compared with the likest place inside it."""
    half = len(loop.notes) // 2
    notes, pitches = np.roll([loop.notes, loop.pitches], half, axis=1)
    comparison = Comparison(
        replace(loop, bands=np.roll(loop.bands, SLOW * half, 0), notes=notes, pitches=pitches)
    )
    wrap, lags = np.array([half]), np.arange(-half, half)
    elsewhere = comparison.likeness(wrap, lags)[0][0, np.abs(lags) * SLOW * loop.step_s > CONTEXT_S / 2]
    return float(elsewhere.max(initial=UNMATCHED_LIKENESS) - comparison.level_cost(wrap, wrap)[0])


def _goes_on_alike(take: AnalysedTake, cut: Cut) -> bool:
    """Whether, with hardly a fade, the waveform after the end is the one after the start."""
    if cut.fade_frames > take.clip.rate // 50 or cut.start_frame < 0:
        return False
    head, beyond = (
        take.clip.samples[:, first:][:, : take.clip.rate] for first in (cut.start_frame, cut.end_frame)
    )
    return bool(np.linalg.norm(head - beyond) < 0.3 * np.linalg.norm(head))
