"""Describes the job of making each planned track: from which take, and what is settled already."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pipeline.pack.state import PackState
from pipeline.pack.stems import stems_of
from pipeline.runtime.workers import Workers
from release.assembly.track_job import EarlierTrack, TrackJob
from release.manifest import Manifest, PlannedRelease

History = Mapping[Path, Manifest]
"""The earlier releases by their folders, newest first."""


def track_jobs(state: PackState, plan: PlannedRelease, history: History, workers: Workers) -> list[TrackJob]:
    """Makes a job for each planned track, with the loudness that all can reach if levels are to be even."""
    last_number = state.picks.last_number
    jobs = []
    for planned in plan.tracks:
        track = state.track(planned.id)
        take = track.pick
        assert take and take.loop
        number = track.pin.number if track.pin else (last_number := last_number + 1)
        earlier = tuple(
            EarlierTrack(
                old,
                {name: folder / file.name for name, file in manifest.zips.items()},
                manifest.own_limits == plan.own_limits,
            )
            for folder, manifest in history.items()
            for old in manifest.tracks
            if (old.number, old.kind, old.audio) == (number, planned.kind, planned.audio)
        )
        job = TrackJob(
            planned,
            take.path,
            number,
            plan.about.tags_for(planned.title),
            state.pack.config.checks,
            expected_key=track.track.key or take.origin.prompted_key,
            gain_db=take.pin.gain_db if take.pin else None,
            file_stem=track.pin.file_stem if track.pin else None,
            buyers_have_it=take.pin is not None,
            earlier=earlier,
            stems=stems_of(take.path),
            checked=(take.files.loop, take.loop),
        )
        jobs.append(job)
    delivery = state.pack.config.delivery
    if not delivery.even_levels or delivery.lufs == "keep":
        return jobs
    from delivery.levels import even_lufs
    from release.assembly.track import level_of

    levels = (level for _, level in workers.map("Levelling", level_of, jobs) if level)
    lufs = even_lufs(levels, delivery)
    return [replace(job, even_lufs=lufs) for job in jobs]
