"""What a run of `generate` came to."""

from dataclasses import dataclass

from pipeline.generate.scheduler.dispatcher import Dispatcher
from pipeline.generate.until_pass import UntilPass
from pipeline.pack.ledger import Failure, Repeat, gpu_time
from support.errors import LoopkilnError


@dataclass(frozen=True)
class ServerProblem:
    """Why a server was left out of the run."""

    server: str
    why: str


@dataclass(frozen=True)
class GenerationReport:
    """The report of one run. Takes are named "<track id>/<file name>"; the `missing` are in the ledger only.

    `to_make` includes the `pending` takes, which a server may have made. `gpu_seconds` is this run's, and
    leaves out the `untimed_jobs`. `error` is why the run could not do its work, `stopped` why it ended early.
    """

    stored: list[str]
    already_made: int
    without_prompt: tuple[str, ...]
    missing: list[str]
    to_make: int
    pending: int
    failures: list[Failure]
    repeats: list[Repeat]
    server_problems: list[ServerProblem]
    gpu_seconds: float
    untimed_jobs: int
    stopped: str | None
    error: str | None


def report_on(dispatcher: Dispatcher, until_pass: UntilPass, stop_reason: str | None) -> GenerationReport:
    """Sums up a run that is over. A bug in one of its threads is raised here, with its traceback."""
    ledger, plan, fatal, error = dispatcher.ledger, dispatcher.plan, dispatcher.fatal, until_pass.problem
    unmade, tracks = dispatcher.asked - ledger.stored, {track.id for track in plan.tracks}
    is_cut_short = bool(unmade or until_pass.undecided)
    if isinstance(fatal, OSError):
        error = f"{fatal.filename or 'cannot write to the pack'}: {fatal.strerror or fatal}"
    elif isinstance(fatal, LoopkilnError):
        error = str(fatal)
    elif fatal:
        raise fatal
    elif is_cut_short and dispatcher.servers and not dispatcher.working:
        error = "no server can do the work"
    failures = {s.track: why for s in unmade if (why := dispatcher.given_up.get(s.track))} | until_pass.failed
    names = (name for name, take in ledger.stored_takes().items() if take.track in tracks)
    gpu_seconds, untimed_jobs = gpu_time(dispatcher.results)
    return GenerationReport(
        stored=[ledger.plans[result.job].name for result in dispatcher.results if result.outcome == "stored"],
        already_made=plan.already_made,
        without_prompt=plan.without_prompt,
        missing=[name for name in names if not (ledger.pack.takes / name).exists()],
        to_make=len(unmade),
        pending=sum(sent.slot in unmade for sent in ledger.pending),
        failures=[Failure(track, why) for track, why in sorted(failures.items())],
        repeats=ledger.repeats[dispatcher.earlier_repeats :],
        server_problems=[ServerProblem(s.name, s.problem) for s in dispatcher.servers.values() if s.problem],
        gpu_seconds=gpu_seconds,
        untimed_jobs=untimed_jobs,
        stopped=stop_reason if is_cut_short else None,
        error=error,
    )
