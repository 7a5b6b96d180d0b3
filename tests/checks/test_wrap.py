"""`length` and the wrap checks: each has loops that it must pass and loops that it must fail."""

import io
from dataclasses import replace

import msgspec
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers.decode import decode
from audio.records import Hints, Pulse
from checks.suite import check_loop
from checks.table import Limits
from checks.verdict import LoopReport, blocking
from support.files import audio_files
from tests.music import RATE, clip_of, loop_of, noise, resized, sines, times

WRAP_CHECKS = ["wrap_beat", "wrap_click", "wrap_timbre", "wrap_harmony"]
PIECES = [("folk", 120, 4), ("battle", 150, 4), ("piano", 96, 4), ("chiptune", 132, 3)]


def check(loop, **options):
    return check_loop(loop, Limits(), **options)


def failed(loop, **options):
    return set(blocking(check(loop, **options).checks)) & {"length", *WRAP_CHECKS}


def test_the_eight_file_checks_come_first():
    eight = ["length", "silence", "peak", "clipping", "rms", "dc_offset", "edge_levels", "seam_jump"]
    assert list(check(loop_of()).checks)[:12] == eight + WRAP_CHECKS


@pytest.mark.parametrize(("style", "bpm", "per_bar"), PIECES)
def test_a_perfect_loop_passes_with_its_true_pulse(style, bpm, per_bar):
    report = check(loop_of(style, bpm, per_bar), hints=Hints(bpm * 1.02))
    assert report.pulse == Pulse(pytest.approx(bpm), 16 * per_bar, per_bar)
    assert report.checks["wrap_beat"].value < 3
    assert not failed(loop_of(style, bpm, per_bar))


@pytest.mark.parametrize(("bars", "per_bar"), [(1, 4), (1, 3), (2, 4), (4, 3)])
def test_so_does_one_of_a_few_bars(bars, per_bar):
    assert not failed(loop_of("folk", 120, per_bar, bars))


@pytest.mark.parametrize(("style", "bpm", "per_bar"), PIECES)
def test_a_piece_missing_from_the_end_is_caught(style, bpm, per_bar):
    loop = loop_of(style, bpm, per_bar)
    assert failed(resized(loop, -0.04)) == {"wrap_beat"}
    for beats in (0.5, 1):
        assert "length" in failed(resized(loop, -beats * 60 / bpm), hints=Hints(bpm, 3))


@pytest.mark.parametrize("extra_ms", [-60, -42, -35, -25, 25, 35, 42, 60])
def test_length_and_wrap_beat_on_both_sides_of_their_limits(extra_ms):
    checks = check(resized(loop_of("battle", 150), extra_ms / 1000)).checks
    assert checks["wrap_beat"].value == pytest.approx(abs(extra_ms), abs=4)
    assert checks["wrap_beat"].blocks == (abs(extra_ms) > 30)
    assert checks["length"].blocks == (abs(extra_ms) > 50)
    assert abs(extra_ms) < 30 or ("late" if extra_ms > 0 else "early") in checks["wrap_beat"].note


@pytest.mark.parametrize(("bpm", "passes"), [(120, True), (60, True), (120.15, True), (120.25, False)])
def test_a_claimed_tempo_is_tested_as_it_stands(bpm, passes):
    assert failed(loop_of(), claimed_bpm=bpm) == (set() if passes else {"length"})


def test_a_claim_is_counted_in_the_measured_metre():
    waltz = loop_of("chiptune", 132, 3, bars=9)
    assert not failed(waltz, claimed_bpm=132)
    assert failed(waltz, claimed_bpm=132, hints=Hints(beats_per_bar=4)) == {"length"}


def test_a_wrong_hint_is_never_reported_as_the_tempo():
    assert check(loop_of(), hints=Hints(127.5)).pulse.bpm == pytest.approx(120)


