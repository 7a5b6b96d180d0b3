"""The `calibrate` command, which puts the voice detectors to the test on a pack's own loops."""

from pathlib import Path

import click

from calibration.summary import TABLE_HEADS, table_rows, voice_statement
from pipeline.check.calibrate import calibrate_picks, picks_to_calibrate
from pipeline.check.stage import check_pack
from pipeline.cli.common import (
    PATH,
    command_line,
    exit_with,
    jobs_option,
    json_option,
    max_minutes_option,
    pack_argument,
    print_json,
    say,
    working_on,
)
from pipeline.cli.pack_output import next_step
from pipeline.files.sources import expand
from pipeline.pack.folder import Pack
from pipeline.review.report.page import calibration_plot
from pipeline.status import PackStatus


@click.command()
@pack_argument
@click.option(
    "--voice", "own_voices", multiple=True, type=PATH, metavar="FILE", help="Also test with this recording."
)
@jobs_option
@max_minutes_option
@json_option
def calibrate(
    folder: Path, own_voices: tuple[Path, ...], jobs: int | None, max_minutes: float | None, as_json: bool
) -> None:
    """Put the voice detectors to the test on PACK's own loops.

    Synthetic speech, as sentences and as a single second, is mixed into each picked loop at 0, -6, -12 and
    -18 LU. To test singing, give a recording of it with --voice. The table gives the quietest level at which
    each was still caught, and a release says no more than that. The exit status is 1 if a sentence as loud
    as the music gets through.
    """
    pack = Pack.open(folder)
    recordings = expand(own_voices)
    with working_on(pack.root, "calibrate", jobs, max_minutes) as workers:
        state = check_pack(pack, workers)
        results = calibrate_picks(state, workers, recordings)
        stopped = workers.stop.reason
    failures = {track_id: result.failure for track_id, result in results.items() if not result.passed}
    untested = [track_id for track_id in picks_to_calibrate(state) if track_id not in results]
    has_picks = len(state.missing) < len(state.tracks)
    passed = has_picks and not (failures or untested or stopped)
    plot = calibration_plot(pack) if results else None
    resume = [word for path in own_voices for word in ("--voice", path)]
    following = command_line("calibrate", pack.root, *resume) if stopped else next_step(PackStatus(state))
    if as_json:
        report = {"passed": passed, "tracks": results, "failures": failures, "untested": untested}
        words = {"statement": voice_statement(results), "plot": plot, "stopped": stopped, "next": following}
        print_json(report | words)
        exit_with(passed)
    if results:
        say("The quietest level, against the music, at which each control was caught:")
        width = max(map(len, [TABLE_HEADS[0], *results]))
        for track, control, *cells in [TABLE_HEADS, *table_rows(results)]:
            say(f"{track:{width}}  {control:20}" + "".join(f"{cell:>10}" for cell in cells))
        say(f"\n{voice_statement(results)}\n\nPlot: {plot} (also in {pack.report})")
    else:
        say("No loop was tested." + ("" if has_picks else " No track has a passing loop."), "yellow")
    for track_id, failure in failures.items():
        say(f"FAILED in {track_id}: {failure}", "red")
    if stopped:
        say(f"Stopped early: {stopped}.", "yellow")
    if following:
        say(f"Next: {following}")
    exit_with(passed)
