"""`cut`: from a take that belongs to no pack to its finished files."""

import glob
import re
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path

from audio.containers.label import Label, label_for
from audio.loudness import Level
from checks.verdict import whole_bars
from delivery.best_loop import Loop
from delivery.engines.godot_import import HEADS, is_untouched, renewed, sidecar_text
from delivery.formats import FORMATS
from delivery.levels import even_lufs
from delivery.roles import CALM, MIX, ROLES
from pipeline.check.open_take import OpenTake
from pipeline.files.cut_order import CutJob, CutOrder, WrittenCut, WrittenFile
from pipeline.files.outputs import STEM_MARK, Target, sidecar_of, software_of, tags_for
from pipeline.pack.stems import stems_of
from pipeline.runtime.workers import Workers
from support.errors import AudioError
from support.files import write_atomically


def cut_to_files(order: CutOrder, job: CutJob) -> list[WrittenCut] | AudioError:
    """Writes a take's best cuts, and removes what is left of the earlier cuts that they replace."""
    try:
        take = _opened(order, job)
        loops = [Loop(result, take.arranged(result.cut)) for result in job.results] or _loops(order, take)
        cuts = [_write(order, job.target, take, loop, rank) for rank, loop in enumerate(loops, 1)]
    except AudioError as error:
        return error
    _remove_leftovers(order, job.target, {file.path for cut in cuts for file in cut.files})
    return cuts


def evened(order: CutOrder, jobs: list[CutJob], workers: Workers) -> tuple[CutOrder, list[CutJob]]:
    """Searches every take, and gives the order with the loudness that all their loops can reach."""
    found = [pair for _, pair in workers.map("Levelling", partial(_searched, order), jobs)]
    lufs = even_lufs([level for _, levels in found for level in levels], order.delivery)
    return replace(order, delivery=replace(order.delivery, lufs=lufs)), [job for job, _ in found]


def _searched(order: CutOrder, job: CutJob) -> tuple[CutJob, list[Level]]:
    """A take that cannot be cut is left for `cut_to_files` to explain."""
    try:
        loops = _loops(order, _opened(order, job))
    except AudioError:
        return job, []
    arrangements = [loop.arrangement for loop in loops]
    levels = [one.level(one.possible(order.roles), order.delivery.rate) for one in arrangements]
    return CutJob(job.target, tuple(loop.result for loop in loops)), levels


def _opened(order: CutOrder, job: CutJob) -> OpenTake:
    return OpenTake(job.target.take, order.settings, stems_of(job.target.take, order.stems_folder))


def _loops(order: CutOrder, take: OpenTake) -> list[Loop]:
    choices = take.choices(steering=order.steering, count=order.alternatives)
    return list(islice(take.loops(choices), order.alternatives))


def _write(order: CutOrder, target: Target, take: OpenTake, loop: Loop, rank: int) -> WrittenCut:
    finished = loop.delivered(order.delivery, order.settings.limits, order.roles)
    tags, files = tags_for(target.take, take.recording.tags, target.mark), []
    for file in finished:
        encoding = file.encoding
        path = target.output(order.name_ending(file.role, rank, encoding.layer))
        mark = target.mark + STEM_MARK * (encoding.layer not in (MIX, CALM))
        label = label_for(replace(tags, software=mark), encoding.loop, whole_bars(finished[0].report))
        write_atomically(path, FORMATS[encoding.format].labelled(encoding.data, label), durable=False)
        _write_sidecar(sidecar_of(path), encoding.format, label, file.report.rate, order.for_godot)
        files.append(WrittenFile(path, file.role, encoding.layer, encoding.loop, file.report))
    main, notes = finished[0], (*loop.result.notes, *loop.arrangement.notes(order.roles))
    # Each part is reported with its own file.
    checks = {name: check for name, check in loop.result.report.checks.items() if name != "parts"}
    report = replace(main.report, checks=checks | main.report.checks)
    result = replace(loop.result, gain_db=main.encoding.gain_db, report=report, notes=notes)
    return WrittenCut(result, take.hints, take.recording.clip.rate, take.recording.clip.frames, tuple(files))


def _remove_leftovers(order: CutOrder, target: Target, written: set[Path]) -> None:
    """An earlier cut's part would not join the new loop, and may have no successor to replace it."""
    ranks = range(1, order.alternatives + 1)
    named = {target.output(order.name_ending(*file)) for file in product(ROLES, ranks, (MIX, CALM))}
    for path in set(target.folder.glob(f"{glob.escape(target.stem)}_*.{order.delivery.formats[0]}")) | named:
        rank = re.match(r"_alt(\d+)_", path.name.removeprefix(target.stem))
        mark = target.mark if path in named else target.mark + STEM_MARK
        if (
            path not in written
            and path.exists()
            and int(rank[1] if rank else 1) in ranks
            and software_of(path) == mark
        ):
            path.unlink()
            if (sidecar := sidecar_of(path)).is_file() and is_untouched(sidecar.read_bytes()):
                sidecar.unlink()


def _write_sidecar(path: Path, format: str, label: Label, rate: int, is_asked: bool) -> None:
    """An earlier one is renewed even unasked: its beat count would make Godot wrap the new loop early."""
    # Godot plays an Ogg once unless it is told otherwise, but would recompress any WAV.
    if format in HEADS and (path.is_file() or (is_asked and (label.loop or FORMATS[format].is_lossless))):
        text = sidecar_text(format, rate, label.loop, label.pulse)
        write_atomically(path, renewed(path.read_bytes() if path.is_file() else b"", text), durable=False)
