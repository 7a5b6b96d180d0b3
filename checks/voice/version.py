"""Names the network, thresholds and method that a stored voice result was measured with.

`status` reads this, so it imports neither numpy nor the models, which take about 0.5 s.
"""

import json
from pathlib import Path
from typing import Literal

Detector = Literal["silero", "whisper"]
Cue = Literal["long", "short", "choir"]

# `python -m training` writes both: the network, and its hash with the thresholds that were set for it.
TUNING = Path(__file__).with_name("tuning.onnx")
SETTINGS = TUNING.with_suffix(".json")
# Goes up with any other change to how a loop is scored or calibrated.
METHOD = 4

_settings = json.loads(SETTINGS.read_bytes())
THRESHOLDS: dict[Detector, dict[Cue, float]] = _settings["thresholds"]
_levels = [level for by_cue in THRESHOLDS.values() for level in by_cue.values()]
VOICE_VERSION = "-".join(map(str, [METHOD, _settings["sha256"][:8], *_levels]))
