"""ComfyUI over HTTP. Every call ends in bounded time, and fails only with the errors defined here.

No message names the server: whoever reports it adds that.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TypeVar
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter

from pipeline.generate import replies
from pipeline.generate.address import TOKEN_VARIABLE, Address
from pipeline.generate.replies import FinishedJob, JobFailure, Json, RemoteFile, ServerQueue
from pipeline.generate.timeouts import Timeouts
from support.errors import LoopkilnError

Parsed = TypeVar("Parsed")

# Without a client id, a job served from the server's cache lists no files.
CLIENT_ID = "loopkiln"
# Twice the longest take, 600 s, as uncompressed 48 kHz stereo.
LARGEST_REPLY_BYTES = 256 << 20
CHUNK_BYTES = 1 << 20
BUSY_STATUSES = frozenset({408, 429, *range(500, 600)})


class TransientError(LoopkilnError):
    """A request failed, and may work later."""


class WrongAddressError(TransientError):
    """Nothing like ComfyUI is there. That passes only if it was there before."""


class UnusableServerError(LoopkilnError):
    """Waiting will not help."""


class RejectedError(LoopkilnError):
    """The server refused a graph."""


class ComfyClient:
    """The requests to one server, for one thread."""

    def __init__(self, address: Address, timeouts: Timeouts) -> None:
        self.address = address
        self._timeouts = timeouts
        self._nodes: dict[str, Json] = {}
        self._session = requests.Session()
        # A proxy set for the internet would be handed the token, and could not reach this machine anyway.
        self._session.trust_env = not address.is_loopback
        self._session.auth = self._add_token if address.token else address.login
        # Only reads are repeated here: a POST that seems to have failed may have started a job.
        reads = urllib3.Retry(
            total=2,
            connect=0,
            read=False,
            other=0,
            allowed_methods=["GET"],
            status_forcelist=BUSY_STATUSES,
            backoff_factor=timeouts.backoff_s(1) / 10,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=reads))

    def close(self) -> None:
        self._session.close()

    def queue(self) -> ServerQueue:
        return self._read("/queue", replies.parse_queue)

    def node(self, class_type: str) -> Json | None:
        """The inputs that a node takes, or None if the server lacks it."""
        if class_type not in self._nodes:
            self._nodes[class_type] = self._read(
                f"/object_info/{quote(class_type, safe='')}",
                lambda reply: dict(reply[class_type]["input"]) if reply else None,
            )
        return self._nodes[class_type]

    def history(self, job: str) -> FinishedJob | None:
        """How a job ended. None for waiting, running and unknown jobs alike, so read the queue first."""
        finished = self._read(f"/history/{job}", lambda got: replies.parse_history(got[job]) if got else None)
        if finished and isinstance(fault := finished.outcome, JobFailure):
            return replace(finished, outcome=replace(fault, why=self.address.scrub(fault.why)))
        return finished

    def submit(self, job: str, graph: Json) -> None:
        """Queues a job. After a TransientError it may or may not be queued."""
        status, body = self._call(
            "/prompt", {"prompt": graph, "prompt_id": job, "client_id": CLIENT_ID}, (400,)
        )
        if refusal := _parse("/prompt", body, lambda reply: replies.describe_rejection(reply, status)):
            raise RejectedError(f"the server refused the job: {self.address.scrub(refusal)}")
        if (given := _parse("/prompt", body, lambda reply: str(reply["prompt_id"]))) != job:
            self.dequeue([given])
            raise UnusableServerError("it ignores the ids of jobs, so they cannot be tracked: update ComfyUI")

    def dequeue(self, jobs: Sequence[str]) -> None:
        """Takes jobs off the queue. One that has started carries on."""
        self._call("/queue", {"delete": list(jobs)})

    def interrupt(self, job: str) -> None:
        self._call("/interrupt", {"prompt_id": job})

    def has_file(self, file: RemoteFile) -> bool:
        return self._call("/view", also=(206, 404, 416), file=file, first_byte_only=True)[0] != 404

    def download(self, file: RemoteFile) -> bytes | None:
        """The file's bytes, or None if it is gone."""
        status, body = self._call("/view", also=(404,), file=file)
        return None if status == 404 else body

    def _read(self, path: str, parse: Callable[[Json], Parsed]) -> Parsed:
        return _parse(path, self._call(path)[1], parse)

    def _call(
        self,
        path: str,
        payload: Json = None,
        also: tuple[int, ...] = (),
        file: RemoteFile | None = None,
        first_byte_only: bool = False,
    ) -> tuple[int, bytes]:
        """One request, a POST if it has a payload. The caller understands 200, and the statuses in `also`."""
        deadline = time.monotonic() + (self._timeouts.job_s if file else self._timeouts.silence_s)
        try:
            with self._session.request(
                "GET" if payload is None else "POST",
                self.address.url + path,
                params=[*self.address.query, *(asdict(file).items() if file else ())],
                json=payload,
                headers={"Range": "bytes=0-0"} if first_byte_only else {},
                timeout=self._timeouts.request_s,
                allow_redirects=False,
                stream=True,
            ) as response:
                if response.status_code not in (200, *also):
                    raise _refusal(response.status_code, path.split("/")[1])
                return response.status_code, _body(response, deadline)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            # The libraries' own messages quote the whole URL, secrets included.
            raise _network_fault(error) from None

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.address.token}"
        return request


def _body(response: requests.Response, deadline: float) -> bytes:
    """The whole reply, by a deadline: a socket's timeout would wait for ever on one that drips bytes."""
    chunks, size = [], 0
    while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
        chunks.append(chunk)
        size += len(chunk)
        if size > LARGEST_REPLY_BYTES or time.monotonic() > deadline:
            raise TransientError("a reply did not end")
    return b"".join(chunks)


def _parse(path: str, body: bytes, parse: Callable[[Json], Parsed]) -> Parsed:
    try:
        # Not msgspec: ComfyUI writes NaN into the graphs that it sends back.
        return parse(json.loads(body))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise WrongAddressError(f"its reply to /{path.split('/')[1]} is not one of ComfyUI's") from error


def _refusal(status: int, route: str) -> Exception:
    if status in (401, 403):
        return UnusableServerError(f"it refused access (HTTP {status}): put its token in {TOKEN_VARIABLE}")
    if status in BUSY_STATUSES:
        return TransientError(f"HTTP {status} from /{route}")
    advice = "it redirects, so give the final address" if status < 400 else "is that ComfyUI's whole address?"
    return WrongAddressError(f"HTTP {status} from /{route}: {advice}")


def _network_fault(error: Exception) -> TransientError:
    if isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        return TransientError("no answer in time")
    if isinstance(error, requests.exceptions.SSLError):
        return WrongAddressError("no trusted TLS connection could be made")
    if isinstance(error, ValueError) or (
        error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError)
    ):
        return WrongAddressError("cannot connect: is ComfyUI running, and the tunnel if you use one?")
    return TransientError("the connection broke before the reply was whole")
