"""Godot's sidecars, against the sums in its source."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from audio.records import Pulse, Span
from delivery.engines.godot_import import HEADS, godot_bpm, godot_offset_s, is_untouched, sidecar_text
from tests.packs import run


@given(st.integers(48_000, 6_000_000), st.integers(1, 400), st.sampled_from([44_100, 48_000]))
@example(768_000, 32, 48_000)
@example(22_050 * 103, 103, 44_100)
def test_godot_never_wraps_early(frames, beats, rate):
    bpm = godot_bpm(frames, rate, Pulse(0, beats, 4))
    assert bpm == round(bpm, 2) == pytest.approx(beats * rate * 60 / frames, abs=0.011, rel=1e-6)
    assert int(float(np.float32(beats) * np.float32(rate) * np.float32(60)) / bpm) >= frames


@given(st.integers(0, 20_000_000), st.sampled_from([22_050, 44_100, 48_000, 192_000]))
def test_godot_seeks_to_the_loops_own_frame(start, rate):
    assert int(godot_offset_s(start, rate) * rate) == start


def test_godot_gets_no_beat_count_without_a_pulse():
    assert "loop=true\nloop_offset=0\nbpm=0.0\nbeat_count=0\n" in sidecar_text(
        "ogg", 48_000, Span(0, 9), None
    )


@pytest.mark.parametrize("format", HEADS)
def test_a_sidecar_is_untouched_until_godot_gives_it_an_id(format):
    text = sidecar_text(format, 48_000, Span(5, 96_000), Pulse(120, 4, 4))
    assert is_untouched(text.encode())
    assert not is_untouched(text.replace("[params]", 'uid="uid://abc"\n[params]').encode())


def test_cut_writes_a_sidecar_for_a_wav(game_pack, tmp_path):
    take = game_pack / "takes" / "win" / "a.wav"
    assert (
        run("cut", take, "--kind", "stinger", "--out", tmp_path, "--godot", "--format", "wav").exit_code == 0
    )
    assert {"edit/loop_mode=1", "compress/mode=0"} < set((tmp_path / "a.wav.import").read_text().split())
