"""Keeps one server's queue fed, and accounts for every job that leaves it."""

import time
from dataclasses import dataclass
from functools import cached_property, partial

from pipeline.generate.scheduler.dispatcher import Dispatcher, Server
from pipeline.generate.scheduler.retry_policy import MOST_TRIES
from pipeline.generate.servers.backend import (
    Backend,
    JobFailure,
    ServerQueue,
    TransientError,
    UnusableServerError,
    WrongAddressError,
)
from pipeline.generate.servers.http import Http
from pipeline.generate.servers.kinds import connect
from pipeline.pack.ledger_lines import Planned


@dataclass
class _SentJob:
    """A job that was sent. `doubt` is why it may not have arrived, as it still may until `doubt_ends`."""

    plan: Planned
    doubt: str = ""
    doubt_ends: float = 0.0
    is_withdrawn: bool = False
    is_overdue: bool = False


class Feeder:
    """The thread that talks to one server about its queue. Its jobs are keyed by the server's ids."""

    def __init__(self, dispatcher: Dispatcher, server: Server) -> None:
        self._dispatcher, self._server, self._timeouts = dispatcher, server, dispatcher.timeouts
        self._jobs: dict[str, _SentJob] = {}
        self._running: tuple[str, ...] = ()
        self._running_since = time.monotonic()

    def run(self) -> None:
        """Works until the run is over, or the server is of no more use."""
        try:
            self._keep_stepping()
        except UnusableServerError as error:
            self._dispatcher.retire(self._server, str(error), *(job.plan for job in self._jobs.values()))
        finally:
            self._server.finished.put(None)

    @cached_property
    def _backend(self) -> Backend:
        return connect(Http(self._server.address, self._timeouts), self._dispatcher.plan.settings)

    @cached_property
    def _model(self) -> str | None:
        return self._backend.prepare()

    @property
    def _takes_work(self) -> bool:
        return not (self._server.problem or self._dispatcher.stopping.is_set())

    def _keep_stepping(self) -> None:
        failures, worked_at, pause_s = 0, time.monotonic(), 0.0
        while not self._dispatcher.closed.wait(pause_s) and (self._jobs or self._takes_work):
            try:
                self._step()
                failures, worked_at = 0, time.monotonic()
                # With no job behind the running one the run is waiting for it, so it is watched closely.
                pause_s = self._backend.poll_s / (5 if len(self._jobs) == 1 else 1)
            except TransientError as fault:
                failures += 1
                pause_s = self._pause_after(fault, failures, time.monotonic() - worked_at)
            self._server.is_down = bool(failures)

    def _pause_after(self, fault: TransientError, failures: int, silent_s: float) -> float:
        """Returns how long to wait before the next try, or gives the server up."""
        server, dispatcher, timeouts = self._server, self._dispatcher, self._timeouts
        if server.address.is_launched and not server.has_looked:
            if silent_s > timeouts.job_s:
                raise UnusableServerError(f"it was not ready after {timeouts.job_s:g} s (see --job-timeout)")
            return timeouts.backoff_s(0)
        is_known = server.has_looked or any(
            plan.server == server.name for plan in dispatcher.orphans().values()
        )
        limit_s = timeouts.silence_s / (2 if any(map(dispatcher.is_idle, dispatcher.others(server))) else 1)
        if isinstance(fault, WrongAddressError) and (server.problem or not is_known):
            if failures >= MOST_TRIES:
                raise UnusableServerError(str(fault))
        elif silent_s > limit_s:
            raise UnusableServerError(f"it has not worked for {silent_s:.0f} s ({fault})")
        elif failures == 2:
            dispatcher.tell(f"{server.name}: {fault} (trying again for up to {limit_s:g} s)")
        return timeouts.backoff_s(failures)

    def _step(self) -> None:
        orphans = {} if self._server.has_looked else self._dispatcher.orphans()
        # The queue before the outcomes: a job moves from one to the other, so it cannot slip between them.
        queue = self._backend.poll([*self._jobs, *orphans])
        queued = queue.running + queue.waiting
        self._server.report(len(queued))
        for job_id, plan in orphans.items():
            if (job_id in queued or self._backend.outcome(job_id, plan)) and self._dispatcher.adopt(plan):
                self._jobs[job_id] = _SentJob(plan)
        self._dispatcher.looked_for_orphans(self._server)
        for job_id, job in list(self._jobs.items()):
            if job_id in queued:
                job.doubt, job.is_withdrawn = "", False
            else:
                self._account_for(job_id, job)
        self._watch_for_a_stall(queue)
        self._withdraw(queue)
        if self._takes_work:
            self._feed()

    def _account_for(self, job_id: str, job: _SentJob) -> None:
        plan, finished = job.plan, self._backend.outcome(job_id, job.plan)
        if finished is None and job.doubt and time.monotonic() < job.doubt_ends:
            return
        del self._jobs[job_id]
        if finished is None and job.is_withdrawn:
            self._dispatcher.withdrawn(plan)
        elif finished is None:
            why = job.doubt or f"{self._server.name} lost the job, as it does when it restarts"
            # One restart loses several jobs of a track, and that is one failure, not several.
            self._dispatcher.failed(self._server, plan, "lost", JobFailure(f"lost {plan.slot.number}", why))
        elif isinstance(finished.outcome, JobFailure):
            overdue = JobFailure("overdue", f"the job was still running after {self._timeouts.job_s:g} s")
            fault = overdue if job.is_overdue else finished.outcome
            self._dispatcher.failed(self._server, plan, "failed", fault, finished.gpu_s)
        else:
            self._server.finished.put((plan, partial(self._backend.fetch, finished.outcome), finished.gpu_s))

    def _watch_for_a_stall(self, queue: ServerQueue) -> None:
        if queue.running != self._running or not self._jobs:
            self._running, self._running_since = queue.running, time.monotonic()
        if (late_s := time.monotonic() - self._running_since - self._timeouts.job_s) <= 0:
            return
        ours = next((job_id for job_id in queue.running if job_id in self._jobs), None)
        if ours and not self._jobs[ours].is_overdue:
            self._backend.cancel(ours, is_running=True)
            self._jobs[ours].is_overdue = True
        elif not ours or late_s > self._timeouts.silence_s:
            problem = f"its queue has not moved for {self._timeouts.job_s:g} s (see --job-timeout)"
            # The first time round, the waiting jobs are still to be withdrawn.
            if self._server.problem:
                raise UnusableServerError(problem)
            self._dispatcher.retire(self._server, problem)

    def _withdraw(self, queue: ServerQueue) -> None:
        # Last first, so that the server cannot start a job only because the one before it has gone.
        for job_id in reversed(queue.waiting):
            if job := self._jobs.get(job_id):
                job.is_withdrawn = self._dispatcher.should_withdraw(self._server, job.plan)
            # A job that was written off and asked for again must not run as well, if it turns up after all.
            if job.is_withdrawn if job else job_id in self._dispatcher.ledger.results:
                self._backend.cancel(job_id, is_running=False)

    def _feed(self) -> None:
        try:
            model = self._model
        except UnusableServerError as error:
            # It takes no new work, but an earlier run's jobs are still collected from it.
            self._dispatcher.retire(self._server, str(error))
            return
        while len(self._jobs) < self._backend.queue_depth and (
            plan := self._dispatcher.claim(self._server, model)
        ):
            job = self._jobs[plan.job] = _SentJob(plan)
            try:
                answer = self._backend.submit(plan)
            except TransientError as error:
                job.doubt = f"{self._server.name} did not take the job ({error})"
                job.doubt_ends = time.monotonic() + self._timeouts.settle_s
                raise
            del self._jobs[plan.job]
            if isinstance(answer, JobFailure):
                self._dispatcher.failed(self._server, plan, "failed", answer, 0.0)
            else:
                self._jobs[answer] = job
                self._dispatcher.accepted(plan, answer)
