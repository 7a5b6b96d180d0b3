"""Brings each track's audio in a game's folder up to date. The files are made as a release makes them."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.export.destination import Destination
from pipeline.export.record import Exported, ExportedTrack, recipe_of
from pipeline.pack.state import PackState
from pipeline.publish.plan import planned_track
from pipeline.publish.track_jobs import track_jobs
from pipeline.runtime.workers import Elsewhere, Workers
from release.manifest import PlannedRelease, ReleasedTrack
from release.pages.disclosures import how_made
from release.pages.engine_files import score_track
from release.versions import history
from support.english import listed


def export_tracks(
    state: PackState,
    format: str,
    current: set[str],
    exported: Exported,
    folder: Destination,
    workers: Workers,
) -> dict[str, str]:
    """Writes the picks that are not `current`, and enters them in `exported`. Returns why any was not."""
    config = state.pack.config
    picks = (planned_track(state.pack, track, track.pick, 0) for track in state.tracks if track.pick)
    tracks = tuple(replace(track, delivery=replace(track.delivery, formats=(format,))) for track in picks)
    plan = PlannedRelease(about=config.pack, own_limits=config.own_limits, tracks=tracks)
    jobs = track_jobs(state, plan, history(state.pack.releases), workers)
    due = [j for j in jobs if j.track.id not in current or j.even_lufs != exported[j.track.id].even_lufs]
    problems = {job.track.id: "the run was stopped before it was written" for job in due}
    with TemporaryDirectory() as shop:
        make_track = partial(Elsewhere("release.assembly.track:make_track"), Path(shop))
        for job, made in workers.map("Encoding", make_track, due):
            recipe = recipe_of(state, job.track.id, format)
            problem = made if isinstance(made, str) else _move_in(made, recipe, Path(shop), folder, exported)
            problems[job.track.id] = problem
    return {name: problem for name, problem in problems.items() if problem}


def _move_in(made: ReleasedTrack, recipe: str, shop: Path, folder: Destination, exported: Exported) -> str:
    """Writes all of a track's files or none, so that its layers always agree. Returns why not, if not."""
    score = score_track(made, stem=made.id)
    owners = {file.name.lower(): name for name, other in exported.items() for file in other.score.files}
    for file in score.files:
        if (owner := owners.get(file.name.lower(), made.id)) != made.id:
            return f"{file.name} is also a file of track {owner}: give one of the two another id"
    files = {
        new.name: (shop / old.name).read_bytes() for old, new in zip(made.files, score.files, strict=True)
    }
    if in_the_way := folder.write(files):
        return f"loopkiln did not write {listed(in_the_way)} as it is now: move it away, or use --force"
    opening, how = how_made(made.origin)
    exported[made.id] = ExportedTrack(score, recipe, made.even_lufs, f'{opening}"{made.title}" was {how}')
    return ""
