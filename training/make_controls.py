"""Renders the control clips in calibration/clips/ from three Piper voices, none of which is trained on."""

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from audio.clip import Samples
from calibration.controls import CLIPS
from checks.voice.pieces import PIECE_FRAMES, RATE

SPEAKERS = {
    "linda": (
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
        "The old road winds over the hill, and down to the harbour below.",
    ),
    "john": (
        "en/en_US/john/medium/en_US-john-medium",
        "Bring a lantern when you come, for the cellar is dark and the stairs are long.",
    ),
    "cori": (
        "en/en_GB/cori/high/en_GB-cori-high",
        "Nobody remembers who built the tower, or why its bell rings at noon.",
    ),
}


def speak(voice: str, text: str) -> Samples:
    """Renders a text with one of Piper's voices, at the detectors' rate."""
    model, config = (hf_hub_download("rhasspy/piper-voices", voice + end) for end in (".onnx", ".onnx.json"))
    chunks = list(PiperVoice.load(model, config).synthesize(text))
    speech = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.asarray(soxr.resample(speech, chunks[0].sample_rate, RATE))


def main() -> None:
    """Writes every control clip."""
    for name, script in SPEAKERS.items():
        kept = speak(*script)[:PIECE_FRAMES]
        fade = np.minimum(1, np.arange(len(kept))[::-1] / (0.05 * RATE))
        soundfile.write(CLIPS / f"speech-{name}.flac", 0.9 * fade * kept / np.abs(kept).max(), RATE)
        print(f"{name}: {len(kept) / RATE:.1f} s")


if __name__ == "__main__":
    main()
