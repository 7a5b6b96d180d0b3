"""Each fault has audio that it must fail, and music that only looks like that."""

import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import lfilter

from audio.clip import Clip
from audio.containers.decode import decode
from audio.features import measure_features
from audio.records import Hints, Span
from checks.damage.content import require_sound
from checks.damage.source import source_clipping
from checks.damage.stretches import faulty_stretches
from checks.envelope import measure_envelope
from checks.playback import Playback
from checks.suite import check_loop, check_one_shot, run_checks
from checks.table import CHECKS, Limits
from checks.verdict import blocking
from checks.wrap.click import check_join
from checks.wrap.match import wrap_match
from support.errors import AudioError
from tests.music import RATE, clip_of, loop_of, noise, sines, take_of, times

FAULTS = [name for name, spec in CHECKS.items() if spec.kind == "fault"]
NOT_AT_THE_WRAP = [name for name in FAULTS if not name.startswith("wrap_")]
LOOP = loop_of(bars=8)


def faults(clip, names=FAULTS, **options):
    checks = run_checks(names, Playback(clip, **options), Limits())
    return {name: checks[name].details["times_s"] for name in blocking(checks)}


def ramp(seconds, start, end):
    return np.linspace(start, end, round(seconds * RATE))


def scaled(at_s, *gains, clip=LOOP, channels=slice(None)):
    samples, gain, first = clip.samples.copy(), np.concatenate(gains), round(at_s * RATE)
    samples[channels, first : first + len(gain)] *= gain
    return Clip(samples, RATE)


def burst(at_s, seconds, clip=LOOP):
    samples, first = clip.samples.copy(), round(at_s * RATE)
    samples[:, first : first + round(seconds * RATE)] += 1.5 * noise(seconds)
    return Clip(samples, RATE)


def clipped(share, clip=LOOP):
    top = np.quantile(np.abs(clip.samples), 1 - share)
    return Clip(clip.samples.clip(-top, top) * np.float32(0.3), RATE)


def coded(clip):
    file = io.BytesIO()
    with soundfile.SoundFile(file, "w", 44_100, clip.channels, format="OGG", compression_level=0.3) as ogg:
        for block in np.array_split(soxr.resample(clip.samples.T, clip.rate, 44_100), 20):
            ogg.write(block)
    return decode(file.getvalue()).clip


def tune(wave, gate=1.0, release_s=0.005, decay=0.0, rests=()):
    """64 dry notes of a quarter of a second, but for those numbered in `rests`."""
    t, pitches = times(0.25), np.random.default_rng(1).choice([110, 147, 165, 196, 220, 262], 64)
    shape = ((0.25 * gate - t) / release_s).clip(0, 1) * (t * 1000).clip(0, 1) * np.exp(-decay * t)
    notes = [0.2 * wave(hertz * t) * shape * (index not in rests) for index, hertz in enumerate(pitches)]
    return clip_of(np.concatenate(notes))


def sine(cycles):
    return np.sin(2 * np.pi * cycles)


def square(cycles):
    return np.sign(sine(cycles))


def power_chord(cycles):
    return sum(
        sine(ratio * partial * cycles) / partial for ratio in (1, 1.498, 2.003) for partial in (1, 2, 3)
    )


def with_rests(clip, *sixteenths):
    """Silent at a stroke from each first sixteenth to each last, at 120 BPM."""
    for first, last in sixteenths:
        clip = scaled(first / 8, ramp((last - first) / 8, 0, 0), clip=clip)
    return clip


def pulses(*hertz):
    return clip_of(sum(0.1 * np.where(each * times(4) % 1 < 0.25, 1, -1) for each in hertz))


INSIDE = {
    "a dropout": ("dropout", scaled(6.13, ramp(0.9, 0, 0))),
    "a dropout of whole beats": ("dropout", scaled(6, ramp(2.5, 0, 0))),
    "a dropout from one note's end to another's start": ("dropout", scaled(5.985, ramp(0.515, 0, 0))),
    "a dropout in a quiet passage": (
        "dropout",
        scaled(5, ramp(1.13, 0.03, 0.03), ramp(0.4, 0, 0), ramp(1, 0.03, 0.03)),
    ),
    "a brief dropout": ("dropout", scaled(6.13, ramp(0.03, 0, 0))),
    "a dropout in one channel": ("dropout", scaled(6.13, ramp(0.6, 0, 0), channels=1)),
    "an ending": ("ending_inside", scaled(4, ramp(4, 1, 0) ** 2, ramp(1, 0, 0))),
    "a fade-out": ("ending_inside", scaled(4, ramp(3, 1, 0))),
    "a burst": ("noise_burst", burst(6.13, 0.5)),
}


@pytest.mark.parametrize("case", INSIDE)
def test_damage_inside_a_loop_is_found_where_it_is(case):
    name, clip = INSIDE[case]
    ((start_s, end_s),) = faults(clip, [name])[name]
    assert 4 < start_s < 6.5 and 6.15 < end_s < 9.2


