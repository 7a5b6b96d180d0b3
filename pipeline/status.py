"""The `status` stage: where a pack stands, and what moves it on."""

from functools import cached_property

from calibration.records import LoopCalibration
from pipeline.check.calibrate import picks_to_calibrate, stored_calibrations
from pipeline.pack.ledger import GenerationSummary
from pipeline.pack.state import PackState
from pipeline.publish.plan import release_status

Step = str | tuple[object, ...]
"""Words for what the owner must do, or the arguments of a loopkiln command."""


class PackStatus:
    """Where a pack stands. The costly parts are read once, and only if they are asked for."""

    def __init__(self, state: PackState) -> None:
        self.state = state
        takes = [take for track in state.tracks for take in track.takes]
        self.takes, self.whole = len(takes), sum(take.generated for take in takes)
        self.damaged = sum(take.damaged for take in takes)
        self.lost = sum(len(track.lost) for track in state.tracks)
        self.generation: GenerationSummary = state.ledger.summary()

    @cached_property
    def calibrations(self) -> dict[str, LoopCalibration]:
        """The current results of the voice control test, by track id."""
        return stored_calibrations(self.state)

    @cached_property
    def release(self) -> tuple[int | None, bool]:
        """The latest version, if any, and whether it is up to date."""
        return release_status(self.state)

    @property
    def awaits_generation(self) -> bool:
        """Whether takes are to be made. A pack that is complete from the owner's own takes needs none."""
        state, generation = self.state, self.generation
        is_asked = any(state.ledger.last_raise(track.track) for track in state.tracks)
        has_gap = any(not (track.pick or track.needs_check) for track in state.tracks)
        return bool(generation.to_make and (generation.made or generation.pending or is_asked or has_gap))

    @property
    def is_in_hand(self) -> bool:
        """Whether every track has a pick, or takes that wait only to be checked."""
        tracks = self.state.tracks
        lacks_takes = self.lost or self.damaged or self.awaits_generation
        return bool(tracks) and all(track.pick or track.needs_check for track in tracks) and not lacks_takes

    @property
    def next_step(self) -> Step | None:
        """What moves the pack on, or None if nothing is left to do."""
        state, root, about = self.state, self.state.pack.root, self.state.pack.config.pack
        if not state.tracks:
            return f"add a [[track]] to {root / 'pack.toml'}"
        if self.lost or self.damaged:
            return "copy the missing or damaged takes again from where they were generated"
        if self.awaits_generation:
            return "generate", root, *self.generation.resume_options
        if any(track.needs_check for track in state.tracks):
            return "check", root
        for track in state.missing:
            if track.decision:
                return "pick", root, track.track.id, "--auto" if track.picked_by == "user" else "--recut"
            if track.can_generate:
                return "generate", root, "--track", track.track.id, "--more", 4
        if len(state.missing) == len(state.tracks):
            return "add", root, "FILE", "--track", state.missing[0].track.id
        if (about.license or about.license_file) and self.release[1]:
            return None
        # `release` runs the voice control test itself. Only one that has already failed stands in its way.
        for track_id, take in picks_to_calibrate(state).items():
            if track_id in self.calibrations and not (self.calibrations[track_id].passed or take.pin):
                return "pick", root, track_id, take.name, "--reject"
        if not (about.license or about.license_file):
            return f"to publish it, choose a licence in {root / 'pack.toml'}, then try `release --draft`"
        is_first = not (self.release[0] or (state.pack.releases / "draft").is_dir())
        return "release", root, *["--draft"] * is_first, *["--partial"] * bool(state.missing)
