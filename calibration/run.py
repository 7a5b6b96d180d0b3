"""Runs the control test: mixes known voices into a loop, and records which the detectors catch."""

from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from audio.clip import Clip, Samples, db_to_amplitude
from calibration.controls import Control, own_controls, shipped_controls, voice_track
from calibration.records import LEVELS_LU, ControlResult, Judge, LoopCalibration
from checks.verdict import Check
from checks.voice.detect import check_voice
from checks.voice.pieces import PIECE_S, mixdowns, piece_at, piece_middles
from checks.voice.scoring import DETECTORS, LIMIT, STEPS_PER_PIECE, Trace, trace_piece
from checks.voice.version import VOICE_VERSION, Detector

# In a pause, a voice "under the music" would have no music over it.
PAUSE_DB = -20.0


def calibrate_loop(
    loop: Clip, loop_sha256: str, own_voices: Sequence[Path] = (), unmixed: Check | None = None
) -> LoopCalibration:
    """Tests the detectors on a loop. Each control goes into one piece, and only that is scored.

    `unmixed` is the loop's voice check, where that has run already.
    """
    controls = [*shipped_controls(), *(control for path in own_voices for control in own_controls(path))]
    unmixed = unmixed or check_voice(loop)
    middles = piece_middles(loop)
    share_s = loop.seconds / len(middles)
    clear = _clear_middles(loop, middles, share_s, unmixed.details["times_s"])
    apart = max(1, len(clear) // len(shipped_controls()))
    results = [
        _try_control(loop, clear[index * apart % len(clear)], share_s, unmixed, control)
        for index, control in enumerate(controls if clear else [])
    ]
    return LoopCalibration(loop_sha256, VOICE_VERSION, unmixed.details["scores"], LIMIT, tuple(results))


def _clear_middles(loop: Clip, middles: list[int], share_s: float, flagged_s: list[list[float]]) -> list[int]:
    """Finds the pieces that no detector flags, so that a catch there is the voice's doing.

    The first piece is the loop's loudest moment, so a control always meets that if it is clear.
    """

    def is_flagged(middle: int) -> bool:
        times_s = middle / loop.rate + np.array([-1, 0, 1]) * loop.seconds
        return any(any(abs(times_s - (a + b) / 2) < (b - a + share_s) / 2) for a, b in flagged_s)

    levels = {middle: float(piece_at(loop, middle).samples.std()) for middle in middles}
    pause = max(levels.values()) * db_to_amplitude(PAUSE_DB)
    return [middle for middle, level in levels.items() if level > pause and not is_flagged(middle)]


def _try_control(loop: Clip, middle: int, share_s: float, unmixed: Check, control: Control) -> ControlResult:
    music = piece_at(loop, middle)
    voice = voice_track(music, control.voice, (PIECE_S - control.voice.seconds) / 2, control.placing)

    @cache
    def mixed(level_lu: int) -> list[Samples]:
        return mixdowns(Clip(music.samples + voice.with_gain(level_lu).samples, loop.rate))

    def quietest_lu(detector: Detector) -> int | None:
        def catches(level_lu: int) -> bool:
            found, usual = trace_piece(mixed(level_lu), share_s, detector), unmixed.details["usual_log_odds"]
            return Trace(detector, 0, share_s / STEPS_PER_PIECE, found, usual[detector]).score > LIMIT

        return min(takewhile(catches, LEVELS_LU), default=None)

    quietest: dict[Judge, int | None] = {detector: quietest_lu(detector) for detector in DETECTORS}
    quietest["together"] = min((level for level in quietest.values() if level is not None), default=None)
    at_s = round((middle / loop.rate - control.voice.seconds / 2) % loop.seconds, 2)
    return ControlResult(control.kind, control.name, control.placing, at_s, quietest)
