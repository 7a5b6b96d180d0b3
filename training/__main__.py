"""Trains checks/voice/tuning.onnx and sets its thresholds: `python -m training WORK [EARLIER.onnx]`.

Training goes on from the earlier network if one is named, and otherwise starts from Whisper's own weights.
Each step keeps its result in WORK, so a run that was stopped goes on where it was.
"""

import sys
from pathlib import Path

from checks.voice.version import SETTINGS, TUNING
from training.corpus import corpus


def main(work: Path, earlier: Path | None = None) -> None:
    """Runs every step whose result the work folder lacks, and writes the two files."""
    banks = corpus(work)
    # PyTorch is slow to load and large, so the steps before it go without.
    from training.export import export, learnt_parameters, write_mean
    from training.thresholds import write_settings
    from training.train import ROUNDS, STEPS, train, whisper_weights

    frozen, latest = whisper_weights(), earlier
    for number in range(1, ROUNDS + 1):
        if not (trained := work / f"round-{number}.onnx").exists():
            learnt = learnt_parameters(latest) if latest else None
            export(train(banks, frozen, STEPS, learnt), frozen, trained)
        latest = trained
    # The mean keeps what the earlier network knew and a short training forgets.
    write_mean([earlier, trained] if earlier else [trained], TUNING)
    write_settings(banks["threshold_music"])
    print(SETTINGS.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
