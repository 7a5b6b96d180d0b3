"""Features, tempo, metre, beats and key, on music whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.correlation import lagged_sums, peak_position
from audio.features import NOTES, measure_features
from audio.key import fitting_keys, key_name
from audio.rhythm.beats import find_grid
from audio.rhythm.metre import Metre, hinted, read_metres
from audio.rhythm.timing import measure_timing
from tests.music import RATE, clip_of, loop_of, noise, sines, take_of, times


def heard(clip):
    return measure_features(clip, circular=False)


@given(st.integers(2, 60), st.integers(1, 45))
def test_lagged_sums_are_the_sums_of_products(length, width):
    rows = np.random.default_rng(length).normal(size=(length, width)).astype(np.float32)
    expected = [np.sum(rows[lag:] * rows[: length - lag]) for lag in range(length)]
    assert lagged_sums(rows) == pytest.approx(expected, abs=0.01)


@given(st.floats(1, 8))
def test_a_peak_is_placed_between_samples(top):
    assert peak_position(-((np.arange(10) - top) ** 2)) == pytest.approx(top)


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
@pytest.mark.parametrize("signs", [(1,), (1, -1), (1, 1, -1, 1, -1, 1)])
def test_a_tone_has_the_same_note_and_level_at_any_rate_and_phase(rate, signs):
    tone = sines(1, 440, rate=rate)
    features = measure_features(clip_of(*(sign * tone for sign in signs), rate=rate), circular=True)
    assert NOTES[features.pitches.mean(axis=0).argmax()] == 69
    assert np.sqrt(features.power) == pytest.approx(tone.std(), rel=0.02)


def test_unrelated_channels_are_both_heard():
    harmony = heard(clip_of(sines(1, 440), 0.8 * sines(1, 523.25))).harmony.mean(axis=0)
    assert set(np.argsort(harmony)[-2:]) == {9, 0}


@pytest.mark.parametrize(
    ("style", "bpm", "per_bar", "drift"),
    [("folk", 112, 4, 0), ("battle", 143, 4, 0.02), ("chiptune", 131, 3, 0), ("piano", 108, 3, -0.02)],
)
def test_tempo_metre_and_bar_lines_need_no_hint(style, bpm, per_bar, drift):
    take = take_of(style, bpm, per_bar, drift)
    features = heard(take.clip)
    metre = read_metres(features)[0]
    assert (metre.bpm, metre.beats_per_bar) == (pytest.approx(bpm, rel=0.004), per_bar)
    grid = find_grid(features, metre)
    found = grid.bar_starts_s[(grid.bar_starts_s > 6) & (grid.bar_starts_s < 64)]
    assert len(found) >= 56 // metre.bar_s
    assert np.abs(found[:, None] - take.beats_s[::per_bar]).min(axis=1).max() < 0.03


def test_a_hint_settles_the_octave_but_cannot_invent_a_tempo():
    readings = read_metres(heard(take_of("battle", 143, 4, 0.02).clip))
    assert hinted(readings, 72, 4)[0].bpm == pytest.approx(71.5, rel=0.005)
    assert hinted(readings, 122, 4)[0].bpm == pytest.approx(143, rel=0.005)


@pytest.mark.parametrize(("prompted", "per_bar"), [(240, 6), (120, 3), (80, 2)])
def test_six_eight_is_counted_in_the_notes_of_its_hint(prompted, per_bar):
    metre = hinted(read_metres(heard(take_of("folk", 240, 6).clip)), prompted, 6)[0]
    assert (metre.bpm, metre.beats_per_bar) == (pytest.approx(prompted, rel=0.005), per_bar)


def chimes(seconds, seed):
    rng, sound = np.random.default_rng(seed), 0.02 * noise(seconds + 2)
    for first in rng.integers(0, seconds * RATE, seconds // 2):
        sound[first : first + 2 * RATE] += sines(2, rng.choice([440, 587, 784])) * np.exp(-2 * times(2))
    return sound[: seconds * RATE]


@pytest.mark.parametrize(
    "make",
    [
        lambda: clip_of(noise(20)),
        lambda: clip_of(sines(20, 110, 164.8, 220, 277.2)),
        lambda: clip_of(sines(20, 220, 221.3, 330, 330.9, 440, 442.1)),
        lambda: clip_of(chimes(10, 1)),
        lambda: clip_of(chimes(35, 2)),
        lambda: take_of("ambient").clip,
    ],
    ids=["noise", "drone", "beating", "few chimes", "chimes", "pads"],
)
def test_sound_without_a_beat_has_no_pulse(make):
    assert read_metres(heard(make())) == []


@pytest.mark.parametrize(("tonic", "minor", "name"), [(0, False, "C major"), (1, True, "C# minor")])
def test_the_key_is_found(tonic, minor, name):
    fitting = fitting_keys(heard(loop_of("piano", bars=8, tonic=tonic, minor=minor)))
    assert key_name(fitting) == name


def test_bare_fifths_claim_no_mode():
    overtones = [root * harmonic for root in (110, 164.8) for harmonic in range(1, 6)]
    sound = sum(sines(3, hertz) * (110 / hertz) ** 1.2 for hertz in overtones)
    assert key_name(fitting_keys(heard(clip_of(sound)))) == "A major or minor"


def test_noise_has_no_key():
    assert fitting_keys(heard(clip_of(noise(5)))) == ()


def test_gain_changes_no_reading():
    loop = loop_of()
    loud, quiet = (read_metres(heard(Clip(loop.samples * gain, RATE)))[0] for gain in (1, 0.001))
    assert (quiet.bpm, quiet.score) == pytest.approx((loud.bpm, loud.score), rel=0.001)


def test_a_hint_wins_over_a_dotted_count_that_the_audio_prefers():
    readings = [Metre(60 / 176, 4, 12.0), Metre(60 / 132, 3, 5.7), Metre(60 / 141, 4, 0.0)]
    for per_bar in (4, None):
        best = hinted(readings, 134, per_bar)[0]
        assert (round(best.bpm), best.beats_per_bar) == (132, 4)
    assert round(hinted(readings, 143, 4)[0].bpm) == 176


def test_counts_that_tie_are_reported_until_a_hint_settles_them():
    hit = np.sin(2 * np.pi * 900 * times(0.75)) * np.exp(-40 * times(0.75))
    off_beat = np.roll(hit, len(hit) // 2)
    features = measure_features(clip_of(np.tile(0.5 * hit + 0.45 * off_beat, 32)), circular=True)
    assert measure_timing(features, 0.05).tied
    for bpm in (80, 160):
        timing = measure_timing(features, 0.05, bpm)
        assert (round(60 / timing.beat_s), timing.tied) == (bpm, False)
    assert not measure_timing(measure_features(loop_of("battle", 120), circular=True), 0.05).tied
