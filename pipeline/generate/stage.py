"""Runs `generate`: two threads for each server around one dispatcher, until the work or the time runs out."""

import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from pipeline.generate.plan import make_plan
from pipeline.generate.report import GenerationReport, report_on
from pipeline.generate.request import GenerationRequest
from pipeline.generate.scheduler.collector import collect
from pipeline.generate.scheduler.dispatcher import Dispatcher
from pipeline.generate.scheduler.feeder import Feeder
from pipeline.generate.servers.address import LAUNCHED, storable
from pipeline.generate.servers.comfyui.launcher import launch
from pipeline.generate.until_pass import UntilPass
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import EndedEarly, Started
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError

TICK_S = 0.1
# FLAC of music is seldom under half the size of its 16-bit, 48 kHz stereo samples.
LEAST_BYTES_PER_S = 48_000 * 2 * 2 // 2


def generate_takes(
    pack: Pack, request: GenerationRequest, workers: Workers, tell: Callable[[str], None]
) -> GenerationReport:
    """Makes the takes, under the caller's lock. Once the plan stands, any failure goes in the report."""
    ledger = Ledger(pack)
    ledger.append(*ledger.unrecorded())
    dispatcher = Dispatcher(ledger, make_plan(ledger, request, tell), tell)
    until_pass = UntilPass(dispatcher, workers)
    try:
        ledger.append(*dispatcher.plan.raised)
        if not dispatcher.open_tracks():
            until_pass.review()
        if dispatcher.open_tracks() and not workers.stop.reason:
            _refuse_a_full_disk(dispatcher)
            ledger.append(Started(tuple(request.resume_options(for_the_pack=True))))
            _run_servers(dispatcher, until_pass, workers)
    except KeyboardInterrupt:
        workers.stop.request("interrupted")
    except (OSError, LoopkilnError) as error:
        dispatcher.abort(error)
    finally:
        dispatcher.close()
    report = report_on(dispatcher, until_pass, workers.stop.reason)
    if why := report.error or report.stopped:
        causes = [f"{problem.server}: {problem.why}" for problem in report.server_problems]
        with suppress(OSError):
            ledger.append(EndedEarly("; ".join(map(storable, [why, *causes]))))
    return report


def _run_servers(dispatcher: Dispatcher, until_pass: UntilPass, workers: Workers) -> None:
    request, threads = dispatcher.plan.request, list[threading.Thread]()

    def tick() -> bool:
        """Waits for news, and tells whether any server is still at work."""
        dispatcher.changed.wait(TICK_S)
        dispatcher.changed.clear()
        workers.progress(
            "Generating", len(dispatcher.asked & dispatcher.ledger.stored), len(dispatcher.asked)
        )
        return any(thread.is_alive() for thread in threads)

    with ExitStack() as stack:
        addresses, last_words = list(request.addresses), None
        if request.comfy_dir:
            dispatcher.tell("starting ComfyUI")
            launching = launch(request.comfy_dir, request, bool(dispatcher.plan.settings.workflow))
            address, last_words = stack.enter_context(launching)
            addresses.append(address)
        for server in dispatcher.enlist(addresses):
            for work in (Feeder(dispatcher, server).run, partial(collect, dispatcher, server)):
                threads.append(threading.Thread(target=_guarded, args=(dispatcher, work), daemon=True))
                threads[-1].start()
        try:
            while tick() and not (dispatcher.fatal or workers.stop.reason):
                if last_words and (words := last_words()):
                    dispatcher.retire(dispatcher.servers[LAUNCHED], words)
                until_pass.review()
                if not (until_pass.undecided or dispatcher.open_tracks()):
                    return
        finally:
            # Queued jobs are withdrawn. The running one is paid for, so it gets a little while to arrive.
            dispatcher.stopping.set()
            deadline = time.monotonic() + dispatcher.timeouts.wind_down_s
            while dispatcher.jobs_out and tick() and time.monotonic() < deadline:
                pass


def _guarded(dispatcher: Dispatcher, work: Callable[[], None]) -> None:
    try:
        work()
    except Exception as error:
        dispatcher.abort(error)


def _refuse_a_full_disk(dispatcher: Dispatcher) -> None:
    plan, root = dispatcher.plan, dispatcher.ledger.pack.root
    needed = sum(plan.seconds[slot.track] for slot in plan.slots) * LEAST_BYTES_PER_S
    if needed > (free := shutil.disk_usage(root).free):
        raise LoopkilnError(
            f"{len(plan.slots)} takes need at least {needed / 1e6:.0f} MB, "
            f"and the disk of {root} has {free / 1e6:.0f} MB free"
        )
