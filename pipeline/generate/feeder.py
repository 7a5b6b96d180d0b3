"""One server's queue: keeps it fed, and accounts for every job that leaves it."""

import time
from contextlib import suppress
from dataclasses import dataclass

from pipeline.generate.client import (
    ComfyClient,
    RejectedError,
    TransientError,
    UnusableServerError,
    WrongAddressError,
)
from pipeline.generate.collector import Collector
from pipeline.generate.dispatcher import Dispatcher
from pipeline.generate.graphs import Recipe, graph_for, likely_files
from pipeline.generate.preflight import fit_recipe
from pipeline.generate.replies import FinishedJob, JobFailure, ServerQueue
from pipeline.generate.retry_policy import MOST_TRIES
from pipeline.pack.ledger_lines import Planned

# One running and two waiting, so that a slow reply or a slow disk never leaves the GPU with nothing.
QUEUE_DEPTH = 3
# With no job behind the running one, the run is waiting for it, so it is watched more closely.
POLL_S, LAST_JOB_POLL_S = 0.15, 0.03


@dataclass
class _SentJob:
    """A job that was sent. `doubt` is why it may not have arrived, as it still may until `doubt_ends`."""

    plan: Planned
    doubt: str = ""
    doubt_ends: float = 0.0
    is_withdrawn: bool = False
    is_overdue: bool = False


