"""Steering, phrases, alternatives, and cutting round what is wrong with a take."""

from functools import cache
from itertools import combinations, islice

import numpy as np
import pytest

from audio.clip import Clip
from audio.records import NO_HINTS
from checks.table import Limits
from checks.verdict import blocking
from cutter.choose import choose_cuts
from cutter.records import NO_LENGTHS, Lengths, Steering, wrap_word
from cutter.search.ranking import is_same_cut
from cutter.take import AnalysedTake
from support.errors import AudioError
from tests.cutter.cutting import finish_loops, make_loop
from tests.music import RATE, clip_of, loop_of, noise, sines, take_of, times

BAR_S = 4 * 60 / 112


@cache
def heard(style="folk"):
    return AnalysedTake(take_of(style).clip, NO_HINTS)


def best(take=None, lengths=NO_LENGTHS, **options):
    return choose_cuts(take or heard(), lengths, Limits(), **options).cuts[0]


def ends_s(scored):
    return np.array([scored.cut.start_frame, scored.cut.end_frame]) / RATE


def line_s(bar):
    return take_of().beats_s[4 * bar]


@pytest.mark.parametrize(("first", "last"), [(4, 7), (5, 18), (9, 11), (3, 29)])
def test_a_start_and_an_end_snap_to_the_nearest_bar_lines(first, last):
    found = best(steering=Steering(line_s(first) + 0.7, line_s(last) - 0.6))
    assert ends_s(found) == pytest.approx([line_s(first), line_s(last)], abs=0.04)


@pytest.mark.parametrize("bars", [2, 3, 7])
def test_every_steered_cut_is_whole_bars(bars):
    cuts = choose_cuts(heard(), NO_LENGTHS, Limits(), steering=Steering(line_s(4), line_s(4 + bars))).cuts
    assert [scored.cut.frames / RATE for scored in cuts] == pytest.approx(
        [bars * BAR_S] * len(cuts), abs=0.02
    )


def test_one_end_or_a_count_of_bars_leaves_the_rest_to_the_search():
    assert ends_s(best(steering=Steering(start_s=line_s(6))))[0] == pytest.approx(line_s(6), abs=0.04)
    assert ends_s(best(steering=Steering(end_s=line_s(25))))[1] == pytest.approx(line_s(25), abs=0.04)
    for bars in (2, 7, 30):
        assert best(steering=Steering(bars=bars)).cut.frames / RATE == pytest.approx(bars * BAR_S, abs=0.02)


def test_exact_times_are_kept_to_the_frame():
    assert ends_s(best(steering=Steering(7.125, 31.5, exact=True))).tolist() == [7.125, 31.5]
    assert ends_s(best(steering=Steering(end_s=50.25, exact=True)))[1] == 50.25
    found = best(steering=Steering(7.125, bars=8, exact=True))
    assert ends_s(found) == pytest.approx([7.125, 7.125 + 8 * BAR_S], abs=0.004)


@pytest.mark.parametrize(
    ("style", "steering", "lengths", "cause"),
    [
        ("folk", Steering(start_s=500), NO_LENGTHS, "past the end"),
        ("folk", Steering(bars=64), NO_LENGTHS, "64 bars last 137"),
        ("folk", Steering(bars=4), Lengths(20), "under the minimum of 20 s"),
        ("folk", Steering(start_s=55), Lengths(30), "the part that was asked for"),
        ("ambient", Steering(bars=8), NO_LENGTHS, "no steady pulse"),
    ],
)
def test_steering_that_cannot_be_met_says_why(style, steering, lengths, cause):
    with pytest.raises(AudioError, match=cause):
        best(heard(style), lengths, steering=steering)


@pytest.mark.parametrize(
    "wrong",
    [(-1,), (1e308,), (None, None, 10**400), (9, 5), (None, None, 0), (1, 20, 4), (None, None, 4, True)],
)
def test_senseless_steering_is_refused(wrong):
    with pytest.raises(ValueError, match=r"start|bars"):
        Steering(*wrong)


def test_a_bound_that_is_left_out_gives_way():
    bounds = [(each.shortest_s, each.longest_s) for each in (Lengths(), Lengths(70), Lengths(None, 20))]
    assert bounds == [(30, 60), (70, 140), (10, 20)]


def test_alternatives_are_distinct_and_the_first_score_is_known_before_finishing():
    choices = choose_cuts(heard(), NO_LENGTHS, Limits(), count=3)
    results = [loop.result for loop in islice(finish_loops(heard().source, choices, NO_HINTS, Limits()), 3)]
    assert len(results) == 3 and results[0].alternatives
    assert not any(is_same_cut(a.cut, b.cut, RATE) for a, b in combinations(results, 2))
    assert results[0].wrap_score == choices.cuts[0].wrap_score <= choices.highest_score
    assert (wrap_word(1), wrap_word(0)) == ("excellent", "poor")