@pytest.mark.parametrize("case", ["a dropout", "a dropout in one channel", "a burst"])
def test_and_after_lossy_coding(case):
    name, clip = INSIDE[case]
    assert faults(coded(clip), [name])


@pytest.mark.parametrize(
    "clip",
    [
        Clip(np.pad(LOOP.samples, ((0, 0), (RATE * 15 // 1000, 0))), RATE),
        scaled(15.85, ramp(0.15, 0, 0)),
        scaled(0, ramp(1, 0, 1), clip=scaled(15, ramp(1, 1, 0))),
        scaled(14, ramp(2, 1, 0)),
        scaled(0, ramp(1, 0, 1)),
    ],
    ids=["gap", "hole", "both fades", "fade-out", "fade-in"],
)
def test_the_sound_may_not_drop_away_at_the_wrap(clip):
    found = faults(clip, ["wrap_gap", *NOT_AT_THE_WRAP])
    assert found["wrap_gap"][0][0] == 0
    assert found["wrap_gap"][1][1] == pytest.approx(clip.seconds, abs=0.001)
    assert not found.keys() & NOT_AT_THE_WRAP


MUSIC = {
    **{style: loop_of(style, bars=8) for style in ("folk", "battle", "piano", "chiptune", "ambient")},
    "staccato": tune(sine, gate=0.4),
    "gated squares": tune(square, gate=0.5, release_s=1e-5),
    "gated squares with a bar's rest": tune(square, gate=0.5, release_s=1e-5, rests=range(24, 32)),
    "squares that decay": tune(square, decay=3),
    "a break": tune(power_chord, release_s=0.02, decay=4, rests=range(24, 32)),
    "a rest in every phrase": tune(square, release_s=1e-5, rests=(14, 15, 30, 31, 46, 47, 62, 63)),
    "a rest at the end": tune(power_chord, release_s=0.02, decay=6, rests=range(60, 64)),
    "written rests with no release": with_rests(
        tune(square, decay=3), (23, 25), (61, 62), (83, 86), (105, 107)
    ),
    "a low square note": clip_of(
        tune(sine).samples[0] + 0.3 * square(41.2 * times(16)) * (abs(times(16) - 8.25) < 0.25)
    ),
    "an overdriven guitar": tune(lambda cycles: np.tanh(6 * power_chord(cycles))),
    "a crunchy guitar": tune(lambda cycles: np.tanh(1.5 * power_chord(cycles)), decay=2),
    "a soft limiter": Clip(np.tanh(3 * LOOP.samples) / 2, RATE),
    "a loud master": clipped(0.005),
    "a sustained chord": clip_of(sines(8, 220, 277, 330)),
    "wide stereo": clip_of(LOOP.samples[0], np.roll(LOOP.samples[1], RATE // 2) / 3),
}


@pytest.mark.parametrize("case", MUSIC)
def test_rests_staccato_distortion_and_mastering_are_music(case):
    assert not faults(MUSIC[case], ["wrap_gap", "wrap_click", *NOT_AT_THE_WRAP])


@pytest.mark.parametrize("share", [0.04, 0.4])
def test_clipping_is_found_at_any_level_and_after_resampling_and_coding(share):
    assert faults(clipped(share), ["flat_tops"])
    assert faults(lossy := coded(clipped(share)), ["flat_tops"])
    assert source_clipping(lossy, Limits()).status == "fail"


def test_a_mix_of_pulse_waves_is_not_clipped():
    assert not faults(pulses(220, 331), ["flat_tops"]) | faults(pulses(87, 220, 331), ["flat_tops"])


def test_many_dropouts_out_of_time_are_no_staccato():
    clip = LOOP
    for at_s in np.arange(1, 15) + np.random.default_rng(0).uniform(0, 0.9, 14):
        clip = scaled(at_s, ramp(0.03, 0, 0), clip=clip)
    assert len(faults(clip, ["dropout"])["dropout"]) > 7


def test_clipping_on_one_side_is_enough():
    assert "flat_tops" in faults(Clip(LOOP.samples.clip(max=np.quantile(LOOP.samples, 0.94)), RATE))


def test_channels_that_are_dead_or_cancel():
    left = LOOP.samples[0]
    assert faults(clip_of(left, noise(16) / 1000)).keys() == {"dead_channel"}
    assert "dead_channel" in faults(clip_of(left, 0 * left + 0.1))
    assert "wrap_gap" in faults(scaled(0, ramp(10, 0, 0), channels=1))
    assert faults(clip_of(left, -0.9 * left)).keys() == {"mono_loss"}
    assert faults(scaled(4, ramp(4, -1, -1), clip=clip_of(left, left), channels=1))["mono_loss"] == [[4, 8]]


@pytest.mark.parametrize(
    ("wave", "is_ambience"),
    [
        (noise(10), True),
        (lfilter([0.05], [1, -0.995], noise(10)), True),
        (noise(10) * (1 + 0.5 * sine(times(10) / 5)), True),
        (noise(10) / 10 + sine(2500 * times(10)) * np.exp(-400 * (times(10) % 0.25)), True),
        (sines(10, 440), False),
        (sines(10, 7000), False),
        (0.2 * sum(sine(100 * partial * times(10)) / partial for partial in range(1, 20)), False),
        (LOOP.samples[0, : RATE // 2], False),
    ],
    ids=["hiss", "rumble", "gusts", "ticks", "sine", "whistle", "buzz", "moment"],
)
def test_noise_or_a_tone_is_no_music_and_only_noise_may_be_ambience(wave, is_ambience):
    assert faults(clip_of(wave), ["no_music"])
    assert (not faults(clip_of(wave), ["no_music"], hints=Hints(ambience=True))) == is_ambience


def test_a_noise_floor_is_refused_and_quiet_music_is_not():
    for floor in (np.random.default_rng(0).integers(-1, 2, 10 * RATE) / 32768, noise(10) / 300):
        with pytest.raises(AudioError, match="silent"):
            require_sound(clip_of(floor))
    require_sound(LOOP.with_gain(-55))


def test_a_raw_cut_in_drum_music_clicks_where_it_stands_out():
    drums = soxr.resample(loop_of("battle", 150, bars=8).samples.T, RATE, 3 * RATE).T
    sharpest, rng, standing = np.abs(np.diff(drums, 2)).max(), np.random.default_rng(0), []
    for first, last in rng.integers(RATE, 4 * RATE, (300, 2)):
        if np.abs(drums[:, first] - drums[:, -last - 1]).max() > 1.5 * sharpest:
            standing.append(Clip(drums[:, first:-last], 3 * RATE))
    assert len(standing) > 10
    assert np.mean([bool(faults(clip, ["wrap_click"])) for clip in standing]) > 0.9


def test_a_span_is_the_loop_and_its_intro_is_heard_once():
    intro = scaled(0, ramp(2, 0, 1)).samples
    file, span = (
        Clip(np.hstack([intro, LOOP.samples, intro[:, :999]]), RATE),
        Span(LOOP.frames, 2 * LOOP.frames),
    )
    report = check_loop(file, Limits(), span=span)
    assert (blocking(report.checks), report.checks["way_in"].status) == ([], "pass")
    assert (report.frames, report.span, report.loop_seconds, report.pulse.beats) == (
        file.frames,
        span,
        16,
        32,
    )
    assert faults(scaled(6.13, ramp(0.9, 0, 0), clip=file), span=span).keys() == {"dropout"}
    short = faults(file, span=replace(span, end_frame=span.end_frame - RATE * 70 // 1000))
    assert short["wrap_beat"] == [[16, 17], [30.93, 31.93]]


def test_a_break_on_the_way_in_clicks():
    pad = sines(4, 55, 110, 139) + 0.2 * np.cos(2 * np.pi * 82 * times(4))
    for intro, expected in ((pad, "pass"), (-pad, "fail")):
        report = check_loop(clip_of(np.r_[intro, pad]), Limits(), span=Span(len(pad), 2 * len(pad)))
        assert report.checks["way_in"].status == expected
        assert check_join(clip_of(intro), clip_of(pad), Limits()).status == expected


def test_a_one_shot_may_die_away_but_not_drop_out():
    sting = Clip(scaled(1, ramp(2, 1, 0) ** 2).samples[:, : 3 * RATE], RATE)
    checks = check_one_shot(sting, Limits()).checks
    assert not blocking(checks)
    assert not any(name.startswith("wrap") for name in checks)
    assert blocking(check_one_shot(scaled(0.63, ramp(0.2, 0, 0), clip=sting), Limits()).checks) == ["dropout"]
    assert not blocking(check_one_shot(sting.with_gain(-30), Limits(), part=True).checks)


def test_a_takes_faulty_stretches_leave_out_its_lead_in_and_fade():
    def stretches(clip):
        return faulty_stretches(clip, measure_envelope(clip), lambda: take.beats_s)

    take = take_of()
    assert stretches(take.clip) == []
    found = stretches(burst(40, 0.6, scaled(20.1, ramp(1, 0, 0), clip=take.clip)))
    assert np.allclose(found, [(20.1, 21.1), (40, 40.6)], atol=0.1)


def test_the_places_that_a_wrap_joins_must_be_alike():
    twice = Clip(np.tile(LOOP.samples, 2), RATE)

    def note(take, end_s):
        return wrap_match(measure_features(take, circular=False), 4, end_s, Limits()).note

    assert note(twice, 20) == note(twice, 20.004) == ""
    assert note(clip_of(noise(32)), 20) == ""
    assert "out of step" in note(twice, 20.03)
    assert "level" in note(scaled(16, ramp(16, 0.5, 0.5), clip=twice), 20)
    assert "notes" in note(Clip(np.hstack([LOOP.samples, loop_of(bars=8, tonic=1).samples]), RATE), 20)
