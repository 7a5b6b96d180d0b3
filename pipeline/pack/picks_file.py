"""Reads and writes picks.json. What it lacks comes back from the releases' manifests."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from cutter.records import Cut
from pipeline.pack.folder import Pack
from pipeline.pack.picks import FORMAT, Choice, Decision, Listened, Picks, Pin, Rejection
from pipeline.pack.results import LoopFiles, cut_settings, load
from pipeline.pack.state import PackState
from release.manifest import Manifest
from release.versions import released_manifest, version_folders
from support.errors import LoopkilnError
from support.files import name_as_text, write_atomically
from support.stored import convert_strictly, decode_stored, encode_stored

HashByName = Callable[[str, str], str]
"""Of a track's take, by its file's name. Empty where that is not known."""
Named = TypeVar("Named", bound=Decision)


def read_picks(pack: Pack, hash_by_name: HashByName) -> Picks:
    picks = Picks()
    if pack.picks.exists():
        readers = {
            1: partial(_from_format_1, pack, hash_by_name),
            FORMAT: partial(convert_strictly, kind=Picks),
        }
        picks = decode_stored(pack.picks.read_bytes(), pack.picks, readers)

    def hashed(decision: Named) -> Named:
        """Format 1 knew takes by name alone. One that is absent gets its hash when it comes back."""
        return replace(
            decision, take_sha256=decision.take_sha256 or hash_by_name(decision.track, decision.take)
        )

    picks = replace(
        picks, chosen=tuple(map(hashed, picks.chosen)), rejected=tuple(map(hashed, picks.rejected))
    )
    return _caught_up(pack, picks)


def write_picks(pack: Pack, picks: Picks) -> None:
    """For the holder of the pack's lock. A pack with nothing decided has no such file."""
    data = encode_stored(picks)
    if data != (pack.picks.read_bytes() if pack.picks.exists() else encode_stored(Picks())):
        write_atomically(pack.picks, data)


def record_release(state: PackState, manifest: Manifest | None, left_out: Mapping[str, str]) -> None:
    """Pins the tracks of a new version, if one was made, and notes why any pick was left out, by track id."""
    picks = state.picks.with_release(manifest) if manifest else state.picks
    picked = {track.track.id: track.pick for track in state.tracks if track.pick}
    names = {take.sha256: take.name for take in picked.values()}
    pins = tuple(replace(pin, take=names.get(pin.take_sha256, pin.take)) for pin in picks.released)
    reasons = {
        f"{name} {take.loop_sha256}": left_out[name].partition("\n")[0]
        for name, take in picked.items()
        if name in left_out
    }
    write_picks(state.pack, replace(picks, released=pins, left_out=reasons))


def _caught_up(pack: Pack, picks: Picks) -> Picks:
    for version, folder in version_folders(pack.releases).items():
        # `release` reports a damaged manifest. It need not stop the other commands.
        with suppress(LoopkilnError):
            if version > picks.version and (manifest := released_manifest(folder)):
                picks = picks.with_release(manifest)
    return picks


@dataclass(frozen=True)
class _PinFormat1:
    take: str
    take_sha256: str
    cut: Cut
    gain_db: float
    file_stem: str
    version: int


@dataclass(frozen=True)
class _TrackFormat1:
    take: str | None = None
    rejected: tuple[str, ...] = ()
    listened: tuple[Listened, ...] = ()
    released: _PinFormat1 | None = None


@dataclass(frozen=True)
class _PicksFormat1:
    format: int
    tracks: dict[str, _TrackFormat1] = field(default_factory=dict)


@dataclass(frozen=True)
class _CutFormat1:
    cut: Cut


@dataclass(frozen=True)
class _ResultFormat1:
    loop_sha256: str
    loop: _CutFormat1


def _from_format_1(pack: Pack, hash_by_name: HashByName, fields: Any) -> Picks:
    tracks = convert_strictly(fields, _PicksFormat1).tracks
    chosen, rejected, listened, pins = [], [], [], []
    for track, old in tracks.items():
        # A released take's name may since have passed to other audio.
        known = {old.released.take: old.released.take_sha256} if old.released else {}
        chosen += [Choice(track, old.take, known.get(old.take, ""))] if old.take else []
        rejected += [Rejection(track, name, known.get(name, "")) for name in old.rejected]
        listened += [_with_its_cut(pack, track, mark, hash_by_name) for mark in old.listened]
        pins += [Pin(track, **vars(old.released))] if old.released else []
    picks = _caught_up(pack, Picks(FORMAT, 0, *map(tuple, (chosen, rejected, listened, pins))))  # type: ignore[arg-type]
    recut = {track for track, old in tracks.items() if not old.released}
    return replace(
        picks,
        version=max([picks.version, *(pin.version for pin in pins)]),
        released=tuple(replace(pin, let_go=pin.track in recut) for pin in picks.released),
    )


def _with_its_cut(pack: Pack, track_id: str, mark: Listened, hash_by_name: HashByName) -> Listened:
    """Only loops/ knows which cut was heard. Without that, today's cutter may not find it again."""
    for track in (track for track in pack.tracks if track.id == track_id):
        for name in map(name_as_text, pack.take_paths(track_id)):
            result = load(LoopFiles(pack.loops / track_id, name).result, _ResultFormat1)
            if result and result.loop_sha256 == mark.loop_sha256:
                settings = cut_settings(pack.config.settings_of(track))
                return replace(
                    mark, take_sha256=hash_by_name(track_id, name), cut=result.loop.cut, cut_with=settings
                )
    return mark
