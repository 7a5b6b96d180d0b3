"""Shares a run's takes among its servers, and writes what becomes of each job to the ledger."""

import threading
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from queue import SimpleQueue

from pipeline.generate.graphs import Recipe
from pipeline.generate.plan import GenerationPlan, prompt_for
from pipeline.generate.replies import JobFailure
from pipeline.generate.retry_policy import RetryPolicy
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import GaveUp, Line, Outcome, Planned, Result, Slot


@dataclass
class ServerState:
    """One server as last seen. `load` counts other people's jobs too. With a `problem` it gets no work."""

    name: str
    load: int = 0
    problem: str | None = None
    has_looked: bool = False
    heard_at: float = field(default_factory=time.monotonic)
    busy_at: float = field(default_factory=time.monotonic)

    def report(self, load: int) -> None:
        self.load, self.heard_at = load, time.monotonic()
        if load:
            self.busy_at = self.heard_at


@dataclass(frozen=True)
class _Waiting:
    """A slot that needs a job. `replaces` closes its last one, on a server that is out of reach, once
    another server takes the slot: until then a later run may still find that job."""

    not_before: float = 0.0
    replaces: Result | None = None


class Dispatcher:
    """Where a run's threads meet. An unmade slot is waiting, with a server, or an earlier run's orphan."""

    def __init__(self, ledger: Ledger, plan: GenerationPlan) -> None:
        self.ledger, self.plan, self.timeouts = ledger, plan, plan.request.timeouts
        self.servers = {name: ServerState(name) for name in plan.request.server_names}
        self.notices: SimpleQueue[str] = SimpleQueue()
        self.changed = threading.Event()
        self.stopping = threading.Event()
        self.closed = threading.Event()
        self.fatal: Exception | None = None
        self.given_up: dict[str, str] = {}
        self.asked: set[Slot] = set()
        self._lock = threading.RLock()
        self._retries = RetryPolicy()
        self._current = {(track.id, track.idea.fingerprint) for track in ledger.pack.tracks}
        self._orphans = {plan.job: plan for plan in ledger.pending}
        self._waiting: dict[Slot, _Waiting] = {}
        self._out: dict[str, Planned] = {}
        self.ask(plan.slots)

    @property
    def working(self) -> list[str]:
        return [name for name, server in self.servers.items() if not server.problem]

    def is_idle(self, server: ServerState) -> bool:
        return server.heard_at - server.busy_at > self.timeouts.settle_s

    def others(self, server: ServerState) -> list[ServerState]:
        """The other servers that could take a job now."""
        recently = time.monotonic() - self.timeouts.settle_s
        heard = (other for other in self.servers.values() if other.heard_at > recently)
        return [other for other in heard if other is not server and not other.problem]

    def ask(self, slots: Iterable[Slot]) -> None:
        with self._lock:
            held = {plan.slot for plan in self._orphans.values()}
            for slot in slots:
                self.asked.add(slot)
                if slot not in held:
                    self._waiting[slot] = _Waiting()

    def open_tracks(self) -> set[str]:
        """The tracks with work still to come. When there are none, the run is over."""
        with self._lock:
            held = [plan.slot for plan in (*self._out.values(), *self._orphans.values())]
            return {slot.track for slot in (*self._waiting, *held)}

    def has_jobs_out(self) -> bool:
        with self._lock:
            return bool(self._out)

    def orphans(self) -> list[Planned]:
        with self._lock:
            return list(self._orphans.values())

    def adopt(self, plan: Planned) -> bool:
        """Takes an orphan on. False if it is taken, as when two addresses lead to one server."""
        with self._lock:
            if is_free := self._orphans.pop(plan.job, None) is not None:
                self._out[plan.job] = plan
            return is_free

    def looked_for_orphans(self, server: ServerState) -> None:
        with self._lock:
            server.has_looked = True
            self._release_orphans()

    def claim(self, server: ServerState, recipe: Recipe) -> Planned | None:
        """The server's next job, already in the ledger."""
        with self._lock:
            slot = None if self.stopping.is_set() or server.problem else self._next_slot(server)
            if slot is None or ((lost := self._waiting[slot].replaces) and not self._write(lost)):
                return None
            prompt, seconds = prompt_for(self.ledger, slot), self.plan.seconds[slot.track]
            plan = Planned(str(uuid.uuid4()), slot, prompt, seconds, recipe.model, server.name, ".flac")
            if not self._write(plan):
                return None
            del self._waiting[slot]
            self._out[plan.job] = plan
            server.report(server.load + 1)
            return plan

    def should_withdraw(self, server: ServerState, plan: Planned) -> bool:
        """Whether a job that is queued, and has not started, should be taken back."""
        with self._lock:
            slot = plan.slot
            is_useless = slot.track in self.given_up or (slot.track, slot.fingerprint) not in self._current
            others_idle = not self._waiting and any(map(self.is_idle, self._sound_others(server)))
            can_move = others_idle and server.load > 1 and slot in self.asked
            return self.stopping.is_set() or bool(server.problem) or is_useless or can_move

    def stored(self, plan: Planned, sha256: str, gpu_s: float | None) -> None:
        with self._lock:
            self._write(Result(plan.job, "stored", sha256=sha256, gpu_s=gpu_s))
            self._retries.clear(plan.slot.track)
            self.notices.put(f"stored {plan.slot.track}/{plan.file_name}")
            self._leave(plan)

    def withdrawn(self, plan: Planned) -> None:
        with self._lock:
            self._write(Result(plan.job, "withdrawn"))
            self._leave(plan, _Waiting())

    def failed(
        self, server: ServerState, plan: Planned, outcome: Outcome, fault: JobFailure, gpu_s: float | None
    ) -> None:
        with self._lock:
            track = plan.slot.track
            self._write(Result(plan.job, outcome, fault.why, gpu_s=gpu_s))
            self.notices.put(f"{track}, take {plan.slot.number}: {fault.why}")
            if fault.spoils_server:
                self.retire(server, fault.why)
            else:
                self._retries.add(track, server.name, fault)
            pause_s = self.timeouts.backoff_s(self._retries.count(track))
            self._leave(plan, _Waiting(time.monotonic() + pause_s))
            if not fault.spoils_server and self._retries.is_out(track, self.working):
                self._give_up(plan.slot, fault.why)

    def undelivered(self, plan: Planned, why: str) -> None:
        """Gives a track up whose take will not download. The job stays open, for a later run to fetch."""
        with self._lock:
            self._give_up(plan.slot, why)
            self._leave(plan)

    def hand_over(self, plan: Planned, why: str) -> None:
        with self._lock:
            self._leave(plan, _Waiting(replaces=Result(plan.job, "lost", why)))

    def retire(self, server: ServerState, problem: str) -> None:
        with self._lock:
            if not server.problem:
                server.problem = problem
                if self.working:
                    self.notices.put(f"going on without {server.name}: {problem}")
            self._release_orphans()

    def abort(self, error: Exception) -> None:
        self.fatal = self.fatal or error
        self.stopping.set()
        self.changed.set()

    def close(self) -> None:
        """Ends all writing, since a thread stuck in a request may outlast the pack's lock."""
        with self._lock:
            self.stopping.set()
            self.closed.set()

    def _next_slot(self, server: ServerState) -> Slot | None:
        owed_to_others = sum(max(0, server.load - other.load) for other in self._sound_others(server))
        if len(self._waiting) <= owed_to_others:
            return None
        now, working = time.monotonic(), self.working
        under_way = [plan.slot.track for plan in self._out.values()]
        ready = (
            slot
            for slot, waiting in self._waiting.items()
            if waiting.not_before <= now
            and self._retries.may_try(slot.track, server.name, working, under_way.count(slot.track))
        )
        return min(ready, key=lambda slot: slot.number, default=None)

    def _sound_others(self, server: ServerState) -> list[ServerState]:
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
                    self.hand_over(plan, f"an earlier run sent it to {plan.server}, which is out of reach")

    def _leave(self, plan: Planned, again: _Waiting | None = None) -> None:
        self._out.pop(plan.job, None)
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
