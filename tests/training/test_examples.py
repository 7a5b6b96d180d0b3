"""The parts of training that need no PyTorch: labels, banks and examples."""

import numpy as np
import pytest

from checks.voice.detectors import NO_VOICE
from checks.voice.pieces import PIECE_FRAMES, PIECE_RMS, RATE
from tests.training.tones import VOICE_HZ, tone_banks
from training.banks import kept_banks
from training.examples import STEP_FRAMES, Examples
from training.opinions import STRETCH_S, Opinions, sorted_stretches

CLEAR, FOOLED, SUNG, DOUBTFUL = (0.1, 0.0), (0.95, 0.0), (0.95, 0.3), (0.7, 0.05)


@pytest.mark.parametrize(
    ("heard", "banks"),
    [
        ([CLEAR, FOOLED, DOUBTFUL], ["music", "confusing"]),
        ([CLEAR, FOOLED, SUNG], ["music", "songs"]),
    ],
)
def test_what_fools_one_labeller_is_a_negative_unless_the_track_has_a_voice(heard, banks):
    opinions = Opinions(*np.repeat(heard, STRETCH_S, axis=0).T)
    track = np.ones(len(heard) * STRETCH_S * RATE, np.float32)
    assert [bank for bank, _ in sorted_stretches(track, opinions)] == banks
    assert not opinions.neither_hears


def test_banks_are_made_once_and_hold_no_silence(tmp_path):
    sounds = [("a", np.array([0, 2.0])), ("a", np.zeros(2)), ("b", np.array([1.0, -1]))]
    kept_banks(tmp_path / "banks.npz", sounds)
    again = kept_banks(tmp_path / "banks.npz", [])
    assert {name: np.array(bank).tolist() for name, bank in again.items()} == {"a": [[0, 1]], "b": [[1, -1]]}


def test_a_voice_is_labelled_where_it_sounds_and_its_twin_holds_none():
    def voice_powers(piece):
        steps = piece.reshape(-1, STEP_FRAMES)
        spectra = np.abs(np.fft.rfft(steps * np.hanning(steps.shape[1]))) ** 2
        return spectra[:, abs(np.fft.rfftfreq(steps.shape[1], 1 / RATE) / VOICE_HZ - 1) < 0.2].sum(axis=1)

    examples, louder = Examples(tone_banks()), []
    for _ in range(20):
        (voiced, labels), (twin, twin_labels) = examples.pair()
        assert (len(voiced), voiced.std()) == (PIECE_FRAMES, pytest.approx(PIECE_RMS, rel=1e-3))
        assert set(twin_labels) == {NO_VOICE}
        louder.append(voice_powers(voiced)[labels > NO_VOICE].mean() > 10 * voice_powers(twin).mean())
    assert np.mean(louder) > 0.8
