"""A cut's wrap score, and its verdict in `wrap_match`."""

import numpy as np

from checks.playback import Playback
from checks.table import Limits
from checks.verdict import Check, blocking
from checks.wrap.match import wrap_match
from cutter.compare import CONTEXT_S
from cutter.records import Cut, ScoredCut
from cutter.render import render_loop
from cutter.take import HeardTake
from cutter.whole import wrap_checks

MADE_TO_LOOP = Check("not_applicable", note="the take was made to loop there, so no two places are joined")


def scored_cut(
    take: HeardTake, cut: Cut, limits: Limits, checks: dict[str, Check] | None = None
) -> ScoredCut:
    """A cut goes by how alike its two places are.

    A finished loop has no second place, and goes by how little its wrap stands out in its `checks`.
    """
    clip = take.clip
    start_s, seconds = cut.start_frame / clip.rate, cut.frames / clip.rate
    after_s = clip.seconds - start_s - seconds
    bars = round(seconds / take.metre.bar_s) if take.metre else None
    if after_s > CONTEXT_S and _goes_on_alike(take, cut):
        # What led up to the start is never heard at this wrap, which is the take playing on.
        return ScoredCut(cut, 1.0, bars, MADE_TO_LOOP)
    if checks is None and not cut.fade_frames and after_s - cut.tail_frames / clip.rate < CONTEXT_S:
        checks = wrap_checks(Playback(render_loop(take.source, cut)))
    if checks and not blocking(checks):
        change = max(checks[name].value or 0 for name in ("wrap_timbre", "wrap_harmony"))
        return ScoredCut(cut, round(min(1.0, 1.3 - 0.4 * change), 3), bars, MADE_TO_LOOP)
    match = wrap_match(take.features, start_s, start_s + seconds, limits)
    return ScoredCut(cut, take.comparison.wrap_score(start_s, seconds), bars, match)


def _goes_on_alike(take: HeardTake, cut: Cut) -> bool:
    """Whether, with hardly a fade, the waveform after the end is the one after the start."""
    if cut.fade_frames > take.clip.rate // 50 or cut.start_frame < 0:
        return False
    head, beyond = (take.mono[first:][: take.clip.rate] for first in (cut.start_frame, cut.end_frame))
    return bool(np.linalg.norm(head - beyond) < 0.3 * np.linalg.norm(head))
