"""From a take with a generator's faults to a loop, scored against the beats that were synthesised."""

import re
from dataclasses import replace

import msgspec
import numpy as np
import pytest
import soxr

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.wav import quantised
from audio.records import Hints
from checks.suite import check_loop
from checks.table import Limits
from checks.verdict import blocking
from cutter.records import Cut, CutResult, Lengths
from support.errors import AudioError
from tests.cutter.cutting import make_loop
from tests.music import RATE, clip_of, loop_of, noise, sines, take_of, times

NO_HINTS, USUAL = Hints(), Lengths()


def cut(clip, hints=NO_HINTS, lengths=USUAL, **options):
    return make_loop(clip, hints, lengths, Limits(), **options)


def assert_on_the_bar(loop, take, per_bar, excused=()):
    bars_s, result = take.beats_s[::per_bar], loop.result
    ends_s = np.array([result.cut.start_frame, result.cut.end_frame]) / loop.clip.rate
    early_s = bars_s[np.abs(bars_s - ends_s[:, None]).argmin(axis=1)] - ends_s
    assert 0 < early_s[0] < 0.03
    assert early_s[1] == pytest.approx(early_s[0], abs=0.005)
    assert ends_s[0] > 4 and ends_s[1] < 66 and 30 <= loop.clip.seconds <= 60
    assert set(blocking(result.report.checks)) <= set(excused)


@pytest.mark.parametrize(
    ("style", "bpm", "per_bar", "drift"),
    [
        ("folk", 112, 4, 0),
        ("battle", 143, 4, 0.02),
        ("chiptune", 131, 3, 0),
        ("piano", 108, 3, -0.02),
        ("folk", 240, 6, 0),
        ("folk", 112, 4, 0.05),
    ],
)
def test_whole_bars_from_a_downbeat_with_no_hint(style, bpm, per_bar, drift):
    take = take_of(style, bpm, per_bar, drift)
    loop = cut(take.clip)
    assert_on_the_bar(loop, take, per_bar)
    assert np.abs(np.array(loop.result.bar_starts_s) - loop.result.cut.start_frame / RATE).min() < 0.04


@pytest.mark.parametrize("hints", [Hints(115, 4), Hints(56, 4), Hints(224, 4), Hints(84, 3), Hints(150, 6)])
def test_no_hint_spoils_the_cut_and_the_loop_passes_without_it(hints):
    loop = cut(take_of().clip, hints)
    assert_on_the_bar(loop, take_of(), 4)
    assert not blocking(check_loop(decode(loop.wav).clip, Limits()).checks)


@pytest.mark.parametrize(
    "change",
    [
        lambda samples: Clip(soxr.resample(samples.T, RATE, 8_000).T.copy(), 8_000),
        lambda samples: Clip(soxr.resample(samples[0], RATE, 192_000)[None], 192_000),
        lambda samples: clip_of(samples[0], -samples[0]),
        lambda samples: clip_of(*samples, samples.mean(axis=0), 0 * samples[0], *0.3 * samples),
        lambda samples: clip_of(*np.round(samples * 127) / 128),
        lambda samples: clip_of(*samples * 4),
    ],
    ids=["8 kHz", "192 kHz mono", "opposite phase", "5.1", "8-bit", "overs"],
)
def test_any_format_gives_as_good_a_loop(change):
    clip = change(take_of().clip.samples)
    loop = cut(clip)
    assert_on_the_bar(loop, take_of(), 4, excused=["mono_loss"])
    assert (loop.clip.rate, loop.clip.channels) == (clip.rate, clip.channels)


@pytest.mark.parametrize("style", ["folk", "ambient"])
def test_one_constant_gain_reaches_the_target_or_the_ceiling(style):
    take = take_of(style).clip
    loop = cut(take)
    where, report = loop.result.cut, loop.result.report
    body = take.with_gain(loop.result.gain_db).samples[
        :, where.start_frame : where.end_frame - where.fade_frames
    ]
    assert np.array_equal(loop.clip.samples[:, : body.shape[1]] * 2**15, quantised(Clip(body, take.rate)).T)
    assert report.true_peak_dbtp <= -1.5
    assert max(report.lufs + 14, report.true_peak_dbtp + 1.5) == pytest.approx(0, abs=0.02)


