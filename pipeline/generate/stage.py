"""The `generate` stage: two threads for each server around one dispatcher, and the report at the end."""

import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from pipeline.generate.address import LAUNCHED, Address, storable
from pipeline.generate.client import ComfyClient
from pipeline.generate.collector import Collector
from pipeline.generate.dispatcher import Dispatcher
from pipeline.generate.feeder import Feeder
from pipeline.generate.launcher import launch
from pipeline.generate.plan import GenerationPlan, GenerationRequest, make_plan
from pipeline.generate.until_pass import UntilPass
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Failure, Ledger, Repeat, gpu_time
from pipeline.pack.ledger_lines import EndedEarly, Started
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError

TICK_S = 0.1
# FLAC of music is seldom under half the size of its 16-bit, 48 kHz stereo samples.
LEAST_BYTES_PER_S = 48_000 * 2 * 2 // 2


@dataclass(frozen=True)
class ServerProblem:
    server: str
    why: str


@dataclass(frozen=True)
class GenerationReport:
    """What a run came to. Takes are named "<track id>/<file name>"; the `missing` are in the ledger only.

    `to_make` includes the `pending` takes, which a server may be holding. `gpu_seconds` is this run's, and
    leaves out the `untimed_jobs`. `error` is why the run could not do its work, `stopped` why it ended early.
    """

    stored: tuple[str, ...]
    already_made: int
    without_prompt: tuple[str, ...]
    missing: tuple[str, ...]
    to_make: int
    pending: int
    failures: tuple[Failure, ...]
    repeats: tuple[Repeat, ...]
    server_problems: tuple[ServerProblem, ...]
    gpu_seconds: float
    untimed_jobs: int
    stopped: str | None
    error: str | None

    @property
    def is_complete(self) -> bool:
        return not (self.to_make or self.failures or self.missing or self.stopped or self.error)


def generate_takes(
    pack: Pack, request: GenerationRequest, workers: Workers, notice: Callable[[str], None]
) -> GenerationReport:
    """Makes the takes, under the caller's lock. Once the plan stands, any failure goes in the report."""
    ledger = Ledger(pack)
    for result in ledger.unrecorded():
        ledger.append(result)
    run = _Generation(Dispatcher(ledger, make_plan(ledger, request)), workers, notice)
    try:
        run.work()
    except KeyboardInterrupt:
        workers.stop.request("interrupted")
    except (OSError, LoopkilnError) as error:
        run.dispatcher.abort(error)
    finally:
        run.dispatcher.close()
    report = run.report()
    if why := report.error or report.stopped:
        causes = [f"{problem.server}: {problem.why}" for problem in report.server_problems]
        with suppress(OSError):
            ledger.append(EndedEarly("; ".join(map(storable, [why, *causes]))))
    return report


