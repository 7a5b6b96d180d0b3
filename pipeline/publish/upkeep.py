"""Writes the files beside a version's zips again, and never over what the seller has changed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.pack.folder import Pack
from pipeline.publish.previews import make_previews
from pipeline.publish.seller import read_about
from pipeline.runtime.workers import Workers
from release.assemble import COVER_NAME, drawn_cover, workshop
from release.bundle import Bundle
from release.facts import filled_in
from release.manifest import FORMAT, MANIFEST_NAME, Manifest, StoredFile
from release.pages.documents import listing_documents
from release.previews.layout import PREVIEW_NAMES
from release.verify import Audit
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import encode_stored


@dataclass(frozen=True)
class Upkeep:
    """Files by name. `edited` and `untold` ones were kept: of the latter, format 1 cannot tell an edit."""

    manifest: Manifest
    written: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    untold: tuple[str, ...] = ()


def lacks_files(audit: Audit, *, previews: bool) -> bool:
    held = {file.name for file in audit.manifest.extras}
    is_missing = any(fault.claim == "missing" for fault in audit.listing_faults)
    return is_missing or (previews and not held.issuperset(PREVIEW_NAMES))


def edited_texts(folder: Path, manifest: Manifest) -> list[str]:
    return [
        name
        for name, text in manifest.texts.items()
        if text
        and (path := folder / name).is_file()
        and path.read_text("utf-8-sig", "replace").splitlines() != filled_in(text, manifest).splitlines()
    ]


def keep_up(pack: Pack, audit: Audit, workers: Workers, *, previews: bool, force: bool = False) -> Upkeep:
    """The texts get today's words, and a missing cover or preview is made. The zips must be sound."""
    folder, manifest = audit.path, audit.manifest
    changed = {fault.file for fault in audit.listing_faults if fault.claim != "missing"}
    untold = {name for name, text in manifest.texts.items() if text is None}
    written, kept = [], []

    def offer(name: str, data: bytes) -> bool:
        path = folder / name
        # A run that was killed may have written this very file, and not yet the manifest.
        if name in changed | untold and not force and path.exists() and path.read_bytes() != data:
            kept.append(name)
            return False
        write_atomically(path, data)
        written.append(name)
        return True

    def is_due(name: str) -> bool:
        return not (name in extras and (folder / name).exists()) or (force and name in changed)

    extras = {file.name: file for file in manifest.extras}
    own_cover, cover_name = _own_cover(pack, folder, manifest), manifest.about.cover or COVER_NAME
    if is_due(cover_name) and (picture := own_cover if manifest.about.cover else drawn_cover(manifest)):
        extras |= {cover_name: StoredFile.of(cover_name, picture)} if offer(cover_name, picture) else {}
    if previews and any(map(is_due, PREVIEW_NAMES)):
        with workshop(pack.releases) as shop:
            if not (paths := make_previews(manifest, shop, own_cover, workers, folder)):
                raise LoopkilnError(f"stopped before the previews were made: {workers.stop.reason}")
            for path in paths:
                if is_due(path.name) and offer(path.name, path.read_bytes()):
                    extras[path.name] = StoredFile.at(path)
    held = tuple(
        file for name, file in extras.items() if name not in PREVIEW_NAMES or (folder / name).exists()
    )
    manifest = replace(manifest, format=FORMAT, extras=held)
    texts = {
        n: text
        for n, text in listing_documents(manifest).items()
        if offer(n, filled_in(text, manifest).encode())
    }
    manifest = replace(manifest, texts=manifest.texts | texts)
    write_atomically(folder / MANIFEST_NAME, encode_stored(manifest))
    edited = sorted(({*kept} | (changed & extras.keys())) - {*written} - untold)
    return Upkeep(manifest, tuple(written), tuple(edited), tuple(name for name in kept if name in untold))


def _own_cover(pack: Pack, folder: Path, manifest: Manifest) -> bytes | None:
    """From the version's folder, or from the pack while that still holds the same picture."""
    for file in manifest.own_files:
        if file.name == manifest.about.cover:
            with suppress(LoopkilnError):
                data = Bundle(folder).intact(file) or read_about(pack)[1].get(file.name, b"")
                return data if StoredFile.of(file.name, data) == file else None
    return None
