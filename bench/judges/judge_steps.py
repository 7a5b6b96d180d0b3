"""Score the change of sound at the wrap of loops, from the loops alone.

    python -m bench.judges.judge_steps LOOPS_DIR

judge_wraps.py needs music on both sides of both cut points, so it cannot score a take that was kept whole.
This compares a loop's last 4 s with its first 4 s, overall and in the bass, the middle and the treble.
A band that lies 35 dB under the whole counts as that level. The wrap is even when the overall step is at
most 4 dB and no band steps by more than 12 dB. A composer may choose a larger step; a cutter should not.

Needs numpy, scipy and soundfile.
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import signal

from bench.judges.judge_loops import mono

SIDE_S = 4
OVERALL_DB = 4
BAND_DB = 12
EDGES_HZ = (30, 150, 3000, 12_000)


def steps_db(loop: Path) -> tuple[float, float]:
    """The overall step, and the largest step in a band."""
    audio, rate = mono(loop)
    side = min(SIDE_S * rate, len(audio) // 2)
    hertz, power = signal.welch(np.stack([audio[:side], audio[-side:]]), rate, nperseg=4096)
    bands = np.stack([power[:, (hertz >= a) & (hertz < b)].sum(axis=1) for a, b in pairwise(EDGES_HZ)])
    overall = bands.sum(axis=0)
    levels = 10 * np.log10(np.maximum(bands, overall.max() * 10**-3.5))
    return float(abs(10 * np.log10(overall[0] / overall[1]))), float(np.abs(np.diff(levels)).max())


def is_even(loop: Path) -> bool:
    overall, band = steps_db(loop)
    return overall <= OVERALL_DB and band <= BAND_DB


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    for file in sorted(Path(sys.argv[1]).glob("*.wav")):
        print(
            f"{file.name:40} overall %4.1f dB  band %4.1f dB" % steps_db(file),
            "" if is_even(file) else " uneven",
        )
