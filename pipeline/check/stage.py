"""The `check` stage: cut what is new, then look for voices in pick order until a take is clear."""

import time
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes, stamp_of
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import Imported
from pipeline.pack.picks_file import write_picks
from pipeline.pack.state import PackState, TakeJob, TakeState, TrackState
from pipeline.pack.survey import Survey
from pipeline.runtime.workers import Elsewhere, Workers
from support.errors import LoopkilnError

# A file that has not changed for this long is taken to be whole.
QUIET_S = 1.0
SEARCH = Elsewhere("pipeline.check.take_jobs:search_take")
CUT = Elsewhere("pipeline.check.take_jobs:cut_take")
LOOK_FOR_VOICE = Elsewhere("pipeline.check.voice_job:look_for_voice")


def check_pack(
    pack: Pack,
    workers: Workers,
    *,
    track_ids: Collection[str] | None = None,
    every_voice: bool = False,
    voices: bool = True,
    rivals: bool = True,
) -> PackState:
    """Brings every take's results up to date. Each is stored as it comes, so a stop loses nothing.

    The caller holds the pack's lock.
    Without `rivals`, a take's loop is rendered and checked only once no other can score more.
    """
    reading = Survey(pack, Hashes(pack), _still_arriving(pack))
    # Decisions that a migration, a rename or a manifest brought back are stored before loops/ changes.
    write_picks(pack, reading.picks)
    tracks = {track.id: reading.track_state(track) for track in pack.tracks}
    waiting: deque[tuple[Elsewhere, TakeJob]] = deque()
    asked: set[tuple[Elsewhere, Path]] = set()
    unfinished: Counter[str] = Counter()
    model_errors: list[LoopkilnError] = []

    def ask(state: TrackState) -> None:
        """A track goes on as soon as its own jobs are done, so that no core waits for another track."""
        for step, takes in _steps(state, rivals=rivals, every_voice=every_voice):
            if not (takes := [take for take in takes if (step, take.path) not in asked]):
                continue
            if step != LOOK_FOR_VOICE or (voices and _has_models(workers, model_errors)):
                waiting.extend((step, (take, pack.config.settings_of(state.track))) for take in takes)
                asked.update((step, take.path) for take in takes)
                unfinished[state.track.id] += len(takes)
            return

    def go_on(track_id: str) -> None:
        """A track that matches another waits until that one has settled its pick."""
        ask(tracks[track_id])
        for track in pack.tracks if not unfinished[track_id] else ():
            if track.match == track_id:
                tracks[track.id] = reading.track_state(track)
                go_on(track.id)

    try:
        wanted = tracks.keys() if track_ids is None else track_ids
        for track_id in wanted:
            if tracks[track_id].track.match not in wanted:
                go_on(track_id)
        for (_, (take, _)), is_whole in workers.drain("Checking", _do, waiting):
            reading.arriving.update([] if is_whole else [take.path])
            unfinished[track_id := take.path.parent.name] -= 1
            if not unfinished[track_id]:
                tracks[track_id] = reading.track_state(tracks[track_id].track)
                go_on(track_id)
        # A stop leaves tracks with some of their jobs done.
        tracks |= {track_id: reading.track_state(tracks[track_id].track) for track_id in +unfinished}
    finally:
        reading.hashes.save()
    _record_imports(state := reading.pack_state(tracks.values()))
    if model_errors:
        raise model_errors[0]
    return state


def _do(step: tuple[Elsewhere, TakeJob]) -> bool:
    work, job = step
    return bool(work(job))


def _steps(
    state: TrackState, *, rivals: bool, every_voice: bool
) -> Iterator[tuple[Elsewhere, list[TakeState]]]:
    """Each step in order, with the takes that need it."""
    uncut = [take for take in state.contenders if take.is_uncut]
    if rivals:
        yield CUT, [take for take in state.takes if take.is_unfinished]
    elif len(state.contenders) > 1 and not state.decision:
        yield SEARCH, uncut
    yield CUT, uncut or ([state.leader] if state.leader and state.leader.choices else [])
    yield LOOK_FOR_VOICE, _unheard(state, every_voice)


def _has_models(workers: Workers, errors: list[LoopkilnError]) -> bool:
    """A failure goes into `errors`, so that the cutting is still done."""
    from checks.voice.models import ensure_models

    if not (errors or workers.stop.reason):
        try:
            ensure_models(workers.progress)
        except LoopkilnError as error:
            errors.append(error)
    return not errors


def _record_imports(state: PackState) -> None:
    decoded = {
        take.sha256: track.track.id
        for track in state.tracks
        for take in track.takes
        if take.sha256 and (take.loop or take.choices) and not take.generated
    }
    if new := decoded.items() - state.ledger.imported.items():
        state.ledger.append(*(Imported(track=track, sha256=sha256) for sha256, track in sorted(new)))


def _unheard(state: TrackState, every_voice: bool) -> list[TakeState]:
    unheard = [t for t in state.takes if t.competes and t.loop and not t.voice and not t.voices_allowed]
    if every_voice:
        return unheard
    if state.decision:
        return [take for take in unheard if take in state.contenders]
    leader = state.leader
    return [leader] if leader and leader.awaits_voice else []


def _still_arriving(pack: Pack) -> set[Path]:
    """Watches takes that changed a moment ago. Generated ones are stored whole, so they need no watch."""
    generated = Ledger(pack).stored_takes()
    fresh: dict[Path, str] = {}
    wait_s = 0.0
    for track in pack.tracks:
        for path in pack.take_paths(track.id):
            with suppress(OSError):
                age_s = abs(time.time() - path.stat().st_mtime)
                if age_s < QUIET_S and f"{track.id}/{path.name}" not in generated:
                    fresh[path], wait_s = stamp_of(path), max(wait_s, QUIET_S - age_s)
    time.sleep(wait_s)
    return {path for path, stamp in fresh.items() if not path.exists() or stamp_of(path) != stamp}
