"""What `generate` prints: the plan of a dry run, and the report of a real one."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from pipeline.cli.common import command_line, exit_with, print_json, say
from pipeline.generate.plan import make_plan, prompt_for
from pipeline.generate.report import GenerationReport
from pipeline.generate.request import GenerationRequest
from pipeline.generate.servers.address import LAUNCHED
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from support.english import counted, span


def show_plan(pack: Pack, request: GenerationRequest, as_json: bool) -> None:
    """Prints the prompts that a run would send. A job that is sent already keeps the one that it has."""
    plan = make_plan(ledger := Ledger(pack), request, partial(say, err=True))
    sent = {pending.slot: pending.prompt for pending in ledger.pending}
    slots = [slot for track in plan.tracks for slot in plan.slots if slot.track == track.id]
    prompts = {slot: sent.get(slot) or prompt_for(plan, ledger, slot) for slot in slots}
    servers = [address.name for address in request.addresses] + [LAUNCHED] * bool(request.comfy_dir)
    if as_json:
        takes = [
            dict(
                track=s.track, take=s.number, pending=s in sent, seconds=plan.seconds[s.track], **vars(prompt)
            )
            for s, prompt in prompts.items()
        ]
        skipped = {"already_made": plan.already_made, "without_prompt": plan.without_prompt}
        return print_json(
            {"takes": takes, "seconds": max(plan.seconds.values(), default=0), "servers": servers} | skipped
        )
    for index, (slot, prompt) in enumerate(prompts.items()):
        if not index or slots[index - 1].track != slot.track:
            say(f"{slot.track}: {prompt.bpm} BPM, {prompt.key}, {prompt.metre}", "cyan")
        note = " (already sent: it is looked for first)" if slot in sent else ""
        say(f"  take {slot.number}, seed {prompt.seed:>10}: {prompt.text}{note}")
    _show_skipped(plan.already_made, plan.without_prompt)
    model = Path(plan.settings.workflow).name or f"the {plan.settings.model} model"
    amount = f"{counted(len(prompts), 'take')} of {span(plan.seconds.values() or [0])} s"
    say(f"Would make {amount} on {', '.join(servers)}, with {model}.")
    if request.until_pass:
        say(f"Then up to {request.until_pass} more for each track with no passing loop.")
    return None


def show_report(report: GenerationReport, folder: Path, request: GenerationRequest, as_json: bool) -> None:
    """Prints what a run came to, and exits."""
    tracks = [word for track_id in request.track_ids for word in ("--track", track_id)]
    # Without --more, which the ledger remembers.
    again = command_line("generate", folder, *request.resume_options(), *tracks)
    resume = again if report.to_make or report.stopped or report.error else None
    for problem in report.server_problems:
        say(f"{problem.server}: {problem.why}", "red", err=True)
    if report.error:
        say(f"error: {report.error}", "red", err=True)
    if report.server_problems and not (request.urls or request.comfy_dir):
        say("That is ComfyUI's address. For ACE-Step's own server, add --url http://127.0.0.1:8001", err=True)
    if as_json:
        print_json(asdict(report) | {"resume": resume})
    else:
        _say_report(report)
        say(f"Resume:   {resume}" if resume else f"Next:     {command_line('check', folder)}")
    exit_with(not (resume or report.failures or report.missing), could_work=not report.error)


def _say_report(report: GenerationReport) -> None:
    say(f"Done:     {counted(len(report.stored), 'take')} stored", "green" if report.stored else None)
    _show_skipped(report.already_made, report.without_prompt)
    for failure in report.failures:
        say(f"Failed:   {failure.track}: {failure.why}", "red")
    for repeat in report.repeats:
        say(f"Repeated: {repeat.track}, take {repeat.take}: {repeat.why}", "yellow")
    for name in report.missing:
        say(f"Missing:  takes/{name} was made but is gone: copy it back, or roll another with --more", "red")
    if report.stopped:
        say(f"Stopped:  {report.stopped}", "yellow")
    if report.to_make:
        sent = f", of which a server may already have {report.pending}" if report.pending else ""
        say(f"Left:     {counted(report.to_make, 'take')}{sent}")
    untimed = (
        f", and {counted(report.untimed_jobs, 'job')} that no server timed" if report.untimed_jobs else ""
    )
    say(f"GPU time: {report.gpu_seconds:.1f} s{untimed}")


def _show_skipped(already_made: int, without_prompt: tuple[str, ...]) -> None:
    if already_made:
        say(f"Skipped:  {counted(already_made, 'take')} made earlier")
    if without_prompt:
        say(f"Skipped:  with no genre or prompt: {', '.join(without_prompt)}")
