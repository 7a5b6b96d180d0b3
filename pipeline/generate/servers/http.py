"""HTTP to one server. Every call ends in bounded time, and fails only with the errors of `backend`."""

import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

import requests
import urllib3

from pipeline.generate.servers.address import TOKEN_VARIABLES, Address
from pipeline.generate.servers.backend import (
    RemoteFile,
    TransientError,
    UnusableServerError,
    WrongAddressError,
)
from pipeline.generate.servers.timeouts import Timeouts

Json = Any
Parsed = TypeVar("Parsed")

# Twice the longest take, 600 s, as uncompressed 48 kHz stereo.
LARGEST_REPLY_BYTES = 256 << 20
CHUNK_BYTES = 1 << 20
BUSY_STATUSES = frozenset({408, 429, *range(500, 600)})


class Http:
    """The connections to one address, with its token or login. Nothing is tried twice here."""

    def __init__(self, address: Address, timeouts: Timeouts) -> None:
        self.address, self.timeouts = address, timeouts
        self.session = requests.Session()
        # A proxy set for the internet would be handed the token, and could not reach this machine anyway.
        self.session.trust_env = not address.is_loopback
        self.session.auth = self._add_token if address.token else address.login

    def read(
        self, path: str, parse: Callable[[Json], Parsed], payload: Json = None, also: int = 200
    ) -> Parsed:
        """Makes a request and parses its JSON reply. A reply that `parse` trips on is another program's."""
        body = self.call(path, payload, also=also)[1]
        try:
            # Not msgspec: ComfyUI writes NaN into the graphs that it sends back.
            return parse(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise WrongAddressError(f"its reply to {path} is not one that loopkiln knows") from error

    def download(self, path: str, file: RemoteFile) -> bytes | None:
        """Returns a file's bytes, or None if it is not there."""
        status, body = self.call(path, also=404, file=file)
        return None if status == 404 else body

    def call(
        self, path: str, payload: Json = None, also: int = 200, file: RemoteFile | None = None
    ) -> tuple[int, bytes]:
        """Makes one request, a POST if it has a payload. A status other than 200 or `also` is an error."""
        deadline = time.monotonic() + (self.timeouts.job_s if file else self.timeouts.silence_s)
        try:
            with self.session.request(
                "GET" if payload is None else "POST",
                self.address.url + path,
                params=[*self.address.query, *(file or {}).items()],
                json=payload,
                timeout=self.timeouts.request_s,
                allow_redirects=False,
                stream=True,
            ) as response:
                if response.status_code not in (200, also):
                    raise _refusal(response.status_code, path)
                return response.status_code, _body(response, deadline)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            # The libraries' own messages quote the whole URL, secrets included.
            raise _network_fault(error) from None

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.address.token}"
        return request


def _body(response: requests.Response, deadline: float) -> bytes:
    """Reads a whole reply by a deadline: a socket's timeout would wait for ever on one that drips bytes."""
    chunks, size = [], 0
    while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
        chunks.append(chunk)
        size += len(chunk)
        if size > LARGEST_REPLY_BYTES or time.monotonic() > deadline:
            raise TransientError("a reply did not end")
    return b"".join(chunks)


def _refusal(status: int, path: str) -> Exception:
    if status in (401, 403):
        return UnusableServerError(f"it refused access (HTTP {status}): set {TOKEN_VARIABLES[0]}")
    if status in BUSY_STATUSES:
        return TransientError(f"HTTP {status} from {path}")
    advice = "it redirects, so give the final address" if status < 400 else "is that its whole address?"
    return WrongAddressError(f"HTTP {status} from {path}: {advice}")


def _network_fault(error: Exception) -> TransientError:
    if isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        return TransientError("no answer in time")
    if isinstance(error, requests.exceptions.SSLError):
        return WrongAddressError("no trusted TLS connection could be made")
    if isinstance(error, ValueError) or (
        error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError)
    ):
        return WrongAddressError("cannot connect: is the server running, and the tunnel if you use one?")
    return TransientError("the connection broke before the reply was whole")
