"""Music that holds a loop already is taken at its own length, and nothing else is mistaken for it."""

import io

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, fftconvolve, sosfilt

from audio.clip import Clip
from audio.records import NO_HINTS, Span
from checks.table import Limits
from checks.verdict import blocking
from cutter.choose import choose_cuts
from cutter.records import NO_LENGTHS, Lengths
from cutter.take import AnalysedTake
from tests.cutter.cutting import make_loop
from tests.music import RATE, clip_of, loop_of, noise, resized, take_of

MIDDLE = butter(4, (200, 1500), "band", fs=RATE, output="sos")


def joined(*parts):
    return Clip(np.hstack(parts).astype(np.float32), RATE)


def best(clip, lengths=NO_LENGTHS, **options):
    return choose_cuts(AnalysedTake(clip, NO_HINTS), lengths, Limits(), **options).cuts[0]


def silence(seconds):
    return np.zeros((2, round(seconds * RATE)))


def intro():
    return take_of("piano", 108, 3).clip.samples[:, 10 * RATE : 15 * RATE]


def album(loop, again_s=16):
    again = np.tile(loop, 2)[:, : again_s * RATE].copy()
    again[:, -6 * RATE :] *= np.linspace(1, 0, 6 * RATE)
    return joined(intro(), loop, again)


def through_vorbis(clip):
    with soundfile.SoundFile(file := io.BytesIO(), "w", RATE, 2, format="OGG", compression_level=0.4) as out:
        for block in np.array_split(clip.samples.T, 50):
            out.write(block)
    file.seek(0)
    return Clip(soundfile.read(file, dtype="float32")[0].T.copy(), RATE)


@pytest.mark.parametrize(
    ("style", "bars", "coded"), [("folk", 40, False), ("battle", 8, True), ("ambient", 12, False)]
)
def test_an_album_version_gives_its_period_from_its_first_beat_that_passes(style, bars, coded):
    loop = loop_of(style, 120, bars=bars)
    take = album(loop.samples)
    found = best(through_vorbis(take) if coded else take)
    assert found.cut.frames == loop.frames
    assert 4.99 < found.cut.start_frame / RATE < 5.5
    assert found.wrap_score > 0.9 and not found.match.blocks
    assert coded or not found.cut.fade_frames


def test_an_inner_repeat_drops_no_music():
    a, b, c = (loop_of(style, 120, bars=8).samples for style in ("folk", "battle", "chiptune"))
    assert best(album(np.hstack([a, b, a, c]), again_s=14)).cut.frames == 4 * a.shape[1]


def test_a_closing_vamp_is_not_the_loop():
    vamp = loop_of("battle", 120, bars=4).samples
    assert best(joined(take_of().clip.samples[:, : 60 * RATE], np.tile(vamp, 3))).cut.frames >= 30 * RATE


def test_set_lengths_bind_and_the_note_says_what_was_given_up():
    loop = loop_of("folk", 120, bars=40)
    assert best(loop).cut.frames == best(loop, Lengths(20)).cut.frames == 80 * RATE
    bound = best(loop, Lengths(None, 60))
    assert bound.cut.frames <= 60 * RATE
    assert bound.notes == ("It holds a loop of 80.0 s, given up as over the maximum of 60 s.",)


@pytest.mark.parametrize(("before_s", "after_s"), [(0.005, 0), (0, 1), (0.3, 4)])
def test_silence_at_either_end_is_trimmed(before_s, after_s):
    loop = loop_of("battle", 120, bars=16)
    found = best(joined(silence(before_s), loop.samples, silence(after_s)))
    assert (found.cut.start_frame, found.cut.frames) == (round(before_s * RATE), loop.frames)
    assert not found.cut.fade_frames and "trimmed" in found.notes[0]


