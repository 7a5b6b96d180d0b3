"""Decodes one released file, and holds it to what its manifest says of it."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from math import isclose
from typing import Any

import numpy as np

from audio.clip import Clip
from audio.containers.decode import Recording, decode
from audio.containers.label import label_for, one_line
from audio.containers.riff import states_tempo
from audio.loudness import CEILING_DBTP, MONO_LU, STEP_S
from audio.records import Pulse, Span
from checks.table import CHECKS, Limits
from checks.verdict import LoopReport
from cutter.records import ANALYSIS_VERSION
from delivery.file_checks import check_file
from delivery.formats import FORMATS, format_of
from delivery.levels import moved_by
from delivery.roles import LOOP, MIX, ROLES
from release.bundle import MAX_AUDIO_BYTES, UnreadableError
from release.names import key_fits, same_pulse, stem_is_true
from release.verification.audit import AudioClaim, BrokenClaim
from support.errors import AudioError

# Decoders on two machines differ by far less, and a listing shows tenths.
TOLERANCE_DB = 0.02
# EBU Tech 3341 allows each meter 0.1 LU.
SECOND_METER_TOLERANCE_LU = 0.2
# A stem can be all but silent, and so near the absolute gate that two meters gate it differently.
QUIETEST_LUFS = -55
# Earlier analyses measured mono as one speaker plays it.
FIRST_TWO_SPEAKER_ANALYSIS = 3
# What the last gating block overlaps of the next pass.
WRAPPED_S = 0.3
# A narrow pass on one CPU may be as narrow a failure on another.
CPU_SPREAD = 0.02
Finding = tuple[str, str]


def remeasure(claim: AudioClaim) -> list[BrokenClaim]:
    """Lists what a file does not bear out.

    After a change to the analysis, only measures with a fixed definition can fault a file.
    """
    where, track, file = claim.bundle.path.name, claim.track, claim.file
    is_same_analysis = file.analysis == ANALYSIS_VERSION
    # The tempo and key are the plain loop's.
    has_music = is_same_analysis and (file.role, file.layer) == (LOOP, MIX)
    if file.role not in ROLES or file.format not in FORMATS:
        return [BrokenClaim(where, file.name, "audio", "this loopkiln knows no such format or role")]
    try:
        data = claim.bundle.read(file.name, MAX_AUDIO_BYTES)
        recording = decode(data, may_be_silent=file.layer != MIX)
        loop = (recording.loop_points or Span(0, recording.clip.frames)) if file.loop else None
        check = partial(check_file, recording.clip, file.role, file.layer, loop, _limits_of(claim))
        report = check(track.hints, partial(_plain_loop, claim))
        if has_music and (pulse := track.pulse) and not same_pulse(pulse, report.pulse):
            # Another CPU may count the same beat at half or double the speed.
            counted = replace(track.hints, bpm=pulse.bpm, beats_per_bar=pulse.beats_per_bar)
            report = check(counted, partial(_plain_loop, claim))
    except (AudioError, UnreadableError, ValueError) as error:
        return [BrokenClaim(where, file.name, "audio", str(error))]
    found = [
        *_levels(claim, report, recording.clip, loop),
        *_checks(claim, report, is_same_analysis),
        *(_music(claim, report) if has_music else _arithmetic(claim, report)),
        *(("loop points and tags", detail) for detail in _labels(claim, data, recording)),
    ]
    return [BrokenClaim(where, file.name, *finding) for finding in found]


def _limits_of(claim: AudioClaim) -> Limits:
    """The seller's limits, moved as far as the file's own `rms` check shows that its level moved them."""
    own: dict[str, Any] = {
        f.name: claim.own_limits[f.name] for f in fields(Limits) if f.name in claim.own_limits
    }
    limits, rms = Limits(**own), claim.file.measured.checks.get("rms")
    return (
        moved_by(limits, rms.limit[0] - limits.rms_min_dbfs)
        if rms and isinstance(rms.limit, tuple)
        else limits
    )


def _plain_loop(claim: AudioClaim) -> Clip:
    if not (file := claim.track.file(claim.file.format, LOOP, claim.file.layer)):
        raise ValueError("the manifest lists no loop for this part to join")
    return decode(claim.bundle.read(file.name, MAX_AUDIO_BYTES), may_be_silent=True).clip


def _levels(claim: AudioClaim, report: LoopReport, clip: Clip, loop: Span | None) -> Iterator[Finding]:
    import pyloudnorm

    said, mono_lu = claim.file.measured, MONO_LU * (clip.channels == 1)
    if claim.file.analysis < FIRST_TWO_SPEAKER_ANALYSIS:
        said = replace(said, lufs=said.lufs + mono_lu)
    figures = {
        "length": (report.frames, said.frames, "frames"),
        "sample rate": (report.rate, said.rate, "Hz"),
        "channels": (report.channels, said.channels, "channels"),
        "loudness": (report.lufs, said.lufs, "LUFS"),
        "true peak": (report.true_peak_dbtp, said.true_peak_dbtp, "dBTP"),
    }
    for name, (found, stated, unit) in figures.items():
        if abs(found - stated) > TOLERANCE_DB:
            yield name, f"it measures {round(found, 2)} {unit}, but {round(stated, 2)} is claimed"
    if report.true_peak_dbtp > CEILING_DBTP + TOLERANCE_DB:
        yield "ceiling", f"it peaks at {report.true_peak_dbtp:.2f} dBTP, over {CEILING_DBTP}"
    if loop:
        music = clip.samples[:, loop.start_frame : loop.end_frame]
        played = np.pad(music, ((0, 0), (0, round(WRAPPED_S * clip.rate))), mode="wrap")
    else:
        # The standard drops a last block that is not whole, and pyloudnorm may keep it.
        played = clip.samples[:, : round(clip.seconds // STEP_S * STEP_S * clip.rate)]
    lufs = pyloudnorm.Meter(clip.rate, "DeMan").integrated_loudness(played.T) + mono_lu
    if max(lufs, said.lufs) > QUIETEST_LUFS and not abs(lufs - said.lufs) <= SECOND_METER_TOLERANCE_LU:
        yield "second meter", f"pyloudnorm measures {lufs:.2f} LUFS, but {said.lufs:.2f} is claimed"


def _checks(claim: AudioClaim, report: LoopReport, is_same_analysis: bool) -> Iterator[Finding]:
    for name, said in claim.file.measured.checks.items():
        if not (now := report.checks.get(name)):
            continue
        tolerance = CHECKS[name].tolerance
        is_as_measured = (
            now.value is not None
            and said.value is not None
            and isclose(now.value, said.value, rel_tol=CPU_SPREAD)
        )
        if (
            now.blocks
            and not said.blocks
            and (tolerance is not None or (is_same_analysis and not is_as_measured))
        ):
            yield name, f"it is claimed to pass, but {now.note}"
        elif tolerance is not None and abs((now.value or 0) - (said.value or 0)) > tolerance:
            yield name, f"it measures {now.value}, but {said.value} is claimed"


def _music(claim: AudioClaim, report: LoopReport) -> Iterator[Finding]:
    track = claim.track
    if track.pulse and not same_pulse(track.pulse, report.pulse):
        yield "tempo", f"it measures {_tempo(report.pulse)}, but {_tempo(track.pulse)} is claimed"
    if track.key and not key_fits(track.key, report.key):
        yield "key", f"the audio does not agree with {track.key}"
    if not stem_is_true(track.stem, report.pulse, report.key):
        yield "name", f"its name does not agree with its audio, which has {_tempo(report.pulse)}"


def _arithmetic(claim: AudioClaim, report: LoopReport) -> Iterator[Finding]:
    """What a tempo and a name must fit under any analysis: the file's length, and the manifest itself."""
    track, pulse = claim.track, claim.track.bar_pulse
    if pulse and claim.file.loop and abs(60 * pulse.beats / report.loop_seconds - pulse.bpm) > 0.1:
        yield "tempo", f"{_tempo(pulse)} does not fit its length of {report.loop_seconds:.2f} s"
    if claim.file is track.file(claim.file.format) and not stem_is_true(
        track.stem, track.pulse, claim.file.measured.key
    ):
        yield "name", "its name does not agree with the manifest's tempo and key"


def _labels(claim: AudioClaim, data: bytes, recording: Recording) -> Iterator[str]:
    file, tags, found = claim.file, claim.track.tags, recording.tags
    if format_of(data) != file.format:
        yield f"it is not the {file.format.upper()} that its name says"
    elif file.format == "wav" and not states_tempo(data, label_for(tags, file.loop, claim.track.bar_pulse)):
        yield "its tempo chunk is not the manifest's"
    if recording.loop_points != file.loop or recording.points_fault:
        yield "its loop points are not the manifest's"
    licence = found.get("license") or found.get("copyright")
    read = {"title": found.get("title"), "artist": found.get("artist"), "licence": licence}
    for name, text in read.items():
        if (text or "").casefold() != one_line(getattr(tags, name)).casefold():
            yield f"its {name} tag is {text!r}, not {getattr(tags, name)!r}"


def _tempo(pulse: Pulse | None) -> str:
    if pulse is None:
        return "no steady pulse"
    return f"{pulse.bpm:.1f} BPM ({pulse.beats} beats, {pulse.beats_per_bar} to the bar)"
