"""One track's files: kept from an earlier release where that can be, and made afresh where not."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.label import label_for
from audio.loudness import Level
from audio.records import Pulse
from checks.verdict import LoopReport, blocking, whole_bars
from cutter.records import ANALYSIS_VERSION
from delivery.arrangement import Music
from delivery.finish import Encoding, Files, FinishedFile, Finisher
from delivery.formats import FORMATS
from delivery.levels import Levelling
from delivery.roles import ROLES, Pieces
from release.bundle import Bundle
from release.manifest import AudioFile, PlannedTrack, ReleasedTrack, StoredFile
from release.names import as_measured, key_fits, loop_stem, plain_stem, same_pulse, stem_is_true
from release.track_job import EarlierTrack, TrackJob
from support.errors import AudioError
from support.files import sha256_of

OUTLINE_SLICES = 240


@dataclass(frozen=True)
class EarlierFile:
    """Buyers have it, whether or not its zip is still here."""

    file: AudioFile
    release: EarlierTrack

    @cached_property
    def data(self) -> bytes | None:
        return Bundle(self.release.zips[self.file.format]).intact(self.file)


def make_track(folder: Path, job: TrackJob) -> ReleasedTrack | str:
    """Writes the track's files into `folder`. If any fails a check, it writes none and says why."""
    try:
        return _make_track(folder, job)
    except AudioError as error:
        return str(error)


def level_of(job: TrackJob) -> Level | None:
    """Before any gain. None where the take cannot be used, which `make_track` will explain."""
    try:
        return (music := _music(job)).level(music.possible(job.track.roles))
    except AudioError:
        return None


def _make_track(folder: Path, job: TrackJob) -> ReleasedTrack:
    before = job.earlier[0].track if job.earlier else None
    hints = replace(before.hints, ambience=job.track.hints.ambience) if before else job.track.hints
    track, music = replace(job.track, hints=hints), _music(job)
    finisher = Finisher(
        music,
        music.possible(track.roles),
        track.delivery,
        _levelling(track, job.even_lufs),
        job.limits,
        hints,
        excused=track.cut_loop.waived,
        checked=job.checked if hints == job.track.hints else None,
        settled_gain_db=job.gain_db,
    )
    earlier = {name: _earlier_files(job, name) for name in track.delivery.formats}
    made = {name: _finished(job, finisher, name, files) for name, files in earlier.items()}
    main = finisher.roles[0]
    reports = [files[main].report for files in made.values()]
    unsold = [
        files[main].report
        for name, files in made.items()
        if not _is_sold(files[main], earlier[name].get(ROLES[main].pieces))
    ]
    # What buyers were told stands, unless a file that they do not have yet would make it false.
    told = before if before and all(_agrees(before, report) for report in unsold) else None
    pulse, key = (told.pulse, told.key) if told else _pulse_and_key(job, reports)
    stem = _stem(job, told, pulse, key, reports)
    bar_pulse = whole_bars(replace(reports[0], pulse=pulse))

    files = []
    for role in finisher.roles:
        for name in made:
            file, old = made[name][role], earlier[name].get(ROLES[role].pieces)
            encoding, data = file.encoding, file.encoding.data
            if file.is_new or not (
                old and (old.release.track.tags, old.release.track.pulse) == (job.tags, pulse)
            ):
                data = FORMATS[name].labelled(data, label_for(job.tags, encoding.loop, bar_pulse))
            stored = StoredFile.of(f"{stem}{ROLES[role].suffix}.{name}", data)
            (folder / stored.name).write_bytes(data)
            # The name, tempo and key stay as they were found, so they remain the old analysis's word.
            analysis = old.file.analysis if old and _is_sold(file, old) else ANALYSIS_VERSION
            facts = (name, role, encoding.loop, encoding.gain_db, analysis, file.report)
            files.append(AudioFile(stored.name, stored.size_bytes, stored.sha256, *facts))
    return ReleasedTrack(
        **vars(track),
        stem=stem,
        tags=job.tags,
        pulse=pulse,
        key=key,
        outline=before.outline if before else _outline(music.clip(ROLES[main].pieces[0])),
        files=tuple(files),
        notes=music.notes(track.roles),
        parts=music.parts,
        even_lufs=job.even_lufs,
    )


def _music(job: TrackJob) -> Music:
    parts = next((earlier.track.parts for earlier in job.earlier if earlier.track.parts), None)
    return Music(
        partial(_unchanged_take, job), job.track.cut, job.track.delivery.rate, parts, mixes_down=True
    )


def _unchanged_take(job: TrackJob) -> Clip:
    if sha256_of(job.take) != job.track.take_sha256:
        raise AudioError(f"{job.take.name} has changed since it was checked")
    return decode(job.take).clip


def _levelling(track: PlannedTrack, even_lufs: float | None) -> Levelling:
    return Levelling(track.delivery.lufs if even_lufs is None else even_lufs, track.level_offset_db)