def test_a_reverb_tail_is_folded_onto_the_start():
    dry = loop_of("battle", 120, bars=16)
    room = 0.08 * noise(2) * np.exp(-3.5 * np.arange(2 * RATE) / RATE)
    room[0] = 1
    wet = fftconvolve(dry.samples, room[None], axes=1)
    loop = make_loop(joined(wet), NO_HINTS, NO_LENGTHS, Limits())
    played_round = fftconvolve(np.tile(dry.samples, 2), room[None], axes=1)[:, dry.frames : 2 * dry.frames]
    folded = np.roll(loop.clip.with_gain(-loop.result.gain_db).samples, -loop.result.cut.turn_frames, axis=1)
    assert np.abs(folded - played_round).max() < 0.002
    assert not blocking(loop.result.report.checks) and "folded" in loop.result.notes[0]


@pytest.mark.parametrize("over_s", [0.05, 0.2, 0.5])
def test_a_take_that_stops_just_after_a_bar_line_is_no_loop(over_s):
    take = take_of(seconds=90)
    first, last = (round(seconds * RATE) for seconds in (take.beats_s[16], take.beats_s[144] + over_s))
    assert best(clip_of(*take.clip.samples[:, first:last])).cut.fade_frames


@pytest.mark.parametrize("style", ["folk", "battle", "chiptune"])
def test_music_that_is_faded_at_once_after_a_bar_line_has_no_tail(style):
    loop = loop_of(style, 120, bars=16).samples
    fade = np.interp(np.arange(RATE // 8) / RATE, (0.06, 0.1), (0.4, 0))
    assert not best(joined(loop, loop[:, : len(fade)] * fade, silence(0.1))).cut.tail_frames


def test_stored_points_are_used_only_if_they_are_sound():
    loop = loop_of("folk", 120, bars=12)
    take, start = joined(intro(), loop.samples), 5 * RATE
    found = best(take, stored_points=Span(start, start + loop.frames))
    assert (found.cut.start_frame, found.cut.frames, found.cut.fade_frames) == (start, loop.frames, 0)
    for wrong in (Span(start, start + loop.frames - RATE // 8), Span(start, take.frames + 1), Span(0, 40)):
        assert "were not used" in best(take, stored_points=wrong).notes[0]


def test_a_faded_take_is_no_loop_though_its_music_sits_off_centre():
    music = loop_of("folk", 120, bars=32).samples + 0.04
    music[:, -6 * RATE :] *= np.linspace(1, 0, 6 * RATE)
    assert best(joined(silence(1), music, silence(1))).cut.frames < 60 * RATE


def test_stored_points_are_judged_by_the_users_limits():
    loop = resized(loop_of("battle", 120, bars=8), -0.038)
    take, points = (
        AnalysedTake(joined(intro(), loop.samples), NO_HINTS),
        Span(5 * RATE, 5 * RATE + loop.frames),
    )
    strict, lenient = (
        choose_cuts(take, NO_LENGTHS, limits, stored_points=points).cuts[0]
        for limits in (Limits(), Limits(wrap_beat_ms=100))
    )
    assert "were not used: the beat comes 3" in strict.notes[0]
    assert (lenient.cut.start_frame, lenient.cut.frames) == (points.start_frame, points.frames)


def test_a_raw_take_is_searched_though_it_would_play_round():
    loop = loop_of("battle", 120, bars=8)
    assert not best(loop).cut.fade_frames and best(loop, is_raw=True).cut.fade_frames


def test_an_excerpt_of_whole_bars_is_no_loop():
    take = take_of("piano", 108, 3)
    first = round((take.beats_s[12] + 0.4) * RATE)
    assert best(clip_of(*take.clip.samples[:, first : first + 20 * RATE])).cut.fade_frames


@pytest.mark.parametrize(
    "thinned", [lambda part: part / 5, lambda part: sosfilt(MIDDLE, part)], ids=["quiet", "thin"]
)
def test_a_take_that_builds_is_neither_kept_whole_nor_rotated(thinned):
    samples = loop_of("battle", 120, bars=16).samples
    found = best(joined(thinned(samples[:, : 8 * RATE]), samples[:, 8 * RATE :]))
    assert found.cut.start_frame > 7.9 * RATE and not found.cut.turn_frames


def test_a_fade_is_no_tail():
    loop = loop_of("battle", 120, bars=8).samples
    assert not best(
        joined(loop, loop[:, : 2 * RATE] * 0.4 * np.linspace(1, 0, 2 * RATE) ** 2)
    ).cut.tail_frames
