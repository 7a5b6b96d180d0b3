"""`tag`: loop points in a copy of a file, which is not encoded again and keeps all else."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from audio.containers.decode import Recording, decode
from audio.records import Span
from checks.suite import check_loop
from checks.table import CHECKS, Limits
from checks.verdict import LoopReport, blocking
from cutter.records import CutResult
from delivery.formats import FORMATS, format_of
from pipeline.files.outputs import Target
from pipeline.files.search import Search
from support.errors import AudioError
from support.files import write_atomically

# A crossfade between sides that are this alike changes next to nothing.
SAME_WAVEFORM = 0.98
INSTEAD = "`loopkiln cut --intro` makes a file that loops"


@dataclass(frozen=True)
class TaggedFile:
    """`result` has the measurements of the copy as it plays round."""

    path: Path
    loop: Span
    result: CutResult


def tag_file(search: Search, force: bool, target: Target) -> TaggedFile | AudioError:
    try:
        take = decode(target.take)
        if not (format := format_of(data := target.take.read_bytes())):
            raise AudioError(f"only WAV, FLAC and Ogg Vorbis hold loop points; {INSTEAD}")
        result = search.loops(take)[0].result
        loop, report = _bare_loop(search, take, result)
        tagged, path = _with_points(format, data, take, loop), target.output(target.take.suffix)
        if not force and path.exists() and path.read_bytes() != tagged:
            raise AudioError(f"{path} is another file; --force replaces it")
    except AudioError as error:
        return error
    write_atomically(path, tagged)
    return TaggedFile(path, loop, replace(result, gain_db=0, report=report, notes=()))


def _bare_loop(search: Search, take: Recording, result: CutResult) -> tuple[Span, LoopReport]:
    """Only faults count, since the level and the rest of the file stay their owner's."""
    cut = result.cut
    loop = Span(cut.start_frame, cut.end_frame) if cut.start_frame >= 0 else Span(0, take.clip.frames)
    is_blended = cut.fade_frames and min(cut.fade_correlations, default=0) < SAME_WAVEFORM
    if (is_blended or cut.tail_frames) and not search.steering.exact:
        raise AudioError(f"its best loop needs a crossfade, which points alone cannot give; {INSTEAD}")
    report = check_loop(take.clip, Limits(), search.hints_for(take), span=loop)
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
