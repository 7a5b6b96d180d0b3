"""What every long command shares: one writer for each pack, and a clean way to stop."""

import os
import platform
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from support.errors import LoopkilnError
from support.files import PARTIAL_FILE_GLOB

LOCK_NAME = ".lock"
HOLDER_NAME = ".lock-holder"
# A long command signs the lock. One that is held unsigned is a brief write, or `status` trying it.
SIGNED_PATIENCE_S = 0.3
UNSIGNED_PATIENCE_S = 120

Progress = Callable[[str, int, int], None]
"""Told the label of a stage, how much of it is done, and its total."""


class PackInUseError(LoopkilnError):
    """Another command holds the pack's lock."""


def no_progress(label: str, done: int, total: int) -> None:
    """Shows nothing, where there is no terminal to show progress on."""


class Stop:
    """The conditions that end a run early: a signal, a time limit or a STOP file."""

    def __init__(self, root: Path | None = None, max_minutes: float | None = None) -> None:
        self._root = root
        self._deadline = None if max_minutes is None else time.monotonic() + 60 * max_minutes
        self._reason: str | None = None

    def request(self, reason: str) -> None:
        """Asks the run to end. The first reason given is the one kept."""
        self._reason = self._reason or reason

    @property
    def reason(self) -> str | None:
        """Why the run should end, or None while it may go on. It is asked between units of work."""
        if self._deadline is not None and time.monotonic() >= self._deadline:
            self.request("--max-minutes ran out")
        if self._root and (found := stop_file(self._root)):
            self.request(f"the pack holds a {found.name} file (remove it to go on)")
        return self._reason


def stop_file(root: Path) -> Path | None:
    """Returns the STOP file in the pack, if there is one."""
    return next((path for path in root.iterdir() if path.name.startswith("STOP") and path.is_file()), None)


@contextmanager
def stop_on_signals(stop: Stop) -> Iterator[Stop]:
    """Makes Ctrl-C and SIGTERM ask for a clean end. A second Ctrl-C does not wait for one."""
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return

    def on_signal(number: int, _frame: object) -> None:
        stop.request("interrupted" if number == signal.SIGINT else "terminated")
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def brief_write(root: Path) -> Iterator[None]:
    """Holds the pack's lock, which the system releases if the process dies. Other commands wait for it."""
    # 0.04 s, which `--help` and `status` need not spend.
    from filelock import FileLock, Timeout

    lock, deadline = FileLock(root / LOCK_NAME), time.monotonic() + UNSIGNED_PATIENCE_S
    while not lock.is_locked:
        try:
            lock.acquire(timeout=SIGNED_PATIENCE_S, poll_interval=0.01)
        except Timeout:
            if (holder := _holder(root)) or time.monotonic() > deadline:
                raise PackInUseError(f"{root} is in use by {holder or 'another run'}") from None
    try:
        # A crash may have left a signature.
        (root / HOLDER_NAME).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


@contextmanager
def pack_run(root: Path, command: str, max_minutes: float | None = None) -> Iterator[Stop]:
    """Holds the lock for a long command. Other commands are told who has it, and do not wait."""
    with brief_write(root):
        try:
            since = time.strftime("%Y-%m-%d %H:%M:%S")
            holder = f"`loopkiln {command}` (process {os.getpid()} on {platform.node()}, since {since})"
            (root / HOLDER_NAME).write_text(holder, encoding="utf-8")
            for folder in ("", "takes/*/", "loops/", "loops/*/", "release/v*/"):
                for left_by_a_crash in root.glob(folder + PARTIAL_FILE_GLOB):
                    left_by_a_crash.unlink(missing_ok=True)
            with stop_on_signals(Stop(root, max_minutes)) as stop:
                yield stop
        finally:
            (root / HOLDER_NAME).unlink(missing_ok=True)


def running_in(root: Path) -> str | None:
    """Names the long command that is writing to the pack now, if any."""
    if not (root / HOLDER_NAME).exists():
        return None
    from filelock import FileLock, Timeout

    try:
        with FileLock(root / LOCK_NAME, timeout=0):
            return None
    except Timeout:
        return _holder(root)


def _holder(root: Path) -> str | None:
    try:
        return (root / HOLDER_NAME).read_text(encoding="utf-8") or None
    except FileNotFoundError:
        return None
