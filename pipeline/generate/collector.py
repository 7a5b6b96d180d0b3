"""One server's finished jobs: downloaded, verified and stored, while its GPU gets on with the next."""

import hashlib
from queue import SimpleQueue

from pipeline.generate.client import ComfyClient, TransientError, UnusableServerError
from pipeline.generate.dispatcher import Dispatcher
from pipeline.generate.replies import JobFailure, RemoteFile
from pipeline.generate.retry_policy import MOST_TRIES
from pipeline.pack.ledger_lines import Planned
from support.errors import AudioError
from support.files import write_atomically

# The model's lengths snap to 40 ms, and lossy formats pad by less than 0.1 s.
LENGTH_TOLERANCE_S = 0.25
# Downloads cost no GPU time, so they get more tries than jobs do.
DOWNLOAD_TRIES = 2 * MOST_TRIES


class Collector:
    def __init__(self, dispatcher: Dispatcher, client: ComfyClient) -> None:
        self.server_is_down = False
        self._dispatcher, self._client = dispatcher, client
        self._server = dispatcher.servers[client.address.name]
        self._finished: SimpleQueue[tuple[Planned, RemoteFile, float | None] | None] = SimpleQueue()

    def fetch(self, plan: Planned, file: RemoteFile, gpu_s: float | None) -> None:
        self._finished.put((plan, file, gpu_s))

    def expect_no_more(self) -> None:
        self._finished.put(None)

    def run(self) -> None:
        while (finished := self._finished.get()) and not self._dispatcher.closed.is_set():
            try:
                self._collect(*finished)
            except UnusableServerError as error:
                self._dispatcher.retire(self._server, str(error))
                self._dispatcher.hand_over(finished[0], f"{self._server.name} stopped working")
        self._client.close()

    def _collect(self, plan: Planned, file: RemoteFile, gpu_s: float | None) -> None:
        dispatcher, failures, previous = self._dispatcher, 0, None
        while not dispatcher.closed.is_set():
            if self.server_is_down and self._server.problem:
                raise UnusableServerError(self._server.problem)
            try:
                data = self._download(file)
                if data is None:
                    gone = JobFailure("gone", "the server reported success, but the file is not there")
                    return dispatcher.failed(self._server, plan, "failed", gone, gpu_s)
                if (flaw := _flaw_of(data, plan.seconds)) is None:
                    write_atomically(dispatcher.ledger.path_of(plan), data)
                    return dispatcher.stored(plan, hashlib.sha256(data).hexdigest(), gpu_s)
                # Only the same bad bytes again and again show that the fault is in the file, not on the way.
                if data == previous and failures + 1 >= MOST_TRIES:
                    bad = JobFailure("bad audio", f"the server's file is not a usable take: {flaw}")
                    return dispatcher.failed(self._server, plan, "bad_audio", bad, gpu_s)
                previous = data
            except TransientError as error:
                flaw = str(error)
                if self.server_is_down:
                    dispatcher.closed.wait(dispatcher.timeouts.backoff_s(1))
                    continue
            failures += 1
            if failures >= DOWNLOAD_TRIES:
                return dispatcher.undelivered(
                    plan, f"take {plan.slot.number} could not be downloaded: {flaw}"
                )
            dispatcher.closed.wait(dispatcher.timeouts.backoff_s(failures))
        return None

    def _download(self, file: RemoteFile) -> bytes | None:
        if (data := self._client.download(file)) is not None:
            return data
        # A proxy also says "not found" while the server behind it restarts.
        self._client.queue()
        return self._client.download(file)


def _flaw_of(data: bytes, seconds: float) -> str | None:
    # Imported late, so that the first jobs are on their way while numpy and FFmpeg load.
    from audio.containers.decode import decode

    try:
        held_s = decode(data).clip.seconds
    except AudioError as error:
        return str(error)
    is_whole = abs(held_s - seconds) <= LENGTH_TOLERANCE_S
    return None if is_whole else f"it lasts {held_s:.1f} s, not {seconds:g} s"
