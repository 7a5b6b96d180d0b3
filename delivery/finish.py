"""From a track's music to its encoded and checked files. `cut` and `release` both finish a track here."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from audio.clip import Clip
from audio.containers.decode import decode
from audio.containers.wav import encode_wav
from audio.loudness import CEILING_DBTP, TARGET_LUFS, Level
from audio.records import Hints, Span
from checks.table import Limits
from checks.verdict import LoopReport, blocking
from delivery.arrangement import Music
from delivery.checked import CheckedLoop
from delivery.file_checks import check_file
from delivery.formats import FORMATS
from delivery.levels import Levelling
from delivery.roles import ROLES, Pieces
from delivery.settings import Delivery
from support.errors import AudioError

CEILING_PASSES = 6
# Two measurements of the same music give gains this near, and no change of a setting does.
SAME_GAIN_DB = 0.02


@dataclass(frozen=True, eq=False)
class Encoding:
    """A file that has no label yet, or an old one. `gain_db` is from the take."""

    data: bytes
    gain_db: float
    loop: Span | None

    @cached_property
    def heard(self) -> Clip:
        return decode(self.data).clip


@dataclass(frozen=True, eq=False)
class FinishedFile:
    """`report` is of the encoding, decoded. One that is not new was kept from an earlier release."""

    encoding: Encoding
    report: LoopReport
    is_new: bool = True


Files = dict[Pieces, FinishedFile]


@dataclass
class Finisher:
    """Formats are finished in the order of their table. Checks that are `excused` are not worth a retry.

    `settled_gain_db` is one that buyers have, which stands unless the settings ask for another.
    """

    music: Music
    roles: Sequence[str]
    delivery: Delivery
    levelling: Levelling
    limits: Limits
    hints: Hints
    excused: Collection[str] = ()
    checked: CheckedLoop | None = None
    settled_gain_db: float | None = None
    _done: dict[str, Files] = field(default_factory=dict)

    def finish(
        self, format: str, kept: Files | None = None, gain_db: float | None = None
    ) -> dict[str, FinishedFile]:
        """A file for each role, all at one gain. Those `kept` give way only if a new one needs less gain."""
        kept, gain_db = kept or {}, self._gain_db(format) if gain_db is None else gain_db
        for attempt in range(CEILING_PASSES):
            files, excess_db = self._at_gain(format, gain_db, kept)
            if excess_db <= 0:
                self._done[format] = files
                return {role: files[ROLES[role].pieces] for role in self.roles}
            lowered_db = round(gain_db - excess_db - 0.1 * 2**attempt, 3)
            kept, gain_db = {}, min(gain_db, self._gain_db(format)) if kept else lowered_db
        raise AudioError(f"it stays over {CEILING_DBTP} dBTP after {CEILING_PASSES} encodings")

    def check(self, encoding: Encoding, pieces: Pieces, beside: Mapping[Pieces, FinishedFile]) -> LoopReport:
        """`beside` are the track's other files in the same format."""

        def looping() -> Clip:
            other = next(file.encoding for file in beside.values() if file.encoding.loop)
            assert other.loop
            return Clip(other.heard.samples[:, other.loop.start_frame :], other.heard.rate)

        return check_file(encoding.heard, pieces, encoding.loop, self.limits, self.hints, looping)

    def _at_gain(self, format: str, gain_db: float, kept: Files) -> tuple[Files, float]:
        """The files as far as the first new one that is over the ceiling, and by how much it is."""
        files: Files = {}
        for pieces in dict.fromkeys(ROLES[role].pieces for role in self.roles):
            file = kept.get(pieces) or self._as_cut(format, pieces, gain_db)
            files[pieces] = file = file or self._best(format, pieces, gain_db, files)
            if file.is_new and file.report.true_peak_dbtp > CEILING_DBTP:
                return files, file.report.true_peak_dbtp - CEILING_DBTP
        return files, 0

    def _gain_db(self, format: str) -> float:
        if self._done:
            name, files = next(iter(self._done.items()))
            main = next(iter(files.values()))
            gain_db, peak_dbtp = (
                main.encoding.gain_db,
                max(file.report.true_peak_dbtp for file in files.values()),
            )
            if FORMATS[format].headroom_db <= FORMATS[name].headroom_db:
                return gain_db
            return min(
                gain_db,
                self.levelling.gain_db(Level(main.report.lufs - gain_db, peak_dbtp - gain_db), format),
            )
        level, known = None, [self.settled_gain_db]
        if self.checked and self.music.is_as_cut:
            cut = self.checked.result
            level = Level(cut.report.lufs - cut.gain_db, cut.report.true_peak_dbtp - cut.gain_db)
            known += [cut.gain_db] * (self.levelling == Levelling(TARGET_LUFS))
        wanted_db = self.levelling.gain_db(self.music.level(self.roles, level), format)
        near = (gain for gain in known if gain is not None and abs(gain - wanted_db) < SAME_GAIN_DB)
        return next(near, wanted_db)

    def _best(self, format: str, pieces: Pieces, gain_db: float, beside: Files) -> FinishedFile:
        """At the first setting that fails no check, or needs less gain; failing that, at the first of all."""
        clips, tried = [self.music.clip(piece).with_gain(gain_db) for piece in pieces], []
        for setting in self.delivery.settings_for(format):
            encoding = Encoding(FORMATS[format].encode(clips, setting), gain_db, self.music.loop_in(pieces))
            if not (report := self._as_twin(format, encoding, pieces)):
                _require_frames(encoding, sum(clip.frames for clip in clips))
                report = self.check(encoding, pieces, beside)
            tried.append(FinishedFile(encoding, report))
            if report.true_peak_dbtp > CEILING_DBTP or set(blocking(report.checks)) <= set(self.excused):
                return tried[-1]
        return tried[0]

    def _as_cut(self, format: str, pieces: Pieces, gain_db: float) -> FinishedFile | None:
        """The cutter's own file, where that is just what is asked for."""
        if not (self.checked and pieces in (("loop",), ("stinger",)) and self.music.is_as_cut):
            return None
        if (format, self.delivery.bits, gain_db) != ("wav", 16, self.checked.result.gain_db):
            return None
        if isinstance(wav := self.checked.wav, str):
            wav = encode_wav(self.music.clip(pieces[0]).with_gain(gain_db))
            if hashlib.sha256(wav).hexdigest() != self.checked.wav:
                return None
        loop = Span(0, self.checked.report.frames) if pieces == ("loop",) else None
        return FinishedFile(Encoding(wav, gain_db, loop), self.checked.report)

    def _as_twin(self, format: str, encoding: Encoding, pieces: Pieces) -> LoopReport | None:
        """Lossless formats hold the same samples, which are measured once."""
        twins = (files[pieces] for files in self._done.values() if FORMATS[format].is_lossless)
        same = (twin for twin in twins if np.array_equal(twin.encoding.heard.samples, encoding.heard.samples))
        return next((twin.report for twin in same if twin.is_new), None)


def _require_frames(encoding: Encoding, frames: int) -> None:
    """FFmpeg misreads the length of a stream that fits in one Ogg page."""
    with suppress(AudioError):
        if encoding.heard.frames == frames:
            return
    raise AudioError(f"as an Ogg it does not decode to its {frames} frames; a file this short needs WAV")
