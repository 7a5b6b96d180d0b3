"""Godot 4's `NAME.ogg.import`. Godot reads no loop tags, and looping is off without this file."""

import re
import struct

from audio.records import Pulse

# Its import dialog holds the tempo in hundredths, and would round a finer one up.
BPM_STEPS = 100
BPM_DIGITS = 2
OFFSET_DIGITS = 7


def godot_bpm(frames: int, rate: int, pulse: Pulse | None) -> float:
    """Returns the tempo to tell Godot, or 0 with no pulse.

    It is rounded down: Godot wraps after its count of beats, so a hair too high would wrap early and click.
    """
    if not pulse:
        return 0.0
    steps = pulse.beats * rate * 60 * BPM_STEPS // frames
    # It works partly in single precision.
    per_minute = _single(_single(pulse.beats * rate) * 60)
    while steps and per_minute / max(steps / BPM_STEPS, _single(steps / BPM_STEPS)) < frames:
        steps -= 1
    return steps / BPM_STEPS


def godot_offset_s(start_frame: int, rate: int) -> float:
    """Returns the loop's start in seconds, a quarter of a frame late since Godot truncates it to a frame."""
    return round((start_frame + 0.25) / rate, OFFSET_DIGITS) if start_frame else 0


def godot_sidecar(
    bpm: object = 0.0,
    beats: object = 0,
    beats_per_bar: object = 4,
    *,
    offset_s: object = 0,
    loops: bool = True,
) -> str:
    """Returns the text of an Ogg's import file. With no beat count, Godot wraps at the file's end."""
    return (
        '[remap]\n\nimporter="oggvorbisstr"\ntype="AudioStreamOggVorbis"\n\n'
        f"[params]\n\nloop={str(loops).lower()}\nloop_offset={offset_s}\n"
        f"bpm={bpm}\nbeat_count={beats}\nbar_beats={beats_per_bar}\n"
    )


def is_untouched(sidecar: bytes) -> bool:
    """Tells whether Godot has yet to add its id to an import file, which projects then refer to."""
    return (
        len({re.sub(rb"[\d.]+|true|false", b"", text) for text in (sidecar, godot_sidecar().encode())}) == 1
    )


def renewed(sidecar: bytes, new: str) -> bytes:
    """Returns an import file with the settings of `new`, and all that Godot has put above them."""
    head, heading, _ = sidecar.partition(b"[params]")
    return head + heading + new.partition("[params]")[2].encode() if heading else new.encode()


def _single(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])
