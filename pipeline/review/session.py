"""One sitting of review: it follows the pack, and writes the page's decisions one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from checks.voice.models import ensure_models
from pipeline.check.stage import check_pack
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.picks_file import write_picks
from pipeline.pack.state import PackState
from pipeline.pack.survey import survey
from pipeline.review.decisions import PageRequest, carry_out
from pipeline.review.drafts import Drafts
from pipeline.review.report.page import refuse_foreign_report, write_report
from pipeline.review.report.view import Shown
from pipeline.review.snapshot import Snapshot, revision_of
from pipeline.runtime.run import PackInUseError, brief_write, running_in
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError

# The slow work waits for a lull, so that it does not stand between one decision and the next.
LULL_S = 0.6


class SessionView(Shown):
    """The session as the page shows it. `checking` are the tracks whose voice check is to come."""

    revision: str
    checking: list[str]
    used_by: str | None
    trouble: str | None


class Session:
    """One sitting. While it is entered, a thread looks for voices and renews report.html after decisions."""

    def __init__(self, pack: Pack) -> None:
        self._root, self._hashes, self._workers = pack.root, Hashes(pack), Workers(1)
        revision = revision_of(pack)
        self._snapshot = Snapshot(survey(pack, self._hashes), revision)
        self._scratch = TemporaryDirectory(prefix="loopkiln-")
        self.drafts = Drafts(Path(self._scratch.name))
        self._unfinished: set[str] = set()
        # It lasts until the pack next changes, when what failed is tried again.
        self._trouble: str | None = None
        self._mutex = threading.Lock()
        self._decided, self._closed = threading.Event(), threading.Event()
        self._finisher = threading.Thread(target=self._finish_in_lulls, daemon=True)

    def __enter__(self) -> "Session":
        self._finisher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._finisher.join()
        self._scratch.cleanup()

    def snapshot(self) -> Snapshot:
        """Returns the pack as it is, or as it last was if it is being written or cannot be read."""
        if self._mutex.acquire(blocking=False):
            try:
                self._refresh()
            except (LoopkilnError, OSError) as error:
                self._trouble = f"The pack cannot be read, so this is how it last stood: {error}"
            finally:
                self._mutex.release()
        return self._snapshot

    def view_of(self, snapshot: Snapshot) -> SessionView:
        """Describes the session for the page."""
        checking = [] if self._trouble else sorted(self._unfinished)
        return SessionView(snapshot.revision, checking, running_in(self._root), self._trouble)

    def decide(self, asked: PageRequest) -> None:
        """Stores a decision, and makes any loop that it brings into play. Voices are looked for later."""
        with self._writing() as state:
            write_picks(state.pack, carry_out(asked, state, list(self.drafts.kept)))
            self._unfinished.add(track_id := state.pack.track(asked.track).id)
            self._decided.set()
            # The decision is saved whatever follows. `_finish` meets the same trouble, and tells of it.
            with suppress(LoopkilnError, OSError):
                state = check_pack(
                    state.pack, self._workers, track_ids=[track_id], voices=False, rivals=False
                )
                self._snapshot = self._snapshot.after_writing(state)

    @contextmanager
    def _writing(self) -> Iterator[PackState]:
        with self._mutex, brief_write(self._root):
            self._refresh()
            yield self._snapshot.state

    def _refresh(self) -> None:
        if (revision := revision_of(self._snapshot.state.pack)) != self._snapshot.revision:
            self._snapshot = Snapshot(survey(Pack.open(self._root), self._hashes), revision)
            self._trouble = None

    def _finish_in_lulls(self) -> None:
        is_closed = False
        while not is_closed:
            self._decided.clear()
            is_closed = self._closed.wait(LULL_S)
            if self._unfinished and (is_closed or not (self._decided.is_set() or self._trouble)):
                self._finish()

    def _voices_wanted(self) -> list[str]:
        tracks = self._snapshot.state.tracks
        return [
            track.track.id for track in tracks if track.track.id in self._unfinished and track.needs_check
        ]

    def _finish(self) -> None:
        try:
            if self._voices_wanted():
                # This may be a download, which must not hold the pack's lock.
                ensure_models()
            with self._writing() as state:
                if track_ids := self._voices_wanted():
                    state = check_pack(state.pack, self._workers, track_ids=track_ids)
                    self._snapshot = self._snapshot.after_writing(state)
                refuse_foreign_report(state.pack)
                write_report(state)
                self._unfinished = set()
        except PackInUseError:
            pass
        except (LoopkilnError, OSError) as error:
            self._trouble = f"Your decisions are saved, but checking stopped: {error}"
