"""`cut`: from a take that belongs to no pack to its finished files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from audio.containers.label import Label, Tags, label_for
from audio.records import Hints, Span
from checks.table import Limits
from checks.verdict import Check, LoopReport, blocking, blocking_checks, whole_bars
from cutter.records import CutResult
from delivery.engines.godot import godot_bpm, godot_offset_s, godot_sidecar, renewed
from delivery.formats import FORMATS
from delivery.roles import ROLES, roles_of
from delivery.settings import Delivery
from pipeline.files.outputs import Target, sidecar_of, software_of
from pipeline.files.search import Search
from pipeline.pack.take_tags import origin_comment
from support.errors import AudioError
from support.files import name_as_text, write_atomically

if TYPE_CHECKING:
    from audio.containers.decode import Recording
    from audio.loudness import Level
    from delivery.arrangement import Music
    from delivery.checked import CheckedLoop


@dataclass(frozen=True)
class CutOrder:
    """`delivery` has one format. `alternatives` is the most cuts that are written of one take."""

    search: Search
    delivery: Delivery
    alternatives: int = 1
    is_stinger: bool = False
    for_godot: bool = False

    @property
    def roles(self) -> list[str]:
        return roles_of(self.delivery, is_stinger=self.is_stinger)

    @property
    def endings(self) -> list[str]:
        """Of the names of all the files that one take might give."""
        ranks = range(1, self.alternatives + 1)
        return [self.ending(role, rank) for rank in ranks for role in self.written(self.roles)]

    def written(self, possible: list[str]) -> list[str]:
        """The plain loop is left out where the file with an intro, or the split parts, take its place."""
        stand_in = "with_intro" if self.delivery.intro else "split_loop"
        return possible[1:] if stand_in in possible else possible

    def ending(self, role: str, rank: int) -> str:
        """The file with an intro stands in for the plain loop, so it takes its name."""
        suffix = "" if role == "with_intro" else ROLES[role].suffix
        return f"{f'_alt{rank}' if rank > 1 else ''}{suffix}.{self.delivery.formats[0]}"


@dataclass(frozen=True)
class CutJob:
    """Where levels are evened, the take has been searched already. `levels` are before any gain."""

    target: Target
    loops: tuple["CheckedLoop", ...] = ()
    levels: tuple["Level", ...] = ()


@dataclass(frozen=True)
class WrittenFile:
    path: Path
    role: str
    loop: Span | None
    report: LoopReport


@dataclass(frozen=True)
class WrittenCut:
    """`result` has the gain and the measurements of the first file, and the checks that need the take."""

    result: CutResult
    hints: Hints
    take_rate: int
    files: tuple[WrittenFile, ...]

    @property
    def failed(self) -> dict[Path, dict[str, Check]]:
        checks = {file.path: file.report.checks for file in self.files}
        checks[self.files[0].path] = self.result.report.checks
        return {path: blocking_checks(own) for path, own in checks.items() if blocking(own)}


def cut_to_files(order: CutOrder, job: CutJob) -> list[WrittenCut] | AudioError:
    from audio.containers.decode import decode

    try:
        take = decode((target := job.target).take)
        loops = job.loops or _loops(order, take)
        cuts = [_write(order, target, take, loop, rank) for rank, loop in enumerate(loops, 1)]
    except AudioError as error:
        return error
    # An earlier cut's part would not join the new loop, and may have no successor to replace it.
    written = {file.path for cut in cuts for file in cut.files}
    for path in set(map(target.output, order.endings)) - written:
        if software_of(path) == target.mark:
            path.unlink()
    return cuts


def searched(order: CutOrder, job: CutJob) -> CutJob:
    """A take that cannot be cut is left for `cut_to_files` to explain."""
    from audio.containers.decode import decode

    try:
        loops = _loops(order, take := decode(job.target.take))
        found = (_music(order, take, loop) for loop in loops)
        levels = tuple(music.level(music.possible(order.roles)) for music in found)
    except AudioError:
        return job
    return CutJob(job.target, tuple(loop.by_hash() for loop in loops), levels)


def _loops(order: CutOrder, take: "Recording") -> list["CheckedLoop"]:
    from cutter.stinger import make_stinger
    from delivery.checked import CheckedLoop

    if order.is_stinger:
        loops = [make_stinger(take.clip, order.search.hints_for(take), Limits())]
    else:
        loops = order.search.loops(take, order.alternatives)
    return [CheckedLoop(loop.result, loop.wav) for loop in loops]


def _music(order: CutOrder, take: "Recording", loop: "CheckedLoop") -> "Music":
    from delivery.arrangement import Music

    return Music(lambda: take.clip, loop.result.cut, order.delivery.rate)


def _write(order: CutOrder, target: Target, take: "Recording", loop: "CheckedLoop", rank: int) -> WrittenCut:
    from delivery.finish import Finisher
    from delivery.levels import Levelling

    music, hints, cut, (format,) = (
        _music(order, take, loop),
        order.search.hints_for(take),
        loop.result,
        order.delivery.formats,
    )
    finished = Finisher(
        music,
        order.written(music.possible(order.roles)),
        order.delivery,
        Levelling(order.delivery.lufs),
        Limits(),
        hints,
        excused=blocking(cut.report.checks),
        checked=loop,
    ).finish(format)
    tags = Tags.of_take(
        take.tags, Path(name_as_text(target.take)).stem, target.mark, origin_comment(take.tags)
    )
    files = []
    for role, file in finished.items():
        path = target.output(order.ending(role, rank))
        label = label_for(tags, file.encoding.loop, whole_bars(file.report))
        write_atomically(path, FORMATS[format].labelled(file.encoding.data, label), durable=False)
        if format == "ogg":
            _write_sidecar(sidecar_of(path), label, file.report.rate, order.for_godot)
        files.append(WrittenFile(path, role, label.loop, file.report))
    main = next(iter(finished.values()))
    report = replace(main.report, checks=cut.report.checks | main.report.checks)
    notes = (*cut.notes, *music.notes(order.roles))
    return WrittenCut(
        replace(cut, gain_db=main.encoding.gain_db, report=report, notes=notes),
        hints,
        take.clip.rate,
        tuple(files),
    )


def _write_sidecar(path: Path, label: Label, rate: int, is_asked: bool) -> None:
    """An earlier one is renewed even unasked: its beat count would make Godot wrap the new loop early."""
    loop, pulse = label.loop, label.pulse
    if path.is_file() or (is_asked and loop):
        beats = (
            (godot_bpm(loop.frames, rate, pulse), pulse.beats, pulse.beats_per_bar) if loop and pulse else ()
        )
        text = godot_sidecar(
            *beats, offset_s=godot_offset_s(loop.start_frame if loop else 0, rate), loops=bool(loop)
        )
        write_atomically(path, renewed(path.read_bytes() if path.is_file() else b"", text), durable=False)
