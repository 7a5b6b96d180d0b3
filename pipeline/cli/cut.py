"""`loopkiln cut`."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from cutter.records import NO_LENGTHS, NO_STEERING, wrap_word
from delivery.roles import LOOP, STINGER, parts_of, words_for
from pipeline.cli.common import (
    PATH,
    batch_workers,
    exit_with,
    jobs_option,
    json_option,
    print_json,
    say,
    say_passed_over,
)
from pipeline.cli.cut_options import (
    SEARCH_HEADINGS,
    delivery_of,
    delivery_options,
    grouped,
    search_options,
    settings_of,
    steering_of,
)
from pipeline.cli.loop_output import checks_json, measurements_json, say_checks
from pipeline.files.cut_order import CutJob, CutOrder, WrittenCut
from pipeline.files.outputs import Target, largest_first, mirrored, plan_targets
from pipeline.pack.describe import describe_loop
from pipeline.pack.stems import stems_of
from pipeline.runtime.workers import Elsewhere
from support.english import listed
from support.errors import AudioError, LoopkilnError

MOST_ALTERNATIVES = 20
STEM_WORD = re.compile(
    r"(?<![a-z])(stem|layer|drum|perc(ussion)?|bass|key|piano|guitar|synth|pad|lead|melody|string|brass|vocal|other)"
    r"s?(?![a-z])",
    re.IGNORECASE,
)
HEADINGS = {"intro": "Parts and layers, which all share one gain", "lufs": "Delivery", "force": "Running"}


@click.command(cls=grouped(**SEARCH_HEADINGS, **HEADINGS))
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="TAKE...")
@click.option("--out", "folder", required=True, type=PATH, metavar="DIR", help="Where the loops go.")
@search_options
@click.option(
    "--alternatives", default=1, metavar="N", help="Write the N best cuts: NAME, NAME_alt2 and so on."
)
@click.option("--intro", is_flag=True, default=None, help="Open as the take does, and run into the loop.")
@click.option("--ending", is_flag=True, default=None, help="Also NAME_ending, to play in place of a repeat.")
@click.option(
    "--split", is_flag=True, help="Write NAME_intro, NAME_loop and NAME_ending, which join exactly."
)
@click.option("--full", is_flag=True, help="Also NAME_full, the whole take with its own opening and ending.")
@click.option("--calm", is_flag=True, help="Also NAME_calm, a filtered layer to blend with the loop.")
@click.option("--stems", type=PATH, metavar="DIR", help="Cut the take's stems with it, as NAME_<stem>.")
@click.option("--kind", type=click.Choice([LOOP, STINGER]), help="A stinger is a short one-shot.")
@delivery_options(usual_lufs="-14")
@click.option(
    "--even-levels", is_flag=True, help="Bring all down to the loudness that the quietest can reach."
)
@click.option("--godot", is_flag=True, help="Write Godot 4 .import files, and Ogg unless --format is wav.")
@click.option("--force", is_flag=True, help="Replace other files of the same name, but never a take.")
@jobs_option
@json_option
def cut(
    paths: tuple[Path, ...], folder: Path, force: bool, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Cut the best loop from each TAKE (a file, or a folder of them) into DIR/<take's name>.wav.

    The loop is whole bars of the take's own tempo, at one constant gain, with loop points in the file.
    It is written even if it fails a check, and the output says which. Voices are not checked:
    `loopkiln inspect` does that. Only an earlier cut of the same take is overwritten.

    \b
      loopkiln cut take.flac --out loops/
      loopkiln cut takes/ --out game/music --godot --intro
      loopkiln cut take.flac --out loops/ --bars 16 --alternatives 3
    """
    order = _order(options)
    targets = plan_targets(mirrored(paths, folder), "cut", order.name_endings, force=force)
    if order.stems_folder and (len(targets) > 1 or not stems_of(targets[0].take, order.stems_folder)):
        raise LoopkilnError(
            f"--stems takes the folder of one take's stems, which {order.stems_folder} is not"
        )
    say_passed_over(paths)
    with batch_workers(jobs) as workers:
        waiting = [CutJob(target) for target in largest_first(targets)]
        if order.delivery.even_levels:
            order, waiting = Elsewhere("pipeline.files.cut:evened")(order, waiting, workers)
        work = partial(Elsewhere("pipeline.files.cut:cut_to_files"), order)
        done = {job.target: cuts for job, cuts in workers.map("Cutting", work, waiting)}
    entries = []
    for target in targets:
        outcome = done.get(target, AudioError(f"not cut: {workers.stop.reason}"))
        if isinstance(outcome, AudioError):
            say(f"{target.take}: {outcome}", "red", err=True)
            entries.append({"take": target.take, "passed": False, "checks": {}, "error": str(outcome)})
            continue
        entries += [_entry(target, written, rank) for rank, written in enumerate(outcome, 1)]
        if not as_json:
            _say_cuts(order, target, outcome)
    for takes in _stems_of_one_piece(done):
        names = listed(take.name for take in takes)
        say(
            f"{names} look like stems of one piece, which were cut apart: cut their mix with --stems",
            "yellow",
            err=True,
        )
    passed, written = (
        sum(bool(entry["passed"]) for entry in entries),
        sum("file" in entry for entry in entries),
    )
    if as_json:
        print_json(entries)
    elif written:
        say(
            f"{passed} of {written} passed the file{'' if order.settings.is_stinger else ' and wrap'} checks."
        )
        say("Voices were not checked: `loopkiln inspect` looks for them.")
    exit_with(passed == written, could_work=written == len(entries))


