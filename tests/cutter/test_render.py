"""The crossfade, and the promise that a stored cut always renders the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audio.records import NO_HINTS
from cutter.records import Cut
from cutter.render import render_loop
from cutter.search.refine import exact_cut
from cutter.search.rough import Candidate, Scope
from cutter.take import AnalysedTake
from support.errors import AudioError
from tests.music import RATE, clip_of, noise


@given(st.integers(1, 8), st.integers(0, 900), st.integers(1000, 9000), st.floats(-0.5, 1))
def test_only_the_fade_differs_from_the_take_and_it_leads_into_the_start(channels, fade, frames, alike):
    take = clip_of(*(20 * noise(1, seed) for seed in range(channels)))
    loop = render_loop(take, Cut(1000, 1000 + frames, fade, (alike,))).samples
    assert loop.shape == (channels, frames)
    assert np.array_equal(loop[:, : frames - fade], take.samples[:, 1000 : 1000 + frames - fade])
    assert not fade or np.array_equal(loop[:, -1], take.samples[:, 999])


@pytest.mark.parametrize("shared", [0, 0.5, 1])
def test_the_fade_neither_swells_nor_dips(shared):
    take = clip_of(shared**0.5 * np.tile(noise(10), 3) + (1 - shared) ** 0.5 * noise(30, seed=1))
    cut = exact_cut(AnalysedTake(take, NO_HINTS), Candidate(5, 10, 0), Scope(5, 20))
    quarters = render_loop(take, cut).samples[0, -cut.fade_frames :].reshape(4, -1)
    assert cut.fade_frames == 2 * RATE
    assert 20 * np.log10(quarters.std(axis=1) / 0.1) == pytest.approx([0] * 4, abs=0.3)


def test_a_stored_cut_renders_these_very_samples():
    take = clip_of([1, 1, 1, 1, 5, 6, 0, 0, 0, 0])
    alike, unlike = (render_loop(take, Cut(4, 10, 4, (likeness,))).samples[0] for likeness in (1.0, 0.0))
    assert alike.tolist() == [5, 6, 0.15625, 0.5, 0.84375, 1]
    assert unlike == pytest.approx([5, 6, 0.182089, 0.707107, 0.983282, 1], abs=1e-6)


def test_a_start_below_zero_turns_a_whole_loop():
    assert render_loop(clip_of([1, 2, 3, 4]), Cut(-1, 3)).samples.tolist() == [[4, 1, 2, 3]]


@pytest.mark.parametrize("cut", [Cut(0, 101), Cut(50, 50), Cut(5, 90, 6), Cut(-5, 100), Cut(50, 60, 20)])
def test_a_cut_that_does_not_fit_is_refused(cut):
    with pytest.raises(AudioError, match="does not fit"):
        render_loop(clip_of(np.ones(100)), cut)


def test_an_offset_goes_first_then_the_tail_is_folded_then_the_loop_is_turned():
    cut = Cut(1, 5, dc_offsets=(1.0,), tail_frames=2, turn_frames=1)
    assert render_loop(clip_of([9, 2, 3, 4, 5, 11, 21]), cut).samples.tolist() == [[4, 11, 22, 3]]
