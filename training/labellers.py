"""Two other detectors' opinions of where music holds a voice. The product uses neither."""

from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter  # type: ignore[import-not-found]
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from audio.clip import Samples
from checks.voice.pieces import RATE, levelled
from training.gather import gathered
from training.opinions import Opinions
from training.sources import FIRERED, YAMNET

YAMNET_FRAMES = 15_600
# AudioSet's speech, singing, choir, yodelling, chant, mantra, rapping, humming, vocal music and a cappella.
YAMNET_VOICES = [0, *range(24, 33), 249, 250]


class Labellers:
    """FireRedVAD's event detector and YAMNet. Called with a mono sound, it gives their opinions."""

    def __init__(self, work: Path) -> None:
        folder, options = gathered(work, FIRERED)[0], onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.firered = onnxruntime.InferenceSession(folder / "fireredvad_aed.onnx", options)
        # A Kaldi matrix of each band's sum and sum of squares, with the count in its last column.
        sums = np.frombuffer((folder / "cmvn.ark").read_bytes()[-2 * 81 * 8 :]).reshape(2, 81)
        self.mean, squares = sums[:, :80] / sums[0, 80]
        self.spread = np.sqrt(squares - self.mean**2)
        self.yamnet = Interpreter(model_path=str(gathered(work, YAMNET)[0]), num_threads=1)
        self.yamnet.allocate_tensors()

    def __call__(self, mono: Samples) -> Opinions:
        seconds = levelled(mono)[: len(mono) // RATE * RATE].reshape(-1, RATE)
        bands = (_kaldi_bands(seconds.ravel() * 2**15) - self.mean) / self.spread
        speech_and_singing = self.firered.run(None, {"feat": bands[None].astype(np.float32)})[0][0, :, :2]
        firered = speech_and_singing.max(axis=1).reshape(len(seconds), -1).mean(axis=1)
        return Opinions(firered, np.array([self._yamnet(second) for second in seconds], np.float32))

    def _yamnet(self, second: Samples) -> float:
        self.yamnet.set_tensor(self.yamnet.get_input_details()[0]["index"], second[None, :YAMNET_FRAMES])
        self.yamnet.invoke()
        return float(
            self.yamnet.get_tensor(self.yamnet.get_output_details()[0]["index"])[0, YAMNET_VOICES].max()
        )


def _kaldi_bands(mono: Samples) -> Samples:
    """80 log filter banks for each 10 ms, with Kaldi's default settings."""
    windows = sliding_window_view(np.pad(mono[1:] - 0.97 * mono[:-1], (121, 120)), 400)[::160]
    power = np.abs(fft.rfft(windows * (np.hanning(400) ** 0.85).astype(np.float32), 512)) ** 2
    mels = np.log1p(fft.rfftfreq(512, 1 / RATE) / 700)
    centres, step = np.linspace(np.log1p(20 / 700), mels[-1], 82, retstep=True)
    filters = np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / step).astype(np.float32)
    return np.asarray(np.log(np.maximum(power @ filters, 1e-7)))
