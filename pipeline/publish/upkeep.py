"""The `listing` stage: rewrites the files beside a version's zips, and never over the seller's edits."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeline.pack.folder import Pack
from pipeline.publish.audit import verify_release
from pipeline.publish.previews import make_previews
from pipeline.publish.seller import read_about
from pipeline.runtime.workers import Workers
from release.assembly.version import covers, workshop
from release.bundle import Bundle
from release.facts import filled_in
from release.manifest import FORMAT, MANIFEST_NAME, Manifest, StoredFile
from release.pages.documents import listing_documents
from release.previews.layout import PREVIEW_NAMES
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
    # Only the seller's own cover can be lost beyond making again.
    lost = [f for f in audit.listing_faults if f.file == manifest.about.cover and f.file not in done.written]
    return replace(audit, listing_faults=lost, has_unchecked_wording=False), done


def lacks_files(audit: Audit, *, previews: bool) -> bool:
    """Whether a file beside the zips is lost or never made. A format 1 folder is left to `listing`."""
    is_missing = any(fault.claim == "missing" for fault in audit.listing_faults)
    lacks_previews = previews and not {file.name for file in audit.manifest.extras} >= {*PREVIEW_NAMES}
    return (is_missing or lacks_previews) and None not in audit.manifest.texts.values()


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

    extras = {f.name: f for f in manifest.extras if f.name not in PREVIEW_NAMES or (folder / f.name).exists()}
    sound, own_cover = extras.keys() - suspect, _own_cover(pack, folder, manifest)
    media = covers(manifest, own_cover)
    if previews and not sound.issuperset(PREVIEW_NAMES):
        with workshop(pack.releases) as shop:
            media |= {
                p.name: p.read_bytes() for p in make_previews(manifest, shop, own_cover, workers, folder)
            }
    extras |= {n: StoredFile.of(n, data) for n, data in media.items() if n not in sound and offer(n, data)}
    manifest = replace(manifest, format=FORMAT, extras=tuple(extras.values()))
    texts = {
        n: t for n, t in listing_documents(manifest).items() if offer(n, filled_in(t, manifest).encode())
    }
    manifest = replace(manifest, texts=manifest.texts | texts)
    write_atomically(folder / MANIFEST_NAME, encode_stored(manifest))
    return Upkeep(manifest, tuple(written), tuple(kept))


def _own_cover(pack: Pack, folder: Path, manifest: Manifest) -> bytes | None:
    """Reads the seller's cover from the version's folder, or from the pack if that has the same picture."""
    for file in manifest.own_files:
        if file.name == manifest.about.cover:
            with suppress(LoopkilnError):
                data = Bundle(folder).intact(file) or read_about(pack)[1].get(file.name, b"")
                return data if StoredFile.of(file.name, data) == file else None
    return None
