"""The `loopkiln pick` command: the owner's decisions, from the command line."""

from dataclasses import replace
from pathlib import Path

import click

from cutter.records import NO_STEERING, Cut, Steering, wrap_word
from pipeline.check.stage import check_pack
from pipeline.cli.common import (
    Number,
    command_line,
    exit_with,
    json_option,
    pack_argument,
    print_json,
    say,
    working_on,
)
from pipeline.cli.pack_output import pack_json, say_track, say_tracks, track_json
from pipeline.pack.folder import Pack
from pipeline.pack.picks_file import write_picks
from pipeline.pack.results import store
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.pack.survey import survey
from pipeline.review.pick import PickRequest, decide, find_take, undo
from support.english import counted
from support.errors import LoopkilnError


@click.command()
@pack_argument
@click.argument("track_id", metavar="[TRACK]", required=False)
@click.argument("typed_take", metavar="[TAKE]", required=False)
@click.option("--reject", is_flag=True, help="Put TAKE out. Picking it later undoes this.")
@click.option("--listened", is_flag=True, help="Record that you listened to exactly this loop.")
@click.option("--all", "every_track", is_flag=True, help="With --listened and no TRACK: every track's pick.")
@click.option("--waive", multiple=True, metavar="CHECK", help="With --listened: overrule this failed check.")
@click.option("--auto", is_flag=True, help="Forget your pick, cuts, listening and waivers for TRACK.")
@click.option("--undo", "undoes", is_flag=True, help="Take back the last decision about TRACK.")
@click.option("--recut", is_flag=True, help="Let go of TRACK's released, steered or approved cut.")
@click.option("--start", "start_s", type=Number(min=0), metavar="S", help="Start on a bar near this time.")
@click.option("--end", "end_s", type=Number(min=0), metavar="S", help="End on a bar near this time.")
@click.option("--exact", is_flag=True, help="Take --start and --end as given.")
@click.option("--bars", type=click.IntRange(min=1), metavar="N", help="Make the loop this many bars long.")
@click.option("--alternatives", type=click.IntRange(min=1), metavar="N", help="List up to N other cuts.")
@click.option("--cut", "cut_number", type=click.IntRange(min=1), metavar="K", help="Use the Kth of those.")
@json_option
def pick(
    folder: Path,
    track_id: str | None,
    typed_take: str | None,
    reject: bool,
    listened: bool,
    every_track: bool,
    waive: tuple[str, ...],
    auto: bool,
    undoes: bool,
    recut: bool,
    start_s: float | None,
    end_s: float | None,
    exact: bool,
    bars: int | None,
    alternatives: int | None,
    cut_number: int | None,
    as_json: bool,
) -> None:
    """Decide about TRACK yourself. Without a TAKE, it is about the track's present pick.

    An ear outranks a check: a loop that failed one is released if you listened and waive that check. The
    waiver holds for that exact loop, and buyers are told. `loopkiln review` does all this by ear.

    \b
      loopkiln pick my-pack town take_03.flac --listened --waive wrap_harmony
      loopkiln pick my-pack town take_01.flac --reject
      loopkiln pick my-pack town --start 12 --bars 16
      loopkiln pick my-pack --all --listened
    """
    try:
        steering = Steering(start_s, end_s, bars, exact)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    steers = steering != NO_STEERING
    actions = {
        "--reject": reject,
        "--listened": listened,
        "--auto": auto,
        "--undo": undoes,
        "steering": steers,
        "--cut": cut_number,
    }
    given = [name for name, is_given in actions.items() if is_given]
    faults = {
        "--waive needs --listened: only an ear outranks a check": waive and not listened,
        " goes without ".join(given[:2]): len(given) > 1,
        "--all goes with --listened alone": every_track and (not listened or track_id or waive or recut),
        "name a TRACK, or give --all --listened": not (track_id or every_track),
        "name a TAKE": typed_take is None and (reject or not (given or recut or alternatives)),
        "--auto and --undo go without a TAKE": typed_take is not None and (auto or undoes),
        "--undo goes without --recut": undoes and recut,
    }
    for fault in filter(faults.get, faults):
        raise click.UsageError(fault)

    pack = Pack.open(folder)
    track_id = track_id and pack.track(track_id).id
    with working_on(pack.root, "pick", None, None) as workers:
        lists_cuts = track_id and (cut_number or alternatives)
        state = check_pack(pack, workers, track_ids=[track_id or ""]) if lists_cuts else survey(pack)
        if not track_id:
            for track in (track for track in state.tracks if track.pick):
                state = replace(state, picks=decide(state, track, PickRequest(track.pick, listened=True)))
            write_picks(pack, state.picks)
        elif undoes:
            write_picks(pack, undo(state, track := state.track(track_id)))
            say(f"Undone: {state.picks.of(track_id).history[-1].words}.", err=True)
        elif given or recut or not alternatives:
            track = state.track(track_id)
            take = find_take(track, typed_take) if typed_take or (given and not auto) else None
            cut = (
                _cut_of(state, track, take, steering, cut_number) if take and (steers or cut_number) else None
            )
            request = PickRequest(take, cut, reject, listened, waive, auto, recut)
            write_picks(pack, decide(state, track, request))
        state = check_pack(pack, workers, track_ids=[track_id] if track_id else [])

    if not track_id:
        print_json(pack_json(state)) if as_json else say_tracks(state)
        exit_with(state.is_complete)
    track = state.track(track_id)
    if as_json:
        print_json(track_json(state, track))
    else:
        say_track(state, track)
        if alternatives:
            _say_alternatives(find_take(track, typed_take), alternatives)
        if track.picked_by == "user" and not track.pick:
            way_back = command_line("pick", folder, track_id, "--auto")
            say(f"Listen and --waive what it fails, or go back to the rule: {way_back}")
    exit_with(track.pick is not None)


def _cut_of(
    state: PackState, track: TrackState, take: TakeState, steering: Steering, number: int | None
) -> Cut:
    """Returns the take's other cut of that `number`, or else the one that `steering` leads to."""
    # numpy and PyAV cost 0.15 s, which only a new cut needs.
    from pipeline.check.take_jobs import draft_take

    if track.track.is_stinger:
        raise LoopkilnError(f"track {track.track.id} is a stinger, which has no loop to steer")
    if not number:
        result = draft_take(
            replace(take, fixed_cut=None), state.pack.config.settings_of(track.track), steering
        )
        store(take.files.result, result)
        assert result.loop
        return result.loop.cut
    if number > len(others := take.loop.alternatives if take.loop else ()):
        raise LoopkilnError(f"{take.name} has {counted(len(others), 'other cut')}")
    return others[number - 1].cut


def _say_alternatives(take: TakeState, count: int) -> None:
    if not (take.loop and take.loop.alternatives):
        return say(f"{take.name} has no other cuts.")
    for number, other in enumerate(take.loop.alternatives[:count], 1):
        first_s, last_s = (at / take.loop.report.rate for at in (other.cut.start_frame, other.cut.end_frame))
        bars = f", {counted(other.bars, 'bar')}" if other.bars else ""
        wrap = f"wrap {other.wrap_score:.2f} ({wrap_word(other.wrap_score)})"
        say(f"  --cut {number}: {first_s:.1f} to {last_s:.1f} s of {take.name}{bars}, {wrap}")
    return None
