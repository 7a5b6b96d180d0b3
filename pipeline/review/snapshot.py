"""The pack as the page last saw it, and a cheap way to tell that another command has changed it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calibration.records import LoopCalibration
from cutter.records import Cut
from pipeline.check.calibrate import stored_calibrations
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.state import PackState, TakeState
from pipeline.review.report.view import PackView, cut_key, link, pack_view, suspect_ending


@dataclass(frozen=True)
class Snapshot:
    """`revision` is what `revision_of` gave before the state was read."""

    state: PackState
    revision: str

    @cached_property
    def calibrations(self) -> dict[str, LoopCalibration]:
        return stored_calibrations(self.state)

    @cached_property
    def view(self) -> PackView:
        return pack_view(self.state, self.calibrations)

    def after_writing(self, state: PackState) -> "Snapshot":
        """For the lock's holder, who need not read it all again. An edit made meanwhile is noticed."""
        return Snapshot(state, f"{self.revision.partition('.')[0]}.{_written_stamp(state.pack)}")

    def file_at(self, track_id: str, name: str, version: str) -> Path | None:
        """Only a file that the page links to, and only while it is the version that the page knows."""
        pack = self.state.pack
        path = pack.loops / track_id / name
        tracks = (track for track in self.view.tracks if track.id == track_id)
        loops = [take.loop for track in tracks for take in track.takes if take.loop]
        links = {url for at in loops for url in (at.cuts[0].audio, at.intro, at.wrap_picture)}
        # A pack may have come from somebody else, with a symbolic link in a file's place.
        is_ours = link(pack, path, version) in links and path.is_file() and not path.is_symlink()
        return path if is_ours else None

    def passage(self, key: str) -> tuple[TakeState, Cut] | None:
        """One that the page can play and that has no file: another cut, or an ending."""
        for take in (take for track in self.state.tracks for take in track.takes):
            if (cut := other_cut_of(take, key) or suspect_ending(take)) and cut_key(take, cut) == key:
                return take, cut
        return None


def other_cut_of(take: TakeState, key: str) -> Cut | None:
    cuts = (other.cut for other in take.loop.alternatives) if take.loop else ()
    return next((cut for cut in cuts if cut_key(take, cut) == key), None)


def revision_of(pack: Pack) -> str:
    """Changes with anything that the page shows: first with what the user edits, then with what we write."""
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
