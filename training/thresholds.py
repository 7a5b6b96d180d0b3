"""Sets each detector's threshold from soundtracks that were not trained on. No voice has a say in it."""

import json
import math
from collections.abc import Iterable

import numpy as np

from audio.clip import Clip, Samples
from checks.voice.pieces import RATE
from checks.voice.scoring import trace_loop
from checks.voice.version import SETTINGS, TUNING, Detector
from support.files import sha256_of

# Of the instrumental stretches, the share that each detector may flag.
FALSE_ALARMS: dict[Detector, float] = {"silero": 0, "whisper": 0.012}


def thresholds(instrumentals: Iterable[Samples]) -> dict[Detector, float]:
    traces = [trace_loop(Clip(mono[None].astype(np.float32), RATE)) for mono in instrumentals]
    peaks = {name: [float(trace[name].evidence.max()) for trace in traces] for name in FALSE_ALARMS}
    return {
        name: math.ceil(10 * np.quantile(peaks[name], 1 - share)) / 10 for name, share in FALSE_ALARMS.items()
    }


def write_settings(instrumentals: Iterable[Samples]) -> None:
    settings = {"sha256": sha256_of(TUNING), "thresholds": thresholds(instrumentals)}
    SETTINGS.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8", newline="\n")
