"""An intro keeps to the user's limit, unless a composer wrote it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from audio.clip import Clip
from audio.records import NO_HINTS, Span
from checks.table import Limits
from cutter.choose import choose_cuts
from cutter.parts.intro_and_ending import find_parts, render_intro
from cutter.records import Cut, IntroSkip, Lengths, Steering
from cutter.take import AnalysedTake
from tests.music import RATE, clip_of, loop_of, take_of

BAR_S = 4 * 60 / 112


@cache
def analysed():
    return AnalysedTake(take_of().clip, NO_HINTS)


def intro_of(take, limits, longest_s=16, **options):
    cut = choose_cuts(take, Lengths(max_intro_seconds=longest_s), limits, **options).cuts[0].cut
    return cut, render_intro(take.clip, cut, find_parts(take.clip, cut).intro_frame).samples


@pytest.mark.parametrize("longest_s", [16, 25])
def test_the_opening_is_joined_to_the_bars_before_the_loop(longest_s):
    cut, intro = intro_of(analysed(), Limits(), longest_s, steering=Steering(44, bars=8))
    skip, take = cut.intro_skip, take_of().clip.samples
    assert 2 < intro.shape[1] / RATE <= longest_s
    assert np.array_equal(intro[:, : 2 * RATE], take[:, : 2 * RATE])
    assert intro[:, -1] == pytest.approx(take[:, cut.start_frame - 1], abs=1e-4)
    bars = (skip.rejoin_frame - skip.leave_frame) / RATE / BAR_S
    assert bars == pytest.approx(round(bars), abs=0.003)


def test_with_no_place_to_join_it_opens_on_a_phrase():
    cut, intro = intro_of(analysed(), replace(Limits(), wrap_match=0), steering=Steering(44, bars=8))
    assert intro.shape[1] / RATE == pytest.approx(4 * BAR_S, abs=0.05)
    assert not intro[:, 0].any() and not cut.intro_skip.leave_frame


def test_a_composers_own_intro_is_kept():
    loop = loop_of("folk", 120, bars=8)
    take = AnalysedTake(clip_of(*np.hstack([take_of().clip.samples[:, : 20 * RATE], loop.samples])), NO_HINTS)
    assert intro_of(take, Limits(), stored_points=Span(20 * RATE, take.clip.frames))[1].shape[1] == 20 * RATE


def test_released_skips_render_as_they_did():
    ramp = Clip(np.arange(12, dtype=np.float32)[None], RATE)
    joined, faded = (
        Cut(10, 12, intro_skip=skip) for skip in (IntroSkip(4, 8, 2, (1.0,)), IntroSkip(0, 6, 2))
    )
    assert render_intro(ramp, joined, 0).samples[0].tolist() == [0, 1, 4, 7, 8, 9]
    assert render_intro(ramp, faded, 6).samples[0].tolist() == [0, 7 / 4, 8, 9]
