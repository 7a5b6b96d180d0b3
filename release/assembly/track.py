"""One track's files: kept from an earlier release where that can be, and made afresh where not."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.label import label_for
from audio.loudness import Level
from audio.records import Pulse, Span
from checks.table import CHECKS
from checks.verdict import LoopReport, blocking, whole_bars
from cutter.records import ANALYSIS_VERSION
from delivery.arrangement import Arrangement
from delivery.finish import Encoding, FinishedFile, Settled, finish
from delivery.formats import FORMATS
from delivery.levels import gain_db_for
from delivery.roles import CALM, MIX, ROLES, Pieces, suffix_of, words_for
from delivery.settings import AUDITION, Delivery
from delivery.stems import fitted_stems
from release.assembly.track_job import EarlierTrack, TrackJob
from release.bundle import Bundle
from release.manifest import AudioFile, PlannedTrack, ReleasedTrack, StoredFile
from release.names import as_measured, key_fits, loop_stem, plain_stem, same_pulse, stem_is_true
from support.errors import AudioError
from support.files import sha256_of

OUTLINE_SLICES = 240
# Two measurements of the same music give gains this near, and no change of a setting does.
SAME_GAIN_DB = 0.02


@dataclass(frozen=True)
class EarlierFile:
    """A file that buyers have, whether or not its zip is still here."""

    file: AudioFile
    release: EarlierTrack

    @cached_property
    def encoding(self) -> Encoding | None:
        """Its bytes, if its zip still holds them."""
        file, data = self.file, Bundle(self.release.zips[self.file.format]).intact(self.file)
        pieces = ROLES[file.role].pieces
        return Encoding(file.format, file.layer, pieces, file.gain_db, data, file.loop) if data else None


EarlierFiles = dict[tuple[str, str, Pieces], EarlierFile]
"""By format, layer and pieces."""


def make_track(folder: Path, job: TrackJob) -> ReleasedTrack | str:
    """Writes the track's files into `folder`. If any fails a check, it writes none and says why."""
    try:
        return _make_track(folder, job)
    except AudioError as error:
        return str(error)


def level_of(job: TrackJob) -> Level | None:
    """Measures the track before any gain. A take that cannot be used is left for `make_track` to explain."""
    try:
        return _level(job, _arrangement(job))
    except AudioError:
        return None


def _make_track(folder: Path, job: TrackJob) -> ReleasedTrack:
    arrangement, earlier = _arrangement(job), _earlier_files(job)
    delivery = _delivery(job.track, job.even_lufs)
    finished = finish(arrangement, delivery, job.limits, job.track.roles, _settled(job, arrangement, earlier))
    sold = {file.encoding: old for file in finished if (old := _as_sold(file.encoding, earlier))}
    mains = [file for file in finished if (file.role, file.encoding.layer) == (finished[0].role, MIX)]
    for file in finished:
        # With the manifests gone, the pin speaks for the track's main files alone.
        if not (file.encoding in sold or (not job.earlier and job.buyers_have_it and file in mains)):
            _refuse_failing(job, file, is_main=file in mains)

    # What buyers were told stands, unless a file that they do not have yet would make it false.
    before, reports = job.earlier[0].track if job.earlier else None, [file.report for file in mains]
    unsold = [file.report for file in mains if file.encoding not in sold]
    told = before if before and all(_agrees(before, report) for report in unsold) else None
    pulse, key = (told.pulse, told.key) if told else _pulse_and_key(job, reports)
    stem, bar_pulse = _stem(job, told, pulse, key, reports), whole_bars(replace(reports[0], pulse=pulse))

    files = []
    for file in sorted(finished, key=lambda file: (file.encoding.layer, list(ROLES).index(file.role))):
        encoding, data, old = file.encoding, file.encoding.data, sold.get(file.encoding)
        was_told = old and (old.release.track.tags, old.release.track.pulse) == (job.tags, pulse)
        if not (old and was_told and encoding is old.encoding):
            data = FORMATS[encoding.format].labelled(data, label_for(job.tags, encoding.loop, bar_pulse))
        stored = StoredFile.of(f"{stem}{suffix_of(file.role, encoding.layer)}.{encoding.format}", data)
        (folder / stored.name).write_bytes(data)
        # The name, tempo, key and loudness stay as they were found, so they remain the old analysis's word.
        analysis = old.file.analysis if old else ANALYSIS_VERSION
        report = replace(file.report, lufs=old.file.measured.lufs) if old else file.report
        facts = (encoding.format, file.role, encoding.loop, encoding.gain_db, analysis, report)
        files.append(AudioFile(stored.name, stored.size_bytes, stored.sha256, *facts, encoding.layer))
    return ReleasedTrack(
        **vars(replace(job.track, hints=arrangement.hints)),
        stem=stem,
        tags=job.tags,
        pulse=pulse,
        key=key,
        outline=before.outline if before else _outline(arrangement.clip(finished[0].encoding.pieces[0])),
        files=tuple(files),
        notes=arrangement.notes(job.track.roles),
        parts=arrangement.parts,
        even_lufs=job.even_lufs,
    )


