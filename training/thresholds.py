"""Sets each detector's threshold from soundtracks that were not trained on. No voice has a say in it."""

import json
import math
from collections.abc import Iterable

import numpy as np

from audio.clip import Clip, Samples
from checks.voice.pieces import RATE
from checks.voice.scoring import trace_loop
from checks.voice.version import SETTINGS, TUNING, Cue, Detector
from support.files import sha256_of

# Of the instrumental stretches, the share that each detector may flag by each of its cues.
FALSE_ALARMS: dict[Detector, dict[Cue, float]] = {
    "silero": {"long": 0, "short": 0},
    "whisper": {"long": 0.004, "short": 0.004, "choir": 0.004},
}
# Silero catches little that Whisper misses, so it is kept well clear of any music.
MARGINS: dict[Detector, float] = {"silero": 0.7, "whisper": 0}


def thresholds(instrumentals: Iterable[Samples]) -> dict[Detector, dict[Cue, float]]:
    """Returns the lowest thresholds, in tenths, that flag no more than `FALSE_ALARMS` of the stretches."""
    loops = [trace_loop(Clip(mono[None].astype(np.float32), RATE)) for mono in instrumentals]

    def threshold(detector: Detector, cue: Cue) -> float:
        peaks = [traces[detector].evidence(cue).max() for traces in loops]
        return (
            math.ceil(10 * (float(np.quantile(peaks, 1 - FALSE_ALARMS[detector][cue])) + MARGINS[detector]))
            / 10
        )

    return {
        detector: {cue: threshold(detector, cue) for cue in cues} for detector, cues in FALSE_ALARMS.items()
    }


def write_settings(instrumentals: Iterable[Samples]) -> None:
    """Writes the tuning's hash and its thresholds beside it."""
    settings = {"sha256": sha256_of(TUNING), "thresholds": thresholds(instrumentals)}
    SETTINGS.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8", newline="\n")
