"""What `generate` prints: the plan of a dry run, and the report of a real one."""

from dataclasses import asdict
from itertools import groupby

from pipeline.cli.common import print_json, say
from pipeline.generate.plan import GenerationPlan, prompts_to_send
from pipeline.generate.stage import GenerationReport
from pipeline.pack.ledger import Ledger
from support.english import counted, span


def show_plan(ledger: Ledger, plan: GenerationPlan, as_json: bool) -> None:
    prompts, servers = prompts_to_send(ledger, plan), plan.request.server_names
    sent = {pending.slot for pending in ledger.pending}
    if as_json:
        takes = [
            {
                "track": slot.track,
                "take": slot.number,
                "pending": slot in sent,
                "seconds": plan.seconds[slot.track],
            }
            | asdict(prompt)
            for slot, prompt in prompts.items()
        ]
        skipped = {"already_made": plan.already_made, "without_prompt": plan.without_prompt}
        return print_json(
            {"takes": takes, "seconds": max(plan.seconds.values(), default=0), "servers": servers} | skipped
        )
    for track, of_track in groupby(prompts, key=lambda slot: slot.track):
        for index, slot in enumerate(of_track):
            prompt = prompts[slot]
            if index == 0:
                say(f"{track}: {prompt.bpm} BPM, {prompt.key}, {prompt.metre}", "cyan")
            note = " (already sent: it is looked for first)" if slot in sent else ""
            say(f"  take {slot.number}, seed {prompt.seed:>10}: {prompt.text}{note}")
    _show_skipped(plan.already_made, plan.without_prompt)
    recipes = " or ".join(recipe.name for recipe in plan.recipes)
    amount = f"{counted(len(prompts), 'take')} of {span(plan.seconds.values() or [0])} s"
    say(f"Would make {amount} on {', '.join(servers)}, with {recipes}.")
    if plan.request.until_pass:
        say(f"Then up to {plan.request.until_pass} more for each track with no passing loop.")
    return None


def show_report(report: GenerationReport, resume: str, next_step: str, as_json: bool) -> None:
    can_resume = bool(report.to_make or report.stopped or report.error)
    for problem in report.server_problems:
        say(f"{problem.server}: {problem.why}", "red", err=True)
    if report.error:
        say(f"error: {report.error}", "red", err=True)
    if as_json:
        return print_json(asdict(report) | {"resume": resume if can_resume else None})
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
        held = f", of which a server may already hold {report.pending}" if report.pending else ""
        say(f"Left:     {counted(report.to_make, 'take')}{held}")
    untimed = (
        f", and {counted(report.untimed_jobs, 'job')} that no server timed" if report.untimed_jobs else ""
    )
    say(f"GPU time: {report.gpu_seconds:.1f} s{untimed}")
    return say(f"Resume:   {resume}" if can_resume else f"Next:     {next_step}")


def _show_skipped(already_made: int, without_prompt: tuple[str, ...]) -> None:
    if already_made:
        say(f"Skipped:  {counted(already_made, 'take')} made earlier")
    if without_prompt:
        say(f"Skipped:  with no genre, and so no prompt: {', '.join(without_prompt)}")