class Feeder:
    def __init__(self, dispatcher: Dispatcher, client: ComfyClient, collector: Collector) -> None:
        self._dispatcher, self._client, self._collector = dispatcher, client, collector
        self._timeouts = dispatcher.timeouts
        self._server = dispatcher.servers[client.address.name]
        self._jobs: dict[str, _SentJob] = {}
        self._recipe: Recipe | None = None
        self._was_reached = False
        self._running: tuple[str, ...] = ()
        self._running_since = time.monotonic()

    def run(self) -> None:
        try:
            self._keep_stepping()
        except UnusableServerError as error:
            self._dispatcher.retire(self._server, str(error))
            for job in self._jobs.values():
                self._dispatcher.hand_over(job.plan, f"{self._server.name} stopped working")
        finally:
            self._collector.expect_no_more()
            self._client.close()

    def _keep_stepping(self) -> None:
        failures, worked_at = 0, time.monotonic()
        while not self._dispatcher.closed.is_set() and (self._jobs or self._takes_work):
            try:
                self._step()
            except TransientError as fault:
                failures += 1
                self._collector.server_is_down = True
                self._wait_or_give_up(fault, failures, time.monotonic() - worked_at)
            else:
                failures, worked_at = 0, time.monotonic()
                self._collector.server_is_down = False
            poll_s = LAST_JOB_POLL_S if len(self._jobs) == 1 else POLL_S
            self._dispatcher.closed.wait(self._timeouts.backoff_s(failures) if failures else poll_s)

    @property
    def _takes_work(self) -> bool:
        return not (self._server.problem or self._dispatcher.stopping.is_set())

    def _wait_or_give_up(self, fault: TransientError, failures: int, silent_s: float) -> None:
        name, dispatcher = self._server.name, self._dispatcher
        if self._server.problem and isinstance(fault, WrongAddressError):
            raise UnusableServerError(self._server.problem)
        is_known = self._was_reached or any(plan.server == name for plan in dispatcher.orphans())
        if isinstance(fault, WrongAddressError) and not is_known:
            if failures >= MOST_TRIES:
                raise UnusableServerError(str(fault))
            return
        limit_s = self._timeouts.silence_s / (
            2 if any(map(dispatcher.is_idle, dispatcher.others(self._server))) else 1
        )
        if silent_s > limit_s:
            raise UnusableServerError(f"it has not worked for {silent_s:.0f} s ({fault})")
        if failures == 1:
            self._dispatcher.notices.put(f"{name}: {fault} (trying again for up to {limit_s:g} s)")

    def _step(self) -> None:
        # The queue before the history: a job moves from one to the other, so it cannot slip between them.
        queue = self._client.queue()
        self._was_reached = True
        self._server.report(len(queue.jobs))
        if not self._server.has_looked:
            self._adopt_orphans(queue)
        for job in list(self._jobs.values()):
            if job.plan.job in queue.jobs:
                job.doubt, job.is_withdrawn = "", False
            else:
                self._account_for(job)
        self._watch_for_a_stall(queue)
        self._withdraw(queue)
        self._feed()

    def _find(self, plan: Planned) -> FinishedJob | None:
        if finished := self._client.history(plan.job):
            return finished
        return next((FinishedJob(file) for file in likely_files(plan) if self._client.has_file(file)), None)

    def _adopt_orphans(self, queue: ServerQueue) -> None:
        for plan in self._dispatcher.orphans():
            if (plan.job in queue.jobs or self._find(plan)) and self._dispatcher.adopt(plan):
                self._jobs[plan.job] = _SentJob(plan)
        self._dispatcher.looked_for_orphans(self._server)

    def _account_for(self, job: _SentJob) -> None:
        plan, finished = job.plan, self._find(job.plan)
        if finished is None and job.doubt and time.monotonic() < job.doubt_ends:
            return
        del self._jobs[plan.job]
        if finished is None and job.is_withdrawn:
            self._dispatcher.withdrawn(plan)
        elif finished is None:
            why = job.doubt or f"{self._server.name} lost the job, as it does when it restarts"
            # One restart loses several jobs of a track, and that is one failure, not several.
            self._dispatcher.failed(
                self._server, plan, "lost", JobFailure(f"lost {plan.slot.number}", why), None
            )
        elif not isinstance(finished.outcome, JobFailure):
            self._collector.fetch(plan, finished.outcome, finished.gpu_s)
        else:
            overdue = JobFailure("overdue", f"the job was still running after {self._timeouts.job_s:g} s")
            fault = overdue if job.is_overdue else finished.outcome
            self._dispatcher.failed(self._server, plan, "failed", fault, finished.gpu_s)

    def _watch_for_a_stall(self, queue: ServerQueue) -> None:
        if queue.running != self._running or not self._jobs:
            self._running, self._running_since = queue.running, time.monotonic()
        late_s = time.monotonic() - self._running_since - self._timeouts.job_s
        if late_s <= 0:
            return
        ours = next((self._jobs[job] for job in queue.running if job in self._jobs), None)
        if ours and not ours.is_overdue:
            self._client.interrupt(ours.plan.job)
            ours.is_overdue = True
        elif not ours or late_s > self._timeouts.silence_s:
            problem = f"its queue has not moved for {self._timeouts.job_s:g} s (see --job-timeout)"
            if self._server.problem:
                raise UnusableServerError(problem)
            self._dispatcher.retire(self._server, problem)

    def _withdraw(self, queue: ServerQueue) -> None:
        ours = [self._jobs[job] for job in queue.waiting if job in self._jobs]
        for job in ours:
            job.is_withdrawn = self._dispatcher.should_withdraw(self._server, job.plan)
        # A job that was written off and asked for again must not run as well, if it turns up after all.
        written_off = [job for job in queue.waiting if job in self._dispatcher.ledger.results]
        if unwanted := written_off + [job.plan.job for job in ours if job.is_withdrawn]:
            self._client.dequeue(unwanted)

    def _feed(self) -> None:
        if self._recipe is None and self._takes_work:
            try:
                self._recipe = fit_recipe(self._dispatcher.plan.recipes, self._client.node)
            except UnusableServerError as error:
                self._dispatcher.retire(self._server, str(error))
        while self._recipe and len(self._jobs) < QUEUE_DEPTH:
            if not (plan := self._dispatcher.claim(self._server, self._recipe)):
                return
            self._submit(plan, self._recipe)

    def _submit(self, plan: Planned, recipe: Recipe) -> None:
        job = self._jobs[plan.job] = _SentJob(plan)
        try:
            self._client.submit(plan.job, graph_for(recipe, plan))
        except RejectedError as error:
            del self._jobs[plan.job]
            self._dispatcher.failed(
                self._server, plan, "failed", JobFailure("refused", str(error), is_final=True), 0.0
            )
            # A server that faults only part of a graph queues the rest.
            with suppress(TransientError):
                self._client.dequeue([plan.job])
        except TransientError as error:
            job.doubt = f"{self._server.name} did not take the job ({error})"
            job.doubt_ends = time.monotonic() + self._timeouts.settle_s
            raise
