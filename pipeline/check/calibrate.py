"""Runs the voice detectors' control test on each picked loop, and stores the results.

`status` reads those, so audio and models are imported only when a loop is to be tested, which saves it 0.5 s.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from calibration.records import LoopCalibration
from checks.voice.version import VOICE_VERSION
from pipeline.pack.results import load, store
from pipeline.pack.state import PackState, TakeState
from pipeline.runtime.workers import Workers
from support.files import sha256_of


@dataclass(frozen=True)
class _Stored:
    """A loop's result as it is stored, with the hashes of the user's recordings that it tried."""

    own_voices_sha256: tuple[str, ...]
    calibration: LoopCalibration


def picks_to_calibrate(state: PackState) -> dict[str, TakeState]:
    """Returns the picks that need a control test, by track id: those whose tracks allow no voices."""
    return {t.track.id: t.pick for t in state.tracks if t.pick and not t.track.allow_voices}


def stored_calibrations(state: PackState) -> dict[str, LoopCalibration]:
    """Returns, by track id, the stored results that are still true of the picks."""
    stored = {track_id: _current(take) for track_id, take in picks_to_calibrate(state).items()}
    return {track_id: result.calibration for track_id, result in stored.items() if result}


def calibrate_picks(
    state: PackState, workers: Workers, own_voices: Sequence[Path] = ()
) -> dict[str, LoopCalibration]:
    """Runs the control test on each pick that lacks one for these recordings. A stop leaves some out."""
    own = tuple(map(sha256_of, own_voices))
    lacking = [
        take
        for take in picks_to_calibrate(state).values()
        if not (stored := _current(take)) or (own and stored.own_voices_sha256 != own)
    ]
    if lacking:
        from calibration.controls import own_controls
        from checks.voice.models import ensure_models

        # An unusable recording is refused here, before any loop is tested.
        for path in own_voices:
            own_controls(path)
        ensure_models(workers.progress)
        for take, result in workers.map("Calibrating", partial(_calibrate, tuple(own_voices)), lacking):
            store(take.files.calibration, _Stored(own, result))
    return stored_calibrations(state)


def _current(take: TakeState) -> _Stored | None:
    stored = load(take.files.calibration, _Stored)
    made_for = stored and (stored.calibration.loop_sha256, stored.calibration.voice_version)
    return stored if made_for == (take.loop_sha256, VOICE_VERSION) else None


def _calibrate(own_voices: tuple[Path, ...], take: TakeState) -> LoopCalibration:
    from audio.containers.decode import decode
    from calibration.run import calibrate_loop

    return calibrate_loop(decode(take.files.loop).clip, take.loop_sha256, own_voices, take.voice)
