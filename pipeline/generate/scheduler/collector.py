"""Downloads, verifies and stores one server's finished jobs, while the server gets on with the next."""

import hashlib

from pipeline.generate.scheduler.dispatcher import Dispatcher, Server
from pipeline.generate.scheduler.retry_policy import MOST_TRIES
from pipeline.generate.servers.backend import Fetch, JobFailure, TransientError, UnusableServerError
from pipeline.pack.ledger_lines import Planned
from support.errors import AudioError
from support.files import write_atomically

# The model's lengths snap to 40 ms, and lossy formats pad by less than 0.1 s.
LENGTH_TOLERANCE_S = 0.25
# Downloads cost no GPU time, so they get more tries than jobs do.
DOWNLOAD_TRIES = 2 * MOST_TRIES


def collect(dispatcher: Dispatcher, server: Server) -> None:
    """Stores each take that the server's feeder passes on, until the feeder ends."""
    while finished := server.finished.get():
        try:
            _collect_one(dispatcher, server, *finished)
        except UnusableServerError as error:
            dispatcher.retire(server, str(error), finished[0])


def _collect_one(
    dispatcher: Dispatcher, server: Server, plan: Planned, fetch: Fetch, gpu_s: float | None
) -> None:
    failures = 0
    previous: bytes | None = b""
    while not dispatcher.closed.wait(dispatcher.timeouts.backoff_s(failures) if failures else 0):
        try:
            data = fetch()
            flaw = "the file is not there" if data is None else _flaw_of(data, plan.seconds)
            if data and not flaw:
                write_atomically(dispatcher.ledger.path_of(plan), data)
                return dispatcher.stored(plan, hashlib.sha256(data).hexdigest(), gpu_s)
            # Only the same answer again and again shows that the fault is in the file, and not on the way.
            if data == previous and failures + 1 >= MOST_TRIES and not server.is_down:
                fault = JobFailure("no take", f"the server reported success, but gave no usable take: {flaw}")
                return dispatcher.failed(
                    server, plan, "failed" if data is None else "bad_audio", fault, gpu_s
                )
            previous = data
        except TransientError as error:
            flaw = str(error)
        if server.is_down and server.problem:
            raise UnusableServerError(server.problem)
        # While the server is down, it is the feeder that decides how long to wait.
        failures = 1 if server.is_down else failures + 1
        if failures >= DOWNLOAD_TRIES:
            return dispatcher.undelivered(plan, f"take {plan.slot.number} could not be downloaded: {flaw}")
    return None


def _flaw_of(data: bytes, seconds: float) -> str | None:
    # Imported late, so that the first jobs are on their way during the 0.15 s that numpy and PyAV take.
    from audio.containers.decode import decode

    try:
        found_s = decode(data).clip.seconds
    except AudioError as error:
        return str(error)
    is_whole = abs(found_s - seconds) <= LENGTH_TOLERANCE_S
    return None if is_whole else f"it lasts {found_s:.1f} s, not {seconds:g} s"
