"""Builds a version's folder from finished tracks. It appears whole or not at all."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from release.bundle import write_zip
from release.facts import filled_in
from release.manifest import DRAFT_NAME, FORMAT, MANIFEST_NAME, Manifest, StoredFile
from release.names import slug
from release.pages.documents import listing_documents, zip_documents
from release.verification.audit import audit_release
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import encode_stored

WORKSHOP_NAME = ".loopkiln-building"
COVER_NAME = "cover.png"
MAX_LICENCE_SHOWN_BYTES = 20_000


@contextmanager
def workshop(releases: Path) -> Iterator[Path]:
    """Yields an empty folder beside the versions, so that one rename publishes. It is removed after."""
    folder, is_first = releases / WORKSHOP_NAME, not releases.exists()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if is_first and not any(releases.iterdir()):
            releases.rmdir()


def assemble(
    manifest: Manifest, shop: Path, own_files: Mapping[str, bytes], previews: Sequence[Path] = ()
) -> Manifest:
    """Makes the version's folder from the tracks' files in `shop`, and returns its manifest.

    `own_files` are the seller's licence and cover, by name. A draft replaces the one before.
    """
    folder, extras = shop / "version", []
    folder.mkdir()

    def zipped(format: str) -> StoredFile:
        path = folder / f"{slug(manifest.about.title, 'loops')}_{manifest.folder_name}_{format}.zip"
        write_zip(path, _members(manifest.for_zip(format), shop, own_files))
        return StoredFile.at(path)

    # Hashing and writing let other threads run.
    with ThreadPoolExecutor() as threads:
        zipping = threads.map(zipped, manifest.formats)
        for name, data in side_files(manifest, own_files).items():
            write_atomically(folder / name, data)
            extras.append(StoredFile.of(name, data))
        extras += [StoredFile.at(path.rename(folder / path.name)) for path in previews]
        zips = dict(zip(manifest.formats, zipping, strict=True))
    manifest = replace(manifest, format=FORMAT, zips=zips, extras=tuple(extras))
    manifest = replace(manifest, texts=dict(listing_documents(manifest)))
    for name, data in _documents(manifest):
        write_atomically(folder / name, data)
    # These very bytes have just been measured, so their hashes stand for measuring them again.
    if faults := audit_release(folder).faults:
        raise LoopkilnError(f"the release does not verify, so it was not kept: {faults[0]}")
    if manifest.is_draft and (old := shop.parent / DRAFT_NAME).exists():
        old.rename(shop / "replaced")
    folder.rename(shop.parent / manifest.folder_name)
    return manifest


def side_files(manifest: Manifest, own_files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the seller's own files, and a drawn cover unless one of them is the cover."""
    if manifest.about.cover:
        return dict(own_files)
    # Pillow and numpy cost 0.15 s, which a `release` with nothing changed would pay too.
    from release.artwork.cover import draw_cover

    return {COVER_NAME: draw_cover(manifest), **own_files}


def with_licence_text(manifest: Manifest, own_files: Mapping[str, bytes]) -> Manifest:
    """Adds the words of the seller's own licence file, if it is short, plain UTF-8 text."""
    name = manifest.about.license_file or ""
    if name.endswith((".txt", ".md")) and 0 < len(own_files.get(name, b"")) <= MAX_LICENCE_SHOWN_BYTES:
        with suppress(UnicodeDecodeError):
            return replace(manifest, licence_text=own_files[name].decode("utf-8-sig"))
    return manifest


def _documents(manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    yield from ((name, filled_in(text, manifest).encode()) for name, text in manifest.texts.items() if text)
    yield MANIFEST_NAME, encode_stored(manifest)


def _members(manifest: Manifest, shop: Path, own_files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    yield from _documents(replace(manifest, texts=dict(zip_documents(manifest))))
    yield from ((file.name, own_files[file.name]) for file in manifest.extras)
    for file in manifest.files:
        yield file.name, (shop / file.name).read_bytes()
        (shop / file.name).unlink()
