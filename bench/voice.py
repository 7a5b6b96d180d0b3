"""Measures what the voice check catches and wrongly flags: `python -m bench.voice WORK`.

It runs in the training environment. None of this audio is trained on, sets a threshold or is shipped.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from audio.clip import Clip, Samples
from calibration.controls import loudest, mix_voice
from checks.voice.detect import check_voice
from checks.voice.pieces import RATE
from training.banks import Sounds, kept_banks
from training.gather import gathered, read_mono, tracks
from training.labellers import Labellers
from training.sources import PRODUCER_SPACE, Recordings

MUSIC = {
    "composed": [
        Recordings(package)
        for package in ("btanks-data", "drascula-music", "freedroidrpg-data", "openclonk-data")
    ],
    # By Suno and ElevenLabs Music, by ACE-Step 1.5 and by MusicGen.
    "generated": [
        Recordings("marceld23/BlocksBeyondTheStars@214330524491", "client/Music/*.mp3"),
        Recordings("cchpucky1984/escape-the-sea@ac72bc49de82", "docs/audio/*.mp3"),
        Recordings("JesseRWeigel/battlemath@c755385d7ba5", "src/assets/music/*.mp3"),
    ],
}
SONGS = {
    "recorded": Recordings("UltraStar-Deluxe/songs@c9246c799050", "*/*/audio.*"),
    "generated": Recordings(
        "levo-demo/levo-demo.github.io@e3ac42b63dfa", "static/audio_sample/[as][cu]*/*.mp3"
    ),
}

GTSINGER = "GTSinger/GTSinger.github.io@8adc547f05c6"
SOLFEGE = "wcgbg/solfege-samples@5929af863298"
SPEECH = [Recordings(GTSINGER, "assets/[a-zE][a-zN]*Speech-*.wav")]
SINGING = [
    Recordings(GTSINGER, "assets/??0[1-4]_[BCFGMPV]*.wav"),
    Recordings(GTSINGER, "assets/EN-*-Control-*.wav"),
    Recordings("Trebolium/singer-identity-encoder@26d3655618dd", "example_audio/*/*/*.m4a"),
]
HUMMING = [
    Recordings("Iamexe999/Hum2Sol@a75a5be649ba", "hum.wav"),
    Recordings("Justin-Orr/TwineProjectFiles@f21c41e4a889", "humming.wav"),
    Recordings("katyapank/Song_recognizer@7fa9fa748e4d", "humming.wav"),
    Recordings("mabdh/query-by-humming@c75034a34469", "qbhmain/hummFile/?_humm.wav"),
]
CHOIRS = [
    Recordings("vjchoir/vjchoir.github.io@f15da06620d6", "assets/audio/*/*.mp3"),
    Recordings("jeff613/the-greatest-art-in-history@6edd9a4bd16d", "public/audio/*renaissance.mp3"),
]
LONG_NOTES = [
    Recordings(SOLFEGE, "samples/jennifer/notes/*.wav"),
    Recordings(SOLFEGE, "samples/katy/notes-orig/*.wav"),
]


@dataclass(frozen=True)
class Trial:
    """`count` mixes of up to `seconds` of some recordings, at each level against the music."""

    name: str
    recordings: list[Recordings]
    count: int
    seconds: float
    levels_lu: tuple[int, ...]


TRIALS = [
    Trial("solo singing", SINGING, 48, 6, (0, -6)),
    Trial("choir", CHOIRS, 36, 6, (0, -6)),
    Trial("humming", HUMMING, 24, 6, (0, -6)),
    Trial("one long sung note", LONG_NOTES, 24, 6, (0, -6)),
    Trial("speech", SPEECH, 60, 6, (-12,)),
    Trial("one second of speech", SPEECH, 30, 1, (0,)),
    Trial("one second of singing", SINGING, 30, 1, (0,)),
    Trial("a shout", [Recordings(PRODUCER_SPACE, "dvs2/*.wav")], 30, 1, (0,)),
]
LOOP_S = 36
BED_S = 25
RESAMPLED_LOOPS = 12


def music(work: Path) -> Sounds:
    """Yields the middle `LOOP_S` of each track, with the name of its row in the results."""
    label = Labellers(work)
    for origin, soundtracks in MUSIC.items():
        for path in (path for soundtrack in soundtracks for path in tracks(work, soundtrack)):
            if len(loop := read_mono(path, LOOP_S)) >= LOOP_S * RATE / 2:
                yield f"{origin} {'instrumentals' if label(loop).neither_hears else 'doubtful music'}", loop
    for origin, songs in SONGS.items():
        yield from ((f"{origin} songs", read_mono(path, LOOP_S)) for path in gathered(work, songs))


def mixes(work: Path, beds: list[Clip], trial: Trial) -> Iterator[tuple[str, Clip]]:
    """Yields the loudest part of some 20 s of a recording, in a random loop at a random time, dry or wide."""
    rng = np.random.default_rng(list(trial.name.encode()))
    paths = [path for recordings in trial.recordings for path in gathered(work, recordings)]
    for index, number in enumerate(np.resize(rng.permutation(len(paths)), trial.count)):
        whole = read_mono(paths[number], 60)
        part = whole[rng.integers(max(1, len(whole) - 20 * RATE)) :][: 20 * RATE]
        voice, bed = loudest(_clip(part), trial.seconds), beds[rng.integers(len(beds))]
        at_s = rng.uniform(0, bed.seconds)
        for level_lu in trial.levels_lu:
            mixed = mix_voice(bed, voice, at_s, level_lu, "wide" if index % 2 else "dry")
            yield f"{trial.name} at {level_lu} LU", mixed


def cases(work: Path) -> Iterator[tuple[str, Clip]]:
    """Yields every loop to be checked, with the name of its row."""
    banks = kept_banks(work / "banks" / "bench_music.npz", music(work))
    yield from ((name, _clip(loop)) for name, loops in banks.items() for loop in loops)
    beds = [_clip(loop[: BED_S * RATE]) for origin in MUSIC for loop in banks[f"{origin} instrumentals"]]
    for trial in TRIALS:
        yield from mixes(work, beds, trial)


def main(work: Path) -> None:
    """Prints each row, the check's cost, and how far resampling moves a score."""
    checks, cpu_s, checked_s, moves = defaultdict(list), 0.0, 0.0, list[float]()
    for name, loop in cases(work):
        started_s = time.process_time()
        checks[name].append(check := check_voice(loop))
        cpu_s, checked_s = cpu_s + time.process_time() - started_s, checked_s + loop.seconds
        if 0.2 < check.value < 0.8 and len(moves) < RESAMPLED_LOOPS:
            other_rate = Clip(soxr.resample(loop.samples.T, loop.rate, 44_100).T, 44_100)
            moves.append(abs(check_voice(other_rate).value - check.value))
    for name, found in checks.items():
        flagged = sum(check.blocks for check in found)
        near = sum(check.details["near_limit"] and not check.blocks for check in found)
        print(f"{name}: {flagged} of {len(found)} flagged, {near} more near the limit")
    print(f"{len(moves)} scores from 0.2 to 0.8 moved by at most {max(moves):.4f} when resampled")
    print(f"{60 * cpu_s / checked_s:.2f} CPU s a minute of audio")


def _clip(mono: Samples) -> Clip:
    return Clip(mono[None].astype(np.float32), RATE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
