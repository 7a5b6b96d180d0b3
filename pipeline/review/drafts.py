"""Cuts that the owner is trying. Each is made and checked like any loop, in a folder outside the pack."""

import shutil
import threading
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

from audio.containers.decode import decode
from audio.containers.wav import encode_wav
from audio.loudness import measure_before_gain
from cutter.records import Cut, Steering
from delivery.levels import gain_db_for
from delivery.settings import Delivery
from pipeline.check.take_jobs import draft_take
from pipeline.pack.results import store
from pipeline.pack.settings.config import TrackSettings
from pipeline.pack.state import TakeState
from support.files import write_atomically

KEPT = 8


@dataclass(frozen=True)
class Draft:
    """A `take` as it would be with another loop. `cut` is None where that is the search's own."""

    take: TakeState
    settings: TrackSettings
    cut: Cut | None

    def move_into(self, stored: TakeState) -> None:
        """Makes this the take's loop in loops/, so that the very audio that was played is kept."""
        for path in self.take.files.folder.iterdir():
            write_atomically(stored.files.folder / path.name, path.read_bytes(), durable=False)
        store(stored.files.result, self.take.result)


class Drafts:
    """The last few drafts, which lie in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.kept: deque[Draft] = deque()
        self._folder, self._mutex = folder, threading.Lock()

    def make(self, take: TakeState, settings: TrackSettings, wanted: Cut | Steering | None) -> Draft:
        """Cuts the take as `wanted`, or as `check` would. Voices are not looked for, which takes seconds."""
        files = replace(take.files, folder=Path(mkdtemp(dir=self._folder)))
        tried = replace(take, files=files, voice=None, part_voice=None)
        if wanted:
            fixed_cut = wanted if isinstance(wanted, Cut) else None
            tried = replace(tried, fixed_cut=fixed_cut, steered=True, listened=None, pin=None)
        with self._mutex:
            result = draft_take(tried, settings, wanted if isinstance(wanted, Steering) else None)
            assert result.loop
            draft = Draft(replace(tried, result=result), settings, result.loop.cut if wanted else None)
            self.kept.append(draft)
            if len(self.kept) > KEPT:
                shutil.rmtree(self.kept.popleft().take.files.folder, ignore_errors=True)
        return draft


def whole_take_wav(take: TakeState) -> bytes:
    """Returns all of a take as a WAV, levelled as loops are."""
    clip = decode(take.path).clip
    return encode_wav(clip.with_gain(gain_db_for(measure_before_gain(clip), Delivery(), "wav")))
