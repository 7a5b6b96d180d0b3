"""The one way from a take's file to its loops, with a pack or without."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from audio.containers.decode import decode
from audio.records import Hints
from cutter.choose import choose_cuts
from cutter.parts.stinger import choose_stinger
from cutter.records import Cut, CutChoices, Steering, Stretches
from cutter.take import AnalysedTake
from delivery.arrangement import Arrangement
from delivery.best_loop import Loop, best_loops
from delivery.roles import LOOP, STINGER
from delivery.stems import fitted_stems
from pipeline.pack.settings.config import TrackSettings
from pipeline.pack.take_tags import hints_for, origin_from_tags


class OpenTake:
    """A decoded take, with its track's settings. Raises AudioError for a file that cannot be used.

    `is_generated` is the ledger's word, for a take whose own tags may not say so.
    """

    def __init__(
        self,
        path: Path,
        settings: TrackSettings,
        stems: Mapping[str, Path] | None = None,
        *,
        is_generated: bool = False,
    ) -> None:
        self.path, self.settings, self.recording = path, settings, decode(path)
        self.origin = origin_from_tags(self.recording.tags)
        self.stems = fitted_stems(self.recording.clip, stems) if stems else {}
        self.is_raw = is_generated or self.origin.made != "unknown"

    @cached_property
    def hints(self) -> Hints:
        """The user's hints, with the gaps filled from the take's tags."""
        return hints_for(self.settings.hints, self.origin)

    def choices(
        self,
        *,
        fixed: Cut | None = None,
        steering: Steering | None = None,
        avoid_s: Stretches = (),
        count: int = 1,
        played_over: Path | None = None,
    ) -> CutChoices:
        """Ranks enough cuts to finish `count` loops from. A `fixed` cut is the only one.

        A stinger is fitted to the notes of the loop that it is `played_over`.
        """
        if self.settings.is_stinger:
            loop = decode(played_over).clip if played_over else None
            return choose_stinger(self.recording.clip, fixed=fixed, played_over=loop)
        return choose_cuts(
            self._analysis,
            self.settings.lengths,
            self.settings.limits,
            fixed=fixed,
            steering=steering,
            stored_points=self.recording.loop_points,
            avoid_s=avoid_s,
            count=count,
            is_raw=self.is_raw,
        )

    def arranged(self, cut: Cut) -> Arrangement:
        """Gives the take's arrangement for one cut."""
        return Arrangement(
            lambda: self.recording.clip,
            cut,
            self.hints,
            has_calm=self.settings.has_calm,
            read_stems=lambda: self.stems,
        )

    def loops(self, choices: CutChoices) -> Iterator[Loop]:
        """Yields finished and checked loops, best first and at least one."""
        roles = [STINGER] if self.settings.is_stinger else [LOOP, *self.settings.parts]
        return best_loops(self.arranged, choices, self.settings.limits, roles)

    @cached_property
    def _analysis(self) -> AnalysedTake:
        return AnalysedTake(self.recording.clip, self.hints)