def _earlier_files(job: TrackJob, format: str) -> dict[Pieces, EarlierFile]:
    """Those that were made under today's settings, at the newest of their gains. Intact ones come first."""
    asked = job.track.delivery.encoding_of(format), _levelling(job.track, job.even_lufs)
    found = [
        EarlierFile(file, release)
        for release in job.earlier
        if (release.track.delivery.encoding_of(format), _levelling(release.track, release.track.even_lufs))
        == asked
        for file in release.track.files
        if file.format == format and file.role in ROLES
    ]
    files: dict[Pieces, EarlierFile] = {}
    for old in found:
        known = files.get(pieces := ROLES[old.file.role].pieces)
        if old.file.gain_db == found[0].file.gain_db and not (known and known.data):
            files[pieces] = old
    return files


def _finished(
    job: TrackJob, finisher: Finisher, format: str, earlier: dict[Pieces, EarlierFile]
) -> dict[str, FinishedFile]:
    """Only new limits mean a new check of a file that is kept."""
    kept: Files = {}
    for pieces, old in earlier.items():
        if old.data:
            encoding, report = Encoding(old.data, old.file.gain_db, old.file.loop), old.file.measured
            if not old.release.has_same_limits and (encoding.loop or kept or pieces == ("stinger",)):
                report = finisher.check(encoding, pieces, kept)
            kept[pieces] = FinishedFile(encoding, report, is_new=False)
    gain_db = next((old.file.gain_db for old in earlier.values()), None)
    files = finisher.finish(format, kept, gain_db)
    for role, file in files.items():
        if job.earlier:
            buyers_have_it = _is_sold(file, earlier.get(ROLES[role].pieces))
        else:
            # With the manifests gone, the pin speaks for the track's main file alone.
            buyers_have_it = job.buyers_have_it and role == finisher.roles[0]
        if not buyers_have_it:
            _refuse_failing(job, role, format, file.report)
    return files


def _is_sold(file: FinishedFile, old: EarlierFile | None) -> bool:
    return old is not None and old.file.gain_db == file.encoding.gain_db


def _agrees(track: ReleasedTrack, report: LoopReport) -> bool:
    has_pulse = not track.pulse or same_pulse(track.pulse, report.pulse)
    return has_pulse and (not track.key or key_fits(track.key, report.key))


def _refuse_failing(job: TrackJob, role: str, format: str, report: LoopReport) -> None:
    if failed := [check for check in blocking(report.checks) if check not in job.track.cut_loop.waived]:
        faults = "; ".join(f"{report.checks[check].note} ({check})" for check in failed)
        part = "" if role == job.track.roles[0] else f"{ROLES[role].words} as "
        raise AudioError(f"its {part}{format.upper()} fails once encoded: {faults}")


def _pulse_and_key(job: TrackJob, reports: list[LoopReport]) -> tuple[Pulse | None, str | None]:
    """What every format agrees with."""
    if job.track.is_stinger:
        return None, None
    first = reports[0]
    key = as_measured(job.expected_key, first.key) if job.expected_key else _sole_key(first)
    pulse = first.pulse if all(same_pulse(first.pulse, report.pulse) for report in reports) else None
    if pulse and any(report.pulse and report.pulse.tied for report in reports):
        # Another count fits as well, so none is stated, unless buyers' file names have settled it.
        is_named = job.buyers_have_it and f"_{round(pulse.bpm)}bpm" in (job.stem or "")
        pulse = replace(pulse, tied=False) if is_named else None
    return pulse, key if key and all(key_fits(key, report.key) for report in reports) else None


def _stem(
    job: TrackJob, told: ReleasedTrack | None, pulse: Pulse | None, key: str | None, reports: list[LoopReport]
) -> str:
    new = loop_stem(job.number, job.track.title, pulse.bpm if pulse else None, key)
    if job.track.delivery.plain_names:
        return plain_stem(told.stem if told else job.stem or new)
    if told:
        return new if told.delivery.plain_names else told.stem
    is_true = job.stem and all(stem_is_true(job.stem, pulse, report.key) for report in reports)
    return job.stem if job.stem and job.buyers_have_it and is_true else new


def _sole_key(report: LoopReport) -> str | None:
    return report.key.fitting[0] if report.key and len(report.key.fitting) == 1 else None


def _outline(loop: Clip) -> str:
    """The level round the loop, stretched over its own range, since loops are level by design."""
    slices = loop.samples[:, : loop.frames // OUTLINE_SLICES * OUTLINE_SLICES]
    slices = slices.reshape(loop.channels, OUTLINE_SLICES, -1)
    levels = np.sqrt(np.vecdot(slices, slices).sum(axis=0))
    low, high = np.percentile(levels, (3, 97))
    steps = np.rint(15 * np.clip((levels - low) / max(high - low, 1e-9), 0, 1))
    return "".join(f"{int(step):x}" for step in steps)
