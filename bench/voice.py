"""What the voice check catches and wrongly flags: `python -m bench.voice WORK`, in the training environment.

`check` cuts the loops. None of this audio is trained on or sets a threshold, and none of it is shipped.
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr

from audio.clip import Clip
from audio.containers.decode import decode
from calibration.controls import mix_voice
from checks.voice.detect import check_voice
from checks.voice.pieces import RATE
from training.gather import gathered, read_mono, tracks
from training.labellers import Labellers
from training.sources import Recordings

SOUNDTRACKS = ["btanks-data", "drascula-music", "freedroidrpg-data", "openclonk-data", "supertuxkart-data"]
SONGS = Recordings("UltraStar-Deluxe/songs@c9246c799050", "*/*/audio.*")
GTSINGER = "GTSinger/GTSinger.github.io@8adc547f05c6"
ART = "jeff613/the-greatest-art-in-history@13005d742935"
# For each kind: how many mixes, at which levels, from which recordings.
VOICES = {
    "singing": (
        72,
        (0, -6),
        [
            Recordings(GTSINGER, "assets/??0[1-4]_[BCFGMPV]*.wav"),
            Recordings(GTSINGER, "assets/EN-*-Control-*.wav"),
            Recordings("Trebolium/singer-identity-encoder@26d3655618dd", "example_audio/*/*/*.m4a"),
        ],
    ),
    "humming": (
        24,
        (0, -6),
        [
            Recordings("Iamexe999/Hum2Sol@a75a5be649ba", "hum.wav"),
            Recordings("Justin-Orr/TwineProjectFiles@f21c41e4a889", "humming.wav"),
            Recordings("katyapank/Song_recognizer@7fa9fa748e4d", "humming.wav"),
        ],
    ),
    "choir": (
        36,
        (0, -6),
        [
            Recordings("vjchoir/vjchoir.github.io@f15da06620d6", "assets/audio/*/*.mp3"),
            Recordings(ART, "public/audio/*renaissance.mp3"),
        ],
    ),
    "speech": (60, (-12,), [Recordings(GTSINGER, "assets/[a-zE][a-zN]*Speech-*.wav")]),
}
VOICE_FRAMES = 6 * RATE
TURNED_LOOPS = 12


def cut_loops(work: Path, name: str, takes: list[Path]) -> list[Path]:
    pack, loopkiln = work / name, [sys.executable, "-m", "pipeline"]
    if not pack.exists():
        subprocess.run([*loopkiln, "init", pack, "--from", *takes], check=True, stdout=subprocess.DEVNULL)
        subprocess.run([*loopkiln, "check", pack, "--jobs", "1"], check=False, stdout=subprocess.DEVNULL)
    return sorted(pack.glob("loops/*/*.loop.wav"))


def instrumentals(work: Path) -> tuple[list[Path], list[Path]]:
    """Game loops in which neither labeller hears a voice, and the rest."""
    takes = [path for package in SOUNDTRACKS for path in tracks(work, Recordings(package))]
    label, loops = Labellers(work), cut_loops(work, "game-pack", takes)
    clear = [path for path in loops if label(read_mono(path)).neither_hears]
    return clear, [path for path in loops if path not in clear]


def mixes(work: Path, beds: list[Path]) -> Iterator[tuple[str, Clip]]:
    """The loudest 6 s of some 20 s of a recording, in a random loop at a random time, dry or wide."""
    rng = np.random.default_rng(0)
    for kind, (count, levels_lu, sources) in VOICES.items():
        paths = [path for recordings in sources for path in gathered(work, recordings)]
        for index, number in enumerate(np.resize(rng.permutation(len(paths)), count)):
            whole = read_mono(paths[number], 120)
            part = whole[rng.integers(max(1, len(whole) - 20 * RATE)) :][: 20 * RATE]
            firsts = range(0, max(1, len(part) - VOICE_FRAMES), RATE // 2)
            voice = Clip(max((part[first:][:VOICE_FRAMES] for first in firsts), key=np.std)[None], RATE)
            bed = decode(beds[rng.integers(len(beds))]).clip
            at_s = rng.uniform(0, bed.seconds)
            for level_lu in levels_lu:
                mixed = mix_voice(bed, voice, at_s, level_lu, "wide" if index % 2 else "dry")
                yield f"{kind} at {level_lu} LU", mixed


def cases(work: Path) -> Iterator[tuple[str, Clip]]:
    clear, others = instrumentals(work)
    for name, paths in (
        ("game loops in which neither labeller hears a voice", clear),
        ("other game loops", others),
        ("songs", cut_loops(work, "song-pack", gathered(work, SONGS))),
    ):
        yield from ((name, decode(path).clip) for path in paths)
    yield from mixes(work, clear)


def main(work: Path) -> None:
    checks, cpu_s, heard_s, turned, resampled = defaultdict(list), 0.0, 0.0, [], []
    for index, (name, loop) in enumerate(cases(work)):
        started_s = time.process_time()
        checks[name].append(check := check_voice(loop))
        cpu_s, heard_s = cpu_s + time.process_time() - started_s, heard_s + loop.seconds
        if 0.2 < check.value < 0.8 and len(turned) < TURNED_LOOPS:
            rolled = np.roll(loop.samples, (loop.rate // 1000, loop.frames // 3)[index % 2], axis=1)
            turned.append(abs(check_voice(Clip(rolled, loop.rate)).value - check.value))
            other_rate = Clip(soxr.resample(loop.samples.T, loop.rate, 32_000).T, 32_000)
            resampled.append(abs(check_voice(other_rate).value - check.value))
    for name, found in checks.items():
        flagged = sum(check.blocks for check in found)
        near = sum(check.details["near_limit"] and not check.blocks for check in found)
        print(f"{name}: {flagged} of {len(found)} flagged, {near} more near the limit")
    print(f"{len(turned)} scores from 0.2 to 0.8 moved by at most {max(turned):.4f} when turned")
    print(f"and by at most {max(resampled):.4f} when resampled")
    print(f"{60 * cpu_s / heard_s:.2f} CPU s a minute of audio")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
