"""The `listing` stage: rewrites the files beside a version's zips, and never over the seller's edits."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeline.pack.folder import Pack
from pipeline.publish.audit import verify_release
from pipeline.publish.previews import make_previews
from pipeline.publish.seller import listen_url, read_about
from pipeline.runtime.workers import Workers
from release.assembly.version import side_files, with_licence_text, workshop
from release.bundle import Bundle
from release.facts import filled_in
from release.manifest import FORMAT, MANIFEST_NAME, Manifest, StoredFile
from release.pages.documents import listing_documents
from release.previews.layout import PREVIEW_NAMES, VIDEO_NAME
from release.verification.audit import Audit
from release.versions import version_folders
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import encode_stored


class Upkeep(NamedTuple):
    """A version's manifest after upkeep, the files that were written, and those kept as edited."""

    manifest: Manifest
    written: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()


def rewrite_listing(
    pack: Pack, workers: Workers, *, previews: bool = True, force: bool = False
) -> tuple[Audit, Upkeep]:
    """Returns the faults that remain, and what was written. Nothing is written if a zip fails."""
    if not (versions := version_folders(pack.releases)):
        raise LoopkilnError(f"{pack.root} has no release yet: `loopkiln release` makes one")
    audit = verify_release(folder := versions[max(versions)], workers)
    if not (manifest := audit.manifest).zips:
        raise LoopkilnError(f"{folder / MANIFEST_NAME} is a zip's manifest, not the release's")
    if audit.zip_faults:
        return replace(audit, listing_faults=[]), Upkeep(manifest)
    zips = {name: StoredFile.at(folder / file.name) for name, file in manifest.zips.items()}
    audit = replace(audit, manifest=replace(manifest, zips=zips))
    done = keep_up(pack, audit, workers, previews=previews, force=force)
    # Only the seller's own files can be lost beyond making again.
    lost = {file.name for file in manifest.own_files}.difference(done.written)
    return replace(
        audit, listing_faults=[f for f in audit.listing_faults if f.file in lost], has_unchecked_wording=False
    ), done


def needs_upkeep(pack: Pack, audit: Audit, *, previews: bool) -> bool:
    """Whether a file beside the zips is lost or was never made, or the link has changed."""
    manifest = audit.manifest
    is_missing = any(fault.claim == "missing" for fault in audit.listing_faults)
    is_missing |= previews and VIDEO_NAME not in {file.name for file in manifest.extras}
    # A format 1 folder is left to `listing`, since its texts may have been edited.
    return (is_missing and None not in manifest.texts.values()) or listen_url(
        pack
    ) != manifest.about.listen_url


def keep_up(pack: Pack, audit: Audit, workers: Workers, *, previews: bool, force: bool = False) -> Upkeep:
    """Gives the texts today's words, and makes any missing cover or preview. The zips must be sound."""
    folder, manifest, written, kept = audit.path, audit.manifest, [], []
    # Format 1 did not store its texts, so any of them may have been edited.
    suspect = {f.file for f in audit.listing_faults} | {n for n, text in manifest.texts.items() if not text}

    def offer(name: str, data: bytes) -> bool:
        path = folder / name
        # A run that was killed may have written this very file, and not yet the manifest.
        if name in suspect and not force and path.exists() and path.read_bytes() != data:
            kept.append(name)
            return False
        write_atomically(path, data)
        written.append(name)
        return True

    own_files = _own_files(pack, folder, manifest)
    about = replace(manifest.about, listen_url=listen_url(pack))
    manifest = with_licence_text(replace(manifest, format=FORMAT, about=about), own_files)
    extras = {f.name: f for f in manifest.extras if f.name not in PREVIEW_NAMES or (folder / f.name).exists()}
    intact = extras.keys() - suspect
    due = {name: data for name, data in side_files(manifest, own_files).items() if name not in intact}
    if previews and not intact.issuperset(PREVIEW_NAMES):
        with workshop(pack.releases) as shop:
            made = make_previews(
                manifest, folder, shop, pack.loops, own_files.get(about.cover or ""), workers
            )
            due |= {path.name: path.read_bytes() for path in made}
    extras |= {name: StoredFile.of(name, data) for name, data in due.items() if offer(name, data)}
    manifest = replace(manifest, extras=tuple(extras.values()))
    texts = {
        n: t for n, t in listing_documents(manifest).items() if offer(n, filled_in(t, manifest).encode())
    }
    manifest = replace(manifest, texts=manifest.texts | texts)
    write_atomically(folder / MANIFEST_NAME, encode_stored(manifest))
    return Upkeep(manifest, tuple(written), tuple(kept))


def _own_files(pack: Pack, folder: Path, manifest: Manifest) -> dict[str, bytes]:
    """Reads the seller's licence and cover from the version's folder, or from the pack if it has the same."""
    found: dict[str, bytes] = {}
    for file in manifest.own_files:
        with suppress(LoopkilnError):
            data = Bundle(folder).intact(file) or read_about(pack)[1].get(file.name, b"")
            found |= {file.name: data} if StoredFile.of(file.name, data) == file else {}
    return found
