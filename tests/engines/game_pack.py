"""A pack with all that a score has: an intro, an ending, layers, a track with no pulse, and a stinger."""

from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece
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
