"""Finds and renders the intro and the ending of a loop. The three join sample for sample.

Released parts are rendered again, so the sums of the `render_` functions must never change.
"""

import numpy as np

from audio.clip import Clip, Samples
from cutter.parts.records import Ending, Parts
from cutter.parts.sounding import Sounding
from cutter.records import Cut, IntroSkip
from cutter.render import fade_gains, render_loop, without_offset
from support.errors import AudioError

# Less music than this is not a part of its own.
SHORTEST_PART_S = 0.5
# What follows so long a silence is no longer the ending.
LONGEST_REST_S = 3.0
CLOSING_S = 0.01
FADE_OUT_S = 3.0


def find_parts(take: Clip, cut: Cut) -> Parts:
    """Finds the music before and after a cut that can serve as its intro and its ending."""
    if cut.start_frame < 0:
        return Parts()
    sounding = Sounding(take)
    return Parts(_intro_frame(sounding, cut), _ending(take, sounding, cut))


def render_intro(take: Clip, cut: Cut, first_frame: int) -> Clip:
    """Renders the take from `first_frame` up to where the loop's file starts, allowing for a rotation."""
    if not 0 <= first_frame < cut.start_frame < take.frames:
        raise AudioError("the stored intro does not fit this take")
    intro = without_offset(Clip(take.samples[:, first_frame : cut.start_frame], take.rate), cut.dc_offsets)
    if cut.intro_skip:
        intro = Clip(_skipping(intro.samples, cut.intro_skip, first_frame), take.rate)
    if not cut.turn_frames:
        return intro
    opening = render_loop(take, cut).samples[:, cut.turn_frames :]
    return Clip(np.concatenate([intro.samples, opening], axis=1), take.rate)


def render_ending(take: Clip, cut: Cut, ending: Ending) -> Clip:
    """Renders the take from the loop's end onwards, faded in from the loop's start and out to silence."""
    end, fade = cut.end_frame - cut.turn_frames, ending.fade_frames
    if not 0 < end <= end + max(fade, ending.fade_out_frames) < ending.end_frame <= take.frames:
        raise AudioError("the stored ending does not fit this take")
    samples = without_offset(
        Clip(take.samples[:, end : ending.end_frame].copy(), take.rate), cut.dc_offsets
    ).samples
    if fade:
        falling, rising = fade_gains(Cut(0, fade, fade, (ending.fade_correlation,)))
        samples[:, :fade] = render_loop(take, cut).samples[:, :fade] * falling + samples[:, :fade] * rising
    fade_out(samples, ending.fade_out_frames)
    return Clip(samples, take.rate)


def fade_out(samples: Samples, frames: int) -> None:
    """Fades the last frames to silence, in place. The curve is a square, which falls evenly to the ear."""
    if frames:
        samples[:, -frames:] *= np.square(np.arange(frames - 1, -1, -1) / frames).astype(np.float32)


def _intro_frame(sounding: Sounding, cut: Cut) -> int | None:
    skip, music = cut.intro_skip, sounding.stretch(0, rest_s=0)
    opens_late = skip.rejoin_frame if skip and not skip.leave_frame else 0
    if not music or cut.start_frame - max(music.start_frame, opens_late) < SHORTEST_PART_S * sounding.rate:
        return None
    return opens_late or sounding.opening_frame


def _skipping(samples: Samples, skip: IntroSkip, first_frame: int) -> Samples:
    """A copy of the intro's samples, which start at `first_frame`, without the stretch that it skips."""
    if not skip.leave_frame:
        fade_out((samples := samples.copy())[:, ::-1], min(skip.fade_frames, samples.shape[1]))
        return samples
    leave, rejoin, fade = skip.leave_frame - first_frame, skip.rejoin_frame - first_frame, skip.fade_frames
    if not 0 < fade <= leave < rejoin <= samples.shape[1]:
        raise AudioError("the stored intro does not fit this take")
    falling, rising = fade_gains(Cut(0, fade, fade, skip.fade_correlations))
    join = samples[:, leave - fade : leave] * falling + samples[:, rejoin - fade : rejoin] * rising
    return np.hstack([samples[:, : leave - fade], join, samples[:, rejoin:]])


def _ending(take: Clip, sounding: Sounding, cut: Cut) -> Ending | None:
    start, end = cut.start_frame, cut.end_frame
    music = sounding.stretch(end, rest_s=LONGEST_REST_S)
    if not music or music.start_frame - end > LONGEST_REST_S * take.rate:
        return None
    if (frames := music.end_frame - end) < SHORTEST_PART_S * take.rate:
        return None
    is_cut_off, fade = sounding.stops_dead_at(music.end_frame), min(cut.fade_frames, frames // 2)
    leaving, arriving = (take.samples[:, first : first + fade].astype(float) for first in (start, end))
    likeness = np.vdot(leaving, arriving) / (np.linalg.norm(leaving) * np.linalg.norm(arriving) + 1e-20)
    fade_out_frames = min(round((FADE_OUT_S if is_cut_off else CLOSING_S) * take.rate), frames // 2)
    return Ending(music.end_frame, fade_out_frames, fade, round(max(0.0, float(likeness)), 2), is_cut_off)
