"""Renders, levels, encodes and checks a track's files. Every command that writes music does it here."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from audio.clip import Clip
from audio.containers.decode import decode
from audio.loudness import CEILING_DBTP
from audio.records import Span
from checks.table import Limits
from checks.verdict import LoopReport, blocking
from delivery.arrangement import Arrangement
from delivery.file_checks import check_file
from delivery.formats import FORMATS
from delivery.levels import gain_db_for, moved_by
from delivery.roles import LOOP, MIX, ROLES, Pieces
from delivery.settings import Delivery
from support.errors import AudioError

CEILING_PASSES = 6


@dataclass(frozen=True, eq=False)
class Encoding:
    """The bytes of a file, before it gets today's tags. `gain_db` is from the take."""

    format: str
    layer: str
    pieces: Pieces
    gain_db: float
    data: bytes
    loop: Span | None

    @cached_property
    def clip(self) -> Clip:
        """What the bytes decode to."""
        return decode(self.data, may_be_silent=self.layer != MIX).clip


@dataclass(frozen=True)
class FinishedFile:
    """An encoding in one of its track's roles, with what was measured of it once it was decoded."""

    role: str
    encoding: Encoding
    report: LoopReport


@dataclass(frozen=True)
class Settled:
    """What an earlier stage or release has settled about a track, and `finish` need not work out again.

    The `files` must have the rate and quality that are asked for; one whose report is None is checked again.
    A format's gain in `gains_db` stands unless a new file needs less. `excused` checks cause no retry.
    """

    files: Mapping[Encoding, LoopReport | None] = field(default_factory=dict)
    gains_db: Mapping[str, float] = field(default_factory=dict)
    excused: Collection[str] = ()


def finish(
    arrangement: Arrangement,
    delivery: Delivery,
    limits: Limits,
    roles: Sequence[str],
    settled: Settled | None = None,
) -> list[FinishedFile]:
    """Makes a file for each format, layer and possible role, in that order. The first stands for the track.

    The files of a format share one gain. A file that fails a check is still returned: its report says so.
    """
    finisher = _Finisher(arrangement, delivery, limits, arrangement.possible(roles), settled or Settled())
    files: list[FinishedFile] = []
    for format in delivery.formats:
        files += finisher.under_the_ceiling(format, files[0].encoding.gain_db if files else None)
    return files


@dataclass
class _Finisher:
    """The steps of `finish`, with what they all need."""

    arrangement: Arrangement
    delivery: Delivery
    limits: Limits
    roles: Sequence[str]
    settled: Settled

    def under_the_ceiling(self, format: str, first_gain_db: float | None) -> list[FinishedFile]:
        """Makes one format's files, lowering their gain until no true peak is over the ceiling."""
        is_settled = format in self.settled.gains_db
        gain_db = self.settled.gains_db[format] if is_settled else self._gain_db(format, first_gain_db)
        for attempt in range(CEILING_PASSES):
            files = self._at_gain(format, gain_db)
            new = (file for file in files if file.encoding not in self.settled.files)
            if (excess_db := max((f.report.true_peak_dbtp - CEILING_DBTP for f in new), default=0)) <= 0:
                return files
            by_rule_db = self._gain_db(format, first_gain_db)
            # Files that buyers have give way to a new part with a higher peak, which the rule allows for.
            gives_way = by_rule_db < gain_db and files[0].encoding in self.settled.files
            gain_db = by_rule_db if gives_way else round(gain_db - excess_db - 0.1 * 2**attempt, 3)
        raise AudioError(f"it stays over {CEILING_DBTP} dBTP after {CEILING_PASSES} encodings")

    def _gain_db(self, format: str, first_gain_db: float | None = None) -> float:
        """Lossless formats hold the same samples, and no format is louder than the first."""
        if first_gain_db is not None and FORMATS[format].is_lossless:
            return first_gain_db
        level = self.arrangement.level(self.roles, self.delivery.rate)
        gain_db = gain_db_for(level, self.delivery, format, self.arrangement.level_offset_db)
        return gain_db if first_gain_db is None else min(gain_db, first_gain_db)

    def _at_gain(self, format: str, gain_db: float) -> list[FinishedFile]:
        """The files as far as the first new one that is over the ceiling."""
        known = {
            (encoding.layer, encoding.pieces): (encoding, report)
            for encoding, report in self.settled.files.items()
            if (encoding.format, encoding.gain_db) == (format, gain_db)
        }
        files: list[FinishedFile] = []
        for role, layer in self.arrangement.files(self.roles):
            if (key := (layer, ROLES[role].pieces)) in known:
                encoding, report = known[key]
                files.append(FinishedFile(role, encoding, report or self._checked(encoding, role, files)))
                continue
            files.append(file := self._encoded(format, layer, role, gain_db, files))
            if file.report.true_peak_dbtp > CEILING_DBTP:
                break
            known[key] = file.encoding, file.report
        return files

    def _encoded(
        self, format: str, layer: str, role: str, gain_db: float, earlier: list[FinishedFile]
    ) -> FinishedFile:
        """Encodes at rising quality until the file passes. If it never does, the asked quality is kept."""
        pieces, tried = ROLES[role].pieces, []
        clips = [self.arrangement.clip(piece, layer, self.delivery.rate) for piece in pieces]
        frames = sum(clip.frames for clip in clips)
        loop = Span(frames - clips[-1].frames, frames) if pieces[-1] == LOOP else None
        for setting in self.delivery.settings_for(format):
            data = FORMATS[format].encode(clips, gain_db, setting)
            _require_frames(encoding := Encoding(format, layer, pieces, gain_db, data, loop), frames)
            report = self._checked(encoding, role, earlier)
            tried.append(FinishedFile(role, encoding, report))
            if report.true_peak_dbtp > CEILING_DBTP or set(blocking(report.checks)) <= {
                *self.settled.excused
            }:
                return tried[-1]
        return tried[0]

    def _checked(self, encoding: Encoding, role: str, earlier: list[FinishedFile]) -> LoopReport:
        level = self.arrangement.level(self.roles, self.delivery.rate)
        shift_db = self._gain_db(encoding.format) - gain_db_for(level, Delivery(), encoding.format)
        limits, read_loop = moved_by(self.limits, shift_db), partial(_loop_among, earlier, encoding.layer)
        return check_file(
            encoding.clip, role, encoding.layer, encoding.loop, limits, self.arrangement.hints, read_loop
        )


def _loop_among(files: list[FinishedFile], layer: str) -> Clip:
    looping = next(file.encoding for file in files if file.encoding.loop and file.encoding.layer == layer)
    assert looping.loop
    return Clip(looping.clip.samples[:, looping.loop.start_frame :], looping.clip.rate)


def _require_frames(encoding: Encoding, frames: int) -> None:
    """FFmpeg misreads the length of a stream that fits in one Ogg page."""
    with suppress(AudioError):
        if encoding.clip.frames == frames:
            return
    raise AudioError(f"as an Ogg it does not decode to its {frames} frames; a file this short needs WAV")
