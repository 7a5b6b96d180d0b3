"""A server's address, with its secrets kept apart from what may be shown or stored."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from support.errors import LoopkilnError

DEFAULT_URL = "http://127.0.0.1:8188"
TOKEN_VARIABLES = ("LOOPKILN_TOKEN", "LOOPKILN_COMFY_TOKEN")
# A server that loopkiln starts has a new port every time, so the ledger knows it by this.
LAUNCHED = "--comfy-dir"
ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(=])(?:[A-Za-z]:)?(?:[\\/]+[^\\/\s'"]+)+[\\/]+""")
LONGEST_MESSAGE = 600
# Hiding anything shorter would garble ordinary words.
SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Address:
    """Where a server is. `name` is safe to print and store. `url` has no login, query or closing slash."""

    name: str
    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def is_loopback(self) -> bool:
        """Whether the server is on this machine."""
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def is_launched(self) -> bool:
        """Whether loopkiln started this server itself."""
        return self.name == LAUNCHED

    def scrub(self, text: str) -> str:
        """Makes a server's words fit to store: they may echo our secrets."""
        for secret in (self.token, *(self.login or ())[1:], *(value for _, value in self.query)):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return storable(text)


def storable(text: str) -> str:
    """Cuts text down to one short line, without the folders of any machine."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return ABSOLUTE_PATH.sub("", line[: 4 * LONGEST_MESSAGE])[:LONGEST_MESSAGE]


def parse_address(text: str, token: str = "") -> Address:
    """Reads a `--url`. Errors do not quote `text`, which may hold a password."""
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise LoopkilnError("the token holds characters that HTTP cannot carry")
    try:
        parts = urlsplit(text.strip() if "://" in text else f"http://{text.strip()}")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not re.fullmatch(r"[\w.:\[\]-]+", host := parts.netloc.rpartition("@")[2]):
        raise LoopkilnError(f"--url must look like {DEFAULT_URL} or https://host/prefix")
    url = f"{parts.scheme}://{host.lower()}{parts.path.rstrip('/')}"
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    name = url.replace(token, "***") if len(token) >= SHORTEST_SECRET else url
    return Address(name, url, token, login, tuple(parse_qsl(parts.query)))
