"""Reads a pack's state from disk. It writes nothing, so it is safe during a run."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from checks.voice.version import VOICE_VERSION
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.ledger import Ledger, StoredTake
from pipeline.pack.picks import Holdings, Picks, in_force
from pipeline.pack.picks_file import read_picks
from pipeline.pack.results import LoopFiles, TakeResult, VoiceResult, cut_settings, load, result_key
from pipeline.pack.settings.config import Track
from pipeline.pack.state import PackState, TakeState, TrackState, rank
from release.origin import Origin
from support.files import audio_files, name_as_text


def survey(pack: Pack, hashes: Hashes | None = None) -> PackState:
    reading = Survey(pack, hashes or Hashes(pack))
    return reading.pack_state(map(reading.track_state, pack.tracks))


class Survey:
    """What is read once for a whole pack. A track can then be read again cheaply, as its results come in.

    Takes that are `arriving` are left out.
    """

    def __init__(self, pack: Pack, hashes: Hashes, arriving: Collection[Path] = ()) -> None:
        self.arriving = set(arriving)
        self.pack, self.hashes, self.ledger = pack, hashes, Ledger(pack)
        self.paths = {
            t.id: [path for path in pack.take_paths(t.id) if path not in arriving] for t in pack.tracks
        }
        hashes.read_ahead(path for paths in self.paths.values() for path in paths)
        self.holdings: Holdings = {track: set(map(hashes.of, paths)) for track, paths in self.paths.items()}
        self.held = set[str | None]().union(*self.holdings.values())
        self.by_name = self.ledger.stored_takes()
        self.by_hash = {take.sha256: take for take in self.by_name.values()}
        self.picks: Picks = read_picks(pack, self._hash_by_name).following(self.holdings)

    def pack_state(self, tracks: Iterable[TrackState]) -> PackState:
        names = tuple(sorted(f"{path.parent.name}/{path.name}" for path in self.arriving))
        return PackState(self.pack, tuple(tracks), self.picks, self.ledger, names, _strays(self.pack))

    def track_state(self, track: Track) -> TrackState:
        choice = in_force(self.picks.chosen, track.id, self.holdings)
        pin = in_force(self.picks.released, track.id, self.holdings)
        state = TrackState(track, (), choice, pin)
        takes = [self._take_state(state, path) for path in self.paths[track.id] if path not in self.arriving]
        lost = tuple(
            name.partition("/")[2]
            for name, take in self.by_name.items()
            if take.track == track.id
            and take.sha256 not in self.held
            and not (self.pack.takes / name).exists()
        )
        pin = replace(pin, let_go=True) if pin and self._is_rejected(track, pin.take_sha256) else pin
        return TrackState(track, tuple(sorted(takes, key=rank)), choice, pin, lost)

    def _take_state(self, state: TrackState, path: Path) -> TakeState:
        track, choice, pin, config = state.track, state.choice, state.pin, self.pack.config
        sha256, files = self.hashes.of(path), LoopFiles(self.pack.loops / track.id, name_as_text(path))
        settings = config.settings_of(track)
        marks = [mark for mark in self.picks.listened if mark.take_sha256 in ("", sha256)]
        steered = choice.cut if choice and choice.take_sha256 == sha256 else None
        if pin and (pin.let_go or pin.take_sha256 != sha256 or steered not in (None, pin.cut)):
            pin = None
        if pin and settings.is_stinger != ("stinger" in pin.pieces):
            pin = None
        heard = next((m.cut for m in marks if m.cut_with == cut_settings(settings)), None)
        fixed_cut = steered or (pin.cut if pin else heard)

        result = load(files.result, TakeResult)
        if result and not (
            result.key == result_key(sha256, settings)
            and (
                result.loop.cut == fixed_cut
                if fixed_cut and result.loop
                else result.was_held == bool(fixed_cut)
            )
            and (not result.loop or self.hashes.of(files.loop) == result.loop_sha256)
        ):
            result = None
        loop_sha256, cut = (result.loop_sha256, result.loop.cut) if result and result.loop else ("", None)
        voice = load(files.voice, VoiceResult)
        is_current = voice and (voice.loop_sha256, voice.voice_version, voice.parts) == (
            loop_sha256,
            VOICE_VERSION,
            settings.parts,
        )
        stored, tagged = self.by_hash.get(sha256 or ""), result.origin if result else Origin()
        return TakeState(
            path,
            sha256,
            stored.origin.with_tags(tagged) if stored else tagged,
            files,
            result,
            voice.check if voice and is_current else None,
            part_voice=voice.in_parts if voice and is_current else None,
            voices_allowed=track.allow_voices,
            listened=next((m for m in marks if cut and m.is_of(loop_sha256, sha256, cut)), None),
            pin=pin,
            fixed_cut=fixed_cut,
            own_limits=config.own_limits,
            rejected=self._is_rejected(track, sha256),
            generated=stored is not None,
            stale=bool(stored and self._is_stale(stored, track)),
            damaged=stored is None and f"{track.id}/{path.name}" in self.by_name,
        )

    def _is_rejected(self, track: Track, sha256: str | None) -> bool:
        return any((r.track, r.take_sha256) == (track.id, sha256) for r in self.picks.rejected)

    def _is_stale(self, take: StoredTake, track: Track) -> bool:
        """A take that was borrowed from another track never answered this one's prompt."""
        is_own = take.track == track.id or take.track not in self.holdings
        return is_own and take.idea_fingerprint != track.idea.fingerprint

    def _hash_by_name(self, track_id: str, name: str) -> str:
        if stored := self.by_name.get(f"{track_id}/{name}"):
            return stored.sha256
        named = (self.hashes.of(path) for path in self.paths.get(track_id, ()) if name_as_text(path) == name)
        return next(named, None) or ""


def _strays(pack: Pack) -> tuple[str, ...]:
    if not pack.takes.is_dir():
        return ()
    owned = [pack.takes_of(track.id) for track in pack.tracks]
    folders = [path for path in sorted(pack.takes.iterdir()) if path.is_dir() and path not in owned]
    unowned = [path for path in folders if not any(o.exists() and o.samefile(path) for o in owned)]
    return (
        *(path.name for path in audio_files(pack.takes)),
        *(f"{path.name}/" for path in unowned if audio_files(path)),
    )
