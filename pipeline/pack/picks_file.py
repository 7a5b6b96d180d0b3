"""Reads and writes picks.json. What it lacks comes back from the releases' manifests."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pipeline.pack.folder import Pack
from pipeline.pack.ledger import StoredTake
from pipeline.pack.old_picks import from_format_1, from_format_2, with_hashes
from pipeline.pack.picks import FORMAT, Picks, TakeHashes
from pipeline.pack.state import PackState
from release.manifest import Manifest
from release.versions import released_manifest, version_folders
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import convert_strictly, decode_stored, encode_stored


def read_picks(pack: Pack, hashes: TakeHashes, generated: Mapping[str, StoredTake]) -> Picks:
    """Reads the decisions in any format, with the pins of any release that is newer than the file.

    `hashes` and the ledger's `generated` takes tell which audio an older format meant.
    """
    picks = Picks()
    if pack.picks.exists():
        readers = {
            1: partial(from_format_1, pack, hashes),
            2: partial(from_format_2, hashes),
            FORMAT: partial(convert_strictly, kind=Picks),
        }
        picks = with_hashes(decode_stored(pack.picks.read_bytes(), pack.picks, readers), hashes, generated)
    for version, folder in version_folders(pack.releases).items():
        # `release` reports a damaged manifest. It need not stop the other commands.
        with suppress(LoopkilnError):
            if version > picks.version and (manifest := released_manifest(folder)):
                picks = picks.with_release(manifest)
    return picks


def write_picks(pack: Pack, picks: Picks) -> None:
    """Stores the decisions, unless there have never been any. The caller holds the pack's lock."""
    data = encode_stored(picks)
    if pack.picks.exists():
        is_due = data != pack.picks.read_bytes()
    else:
        is_due = not all(record.is_blank for record in picks.tracks.values())
    if is_due:
        write_atomically(pack.picks, data)


def record_release(state: PackState, manifest: Manifest | None, left_out: Mapping[str, str]) -> None:
    """Pins the tracks of a new version, if one was made, and notes why any pick was left out, by track id."""
    picks, reasons = state.picks.with_release(manifest) if manifest else state.picks, {}
    for track in state.tracks:
        track_id, take = track.track.id, track.pick
        decisions = picks.of(track_id).decisions
        if take and track_id in left_out:
            reasons[f"{track_id} {take.loop_sha256}"] = left_out[track_id].partition("\n")[0]
        elif take and (pin := decisions.released):
            # A manifest does not name the take's file, which buyers are not told.
            picks = picks.with_decisions(track_id, replace(decisions, released=replace(pin, take=take.name)))
    write_picks(state.pack, replace(picks, left_out=reasons))
