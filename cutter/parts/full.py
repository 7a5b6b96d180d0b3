"""Finds the full track: all of a take's music, with its own opening and ending."""

from audio.clip import Clip
from cutter.parts.intro_and_ending import CLOSING_S, FADE_OUT_S
from cutter.parts.sounding import TRIMMED_LEAD_S, Sounding
from cutter.records import Cut


def find_full(take: Clip, loop_cut: Cut) -> Cut:
    """Trims the silence off a take. The cut plays once, and fades out if the take stops in mid-music."""
    sounding = Sounding(take)
    music = sounding.stretch(0, rest_s=take.seconds)
    assert music
    start = max(0, music.start_frame - round(TRIMMED_LEAD_S * take.rate))
    fade_s = FADE_OUT_S if sounding.stops_dead_at(music.end_frame) else CLOSING_S
    fade = min(round(fade_s * take.rate), music.frames // 2)
    return Cut(start, music.end_frame, fade, dc_offsets=loop_cut.dc_offsets)