def _order(options: dict[str, Any]) -> CutOrder:
    delivery, steering, count = delivery_of(options), steering_of(options), options["alternatives"]
    settings = replace(settings_of(options), parts=parts_of(delivery), has_calm=delivery.calm)
    if not 1 <= count <= MOST_ALTERNATIVES:
        raise LoopkilnError(f"--alternatives must be from 1 to {MOST_ALTERNATIVES}, not {count}")
    is_steered = (settings.lengths, steering, count) != (NO_LENGTHS, NO_STEERING, 1)
    if settings.is_stinger and (is_steered or settings.parts or settings.has_calm):
        raise LoopkilnError("a stinger plays once, so it has no parts and cannot be steered")
    return CutOrder(settings, steering, delivery, count, options["godot"], options["stems"])


def _stems_of_one_piece(done: dict[Target, list[WrittenCut] | AudioError]) -> list[list[Path]]:
    """Groups of takes in one folder that have one length, and are named as stems are."""
    groups = defaultdict(list)
    for target, cuts in done.items():
        if not isinstance(cuts, AudioError) and STEM_WORD.search(target.take.stem):
            groups[target.take.parent, cuts[0].take_frames].append(target.take)
    return [sorted(takes) for takes in groups.values() if len(takes) > 1]


def _say_cut(written: WrittenCut) -> None:
    result, failed, (main, *others) = written.result, written.failed, written.files
    words = f"a stinger of {main.report.seconds:.1f} s, {main.report.lufs:.1f} LUFS"
    if main.loop:
        wrap = f"wrap {result.wrap_score:.2f} ({wrap_word(result.wrap_score)})"
        words = f"{describe_loop(result.report, written.hints.bpm)}, {wrap}"
    say(f"{main.path}: {words}", "red" if failed else None)
    start_s = max(0, result.cut.start_frame) / written.take_rate
    place = f"  from {start_s:.2f} to {start_s + result.cut.frames / written.take_rate:.2f} s of the take"
    if main.loop and main.loop.start_frame:
        place += f", after an intro of {main.loop.start_frame / main.report.rate:.1f} s"
    say("\n  ".join([place, *result.notes]))
    say_checks(failed.get(main.path, {}))
    if "wrap_match" in failed.get(main.path, {}):
        say("  The wrap joins two unlike places and may be heard. Try other lengths, or another take.")
    for file in others:
        colour = "red" if file.path in failed else None
        say(f"{file.path}: the {words_for(file.role, file.layer)}, {file.report.seconds:.1f} s", colour)
        say_checks(failed.get(file.path, {}))


def _say_cuts(order: CutOrder, target: Target, cuts: list[WrittenCut]) -> None:
    for written in cuts:
        _say_cut(written)
    if target.stem != target.take.stem:
        say(
            f"  from {target.take}; the name {target.take.stem} belongs to another file (--force replaces it)"
        )
    if len(cuts) < order.alternatives:
        say(f"  {target.take} holds no more distinct cuts than {len(cuts)}")


def _entry(target: Target, written: WrittenCut, rank: int) -> dict[str, Any]:
    result = written.result
    return {
        "take": target.take,
        "file": written.files[0].path,
        "rank": rank,
        "passed": not written.failed,
        "checks": checks_json(result.report.checks),
        "voices_checked": False,
        **measurements_json(result.report),
        "prompted_bpm": written.hints.bpm,
        "cut": result.cut,
        "gain_db": round(result.gain_db, 3),
        "wrap_score": round(result.wrap_score, 3),
        "notes": result.notes,
        "files": [
            {"file": file.path, "role": file.role, "layer": file.layer, "frames": file.report.frames}
            | {"loop": file.loop, "checks": checks_json(file.report.checks)}
            for file in written.files
        ],
    }