def test_a_stored_result_pins_the_same_bytes():
    loop = cut(take_of().clip)
    stored = msgspec.json.decode(msgspec.json.encode(loop.result), type=CutResult)
    again = cut(take_of().clip, lengths=Lengths(100, 200), fixed=stored.cut)
    assert (again.wav, again.result) == (loop.wav, replace(stored, alternatives=()))


def test_a_true_wrap_scores_above_a_false_one():
    good = cut(take_of().clip).result
    two_beats = round(2 * 60 / 112 * RATE)
    bad = cut(take_of().clip, fixed=Cut(good.cut.start_frame, good.cut.end_frame - two_beats)).result
    assert 0 <= bad.wrap_score < 0.5 < 0.8 < good.wrap_score <= 1


def test_ambient_music_passes_and_claims_no_bars():
    result = cut(take_of("ambient").clip, Hints(112, 4)).result
    assert not blocking(result.report.checks)
    assert (result.report.pulse, result.bar_starts_s, result.cut.fade_frames) == (None, (), 2 * RATE)


@pytest.mark.parametrize("style", ["battle", "ambient"])
def test_a_perfect_loop_is_kept_whole(style):
    perfect = loop_of(style, 120)
    result = cut(perfect).result
    assert (result.report.frames, result.cut.fade_frames) == (perfect.frames, 0)
    assert set(blocking(result.report.checks)) <= set(blocking(check_loop(perfect, Limits()).checks))


def test_one_that_opens_on_a_hit_is_turned_so_that_its_seam_passes():
    hit = np.cos(2 * np.pi * 70 * times(0.5)) * np.exp(-20 * times(0.5)) * 0.5
    result = cut(clip_of(np.tile(hit, 64) + 0.3 * sines(32, 220, 330))).result
    assert 0 < result.cut.turn_frames < RATE // 200
    assert result.report.frames == 32 * RATE
    assert not blocking(result.report.checks)


def test_an_excerpt_of_a_drone_is_not_mistaken_for_a_loop():
    assert cut(clip_of(sines(40, 220.0005, 331.0004))).result.cut.fade_frames > 0


def test_a_loop_stays_clear_of_a_skipped_part_of_a_beat():
    take = take_of("battle", 143, seconds=90)
    skip = round(take.beats_s[140] * RATE)
    result = cut(Clip(np.delete(take.clip.samples, np.s_[skip : skip + RATE // 7], axis=1), RATE)).result
    assert not blocking(result.report.checks)


@pytest.mark.parametrize(
    "make",
    [lambda: take_of(seconds=28).clip, lambda: take_of("ambient", seconds=25).clip, lambda: loop_of(bars=8)],
    ids=["take", "ambient", "loop"],
)
def test_too_short_a_take_names_a_setting_that_works(make):
    with pytest.raises(AudioError, match="too short for a loop of 30 s") as raised:
        cut(make(), lengths=Lengths(30))
    setting = float(re.search(r"--min-seconds ([\d.]+)", str(raised.value))[1])
    report = cut(make(), lengths=Lengths(setting, 60)).result.report
    assert report.seconds >= setting >= 14
    assert set(blocking(report.checks)) <= {"wrap_match"}


def test_silence_does_not_count_towards_the_length():
    with pytest.raises(AudioError, match="too short"):
        cut(clip_of(np.pad(noise(10), (0, 50 * RATE))), lengths=Lengths(30))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("shortest", "longest"), [(0, 1), (31, 31), (8, 12), (55, 1800)])
def test_the_length_stays_in_range_even_where_no_bar_fits(shortest, longest):
    assert shortest <= cut(take_of().clip, lengths=Lengths(shortest, longest)).clip.seconds <= longest


def test_a_clipped_take_still_gets_its_loop_and_fails_for_that_alone():
    result = cut(clip_of(*(take_of().clip.samples * 3).clip(-1, 1))).result
    assert blocking(result.report.checks) == ["flat_tops", "source_clipping"]
    assert result.wrap_score > 0.7 and "No other cut can mend clipping" in result.notes[-1]


@pytest.mark.parametrize("wrong", [(-1, 60), (40, 30), (0, 0), (float("nan"), 60), (30, float("inf"))])
def test_senseless_lengths_are_refused(wrong):
    with pytest.raises(ValueError, match="_seconds"):
        Lengths(*wrong)
