"""The facts that a release's texts may show, and the filling in of a stored text.

A text refers to a figure as `{lufs min format=ogg digits=1}`, and spells a brace as `{{`.
Released texts are filled in for ever, so a name here keeps its meaning.
"""

import re
from collections.abc import Callable, Sequence

from delivery.engines.godot_import import godot_bpm, godot_offset_s
from delivery.formats import FORMATS
from delivery.roles import MIX
from release.manifest import AudioFile, Manifest, ReleasedTrack, Text

RELEASE_FACTS: dict[str, Callable[[Manifest], int]] = {
    "version": lambda manifest: manifest.version,
    "takes_made": lambda manifest: manifest.selection.takes_made,
    "takes_passed": lambda manifest: manifest.selection.takes_passed,
    "takes_rejected": lambda manifest: manifest.selection.takes_rejected,
    "takes_stale": lambda manifest: manifest.selection.takes_stale,
    "takes_deleted": lambda manifest: manifest.selection.takes_deleted,
    "takes_unchecked": lambda manifest: manifest.selection.takes_unchecked,
    "left_out": lambda manifest: len(manifest.selection.left_out),
}
# None where the fact does not apply. One that is true or false is 1 or None, so that it can be counted.
FILE_FACTS: dict[str, Callable[[ReleasedTrack, AudioFile], float | None]] = {
    "files": lambda track, file: 1,
    "seconds": lambda track, file: file.measured.seconds,
    "frames": lambda track, file: file.measured.frames,
    "rate": lambda track, file: file.measured.rate,
    "loop_start": lambda track, file: file.loop.start_frame if file.loop else None,
    "loop_end": lambda track, file: file.loop.end_frame if file.loop else None,
    "loop_start_s": lambda track, file: file.loop.start_frame / file.measured.rate if file.loop else None,
    "loop_end_s": lambda track, file: file.loop.end_frame / file.measured.rate if file.loop else None,
    "gain_db": lambda track, file: file.gain_db,
    "khz": lambda track, file: file.measured.rate / 1000,
    "bits": lambda track, file: track.delivery.bits if FORMATS[file.format].is_lossless else None,
    "lufs": lambda track, file: file.measured.lufs,
    "true_peak": lambda track, file: file.measured.true_peak_dbtp,
    "bpm": lambda track, file: track.pulse.bpm if track.pulse else None,
    "bar_bpm": lambda track, file: track.bar_pulse.bpm if track.bar_pulse else None,
    "bars": lambda track, file: p.beats // p.beats_per_bar if (p := track.bar_pulse) else None,
    "beats": lambda track, file: track.bar_pulse.beats if track.bar_pulse else None,
    "beats_per_bar": lambda track, file: track.bar_pulse.beats_per_bar if track.bar_pulse else None,
    "godot_bpm": lambda track, file: godot_bpm(file.measured.frames, file.measured.rate, track.bar_pulse),
    "godot_offset": lambda track, file: (
        godot_offset_s(file.loop.start_frame, file.measured.rate) if file.loop else None
    ),
    "semitones": lambda track, file: abs(track.cut.semitones),
    "no_pulse": lambda track, file: None if track.pulse else 1,
    "listened": lambda track, file: track.cut_loop.listened or None,
}
NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
# Those that are shown as they are spelt. Each takes the reference's settings.
SPELT_FACTS: dict[str, Callable[..., str]] = {
    "key": lambda manifest, track: {one.number: one.key for one in manifest.tracks if one.key}[int(track)],
    "own_limit": lambda manifest, of: f"{manifest.own_limits[of]:g}",
    "voice_test": lambda manifest, number: NUMBER.findall(manifest.cut_loop_voice_statement)[int(number)],
    "voice_limit": lambda manifest, number: NUMBER.findall(manifest.voice_check_limit)[int(number)],
}
SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "min": min,
    "max": max,
    "count": len,
    "minutes": lambda seconds: round(sum(seconds)) // 60,
    "odd_seconds": lambda seconds: round(sum(seconds)) % 60,
}
REFERENCE = re.compile(r"\{\{|\{([^{}]*)\}")


def filled_in(text: Text, manifest: Manifest) -> str:
    """Returns a text with its figures, or raises ValueError for a fact that the manifest lacks."""
    return REFERENCE.sub(lambda found: figure(found[1], manifest) if found[1] else "{", "\n".join(text))


def figure(reference: str, manifest: Manifest) -> str:
    """Spells out one reference: a fact, a summary unless all files agree, and settings for `values_of`."""
    words = reference.split()
    settings = dict(word.split("=", 1) for word in words if "=" in word)
    try:
        name, *summary = (word for word in words if "=" not in word)
        if name in SPELT_FACTS:
            return SPELT_FACTS[name](manifest, **settings)
        digits = min(int(settings.pop("digits", 0)), 9)
        values = values_of(name, manifest, **settings)
        (shown,) = {
            f"{value:.{digits}f}" for value in ([SUMMARIES[summary[0]](values)] if summary else values)
        }
        return shown
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"it shows {{{reference}}}, which is no fact of this manifest") from error


def values_of(
    name: str,
    manifest: Manifest,
    *,
    format: str = "",
    role: str = "",
    layer: str = MIX,
    track: str = "",
    check: str = "",
    verdict: str = "pass",
) -> list[float]:
    """Returns a fact's values in each track's main file, unless a format or role, or "all", is given.

    A `layer` of "*" is every one. `track` is one or more numbers, as in `1,4`. With a `check`, only the files
    that have that `verdict` of it count: "pass", "fail" or "none".
    """
    if name in RELEASE_FACTS:
        return [RELEASE_FACTS[name](manifest)]
    if name == "zip_megabytes":
        return [manifest.zips[format].size_bytes / 1e6]
    numbers = {int(number) for number in track.split(",") if number}
    values = [
        FILE_FACTS[name](one, file)
        for one in manifest.tracks
        if not numbers or one.number in numbers
        for file in one.files
        if (format or one.main.format) in ("all", file.format)
        and (role or one.main.role) in ("all", file.role)
        and layer in ("*", file.layer)
        and (not check or _verdict(check, one, file) == verdict)
    ]
    return [value for value in values if value is not None]


def _verdict(name: str, track: ReleasedTrack, file: AudioFile) -> str:
    check = file.measured.checks.get(name) or track.cut_loop.checks.get(name)
    if check is None or check.status == "not_applicable":
        return "none"
    return "fail" if check.blocks else "pass"
