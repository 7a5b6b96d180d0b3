"""The pack as the page last saw it, and a cheap way to tell that another command has changed it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calibration.records import LoopCalibration
from pipeline.check.calibrate import stored_calibrations
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.state import PackState
from pipeline.review.report.view import PackView, pack_view


@dataclass(frozen=True)
class Snapshot:
    """The pack at one moment. `revision` is what `revision_of` gave before the state was read."""

    state: PackState
    revision: str

    @cached_property
    def calibrations(self) -> dict[str, LoopCalibration]:
        """The control tests of the picks, by track id."""
        return stored_calibrations(self.state)

    @cached_property
    def view(self) -> PackView:
        """The pack as the page shows it."""
        return pack_view(self.state, self.calibrations)

    def after_writing(self, state: PackState) -> "Snapshot":
        """Returns the snapshot of what the lock's holder has just written. A user's edit is still noticed."""
        return Snapshot(state, f"{self.revision.partition('.')[0]}.{_written_stamp(state.pack)}")


def revision_of(pack: Pack) -> str:
    """Returns text that changes with the pack: first with what the user edits, then with what we write."""
    return f"{_stamp([pack.root / CONFIG_NAME, pack.takes, *pack.takes.glob('*/*')])}.{_written_stamp(pack)}"


def _written_stamp(pack: Pack) -> str:
    """Results are renamed into place, so their folder's stamp tells of them."""
    return _stamp([pack.picks, pack.ledger, pack.releases, *pack.loops.glob("*/")])


def _stamp(paths: list[Path]) -> str:
    facts = []
    for path in paths:
        with suppress(OSError):
            stat = path.stat()
            facts.append((stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns))
    return f"{hash(tuple(facts)):x}"
