"""`tag`: loop points in a copy of a file, which is not encoded again and keeps all else."""

import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from audio.containers.decode import Recording, decode
from audio.records import Span
from checks.suite import check_loop
from checks.table import CHECKS
from checks.verdict import LoopReport, blocking
from cutter.records import Cut, CutResult, Steering
from delivery.formats import FORMATS, format_of
from pipeline.check.open_take import OpenTake
from pipeline.files.outputs import Target, folded
from pipeline.pack.settings.config import TrackSettings
from support.errors import AudioError
from support.files import write_atomically

# A crossfade between sides that are this alike changes next to nothing.
SAME_WAVEFORM = 0.98
INSTEAD = "`loopkiln cut --intro` makes a file that loops"


@dataclass(frozen=True)
class TaggedFile:
    """A copy with loop points, and how it plays round them. `notes` say if it had other points before."""

    path: Path
    loop: Span
    report: LoopReport
    notes: tuple[str, ...]


def tag_file(
    settings: TrackSettings, steering: Steering, force: bool, target: Target
) -> TaggedFile | AudioError:
    """Writes a copy of a file with the points of its loop, or gives the reason why points cannot do."""
    try:
        take = OpenTake(target.take, settings)
        if not (format := format_of(data := target.take.read_bytes())):
            raise AudioError(f"only WAV, FLAC and Ogg Vorbis hold loop points; {INSTEAD}")
        result = next(take.loops(take.choices(steering=steering))).result
        loop, report = _bare_loop(take, result.cut, steering)
        tagged, path = _with_points(format, data, take.recording, loop), target.output(target.take.suffix)
        if not force and path.exists() and path.read_bytes() != tagged:
            raise AudioError(f"{path} is another file; --force replaces it")
    except AudioError as error:
        return error
    write_atomically(path, tagged)
    return TaggedFile(path, loop, report, _on_old_points(take.recording, loop, result))


def is_earlier_copy(path: Path, folders: Mapping[Path, Path]) -> bool:
    """Says whether a file is `NAME_2`, beside a `NAME` that is being tagged, with the same samples."""
    original = path.with_stem(re.sub(r"_\d+$", "", path.stem) or path.stem)
    if original == path or original not in folders or folded(folders[path]) != folded(path.parent):
        return False
    with suppress(AudioError):
        return np.array_equal(decode(path).clip.samples, decode(original).clip.samples)
    return False


def _on_old_points(take: Recording, loop: Span, result: CutResult) -> tuple[str, ...]:
    if take.points_fault:
        return (f"Its stored loop points were replaced: {take.points_fault}.",)
    if not (old := take.loop_points) or old == loop:
        return ()
    return f"Its stored LOOPSTART={old.start_frame} LOOPLENGTH={old.frames} were replaced.", *result.notes


def _bare_loop(take: OpenTake, cut: Cut, steering: Steering) -> tuple[Span, LoopReport]:
    """Only faults count, since the level and the rest of the file stay their owner's."""
    clip = take.recording.clip
    loop = Span(cut.start_frame, cut.end_frame) if cut.start_frame >= 0 else Span(0, clip.frames)
    is_blended = cut.fade_frames and min(cut.fade_correlations, default=0) < SAME_WAVEFORM
    if (is_blended or cut.tail_frames) and not steering.exact:
        raise AudioError(f"its best loop needs a crossfade, which points alone cannot give; {INSTEAD}")
    report = check_loop(clip, take.settings.limits, take.hints, span=loop)
    faults = {name: check for name, check in report.checks.items() if CHECKS[name].kind == "fault"}
    if at_wrap := [faults[name].note for name in blocking(faults) if name.startswith("wrap_")]:
        raise AudioError(f"with points alone, {'; '.join(at_wrap)}; {INSTEAD}")
    return loop, replace(report, checks=faults | {"length": report.checks["length"]})


def _with_points(format: str, data: bytes, take: Recording, loop: Span) -> bytes:
    try:
        copy = decode(tagged := FORMATS[format].with_points(data, loop))
    except (ValueError, IndexError, OverflowError, struct.error) as error:
        raise AudioError(f"its headers cannot be rewritten safely ({error}); {INSTEAD}") from error
    if copy.loop_points != loop or not np.array_equal(copy.clip.samples, take.clip.samples):
        raise AudioError(f"its headers cannot be rewritten safely; {INSTEAD}")
    return tagged
