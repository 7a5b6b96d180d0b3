"""Finds and renders a stinger: a one-shot of a few seconds, trimmed from its take."""

from dataclasses import replace

import numpy as np

from audio.clip import Clip
from checks.damage.content import require_sound
from checks.verdict import Check
from cutter.parts.intro_and_ending import CLOSING_S, fade_out
from cutter.parts.sounding import BLOCK_S, Sounding
from cutter.parts.transpose import semitones_to_fit, transposed
from cutter.records import Cut, CutChoices, ScoredCut
from cutter.render import without_offset
from cutter.take import block_means, dc_offsets
from support.errors import AudioError

# Loudness is defined for nothing much shorter.
SHORTEST_S = 0.5
LONGEST_S = 15.0
# Music that goes on for longer is ended at its quietest moment within these.
SHORTENED_S = (4.0, 10.0)
LONGEST_REST_S = 1.0
# A game plays a stinger on an event, so it opens on its attack and not on the hiss before it.
ATTACK_DB = -35
TAIL_DB = -50
OPENING_S = 0.002
TAIL_FADE_S = 0.1
FADE_OUT_S = 1.0


def choose_stinger(take: Clip, *, fixed: Cut | None = None, played_over: Clip | None = None) -> CutChoices:
    """Finds a stinger's one cut. Its score is how far the music dies away by itself: 0 is stopped dead."""
    sounding = Sounding(take)
    if not fixed:
        require_sound(take)
    cut = fixed or replace(_trimmed(sounding), dc_offsets=dc_offsets(block_means(take.samples)))
    if played_over and not fixed:
        cut = replace(cut, semitones=semitones_to_fit(render_stinger(take, cut), played_over))
    notes = (f"It was transposed by {cut.semitones:+} semitones, to fit the loop that it matches.",) * bool(
        cut.semitones
    )
    score = float(np.clip(sounding.before_db(cut.end_frame) / ATTACK_DB, 0, 1))
    return CutChoices((ScoredCut(cut, round(score, 3), None, Check("not_applicable"), notes),), 1, ())


def render_stinger(take: Clip, cut: Cut) -> Clip:
    """Renders a stinger, whose last `fade_frames` fade to silence. Released ones use these sums again."""
    opening = round(OPENING_S * take.rate)
    if (
        not 0
        <= cut.start_frame
        < cut.end_frame - max(opening, cut.fade_frames)
        <= cut.end_frame
        <= take.frames
    ):
        raise AudioError("the stored cut does not fit this take")
    own = Clip(take.samples[:, cut.start_frame : cut.end_frame].copy(), take.rate)
    samples = without_offset(own, cut.dc_offsets).samples
    fade_out(samples[:, ::-1], opening)
    fade_out(samples, cut.fade_frames)
    return transposed(Clip(samples, take.rate), cut.semitones)


def _trimmed(sounding: Sounding) -> Cut:
    rate, start = sounding.rate, 0
    # A tick before the music is passed over.
    while attack := sounding.stretch(start, rest_s=0, over_db=ATTACK_DB):
        music = sounding.stretch(attack.start_frame, rest_s=LONGEST_REST_S, over_db=TAIL_DB)
        assert music
        if music.frames >= SHORTEST_S * rate:
            break
        start = music.end_frame + sounding.block
    else:
        raise AudioError(f"too short for a stinger: it holds less than {SHORTEST_S:g} s of sound")
    start, end = max(0, music.start_frame - sounding.block), music.end_frame
    if end - start > LONGEST_S * rate:
        end = _quietest_moment(sounding, *(start + round(seconds * rate) for seconds in SHORTENED_S))
        fade_s = FADE_OUT_S
    elif sounding.stops_dead_at(end):
        fade_s = FADE_OUT_S
    else:
        fade_s = TAIL_FADE_S if sounding.before_db(end) < ATTACK_DB else CLOSING_S
    return Cut(start, end, min(round(fade_s * rate), (end - start) // 4))


def _quietest_moment(sounding: Sounding, first_frame: int, end_frame: int) -> int:
    first, width = first_frame // sounding.block, round(TAIL_FADE_S / BLOCK_S)
    levels = np.convolve(sounding.level_db[first : end_frame // sounding.block], np.ones(width), "valid")
    return (first + int(levels.argmin()) + width) * sounding.block
