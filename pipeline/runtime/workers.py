"""Spreads work over one single-threaded process for each core."""

import atexit
import gc
import multiprocessing
import os
import pkgutil
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, TypeVar

from pipeline.runtime.run import Progress, Stop, no_progress
from support.errors import LoopkilnError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python cannot start a larger pool on Windows.
MOST_JOBS = 61
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# glibc hands each large array back to the system, and paging the next one in costs a tenth of a take's time.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(64 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


def tune_libraries() -> None:
    """Holds each library to one thread. It must be called before numpy is imported; workers inherit it."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1") | KEEP_FREED_MEMORY)


def available_cores() -> int:
    """Counts the cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@dataclass(frozen=True)
class Elsewhere:
    """A function given by its name, as "module:function", so that only the workers import what it needs.

    The workers then start 0.15 s sooner, and a command with nothing to do never imports numpy or PyAV.
    """

    name: str

    def __call__(self, *arguments: Any) -> Any:
        return pkgutil.resolve_name(self.name)(*arguments)


class Workers:
    """A pool of processes. They start when first needed and serve every later `map`, so models load once."""

    def __init__(self, jobs: int | None = None, stop: Stop | None = None, progress: Progress = no_progress):
        self.jobs = jobs or min(available_cores(), MOST_JOBS)
        self.stop = stop or Stop()
        self.progress = progress
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(
        self, label: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Result]]:
        """Yields each item with its result as it finishes. After a stop no more start: compare the counts."""
        return self.drain(label, work, deque(items))

    def drain(
        self, label: str, work: Callable[[Item], Result], waiting: deque[Item]
    ) -> Iterator[tuple[Item, Result]]:
        """Does as `map` does, for a queue that the caller may add to after each result."""
        if not waiting:
            return
        total, alone = len(waiting), self.jobs == 1 or (len(waiting) == 1 and not self._pool)
        self.progress(label, 0, total)
        for done, pair in enumerate(self._here(work, waiting) if alone else self._spread(work, waiting), 1):
            before = len(waiting)
            yield pair
            total += len(waiting) - before
            self.progress(label, done, total)

    def _here(self, work: Callable[[Item], Result], waiting: deque[Item]) -> Iterator[tuple[Item, Result]]:
        while waiting and not self.stop.reason:
            yield (item := waiting.popleft()), _tidily(work, item)

    def _spread(self, work: Callable[[Item], Result], waiting: deque[Item]) -> Iterator[tuple[Item, Result]]:
        if not self._pool:
            self._pool = ProcessPoolExecutor(self.jobs, multiprocessing.get_context("spawn"), _start_worker)
        running: dict[Future[Result], Item] = {}
        try:
            while True:
                while waiting and len(running) <= self.jobs and not self.stop.reason:
                    item = waiting.popleft()
                    running[self._pool.submit(_tidily, work, item)] = item
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenProcessPool as error:
            if not self.stop.reason:
                raise LoopkilnError(
                    "a worker was killed, perhaps for lack of memory: try --jobs 1"
                ) from error


def _tidily(work: Callable[[Item], Result], item: Item) -> Result:
    """One collection for each job: PyAV's objects refer to each other, and hold on to audio until then."""
    gc.disable()
    try:
        return work(item)
    finally:
        gc.collect(0)
        gc.enable()


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a worker never outlives it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(gc.freeze)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