def _arrangement(job: TrackJob) -> Arrangement:
    """A track that buyers have keeps the parts and the hints that it was first measured with."""
    track, parts = job.track, next((old.track.parts for old in job.earlier if old.track.parts), None)
    hints = replace(job.earlier[0].track.hints, ambience=track.hints.ambience) if job.earlier else track.hints
    read_take = cache(lambda: decode(_unchanged(job.take, track.take_sha256)).clip)

    def read_stems() -> dict[str, Clip]:
        paths = {name: _unchanged(path, track.stems_sha256.get(name)) for name, path in job.stems.items()}
        return fitted_stems(read_take(), paths) if paths else {}

    return Arrangement(
        read_take,
        track.cut,
        hints,
        parts,
        track.level_offset_db,
        mixes_down=True,
        has_calm=track.delivery.calm,
        read_stems=read_stems,
    )


def _unchanged(path: Path, sha256: str | None) -> Path:
    if sha256_of(path) != sha256:
        raise AudioError(f"{path.name} has changed since it was checked")
    return path


def _level(job: TrackJob, arrangement: Arrangement) -> Level:
    return arrangement.level(arrangement.possible(job.track.roles), job.track.delivery.rate)


def _delivery(track: PlannedTrack, even_lufs: float | None) -> Delivery:
    return track.delivery if even_lufs is None else replace(track.delivery, lufs=even_lufs)


def _earlier_files(job: TrackJob) -> EarlierFiles:
    """Those that were made under today's settings, at each format's newest gain. Intact ones come first."""

    def settings(track: PlannedTrack, even_lufs: float | None, format: str) -> object:
        return track.delivery.encoding_of(format), even_lufs or track.delivery.lufs, track.level_offset_db

    files: EarlierFiles = {}
    gains_db: dict[str, float] = {}
    for release, file in ((old, its) for old in job.earlier for its in old.track.files):
        if file.format not in job.track.delivery.formats or file.role not in ROLES:
            continue
        if file.layer not in (MIX, CALM) and release.track.stems_sha256 != job.track.stems_sha256:
            continue
        then = settings(release.track, release.track.even_lufs, file.format)
        if then == settings(job.track, job.even_lufs, file.format):
            known = files.get(key := (file.format, file.layer, ROLES[file.role].pieces))
            if gains_db.setdefault(file.format, file.gain_db) == file.gain_db and not (
                known and known.encoding
            ):
                files[key] = EarlierFile(file, release)
    return files


