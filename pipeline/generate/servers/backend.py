"""What the scheduler asks of a server of any kind, and the answers and errors that it understands.

A job id here is always the server's own. No message names the server: whoever reports it adds that.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from pipeline.pack.ledger_lines import Planned
from support.errors import LoopkilnError

RemoteFile = dict[str, str]
"""The query by which a server finds one of its files."""

Fetch = Callable[[], bytes | None]
"""Downloads one job's file, or returns None if it is gone."""


class TransientError(LoopkilnError):
    """A request failed, and may work later."""


class WrongAddressError(TransientError):
    """No such server is there. That is worth waiting out only if one was there before."""


class UnusableServerError(LoopkilnError):
    """The server cannot do the work, and waiting will not help."""


@dataclass(frozen=True)
class ServerQueue:
    """The ids of the jobs on a server, other people's included. `waiting` is in the order of running."""

    running: tuple[str, ...]
    waiting: tuple[str, ...]


@dataclass(frozen=True)
class JobFailure:
    """Why a job gave no take. Those of one `kind` are the same failure, whatever figures `why` has."""

    kind: str
    why: str
    is_final: bool = False
    spoils_server: bool = False


@dataclass(frozen=True)
class FinishedJob:
    """How a job ended. A file is only the server's claim of a take."""

    outcome: RemoteFile | JobFailure
    gpu_s: float | None = None


class Backend(Protocol):
    """One server. It is given `queue_depth` jobs at a time, and asked about them every `poll_s`.

    Making a backend contacts the server, and raises WrongAddressError if it is of another kind.
    """

    queue_depth: int
    poll_s: float

    def prepare(self) -> str | None:
        """Makes sure that the server can make the takes, and returns the name of the model that will run."""

    def submit(self, plan: Planned) -> str | JobFailure:
        """Queues a job, and returns its id or the refusal. After a TransientError it may be queued or not."""

    def poll(self, jobs: Collection[str]) -> ServerQueue:
        """Reads the queue. Each of `jobs` that is not in it has ended, or is lost."""

    def outcome(self, job: str, plan: Planned) -> FinishedJob | None:
        """Tells how a job that is not in the queue ended, or None if the server has no trace of it."""

    def fetch(self, file: RemoteFile) -> bytes | None:
        """Downloads a file, or returns None if it is gone. This alone is called from a second thread."""

    def cancel(self, job: str, *, is_running: bool) -> None:
        """Interrupts a running job, or takes a waiting one off the queue, if the server can."""
