"""Trains, exports and sets thresholds in small. In the training environment: `pytest` and this path."""

import numpy as np
import onnxruntime

from checks.voice import detectors
from checks.voice.convert import read_weights, write_tuned_network
from checks.voice.models import published_folder
from checks.voice.pieces import levelled
from checks.voice.version import TUNING
from tests.training.tones import VOICE_HZ, tone, tone_banks
from training.export import export, learnt_parameters
from training.thresholds import FALSE_ALARMS, thresholds
from training.train import train, whisper_weights


def test_the_product_runs_what_was_learnt(tmp_path, monkeypatch):
    frozen, tuning, joined = whisper_weights(), tmp_path / "tuning.onnx", tmp_path / "joined.onnx"
    export(train(tone_banks(), frozen, steps=25, whitening_pairs=10), frozen, tuning)
    assert tuning.stat().st_size < 3e6
    write_tuned_network(read_weights(published_folder()), tuning, joined)
    monkeypatch.setattr(detectors, "_tuned_whisper", lambda: onnxruntime.InferenceSession(joined))
    music, voiced = (
        detectors.ask_whisper(levelled(tone(200, 4) + gain * tone(VOICE_HZ, 4)))[0] for gain in (0, 1)
    )
    assert np.mean(voiced) > np.mean(music) + 0.2
    found = thresholds([tone(200)])
    assert list(found) == list(FALSE_ALARMS)
    assert thresholds([tone(200), tone(200) + tone(VOICE_HZ)])["whisper"]["long"] > found["whisper"]["long"]


def test_training_goes_on_from_where_an_exported_network_was(tmp_path):
    frozen, before = whisper_weights(), learnt_parameters(TUNING)
    export(train(tone_banks(), frozen, 0, before, whitening_pairs=4), frozen, tmp_path / "again.onnx")
    after = learnt_parameters(tmp_path / "again.onnx")
    for name in (name for name in before if name.startswith("layers.")):
        np.testing.assert_allclose(after[name], before[name], atol=1e-3)
