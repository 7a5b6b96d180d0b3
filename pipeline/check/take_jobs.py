"""The worker's job of cutting one take of a pack. It stores its own results in loops/."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cutter.records import Steering
from delivery.best_loop import Loop
from pipeline.check.open_take import OpenTake
from pipeline.check.take_media import write_take_media
from pipeline.pack.results import TakeResult, store
from pipeline.pack.settings.config import TrackSettings
from pipeline.pack.state import TakeJob, TakeState
from pipeline.pack.stems import stems_of
from release.origin import Origin
from support.errors import AudioError, LoopkilnError
from support.files import sha256_of, write_atomically


def search_take(job: TakeJob) -> bool:
    """Finds the take's cuts and how well it can score, and leaves its loop to `cut_take`."""
    return cut_take(job, finish=False)


def cut_take(job: TakeJob, *, finish: bool = True) -> bool:
    """Stores the take's best loop, or why it has none. It gives False if the take changed meanwhile."""
    take, origin = job[0], Origin()
    try:
        origin = (opened := open_take(job)).origin
        played_over = take.matched.files.loop if take.matched else None
        choices = take.choices or opened.choices(fixed=take.fixed_cut, played_over=played_over)
        if finish:
            result = keep(job, opened, next(opened.loops(choices)))
        else:
            result = TakeResult(take.key, origin, choices=choices)
    except AudioError as error:
        result = TakeResult(take.key, origin, str(error), was_held=take.fixed_cut is not None)
    if not take.path.exists() or sha256_of(take.path) != take.sha256:
        return False
    store(take.files.result, result)
    return True


def draft_take(take: TakeState, settings: TrackSettings, steering: Steering | None) -> TakeResult:
    """Writes the loop of the take's fixed cut, or else of a steered one, and gives its record unstored."""
    try:
        opened = _last_opened(take.path, take.key, settings, take.generated)
        loop = next(opened.loops(opened.choices(fixed=take.fixed_cut, steering=steering)))
    except AudioError as error:
        raise LoopkilnError(f"{take.name} cannot be cut there: {error}") from error
    return replace(keep((take, settings), opened, loop), was_held=bool(take.fixed_cut or steering))


def open_take(job: TakeJob) -> OpenTake:
    """Decodes a pack's take, so that it can be cut and finished."""
    take, settings = job
    return OpenTake(take.path, settings, stems_of(take.path), is_generated=take.generated)


def keep(job: TakeJob, opened: OpenTake, loop: Loop) -> TakeResult:
    """Writes the loop's files into loops/, and gives the record that names them."""
    take, (main, *others) = job[0], loop.files
    write_atomically(take.files.loop, main.encoding.data, durable=False)
    made = {(file.role, file.encoding.layer): file.encoding.data for file in others}
    for role_and_layer, path in take.files.beside_the_loop.items():
        if role_and_layer in made:
            write_atomically(path, made[role_and_layer], durable=False)
        else:
            path.unlink(missing_ok=True)
    write_take_media(take.files, opened.recording.clip, main.encoding.clip)
    return TakeResult(
        take.key,
        opened.origin,
        loop=loop.result,
        loop_sha256=hashlib.sha256(main.encoding.data).hexdigest(),
        take_seconds=opened.recording.clip.seconds,
        was_held=take.fixed_cut is not None,
    )


@lru_cache(maxsize=1)
def _last_opened(path: Path, key: str, settings: TrackSettings, is_generated: bool) -> OpenTake:
    """Someone who drags a loop's ends cuts one take many times."""
    return OpenTake(path, settings, stems_of(path), is_generated=is_generated)
