"""Renders a loop from its take and its cut. Released cuts are rendered again, so these sums never change."""

import av
import numpy as np
from av.filter.context import FilterContext

from audio.clip import Clip, Samples
from audio.filtergraph import run_graph
from cutter.records import Cut
from support.errors import AudioError


def render_loop(take: Clip, cut: Cut) -> Clip:
    """Renders the loop, at the take's own level. It may share the take's memory."""
    start, end, fade, tail = cut.start_frame, cut.end_frame, cut.fade_frames, cut.tail_frames
    if not (
        0 < end <= end + tail <= take.frames
        and all(0 <= part < cut.frames <= take.frames for part in (fade, tail, cut.turn_frames))
        and (not fade or fade <= start)
        and len(cut.dc_offsets) in (0, take.channels)
    ):
        raise AudioError("the stored cut does not fit this take")

    def part(first: int, last: int | None) -> Samples:
        return without_offset(Clip(take.samples[:, first:last], take.rate), cut.dc_offsets).samples

    if start < 0:
        return Clip(np.concatenate([part(start, None), part(0, end)], axis=1), take.rate)
    samples = np.require(part(start, end), requirements=["OWNDATA", "C"] if fade or tail else [])
    if fade:
        leaving, arriving = part(end - fade, end), part(start - fade, start)
        falling, rising = (np.broadcast_to(gains, leaving.shape) for gains in fade_gains(cut))
        inputs = [Clip(side, take.rate) for side in (leaving, falling, arriving, rising)]
        samples[:, -fade:] = run_graph(inputs, _weighted_sum).samples
    if tail:
        # Its last eighth fades, since a file may stop before its tail has died away.
        gains = (8 * np.arange(tail, 0, -1) / tail).clip(max=1).astype(np.float32)
        samples[:, :tail] += gains * part(end, end + tail)
    return Clip(np.roll(samples, cut.turn_frames, axis=1) if cut.turn_frames else samples, take.rate)


def without_offset(take: Clip, dc_offsets: tuple[float, ...]) -> Clip:
    """Takes a constant off each channel."""
    return Clip(take.samples - np.array(dc_offsets, np.float32)[:, None], take.rate) if dc_offsets else take


def fade_gains(cut: Cut) -> tuple[np.ndarray, np.ndarray]:
    """Returns the falling and the rising gains of the crossfade, which keep the power level.

    They add up to 1 for like sides, and their squares do for unlike ones.
    """
    position = (np.arange(cut.fade_frames) + 1) / cut.fade_frames
    rising = position**2 * (3 - 2 * position)
    falling = 1 - rising
    knots = cut.fade_correlations or (0.0,)
    correlation = np.interp(position, (np.arange(len(knots)) + 0.5) / len(knots), knots)
    level = np.sqrt(falling**2 + rising**2 + 2 * correlation * falling * rising)
    return (falling / level).astype(np.float32), (rising / level).astype(np.float32)


def _weighted_sum(graph: av.filter.Graph, sources: list[FilterContext]) -> FilterContext:
    mix = graph.add("amix", "inputs=2:normalize=0")
    for side in range(2):
        product = graph.add("amultiply")
        sources[2 * side].link_to(product, 0, 0)
        sources[2 * side + 1].link_to(product, 0, 1)
        product.link_to(mix, 0, side)
    return mix
