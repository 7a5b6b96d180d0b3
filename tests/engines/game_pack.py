"""A pack with all that a score has: an intro, an ending, layers, a track with no pulse, and a stinger."""

import zipfile
from dataclasses import dataclass

import numpy as np
import soundfile

from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
from delivery.roles import ENDING, LOOP, WITH_INTRO, suffix_of
from tests.engines.players import RATE
from tests.packs import run, write_take

BPM = {"town": 163, "battle": 173}
SETTINGS = f"""
[pack]
title = "Lantern Roads"
license = "CC0-1.0"
origin = "own work"
[loop]
min_seconds = 10
max_seconds = 13
[delivery]
formats = ["ogg"]
[[track]]
id = "town"
bpm = {BPM["town"]}
intro = true
ending = true
calm = true
allow_voices = true
[[track]]
id = "battle"
bpm = {BPM["battle"]}
allow_voices = true
[[track]]
id = "cave"
allow_voices = true
[[track]]
id = "win"
kind = "stinger"
allow_voices = true
"""


def make_game_pack(root):
    takes = {
        "town": (Piece("folk", BPM["town"]), 26, Faults(0.3, 4, 2)),
        "battle": (Piece("chiptune", BPM["battle"], minor=True), 18, Faults(0.3)),
        "cave": (Piece("ambient", 60), 18, Faults(0.3)),
        "win": (Piece("piano", 132, tonic=5), 2.5, Faults(0.1, 0, 1)),
    }
    for name, take in takes.items():
        write_take(root / "takes" / name / "a.wav", synthesise_take(*take).clip.with_gain(-6))
    (root / "pack.toml").write_text(SETTINGS, encoding="utf-8")
    checked = run("check", root, "--jobs", 1)
    assert checked.exit_code == 0, checked.output
    return root


@dataclass
class Track:
    """One channel of a track's files, in one layer."""

    intro: np.ndarray
    loop: np.ndarray
    ending: np.ndarray
    bar_s: float

    @property
    def intro_s(self):
        return len(self.intro) / RATE

    @property
    def loop_s(self):
        return len(self.loop) / RATE

    def played(self, rounds=3):
        return np.concatenate([self.intro, *[self.loop] * rounds])


def read_track(folder, track_id, layer="", *, mono=False):
    """From the audio files and the tempo that was synthesised, and from nothing that a set-up reads."""
    number = ["town", "battle", "cave", "win"].index(track_id) + 1
    stem = min((path.stem for path in folder.glob(f"0{number}_*.ogg")), key=len, default=track_id)

    def samples(role):
        if not (path := folder / f"{stem}{suffix_of(role, layer)}.ogg").exists():
            return np.zeros(0)
        channels = soundfile.read(path, dtype="float32")[0]
        return channels.mean(axis=1) if mono else channels[:, 0]

    loop, with_intro = samples(LOOP), samples(WITH_INTRO)
    bars = round(len(loop) / RATE * BPM.get(track_id, 240) / 240)
    intro, loop = np.split(with_intro, [-len(loop)]) if len(with_intro) else (loop[:0], loop)
    return Track(intro, loop, samples(ENDING), len(loop) / RATE / bars)


def unzipped_release(pack, folder, *options):
    released = run("release", pack, "--jobs", 1, *options)
    assert released.exit_code == 0, released.output
    with zipfile.ZipFile(next(pack.glob("release/v1/*_ogg.zip"))) as archive:
        archive.extractall(folder)
    return folder
