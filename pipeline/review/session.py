"""One sitting of review: it follows the pack, writes decisions one at a time, and remembers them for undo."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.check.stage import check_pack
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.picks import Step
from pipeline.pack.picks_file import write_picks
from pipeline.pack.state import PackState
from pipeline.pack.survey import survey
from pipeline.review.decisions import PageRequest, carry_out
from pipeline.review.pick import undo
from pipeline.review.report.page import refuse_foreign_report, write_report
from pipeline.review.report.view import Shown
from pipeline.review.snapshot import Snapshot, revision_of
from pipeline.runtime.run import PackInUseError, brief_write, running_in
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError

# The slow work waits for a lull, so that it does not stand between one decision and the next.
LULL_S = 0.6


class SessionView(Shown):
    """The session as the page shows it.

    `checking` are the tracks whose voice check is to come, and `undo` is what would be undone.
    """

    revision: str
    checking: list[str]
    undo: str | None
    held_by: str | None
    trouble: str | None


class Session:
    """One sitting. While it is entered, a thread looks for voices and renews report.html after decisions."""

    def __init__(self, pack: Pack) -> None:
        self._root, self._hashes, self._workers = pack.root, Hashes(pack), Workers(1)
        revision = revision_of(pack)
        self._snapshot = Snapshot(survey(pack, self._hashes), revision)
        self._done: list[tuple[str, Step]] = []
        self._unfinished: set[str] = set()
        self._read_error: str | None = None
        self._finish_error: str | None = None
        self._mutex = threading.Lock()
        self._decided, self._closed = threading.Event(), threading.Event()
        self._finisher = threading.Thread(target=self._finish_in_lulls, daemon=True)

    def __enter__(self) -> "Session":
        self._finisher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._finisher.join()

    def snapshot(self) -> Snapshot:
        """Returns the pack as it is, or as it last was if it is being written or cannot be read."""
        if self._mutex.acquire(blocking=False):
            try:
                self._refresh()
                self._read_error = None
            except (LoopkilnError, OSError) as error:
                self._read_error = f"The pack cannot be read, so this is how it last stood: {error}"
            finally:
                self._mutex.release()
        return self._snapshot

    def view_of(self, snapshot: Snapshot) -> SessionView:
        """Describes the session for the page."""
        last = self._done[-1:]
        trouble = self._read_error or self._finish_error
        undo = last[0][1].words if last else None
        return SessionView(snapshot.revision, sorted(self._unfinished), undo, running_in(self._root), trouble)

    def decide(self, asked: PageRequest) -> str:
        """Stores a decision, and returns it in words. Voices are looked for later, so that it is quick."""
        with self._writing() as state:
            write_picks(state.pack, picks := carry_out(asked, state))
            self._done += [(asked.track, step) for step in picks.of(asked.track).history[-1:]]
            self._check(state.pack, asked.track)
        return f"{state.pack.track(asked.track).title}: {self._done[-1][1].words}"

    def undo(self) -> tuple[str, Step]:
        """Takes back this session's last decision, and returns it with its track's id."""
        with self._writing() as state:
            if not self._done:
                raise LoopkilnError("there is nothing to undo")
            track_id, step = self._done.pop()
            if step not in state.picks.of(track_id).history[-1:]:
                raise LoopkilnError("another command has changed that track since")
            write_picks(state.pack, undo(state, state.track(state.pack.track(track_id).id)))
            self._check(state.pack, track_id)
        return track_id, step

    def make_loops(self, track_id: str) -> None:
        """Makes the loops that a track's takes lack, so that they can be played."""
        with self._writing() as state:
            self._check(state.pack, state.pack.track(track_id).id)

    def _check(self, pack: Pack, track_id: str) -> None:
        self._changed(check_pack(pack, self._workers, track_ids=[track_id], voices=False), track_id)

    @contextmanager
    def _writing(self) -> Iterator[PackState]:
        with self._mutex, brief_write(self._root):
            self._refresh()
            yield self._snapshot.state

    def _refresh(self) -> None:
        if (revision := revision_of(self._snapshot.state.pack)) != self._snapshot.revision:
            self._snapshot = Snapshot(survey(Pack.open(self._root), self._hashes), revision)

    def _changed(self, state: PackState, track_id: str) -> None:
        self._unfinished.add(track_id)
        self._snapshot = self._snapshot.after_writing(state)
        self._decided.set()

    def _finish_in_lulls(self) -> None:
        is_closed = False
        while not is_closed:
            self._decided.clear()
            is_closed = self._closed.wait(LULL_S)
            if self._unfinished and (is_closed or not self._decided.is_set()):
                self._finish()

    def _voices_wanted(self) -> list[str]:
        return [
            t.track.id
            for t in self._snapshot.state.tracks
            if t.track.id in self._unfinished and t.needs_check
        ]

    def _finish(self) -> None:
        try:
            if self._voices_wanted():
                from checks.voice.models import ensure_models

                # This may be a download, which must not hold the pack.
                ensure_models()
            with self._writing() as state:
                if track_ids := self._voices_wanted():
                    state = check_pack(state.pack, self._workers, track_ids=track_ids)
                refuse_foreign_report(state.pack)
                write_report(state)
                if track_ids:
                    self._snapshot = self._snapshot.after_writing(state)
                self._unfinished, self._finish_error = set(), None
        except PackInUseError:
            pass
        except (LoopkilnError, OSError) as error:
            self._unfinished = set()
            self._finish_error = f"Your decisions are saved, but checking stopped: {error}"
