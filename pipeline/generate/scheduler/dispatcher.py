"""Shares a run's takes among its servers, and writes what becomes of each job to the ledger."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from queue import SimpleQueue

from pipeline.generate.plan import GenerationPlan, prompt_for
from pipeline.generate.scheduler.retry_policy import RetryPolicy
from pipeline.generate.servers.address import Address
from pipeline.generate.servers.backend import Fetch, JobFailure
from pipeline.generate.servers.timeouts import Timeouts
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import Accepted, GaveUp, Line, Outcome, Planned, Result, Slot


class Server:
    """One server as last seen. `load` counts other people's jobs too. With a `problem` it gets no work.

    Its feeder passes each job that ended well through `finished`, with a way to fetch it and its GPU time.
    """

    def __init__(self, address: Address) -> None:
        self.address, self.name, self.load = address, address.name, 0
        self.problem: str | None = None
        self.has_looked = self.is_down = False
        self.answered_at = self.busy_at = time.monotonic()
        self.finished = SimpleQueue[tuple[Planned, Fetch, float | None] | None]()

    def report(self, load: int) -> None:
        """Notes that the server has just answered, with this many jobs."""
        self.load, self.answered_at = load, time.monotonic()
        if load:
            self.busy_at = self.answered_at


@dataclass(frozen=True)
class _Waiting:
    """A slot that needs a job. `replaces` closes its last one, on a server that is out of reach, once
    another server takes the slot: until then a later run may still find that job."""

    not_before: float = 0.0
    replaces: Result | None = None


class Dispatcher:
    """Where a run's threads meet. An unmade slot is waiting, with a server, or an earlier run's orphan."""

    def __init__(self, ledger: Ledger, plan: GenerationPlan, tell: Callable[[str], None]) -> None:
        self.ledger, self.plan, self.tell = ledger, plan, tell
        self.timeouts = Timeouts(plan.request.timeout, plan.request.job_timeout)
        self.earlier_repeats, self._earlier_results = len(ledger.repeats), len(ledger.results)
        self.servers: dict[str, Server] = {}
        self.changed = threading.Event()
        self.stopping = threading.Event()
        self.closed = threading.Event()
        self.fatal: Exception | None = None
        self.given_up: dict[str, str] = {}
        self.asked: set[Slot] = set()
        self._lock = threading.RLock()
        self._retries = RetryPolicy()
        self._orphans = {plan.job: plan for plan in ledger.pending}
        self._waiting: dict[Slot, _Waiting] = {}
        self.jobs_out: dict[str, Planned] = {}
        self.ask(plan.slots)

    @property
    def working(self) -> list[str]:
        """The names of the servers that are still of use."""
        return [name for name, server in self.servers.items() if not server.problem]

    @property
    def results(self) -> list[Result]:
        """The results that this run has written."""
        return list(self.ledger.results.values())[self._earlier_results :]

    def enlist(self, addresses: Iterable[Address]) -> list[Server]:
        """Sets the run's servers, before any thread starts."""
        self.servers = {address.name: Server(address) for address in addresses}
        return list(self.servers.values())

    def is_idle(self, server: Server) -> bool:
        """Tells whether a server has had nothing to do for a while."""
        return server.answered_at - server.busy_at > self.timeouts.settle_s

    def others(self, server: Server) -> list[Server]:
        """Lists the other servers that could take a job now."""
        recently = time.monotonic() - self.timeouts.settle_s
        return [
            s for s in self.servers.values() if s is not server and s.answered_at > recently and not s.problem
        ]

    def ask(self, slots: Sequence[Slot]) -> None:
        """Adds takes to the run's work."""
        with self._lock:
            self.asked.update(slots)
            sent = {plan.slot for plan in self._orphans.values()}
            self._waiting |= {slot: _Waiting() for slot in slots if slot not in sent}

    def open_tracks(self) -> set[str]:
        """Names the tracks with work still to come. When there are none, the run is over."""
        with self._lock:
            sent = [plan.slot for plan in (*self.jobs_out.values(), *self._orphans.values())]
            return {slot.track for slot in (*self._waiting, *sent)}

    def orphans(self) -> dict[str, Planned]:
        """Returns the jobs that an earlier run left open and no server has owned up to, by servers' ids."""
        with self._lock:
            return {self.ledger.server_ids.get(job, job): plan for job, plan in self._orphans.items()}

    def adopt(self, plan: Planned) -> bool:
        """Takes an orphan on. False if it is taken, as when two addresses lead to one server."""
        with self._lock:
            if is_free := self._orphans.pop(plan.job, None) is not None:
                self.jobs_out[plan.job] = plan
            return is_free

    def looked_for_orphans(self, server: Server) -> None:
        """Notes that a server has looked for the orphans. Those that no server has are made again."""
        with self._lock:
            server.has_looked = True
            self._release_orphans()

    def claim(self, server: Server, model: str | None) -> Planned | None:
        """Gives a server its next job, already in the ledger, if there is one for it."""
        with self._lock:
            slot = None if self.stopping.is_set() or server.problem else self._next_slot(server)
            if slot is None or ((lost := self._waiting[slot].replaces) and not self._write(lost)):
                return None
            prompt, seconds = prompt_for(self.plan, self.ledger, slot), self.plan.seconds[slot.track]
            plan = Planned(str(uuid.uuid4()), slot, prompt, seconds, model, server.name, ".flac")
            if not self._write(plan):
                return None
            del self._waiting[slot]
            self.jobs_out[plan.job] = plan
            server.report(server.load + 1)
            return plan

    def accepted(self, plan: Planned, server_id: str) -> None:
        """Records the id that a server gave a job, if it chose its own."""
        with self._lock:
            if server_id != plan.job:
                self._write(Accepted(job=plan.job, server_id=server_id))

    def should_withdraw(self, server: Server, plan: Planned) -> bool:
        """Tells whether a job that is queued, and has not started, should be taken back."""
        with self._lock:
            slot = plan.slot
            is_useless = slot.track in self.given_up or not self.ledger.is_current(slot)
            others_idle = not self._waiting and any(map(self.is_idle, self._sound_others(server)))
            can_move = others_idle and server.load > 1 and slot in self.asked
            return self.stopping.is_set() or bool(server.problem) or is_useless or can_move

    def stored(self, plan: Planned, sha256: str, gpu_s: float | None) -> None:
        """Records a take that is safely on disk."""
        with self._lock:
            self._write(Result(plan.job, "stored", sha256=sha256, gpu_s=gpu_s))
            self._retries.clear(plan.slot.track)
            self.tell(f"stored {plan.name}")
            self._leave(plan)

    def withdrawn(self, plan: Planned) -> None:
        """Records a job that was taken back, and lets its take wait for another server."""
        with self._lock:
            self._write(Result(plan.job, "withdrawn"))
            self._leave(plan, _Waiting())

    def failed(
        self, server: Server, plan: Planned, outcome: Outcome, fault: JobFailure, gpu_s: float | None = None
    ) -> None:
        """Records a job that gave no take. The take is tried again, or its track is given up."""
        with self._lock:
            track, why = plan.slot.track, server.address.scrub(fault.why)
            self._write(Result(plan.job, outcome, why, gpu_s=gpu_s))
            self.tell(f"{track}, take {plan.slot.number}: {why}")
            if fault.spoils_server:
                self.retire(server, why)
            else:
                self._retries.add(track, server.name, fault)
            pause_s = self.timeouts.backoff_s(self._retries.count(track))
            self._leave(plan, _Waiting(time.monotonic() + pause_s))
            if not fault.spoils_server and self._retries.is_out(track, self.working):
                self._give_up(plan.slot, why)

    def undelivered(self, plan: Planned, why: str) -> None:
        """Gives a track up whose take will not download. The job stays open, for a later run to fetch."""
        with self._lock:
            self._give_up(plan.slot, why)
            self._leave(plan)

    def retire(self, server: Server, problem: str, *abandoned: Planned) -> None:
        """Gives a server no more work, and offers the jobs that are `abandoned` on it to the others."""
        with self._lock:
            if not server.problem:
                server.problem = problem
                if self.working:
                    self.tell(f"going on without {server.name}: {problem}")
            for plan in abandoned:
                self._leave(
                    plan, _Waiting(replaces=Result(plan.job, "lost", f"{server.name} stopped working"))
                )
            self._release_orphans()

    def abort(self, error: Exception) -> None:
        """Ends the run because of an error, of which the first is reported."""
        self.fatal = self.fatal or error
        self.stopping.set()
        self.changed.set()

    def close(self) -> None:
        """Ends all writing, since a thread stuck in a request may outlast the pack's lock."""
        with self._lock:
            self.stopping.set()
            self.closed.set()

    def _next_slot(self, server: Server) -> Slot | None:
        owed_to_others = sum(max(0, server.load - other.load) for other in self._sound_others(server))
        if len(self._waiting) <= owed_to_others:
            return None
        now, working = time.monotonic(), self.working
        under_way = [plan.slot.track for plan in self.jobs_out.values()]
        ready = (
            slot
            for slot, waiting in self._waiting.items()
            if waiting.not_before <= now
            and self._retries.may_try(slot.track, server.name, working, under_way.count(slot.track))
        )
        return min(ready, key=lambda slot: slot.number, default=None)

    def _sound_others(self, server: Server) -> list[Server]:
        return [other for other in self.others(server) if not self._retries.has_failed(other.name)]

    def _release_orphans(self) -> None:
        if all(server.has_looked or server.problem for server in self.servers.values()):
            while self._orphans:
                plan = self._orphans.popitem()[1]
                home = self.servers.get(plan.server)
                if home and home.has_looked:
                    why = f"{plan.server} has no record of an earlier run's job"
                    self._write(Result(plan.job, "lost", why))
                    self._leave(plan, _Waiting())
                else:
                    why = f"an earlier run sent it to {plan.server}, which is out of reach"
                    self._leave(plan, _Waiting(replaces=Result(plan.job, "lost", why)))

    def _leave(self, plan: Planned, again: _Waiting | None = None) -> None:
        self.jobs_out.pop(plan.job, None)
        if again and plan.slot in self.asked and plan.slot.track not in self.given_up:
            self._waiting[plan.slot] = again
        self.changed.set()

    def _give_up(self, slot: Slot, why: str) -> None:
        if slot in self.asked and slot.track not in self.given_up:
            self.given_up[slot.track] = why
            self._write(GaveUp(slot.track, slot.fingerprint, why))
            self._waiting = {other: w for other, w in self._waiting.items() if other.track != slot.track}

    def _write(self, line: Line) -> bool:
        if self.closed.is_set():
            return False
        try:
            self.ledger.append(line)
        except OSError as error:
            self.abort(error)
            return False
        return True
