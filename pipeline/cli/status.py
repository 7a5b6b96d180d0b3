"""`loopkiln status`."""

from pathlib import Path

import click

from pipeline.check.calibrate import picks_to_calibrate
from pipeline.cli.common import exit_with, json_option, pack_argument, print_json, say
from pipeline.cli.pack_output import next_step, pack_json, say_generation, say_next, say_tracks
from pipeline.pack.folder import Pack
from pipeline.pack.survey import survey
from pipeline.runtime.run import running_in, stop_file
from pipeline.status import PackStatus
from support.english import counted


@click.command()
@pack_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show where PACK stands. It changes nothing, so it is safe during a run.

    Generated takes are checked against the hashes in the ledger: run this on a copied pack before you give
    up a rented GPU box. The exit status is 1 if a take is missing or damaged, or a track has no takes or
    none that passes.
    """
    pack = Pack.open(folder)
    status = PackStatus(state := survey(pack))
    generation, lost, damaged = status.generation, status.lost, status.damaged
    calibrated = sum(result.passed for result in status.calibrations.values())
    running, stopper, following = running_in(pack.root), stop_file(pack.root), next_step(status)
    version, is_current = status.release
    if as_json:
        ledger = {"whole": status.whole, "damaged": damaged, "lost": lost}
        progress = {"generation": generation, "ledger": ledger, "calibrated": calibrated}
        progress["release"] = {"version": version, "up_to_date": is_current}
        print_json(
            pack_json(state) | progress | {"running": running, "stop_file": stopper, "next": following}
        )
    else:
        amounts = counted(len(state.tracks), "track"), counted(status.takes, "take")
        say(f"{pack.config.pack.title}: {', '.join(amounts)}")
        if running:
            say(f"In use by {running}.", "yellow")
        if stopper:
            say(f"{stopper} stops every run until you remove it.", "yellow")
        say_tracks(state)
        say_generation(generation)
        if lost or damaged:
            say(f"Ledger: NOT WHOLE, with {counted(lost, 'take')} missing and {damaged} damaged.", "red")
        elif status.whole:
            say(f"Ledger: each of the {counted(status.whole, 'generated take')} matches its hash.")
        if to_calibrate := len(picks_to_calibrate(state)):
            tested = len(status.calibrations)
            counts = {"passed": calibrated, "failed": tested - calibrated, "not run": to_calibrate - tested}
            outcomes = (f"{word} in {counted(n, 'picked loop')}" for word, n in counts.items() if n)
            say(f"Voice control test: {'; '.join(outcomes)}.")
        if version:
            say(f"Release: v{version}, {'up to date' if is_current else 'and the pack has changed since'}.")
        say_next(state, following)
    exit_with(status.is_in_hand)