def test_bar_checks_do_not_apply_without_a_pulse():
    report = check(loop_of("ambient"))
    assert report.pulse is None
    assert [report.checks[name].status for name in ("length", "wrap_beat")] == ["not_applicable"] * 2
    assert not blocking(report.checks)


@pytest.mark.parametrize("rate", [16_000, 48_000, 192_000])
def test_a_step_too_small_for_seam_jump_still_clicks_in_smooth_music(rate):
    pad = sines(4, 55, 110, rate=rate)
    assert not failed(clip_of(pad, rate=rate))
    report = check(clip_of(pad, pad + 0.08 * (times(4, rate) / 4 - 0.5), rate=rate))
    assert (report.checks["wrap_click"].status, report.checks["seam_jump"].status) == ("fail", "pass")


def test_opening_on_a_drum_hit_is_no_click():
    hit = np.cos(2 * np.pi * 70 * times(0.5)) * np.exp(-20 * times(0.5)) * 0.7
    checks = check(clip_of(np.tile(hit, 16))).checks
    assert (checks["wrap_click"].status, checks["seam_jump"].status) == ("pass", "fail")


def test_a_sound_that_only_changes_back_at_the_wrap_jumps():
    bright, position = noise(20), times(20) / 20
    dull = np.convolve(bright, np.ones(24) / 24**0.5, "same")
    assert failed(clip_of(bright * (1 - position) + dull * position)) == {"wrap_timbre"}
    assert not failed(clip_of(np.where(position < 0.5, bright, dull)))


def test_so_does_a_chord():
    first, second, position = sines(20, 262, 330, 392), sines(20, 277, 349, 415), times(20) / 20
    assert failed(clip_of(first * (1 - position) + second * position)) == {"wrap_harmony"}
    assert not failed(clip_of(np.where(position < 0.5, first, second)))


@pytest.mark.parametrize(("style", "bpm", "per_bar"), PIECES[1::2])
def test_verdicts_survive_resampling_and_vorbis(style, bpm, per_bar):
    loop, file = loop_of(style, bpm, per_bar, bars=8), io.BytesIO()
    thrice = soxr.resample(np.tile(loop.samples, 3).T, RATE, 3 * RATE)
    with soundfile.SoundFile(file, "w", 3 * RATE, 2, format="OGG") as ogg:
        for block in np.array_split(thrice[3 * loop.frames : 6 * loop.frames], 20):
            ogg.write(block)
    before, after = check(loop), check(decode(file.getvalue()).clip)
    assert (after.pulse, blocking(after.checks)) == (before.pulse, blocking(before.checks))


@pytest.mark.filterwarnings("error")
@given(
    seconds=st.floats(0.1, 3),
    channels=st.integers(1, 8),
    rate=st.sampled_from([8_000, 11_025, 96_000]),
    density=st.sampled_from([0, 1e-4, 1]),
    gain=st.sampled_from([1e-9, 1, 1e5]),
)
def test_any_audio_gets_a_report_that_can_be_stored(seconds, channels, rate, density, gain):
    rng, shape = np.random.default_rng(0), (channels, round(seconds * rate))
    report = check(Clip((gain * rng.normal(size=shape) * (rng.random(shape) < density)).astype("f4"), rate))
    stored = msgspec.json.decode(msgspec.json.encode(report), type=LoopReport)
    assert stored == report


@pytest.mark.parametrize(
    "wrong",
    [
        {"wrap_beat_ms": -1},
        {"clipping_run": 0},
        {"silence_share": 10},
        {"peak_dbfs": 3},
        {"rms_min_dbfs": -2},
    ],
)
def test_senseless_limits_are_refused_by_name(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        replace(Limits(), **wrong)


def test_human_made_loops_pass_the_wrap_checks(shared):
    loops = audio_files(shared / "takes" / "game_loops")
    assert len(loops) == 10
    assert sum(bool(failed(decode(path).clip)) for path in loops) <= 1
