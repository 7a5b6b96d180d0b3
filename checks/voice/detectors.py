"""Runs each model on one levelled mono piece. The models load once a process and use one thread."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import ctranslate2
import numpy as np
import onnxruntime
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.vad import get_vad_model

from audio.clip import Samples
from checks.voice.models import converted_folder, ensure_models
from support.errors import LoopkilnError

NO_VOICE, SPEECH, SUNG, CHOIR = range(4)
START_OF_TRANSCRIPT = 50258
log_mel = partial(FeatureExtractor(), padding=0)
# The tuned encoder takes longer steps than Whisper's 160 frames, which pays for running it in floats.
TUNED_HOP_FRAMES = 250
tuned_mel = partial(FeatureExtractor(hop_length=TUNED_HOP_FRAMES), padding=0)


def ask_silero(mono: Samples) -> Samples:
    """Returns the probability of speech in each 32 ms, from a fresh state, as one row."""
    # A copy, because the model's wrapper writes into its input.
    return np.asarray(get_vad_model()(mono.copy()).reshape(1, -1))


def ask_whisper(mono: Samples) -> Samples:
    """Returns the tuned encoder's probabilities in each 31 ms: a row for any voice, and one for a choir."""
    (by_class,) = _tuned_whisper().run(None, {"mel": tuned_mel(mono)[None]})
    return np.stack([1 - by_class[0, :, NO_VOICE], by_class[0, :, CHOIR]])


def whisper_figures(mono: Samples) -> tuple[float, float]:
    """Returns unchanged Whisper's language confidence and `no_speech_prob`. No transcript is read."""
    model = _plain_whisper()
    encoded = model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(log_mel(mono)[None])))
    _, confidence = model.detect_language(encoded)[0][0]
    prompt = [[START_OF_TRANSCRIPT]]
    first_step = model.generate(encoded, prompt, beam_size=1, max_length=2, return_no_speech_prob=True)
    return float(confidence), float(first_step[0].no_speech_prob)


@cache
def _tuned_whisper() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = partial(onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"])
    return _loaded("tuned.onnx", session)


@cache
def _plain_whisper() -> Any:
    return _loaded("plain", partial(ctranslate2.models.Whisper, compute_type="int8", intra_threads=1))


def _loaded(name: str, load: Callable[[str], Any]) -> Any:
    ensure_models()
    try:
        return load(str(converted_folder() / name))
    # ONNX Runtime's errors have no narrower base class.
    except Exception as error:
        raise LoopkilnError(
            f"the voice model cannot be loaded ({error}). Delete {converted_folder()} to have it made again."
        ) from error
