"""Reads a pack's state from disk. It writes nothing, so it is safe during a run."""

from collections.abc import Collection, Iterable
from pathlib import Path

from checks.voice.version import VOICE_VERSION
from delivery.roles import STINGER
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.ledger import Ledger, StoredTake
from pipeline.pack.picks import Decisions
from pipeline.pack.picks_file import read_picks
from pipeline.pack.results import LoopFiles, TakeResult, VoiceResult, cut_settings, load, result_key
from pipeline.pack.settings.config import Track
from pipeline.pack.state import PackState, TakeState, TrackState, rank
from pipeline.pack.stems import stems_of
from release.origin import Origin
from support.files import audio_files, name_as_text


def survey(pack: Pack, hashes: Hashes | None = None) -> PackState:
    """Reads the whole pack. `hashes` spares a caller that has them from hashing files again."""
    reading = Survey(pack, hashes or Hashes(pack))
    return reading.pack_state(map(reading.track_state, pack.tracks))


class Survey:
    """A reading of what a pack's tracks share. A track can then be read cheaply, as its results come in.

    Takes that are `arriving` are left out.
    """

    def __init__(self, pack: Pack, hashes: Hashes, arriving: Collection[Path] = ()) -> None:
        self.arriving = set(arriving)
        self.pack, self.hashes, self.ledger = pack, hashes, Ledger(pack)
        self.paths = {
            t.id: [path for path in pack.take_paths(t.id) if path not in arriving] for t in pack.tracks
        }
        hashes.read_ahead(path for paths in self.paths.values() for path in paths)
        self.by_name = self.ledger.stored_takes()
        self.by_hash = {take.sha256: take for take in self.by_name.values()}
        found = {
            track_id: {name_as_text(path): sha256 for path in paths if (sha256 := hashes.of(path))}
            for track_id, paths in self.paths.items()
        }
        self.on_disk = {sha256 for takes in found.values() for sha256 in takes.values()}
        titles = {track.id: track.title for track in pack.tracks}
        self.picks = read_picks(pack, found, self.by_name).following(titles, found)

    def pack_state(self, tracks: Iterable[TrackState]) -> PackState:
        """Puts the tracks' states together as the pack's."""
        names = tuple(sorted(f"{path.parent.name}/{path.name}" for path in self.arriving))
        return PackState(self.pack, tuple(tracks), self.picks, self.ledger, names, _strays(self.pack))

    def track_state(self, track: Track) -> TrackState:
        """Reads one track's stored results, as they are now."""
        decisions = self.picks.of(track.id).decisions
        matched = self.track_state(self.pack.track(track.match)).pick if track.match else None
        paths = (path for path in self.paths[track.id] if path not in self.arriving)
        takes = sorted((self._take_state(track, decisions, path, matched) for path in paths), key=rank)
        lost = tuple(
            name.partition("/")[2]
            for name, take in self.by_name.items()
            if take.track == track.id
            and take.sha256 not in self.on_disk
            and not (self.pack.takes / name).exists()
        )
        return TrackState(track, tuple(takes), decisions, lost)

    def _take_state(
        self, track: Track, decisions: Decisions, path: Path, matched: TakeState | None
    ) -> TakeState:
        pin, config = decisions.released, self.pack.config
        sha256, files = self.hashes.of(path), LoopFiles(self.pack.loops / track.id, name_as_text(path))
        settings = config.settings_of(track)
        marks = [mark for mark in decisions.listened if mark.take_sha256 in ("", sha256)]
        steered = decisions.steered.get(sha256 or "")
        if pin and (pin.let_go or pin.take_sha256 != sha256 or steered not in (None, pin.cut)):
            pin = None
        if pin and settings.is_stinger != (STINGER in pin.pieces):
            pin = None
        approved = next((m.cut for m in marks if m.cut_with == cut_settings(settings)), None)
        fixed_cut = steered or (pin.cut if pin else approved)

        stems = {name: self.hashes.of(stem) or "" for name, stem in stems_of(path).items()}
        key = result_key(settings, sha256, stems, matched.loop_sha256 if matched and track.is_stinger else "")
        result = load(files.result, TakeResult)
        if result and not (
            result.key == key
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
            steered=steered is not None,
            rejected=decisions.rejects(sha256),
            generated=stored is not None,
            stems=stems,
            key=key,
            matched=matched,
            stale=bool(stored and self._is_stale(stored, track)),
            damaged=stored is None and f"{track.id}/{path.name}" in self.by_name,
        )

    def _is_stale(self, take: StoredTake, track: Track) -> bool:
        """Whether the track's prompt has changed. A take borrowed from another track never answered it."""
        is_own = take.track == track.id or take.track not in self.paths
        return is_own and take.idea_fingerprint != track.idea.fingerprint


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
