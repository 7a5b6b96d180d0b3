"""Finds the existing loop in a take: between its stored points, as a whole, or as an exact repeat."""

from dataclasses import replace

import numpy as np

from audio.clip import Clip
from audio.records import Span
from checks.playback import Playback
from checks.rules.levels import edge_levels
from checks.table import Limits
from checks.verdict import blocking_checks
from cutter.existing.repeat import exact_repeat
from cutter.existing.whole import whole_loop
from cutter.records import SHORTEST_LOOP_S, Cut, ScoredCut
from cutter.render import render_loop
from cutter.score import scored_cut, wrap_checks
from cutter.search.refine import calmest_frame
from cutter.take import MATCHED_EDGES_DB, AnalysedTake

# A loop that is rotated by less than this still opens as it did.
SLIGHT_ROTATION_S = 0.02


def stored_loop(take: AnalysedTake, points: Span, limits: Limits) -> list[ScoredCut] | str:
    """Returns the loop between the points and its rotation, or the reason why the points are not sound."""
    if not 0 <= points.start_frame <= points.end_frame - SHORTEST_LOOP_S * take.clip.rate:
        return "they span too little"
    if points.end_frame > take.clip.frames:
        return "they lie past its end"
    cut = take.centred(Cut(points.start_frame, points.end_frame))
    loop = Playback(render_loop(take.source, cut))
    if failed := list(blocking_checks(wrap_checks(loop, limits)).values()):
        return failed[0].note
    scored = replace(scored_cut(take, cut, limits, loop), notes=("Its stored loop points were used.",))
    return _with_rotation(scored, loop.clip, 0)


def existing_loop(take: AnalysedTake, limits: Limits, *, is_raw: bool) -> list[ScoredCut]:
    """Returns the loop that a take with no stored points holds, if any. A raw take is never kept whole."""
    if not is_raw and (whole := whole_loop(take, limits)):
        cut, loop = whole
        scored = replace(scored_cut(take, take.centred(cut), limits, loop), notes=(_whole_note(take, cut),))
        if (first := _first_level_bar(take, cut, loop, limits)) is not None:
            return _with_rotation(scored, loop.clip, first)
    if repeat := exact_repeat(take):
        note = "It repeats exactly, so the loop is one whole period."
        return [replace(scored_cut(take, take.centred(repeat), limits), notes=(note,))]
    return []


def _with_rotation(scored: ScoredCut, loop: Clip, first: int) -> list[ScoredCut]:
    """The loop, then the same begun just ahead of frame `first`, in case its own ends fail a check."""
    seam = Clip(
        loop.samples[:, (first + np.arange(-loop.rate // 100, loop.rate // 100)) % loop.frames], loop.rate
    )
    first += calmest_frame(seam, seam.frames // 2) - seam.frames // 2
    rotated = replace(scored, cut=replace(scored.cut, turn_frames=-first % loop.frames))
    if first > SLIGHT_ROTATION_S * loop.rate:
        later = f"It starts {first / loop.rate:.1f} s in, where both ends match in level."
        rotated = replace(rotated, notes=(*scored.notes, later))
    return [scored, rotated] if first else [scored]


def _first_level_bar(take: AnalysedTake, cut: Cut, loop: Playback, limits: Limits) -> int | None:
    """The loop's first frame if `edge_levels` passes there, or else the first bar line where it would."""
    if not edge_levels(loop, limits).blocks:
        return 0
    lines = (
        round((s - 0.005) * loop.clip.rate)
        for s in take.bar_starts_s
        if take.edge_step_db(s - 0.005, s - 0.005) < MATCHED_EDGES_DB
    )
    return next(
        (line - cut.start_frame for line in lines if cut.start_frame + loop.clip.rate < line < cut.end_frame),
        None,
    )


def _whole_note(take: AnalysedTake, cut: Cut) -> str:
    rate, trimmed = take.clip.rate, take.clip.frames - cut.frames - cut.tail_frames
    if cut.tail_frames:
        return f"It is a loop with a tail of {cut.tail_frames / rate:.1f} s, which was folded onto its start."
    if trimmed:
        return f"It is a loop with {trimmed / rate:.3f} s of silence or padding, which was trimmed."
    return "It is a loop already, and was kept whole."
