"""Reads picks.json as loopkiln 0.1 (format 1) and 0.2 (format 2) wrote it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import msgspec

from cutter.records import Cut
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import StoredTake
from pipeline.pack.picks import Choice, Decisions, Listened, NamedTake, Picks, Pin, TakeHashes, TrackRecord
from pipeline.pack.results import LoopFiles, cut_settings
from release.versions import released_manifest, version_folders
from support.errors import LoopkilnError
from support.stored import convert_strictly

Named = TypeVar("Named", bound=NamedTake)


@dataclass(frozen=True)
class _Track1:
    """A track's decisions in format 1."""

    take: str | None = None
    rejected: tuple[str, ...] = ()
    listened: tuple[Listened, ...] = ()
    released: Pin | None = None


@dataclass(frozen=True)
class _Picks1:
    """The whole file in format 1."""

    format: int
    tracks: dict[str, _Track1] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class _Take2(Choice):
    """A choice or a rejection in format 2."""

    track: str
    cut: Cut | None = None
    kept_in: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Pin2(Pin):
    """A pin in format 2."""

    track: str


@dataclass(frozen=True)
class _Picks2:
    """The whole file in format 2."""

    format: int
    version: int = 0
    chosen: tuple[_Take2, ...] = ()
    rejected: tuple[_Take2, ...] = ()
    listened: tuple[Listened, ...] = ()
    released: tuple[_Pin2, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)


def from_format_1(pack: Pack, hashes: TakeHashes, fields: Any) -> Picks:
    """Converts format 1, which knew takes by name alone, and listening by the loop's hash alone."""
    tracks, picks = convert_strictly(fields, _Picks1).tracks, Picks()
    for track_id, old in tracks.items():
        # A released take's name may since have passed to other audio.
        known = {old.released.take: old.released.take_sha256} if old.released else {}
        decisions = Decisions(
            chosen=Choice(old.take, known.get(old.take, "")) if old.take else None,
            rejected=tuple(NamedTake(name, known.get(name, "")) for name in old.rejected),
            listened=tuple(_with_its_cut(pack, track_id, mark, hashes) for mark in old.listened),
            released=old.released,
        )
        picks = picks.with_decisions(track_id, decisions)
    # Its pins say less than its manifests. A track that it lists with no pin had been cut again.
    for folder in version_folders(pack.releases).values():
        with suppress(LoopkilnError):
            picks = picks.with_release(manifest) if (manifest := released_manifest(folder)) else picks
    for track_id, old in tracks.items():
        if not old.released and (pin := (decisions := picks.of(track_id).decisions).released):
            picks = picks.with_decisions(track_id, replace(decisions, released=replace(pin, let_go=True)))
    pins = [old.released for old in tracks.values() if old.released]
    return replace(
        picks,
        version=max([picks.version, *(pin.version for pin in pins)]),
        last_number=max([picks.last_number, *(pin.number for pin in pins)]),
    )


def from_format_2(hashes: TakeHashes, fields: Any) -> Picks:
    """Converts format 2, which had one list for each kind of decision, and listening for the whole pack."""
    old, tracks = convert_strictly(fields, _Picks2), {}
    on_disk = {sha256 for takes in hashes.values() for sha256 in takes.values()}
    entries: tuple[_Take2 | _Pin2, ...] = (*old.chosen, *old.rejected, *old.released)
    # A track with a take of one that has left may be that one renamed, so it gets no record of its own.
    orphans = {entry.take_sha256 for entry in entries if entry.track not in hashes}
    others = (track_id for track_id, takes in hashes.items() if orphans.isdisjoint(takes.values()))
    for track_id in dict.fromkeys([*(entry.track for entry in entries), *others]):
        present = hashes.get(track_id, {}).values()
        # Renames could leave a track two of each. The last whose take it has was in force.
        choices = [choice for choice in old.chosen if choice.track == track_id]
        choices.sort(key=lambda choice: choice.take_sha256 in present)
        pins = [pin for pin in old.released if pin.track == track_id]
        pins.sort(key=lambda pin: pin.take_sha256 in present)
        # Listening to a take that is absent may be any track's. It has no effect where the take is not.
        absent = {mark.take_sha256 for mark in old.listened} - on_disk
        own = {*present, *absent, *(take.take_sha256 for take in (*choices, *pins))}
        listened = tuple(mark for mark in old.listened if mark.take_sha256 in own)
        decisions = Decisions(
            chosen=next((Choice(c.take, c.take_sha256, c.by_rule) for c in reversed(choices)), None),
            rejected=tuple(NamedTake(r.take, r.take_sha256) for r in old.rejected if r.track == track_id),
            steered={choice.take_sha256: choice.cut for choice in choices if choice.cut},
            listened=listened,
            released=_with_waivers(pins[-1], listened) if pins else None,
        )
        tracks[track_id] = TrackRecord(decisions)
    last_number = max((pin.number for pin in old.released), default=0)
    return Picks(version=old.version, last_number=last_number, tracks=tracks, left_out=old.left_out)


def with_hashes(picks: Picks, hashes: TakeHashes, generated: Mapping[str, StoredTake]) -> Picks:
    """Gives each take that format 1 named its hash. One that is absent gets it when it comes back."""

    def hashed(take: Named, track_id: str) -> Named:
        stored = generated.get(f"{track_id}/{take.take}")
        found = stored.sha256 if stored else hashes.get(track_id, {}).get(take.take, "")
        return replace(take, take_sha256=take.take_sha256 or found)

    for track_id, record in picks.tracks.items():
        old = record.decisions
        chosen = hashed(old.chosen, track_id) if old.chosen else None
        rejected = tuple(hashed(take, track_id) for take in old.rejected)
        picks = picks.with_decisions(track_id, replace(old, chosen=chosen, rejected=rejected))
    return picks


def _with_waivers(pin: _Pin2, listened: tuple[Listened, ...]) -> Pin:
    waivers = (mark.waived for mark in listened if (mark.take_sha256, mark.cut) == (pin.take_sha256, pin.cut))
    return replace(msgspec.convert(pin, Pin, from_attributes=True), waived=next(waivers, ()))


def _with_its_cut(pack: Pack, track_id: str, mark: Listened, hashes: TakeHashes) -> Listened:
    """Only loops/ knows which cut was heard. Without that, today's cutter may not find it again."""
    for name, take_sha256 in hashes.get(track_id, {}).items():
        with suppress(OSError, msgspec.DecodeError, KeyError, TypeError):
            result = msgspec.json.decode(LoopFiles(pack.loops / track_id, name).result.read_bytes())
            if result["loop_sha256"] == mark.loop_sha256:
                cut = msgspec.convert(result["loop"]["cut"], Cut)
                settings = cut_settings(pack.config.settings_of(pack.track(track_id)))
                return replace(mark, take_sha256=take_sha256, cut=cut, cut_with=settings)
    return mark
