"""How a pack's state is printed."""

from typing import Any

from pipeline.cli.common import command_line, say
from pipeline.cli.loop_output import checks_json, measurements_json
from pipeline.pack.describe import describe_loop, prompted_bpm, tally
from pipeline.pack.ledger import GenerationSummary
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.status import PackStatus

PICKED_BY = {"rule": "", "user": " (your pick)", "release": " (as released)"}


def next_step(status: PackStatus) -> str | None:
    """Returns the next step as it is printed: a command, or words."""
    return command_line(*step) if isinstance(step := status.next_step, tuple) else step


def say_next(state: PackState, following: str | None) -> None:
    """Prints the next step, after the way into a game if there are loops to take there."""
    if any(track.pick for track in state.tracks) and not any(track.needs_check for track in state.missing):
        say(f"For your own game: {command_line('export', state.pack.root, 'DIR')}")
    say(f"Next: {following}" if following else "Nothing is left to do.")


def say_tracks(state: PackState) -> None:
    """Prints every track, and what else lies in takes/."""
    width = max((len(track.track.id) for track in state.tracks), default=0)
    for track in state.tracks:
        say_track(state, track, width)
    for name in state.arriving:
        say(f"takes/{name} is still being copied, and waits for the next run.", "yellow")
    for name in state.strays:
        say(f"takes/{name} belongs to no track: takes go in takes/<track id>/.", "yellow")
    say(f"{tally(state)}.")


def say_track(state: PackState, track: TrackState, width: int = 0) -> None:
    """Prints a track's pick or its problem, and why takes are out."""
    name = track.track.id.ljust(width)
    if (pick := track.pick) and pick.loop:
        waived = f"; waived: {', '.join(pick.waived)}" if pick.waived else ""
        loop = describe_loop(pick.loop.report, prompted_bpm(track, pick))
        say(f"ok  {name}  {pick.name}{PICKED_BY[track.picked_by]}: {loop}{waived}")
        for note in pick.loop.notes:
            say(f"      {note}")
    else:
        say(f"--  {name}  {track.problem}", "red" if track.takes and not track.needs_check else "yellow")
    for notice in state.notices(track):
        say(f"      {notice}", "yellow")
    for take in track.takes:
        if take.reasons:
            say(f"      {take.name} is out: {'; '.join(take.reasons)}")
    for lost in track.lost:
        say(f"      {lost} is in the ledger but not on disk: copy it again", "red")


def say_generation(summary: GenerationSummary) -> None:
    """Prints how far generation has come, and what went wrong on the way."""
    if summary.made or summary.to_make:
        untimed = f" and {summary.untimed_jobs} untimed jobs" if summary.untimed_jobs else ""
        say(
            f"Generation: {summary.made} done, {summary.to_make} to make "
            f"({summary.pending} sent to a server), {summary.gpu_seconds:.0f} GPU seconds{untimed}."
        )
    if summary.ended_early:
        say(f"  The last run ended early: {summary.ended_early}", "yellow")
    for failure in summary.failures:
        say(f"  {failure.track} was given up: {failure.why}", "red")
    for repeat in summary.repeats:
        say(f"  {repeat.track}, take {repeat.take}, had to be sent again: {repeat.why}", "yellow")


def pack_json(state: PackState) -> dict[str, Any]:
    """Gives a pack's state as `--json` prints it."""
    return {
        "pack": state.pack.root,
        "complete": state.is_complete,
        "tracks": [track_json(state, track) for track in state.tracks],
        "arriving": state.arriving,
        "strays": state.strays,
    }


def track_json(state: PackState, track: TrackState) -> dict[str, Any]:
    """Gives a track's state as `--json` prints it."""
    pick = track.pick
    return {
        "id": track.track.id,
        "title": track.track.title,
        "pick": pick.name if pick else None,
        "picked_by": track.picked_by if pick else None,
        "problem": track.problem,
        "notices": state.notices(track),
        "lost": track.lost,
        "takes": [_take_json(track, take) for take in track.takes],
    }


def _take_json(track: TrackState, take: TakeState) -> dict[str, Any]:
    entry = {
        "take": take.name,
        "standing": track.standing(take),
        "passed": take.passes,
        "reasons": take.reasons,
        "listened": take.listened is not None,
        "waived": take.waived,
        "checks": checks_json(take.checks),
    }
    if not take.loop:
        return entry
    return entry | {
        "loop": take.files.loop,
        **measurements_json(take.loop.report),
        "prompted_bpm": prompted_bpm(track, take),
        "wrap_score": round(take.loop.wrap_score, 3),
        "cut": take.loop.cut,
        "alternatives": take.loop.alternatives,
        "notes": take.loop.notes,
    }