def _settled(job: TrackJob, arrangement: Arrangement, earlier: EarlierFiles) -> Settled:
    """The files that buyers have, which only new limits check again, and the loop that `check` wrote."""
    files: dict[Encoding, LoopReport | None] = dict(_checked_loop(job))
    for old in earlier.values():
        if old.encoding:
            files[old.encoding] = old.file.measured if old.release.has_same_limits else None
    gains_db, first = (
        {old.file.format: old.file.gain_db for old in earlier.values()},
        job.track.delivery.formats[0],
    )
    if job.gain_db is not None and first not in gains_db:
        delivery = _delivery(job.track, job.even_lufs)
        wanted_db = gain_db_for(_level(job, arrangement), delivery, first, job.track.level_offset_db)
        gains_db |= {first: job.gain_db} if abs(job.gain_db - wanted_db) < SAME_GAIN_DB else {}
    return Settled(files, gains_db, job.track.cut_loop.waived)


def _checked_loop(job: TrackJob) -> dict[Encoding, LoopReport]:
    if not job.checked or job.earlier:
        return {}
    (path, result), track = job.checked, job.track
    report, data = result.report, path.read_bytes()
    is_same = track.delivery.is_as_auditioned(report.rate) and report.channels <= 2
    if not is_same or hashlib.sha256(data).hexdigest() != track.cut_loop.sha256:
        return {}
    loop = None if track.is_stinger else Span(0, report.frames)
    checks = {name: check for name, check in report.checks.items() if CHECKS[name].in_file}
    encoding = Encoding(AUDITION.formats[0], MIX, ROLES[track.roles[0]].pieces, result.gain_db, data, loop)
    return {encoding: replace(report, checks=checks)}


def _as_sold(encoding: Encoding, earlier: EarlierFiles) -> EarlierFile | None:
    old = earlier.get((encoding.format, encoding.layer, encoding.pieces))
    return old if old and old.file.gain_db == encoding.gain_db else None


def _agrees(track: ReleasedTrack, report: LoopReport) -> bool:
    has_pulse = not track.pulse or same_pulse(track.pulse, report.pulse)
    return has_pulse and (not track.key or key_fits(track.key, report.key))


def _refuse_failing(job: TrackJob, file: FinishedFile, *, is_main: bool) -> None:
    waived, checks = job.track.cut_loop.waived, file.report.checks
    failed = [name for name in blocking(checks) if name not in waived]
    if failed and (is_main or "parts" not in waived):
        faults = "; ".join(f"{checks[name].note} ({name})" for name in failed)
        part = "" if is_main else f"{words_for(file.role, file.encoding.layer)} as "
        raise AudioError(f"its {part}{file.encoding.format.upper()} fails once encoded: {faults}")


def _pulse_and_key(job: TrackJob, reports: list[LoopReport]) -> tuple[Pulse | None, str | None]:
    """What every format agrees with."""
    if job.track.is_stinger:
        return None, None
    first = reports[0]
    key = as_measured(job.expected_key, first.key) if job.expected_key else _sole_key(first)
    pulse = first.pulse if all(same_pulse(first.pulse, report.pulse) for report in reports) else None
    if pulse and any(report.pulse and report.pulse.tied for report in reports):
        # Another count fits as well, so none is stated, unless buyers' file names have settled it.
        is_named = job.buyers_have_it and f"_{round(pulse.bpm)}bpm" in (job.file_stem or "")
        pulse = replace(pulse, tied=False) if is_named else None
    return pulse, key if key and all(key_fits(key, report.key) for report in reports) else None


def _stem(
    job: TrackJob, told: ReleasedTrack | None, pulse: Pulse | None, key: str | None, reports: list[LoopReport]
) -> str:
    new = loop_stem(job.number, job.track.title, pulse.bpm if pulse else None, key)
    if job.track.delivery.plain_names:
        return plain_stem(told.stem if told else job.file_stem or new)
    if told:
        return new if told.delivery.plain_names else told.stem
    is_true = job.file_stem and all(stem_is_true(job.file_stem, pulse, report.key) for report in reports)
    return job.file_stem if job.file_stem and job.buyers_have_it and is_true else new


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