class _Generation:
    def __init__(self, dispatcher: Dispatcher, workers: Workers, notice: Callable[[str], None]) -> None:
        self.dispatcher = dispatcher
        self._workers, self._notice = workers, notice
        self._until_pass = UntilPass(dispatcher, workers)
        self._threads: list[threading.Thread] = []
        self._earlier_jobs, self._earlier_repeats = (
            set(dispatcher.ledger.results),
            len(dispatcher.ledger.repeats),
        )

    def work(self) -> None:
        dispatcher, request, stop = self.dispatcher, self.dispatcher.plan.request, self._workers.stop
        for wanted in dispatcher.plan.raised:
            dispatcher.ledger.append(wanted)
        if not dispatcher.open_tracks():
            self._until_pass.review()
        if not dispatcher.open_tracks() or stop.reason:
            return
        _refuse_a_full_disk(dispatcher.ledger.pack, dispatcher.plan)
        dispatcher.ledger.append(Started(_resume_options(request)))
        with ExitStack() as stack:
            launched = None
            if request.install:
                self._notice("starting ComfyUI")
                custom_nodes = bool(request.workflow or dispatcher.ledger.pack.config.generate.workflow)
                launched = stack.enter_context(
                    launch(request.install, custom_nodes, dispatcher.timeouts, stop)
                )
            if stop.reason:
                return
            for address in [*request.addresses, *([launched.address] if launched else [])]:
                self._start(address)
            try:
                self._follow(launched.last_words if launched else lambda: None)
            finally:
                self._wind_down()

    def _start(self, address: Address) -> None:
        def guarded(work: Callable[[], None]) -> None:
            try:
                work()
            except Exception as error:
                self.dispatcher.abort(error)
            self.dispatcher.changed.set()

        timeouts = self.dispatcher.timeouts
        collector = Collector(self.dispatcher, ComfyClient(address, timeouts))
        for work in (Feeder(self.dispatcher, ComfyClient(address, timeouts), collector).run, collector.run):
            self._threads.append(threading.Thread(target=guarded, args=(work,), daemon=True))
            self._threads[-1].start()

    def _follow(self, last_words: Callable[[], str | None]) -> None:
        dispatcher = self.dispatcher
        while self._is_alive() and not (dispatcher.fatal or self._workers.stop.reason):
            if self._until_pass.is_done and not dispatcher.open_tracks():
                return
            if words := last_words():
                dispatcher.retire(dispatcher.servers[LAUNCHED], words)
            self._tick()
            self._until_pass.review()

    def _wind_down(self) -> None:
        """Withdraws queued jobs. The running one is paid for, so it gets a little while to arrive."""
        self.dispatcher.stopping.set()
        deadline = time.monotonic() + self.dispatcher.timeouts.wind_down_s
        while self.dispatcher.has_jobs_out() and self._is_alive() and time.monotonic() < deadline:
            self._tick()
        self._tell()

    def _is_alive(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def _tick(self) -> None:
        self.dispatcher.changed.wait(TICK_S)
        self.dispatcher.changed.clear()
        self._tell()

    def _tell(self) -> None:
        dispatcher = self.dispatcher
        while not dispatcher.notices.empty():
            self._notice(dispatcher.notices.get())
        self._workers.progress(
            "Generating", len(dispatcher.asked & dispatcher.ledger.stored), len(dispatcher.asked)
        )

    def report(self) -> GenerationReport:
        dispatcher, ledger = self.dispatcher, self.dispatcher.ledger
        results = [result for job, result in ledger.results.items() if job not in self._earlier_jobs]
        stored = {
            job: ledger.plans[job] for job, result in ledger.results.items() if result.outcome == "stored"
        }
        names = {job: f"{plan.slot.track}/{plan.file_name}" for job, plan in stored.items()}
        tracks = {track.id for track in dispatcher.plan.tracks}
        unmade = dispatcher.asked - ledger.stored
        failures = dispatcher.given_up | self._until_pass.failed
        short = {slot.track for slot in unmade} | set(self._until_pass.failed)
        is_cut_short = bool(unmade) or not self._until_pass.is_done
        gpu_seconds, untimed_jobs = gpu_time(results)
        return GenerationReport(
            stored=tuple(name for job, name in names.items() if job not in self._earlier_jobs),
            already_made=dispatcher.plan.already_made,
            without_prompt=dispatcher.plan.without_prompt,
            missing=tuple(
                names[job]
                for job, plan in stored.items()
                if plan.slot.track in tracks and not ledger.path_of(plan).exists()
            ),
            to_make=len(unmade),
            pending=sum(plan.slot in unmade for plan in ledger.pending),
            failures=tuple(Failure(track, why) for track, why in failures.items() if track in short),
            repeats=tuple(ledger.repeats[self._earlier_repeats :]),
            server_problems=tuple(
                ServerProblem(s.name, s.problem) for s in dispatcher.servers.values() if s.problem
            ),
            gpu_seconds=gpu_seconds,
            untimed_jobs=untimed_jobs,
            stopped=self._workers.stop.reason if is_cut_short else None,
            error=self._error(is_cut_short),
        )

    def _error(self, is_cut_short: bool) -> str | None:
        fatal = self.dispatcher.fatal
        if isinstance(fatal, OSError):
            return f"{fatal.filename or 'cannot write to the pack'}: {fatal.strerror or fatal}"
        if isinstance(fatal, LoopkilnError):
            return str(fatal)
        if fatal:
            raise fatal
        if is_cut_short and not self.dispatcher.working:
            return "no server can do the work"
        return self._until_pass.problem


def _refuse_a_full_disk(pack: Pack, plan: GenerationPlan) -> None:
    needed, free = (
        sum(plan.seconds[slot.track] for slot in plan.slots) * LEAST_BYTES_PER_S,
        shutil.disk_usage(pack.root).free,
    )
    if needed > free:
        raise LoopkilnError(
            f"{len(plan.slots)} takes need at least {needed / 1e6:.0f} MB, "
            f"and the disk of {pack.root} has {free / 1e6:.0f} MB free"
        )


def _resume_options(request: GenerationRequest) -> tuple[str, ...]:
    """The options that `status` shows. A pack holds no paths, so the user fills those in."""
    options = [word for address in request.addresses for word in ("--url", address.name)]
    options += [LAUNCHED, "DIR"] * bool(request.install) + ["--workflow", "FILE"] * bool(request.workflow)
    return (*options, *["--until-pass", str(request.until_pass)] * bool(request.until_pass))