@pytest.mark.parametrize("cycle", [3, 4, 5])
def test_a_loop_is_whole_cycles_of_the_take(cycle):
    once = loop_of("folk", 120, bars=cycle).samples
    played = np.tile(once, 40 // cycle)
    played += 0.6 * noise(played.shape[1] / RATE) * np.abs(played).mean() / 0.1
    take = AnalysedTake(clip_of(*np.pad(played[:, RATE // 3 :], ((0, 0), (0, RATE)))), NO_HINTS)
    assert best(take, Lengths(34, 46)).bars % cycle == 0


def test_a_short_take_gets_its_longest_good_loop_and_says_so():
    found = best(AnalysedTake(take_of(seconds=30).clip, NO_HINTS))
    assert found.bars >= 8 and not found.match.blocks and "too short" in found.notes[0]


def test_a_suspected_voice_is_avoided_or_the_take_is_refused():
    assert ends_s(best(avoid_s=[(20, 23)]))[0] > 23
    with pytest.raises(AudioError, match=r"no loop of 6 to 60 s avoids 5\.0 to 66\.0 s"):
        best(avoid_s=[(5, 66)])


def test_only_with_no_lengths_set_may_a_loop_be_shorter_to_be_good():
    slow = AnalysedTake(take_of(bpm=90).clip, NO_HINTS)
    found = best(slow, avoid_s=[(30, 48)])
    assert 20 <= found.cut.frames / RATE < 30 and "holds no good loop of 30 s" in found.notes[0]
    with pytest.raises(AudioError, match="avoids"):
        best(slow, Lengths(30, 60), avoid_s=[(30, 48)])


def test_a_take_of_unlike_halves_gets_a_short_loop_that_passes_and_is_handicapped():
    first, second = (
        loop_of(*piece, bars=11, tonic=tonic).samples
        for *piece, tonic in (("folk", 120, 0), ("battle", 120, 6))
    )
    result = make_loop(
        clip_of(*np.hstack([0.4 * first, second]) + noise(44) / 20),
        NO_HINTS,
        NO_LENGTHS,
        Limits(),
        is_raw=True,
    ).result
    assert not blocking(result.report.checks) and 6 <= result.report.seconds < 22
    assert result.standing < result.wrap_score - 0.1


def test_decaying_chords_are_cut_where_their_edges_match():
    rng, chords = (
        np.random.default_rng(0),
        [(220, 262, 330), (175, 220, 262), (131, 165, 196), (196, 247, 294)],
    )
    keys = [sines(1.5, *rng.normal(chord, 0.3)) * np.exp(-2 * times(1.5)) for chord in chords * 3]
    result = make_loop(
        clip_of(np.hstack(keys) + noise(18) / 100), NO_HINTS, NO_LENGTHS, Limits(), is_raw=True
    ).result
    assert not blocking(result.report.checks)


def test_the_bar_lines_that_are_reported_give_just_the_span_between_them():
    choices = choose_cuts(heard(), NO_LENGTHS, Limits())
    lines_s = np.array(choices.bar_starts_s)
    for scored in choices.cuts:
        assert np.abs(ends_s(scored)[:, None] - lines_s).min(axis=1).max() < 0.04
    assert ends_s(best(steering=Steering(*lines_s[[3, 14]]))) == pytest.approx(lines_s[[3, 14]], abs=0.04)


def test_a_dropout_is_cut_round():
    samples = take_of().clip.samples.copy()
    samples[:, 19 * RATE : 20 * RATE] = 0
    result = make_loop(Clip(samples, RATE), NO_HINTS, NO_LENGTHS, Limits()).result
    assert not blocking(result.report.checks)
    assert result.cut.start_frame > 20 * RATE and "keeps clear" in result.notes[0]


def test_noise_is_past_mending_and_a_noise_floor_is_refused():
    assert (
        make_loop(clip_of(noise(40)), NO_HINTS, NO_LENGTHS, Limits())
        .result.notes[-1]
        .startswith("No other cut can mend")
    )
    with pytest.raises(AudioError, match="silent"):
        make_loop(clip_of(noise(40) / 5000), NO_HINTS, NO_LENGTHS, Limits())


def test_a_dc_offset_is_removed_and_changes_nothing_else():
    shifted = Clip(take_of().clip.samples + np.float32([[0.1], [-0.05]]), RATE)
    result = make_loop(shifted, NO_HINTS, NO_LENGTHS, Limits()).result
    assert not blocking(result.report.checks)
    assert result.cut.dc_offsets == pytest.approx((0.1, -0.05), abs=0.003)
    assert result.cut.frames == pytest.approx(best().cut.frames, abs=2)
