"""When failures add up to giving a track up, and which servers to try it on until then."""

from collections import Counter, defaultdict
from collections.abc import Collection

from pipeline.generate.servers.backend import JobFailure

# The same failure this many times running gives a track up.
MOST_TRIES = 3


class RetryPolicy:
    """Counts each track's failures since its last stored take."""

    def __init__(self) -> None:
        self._kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._servers: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, track: str, server: str, fault: JobFailure) -> None:
        """Counts a failure of a track on a server."""
        self._kinds[track][fault.kind] += MOST_TRIES if fault.is_final else 1
        self._servers[track].add(server)

    def clear(self, track: str) -> None:
        """Forgets a track's failures."""
        self._kinds[track].clear()
        self._servers[track].clear()

    def count(self, track: str) -> int:
        """Returns how often the track's commonest failure has come."""
        return max(self._kinds[track].values(), default=0)

    def has_failed(self, server: str) -> bool:
        """Tells whether a server has a failure against it, on any track."""
        return any(server in servers for servers in self._servers.values())

    def is_out(self, track: str, working: Collection[str]) -> bool:
        """Tells whether to give a track up: never while a server that has not failed it could make it."""
        return self.count(track) >= MOST_TRIES and self._servers[track].issuperset(working)

    def may_try(self, track: str, server: str, working: Collection[str], under_way: int) -> bool:
        """Tells whether a server may have a job of a track: untried ones first, one job for each try left."""
        if not self.count(track):
            return True
        if untried := set(working) - self._servers[track]:
            return server in untried
        return under_way < max(1, MOST_TRIES - self.count(track))
