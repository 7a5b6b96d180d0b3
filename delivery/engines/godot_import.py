"""Godot 4's sidecar, `NAME.import`. Without it an Ogg does not loop, and a WAV is recompressed."""

import re
import struct

from audio.records import Pulse, Span

SUFFIX = ".import"
HEADS = {
    "ogg": '[remap]\n\nimporter="oggvorbisstr"\ntype="AudioStreamOggVorbis"\n\n[params]\n\n',
    "wav": '[remap]\n\nimporter="wav"\ntype="AudioStreamWAV"\n\n[params]\n\n',
}
# Stops Godot from importing a file, as it would a CSV as translations.
LEFT_ALONE = '[remap]\n\nimporter="keep"\n'
OWN_SETTING = re.compile(
    r"^(loop|loop_offset|bpm|beat_count|bar_beats|edit/loop_\w+|compress/mode)=([\w.+-]*)", re.MULTILINE
)
# Its import dialog holds the tempo in hundredths, and would round a finer one up.
BPM_STEPS = 100
OFFSET_DIGITS = 7
WAV_PLAYS_ONCE, WAV_LOOPS_FORWARD, UNCOMPRESSED = 1, 2, 0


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


def sidecar_text(format: str, rate: int, loop: Span | None, bars: Pulse | None) -> str:
    """Returns the text of a WAV's or an Ogg's sidecar. `bars` is the pulse, if the loop is whole bars."""
    span = loop or Span(0, 0)
    if format == "wav":
        # Godot plays the frame at loop_end in place of the one at loop_begin, so both go back if they can.
        back = min(span.start_frame, 1)
        return HEADS[format] + (
            f"edit/loop_mode={WAV_LOOPS_FORWARD if loop else WAV_PLAYS_ONCE}\n"
            f"edit/loop_begin={span.start_frame - back}\nedit/loop_end={span.end_frame - back}\n"
            f"compress/mode={UNCOMPRESSED}\n"
        )
    # Godot counts beats from the file's first frame, and wraps there. With no count, it wraps at the end.
    pulse = bars if loop and not loop.start_frame else None
    return HEADS[format] + (
        f"loop={str(bool(loop)).lower()}\nloop_offset={godot_offset_s(span.start_frame, rate)}\n"
        f"bpm={godot_bpm(span.frames, rate, pulse)}\nbeat_count={pulse.beats if pulse else 0}\n"
        f"bar_beats={pulse.beats_per_bar if pulse else 4}\n"
    )


def own_settings(text: str) -> dict[str, str]:
    """Reads the settings that loopkiln writes, in a form that Godot's rewriting of the file leaves alone."""
    found = OWN_SETTING.findall(text)
    return {name: f"{float(value):.6f}" if value[-1:].isdigit() else value for name, value in sorted(found)}


def is_untouched(text: bytes) -> bool:
    """Tells whether Godot has yet to add its id to a sidecar, which projects then refer to."""
    return OWN_SETTING.sub("", text.decode(errors="replace")).strip() in map(str.strip, HEADS.values())


def renewed(old: bytes, new: str) -> bytes:
    """Returns a sidecar with the settings of `new`, and its id and all else that Godot has put in it."""
    head, heading, settings = old.partition(b"[params]")
    others = OWN_SETTING.sub("", settings.decode(errors="replace")).split()
    tail = new.partition("[params]")[2] + "".join(f"{line}\n" for line in others)
    return head + heading + tail.encode() if heading else new.encode()


def _single(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])
