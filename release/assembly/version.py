"""Builds a version's folder from finished tracks. It appears whole or not at all."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from release.bundle import write_zip
from release.facts import filled_in
from release.manifest import FORMAT, MANIFEST_NAME, Manifest, StoredFile
from release.names import slug
from release.pages.documents import listing_documents, zip_documents
from release.verification.audit import audit_release
from support.errors import LoopkilnError
from support.files import write_atomically
from support.stored import encode_stored

WORKSHOP_NAME = ".loopkiln-building"
COVER_NAME = "cover.png"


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

    `own_files` are the seller's licence and cover, by name.
    """
    folder = shop / "version"
    folder.mkdir()

    def zipped(format: str) -> StoredFile:
        path = folder / f"{slug(manifest.about.title, 'loops')}_v{manifest.version}_{format}.zip"
        write_zip(path, _members(manifest.for_zip(format), shop, own_files))
        return StoredFile.at(path)

    # Hashing and writing let other threads run.
    with ThreadPoolExecutor() as threads:
        zipping = threads.map(zipped, manifest.formats)
        for name, picture in (
            pictures := covers(manifest, own_files.get(manifest.about.cover or ""))
        ).items():
            write_atomically(folder / name, picture)
        paths = [*(folder / name for name in pictures), *(p.rename(folder / p.name) for p in previews)]
        extras = tuple(map(StoredFile.at, paths))
        zips = dict(zip(manifest.formats, zipping, strict=True))
    manifest = replace(manifest, format=FORMAT, zips=zips, extras=extras)
    manifest = replace(manifest, texts=dict(listing_documents(manifest)))
    for name, data in _documents(manifest):
        write_atomically(folder / name, data)
    # These very bytes have just been measured, so their hashes stand for measuring them again.
    if faults := audit_release(folder).faults:
        raise LoopkilnError(f"the release does not verify, so it was not kept: {faults[0]}")
    folder.rename(shop.parent / f"v{manifest.version}")
    return manifest


def covers(manifest: Manifest, own_cover: bytes | None) -> dict[str, bytes]:
    """Returns the cover by its file name, or nothing if the seller's own is lost."""
    if manifest.about.cover:
        return {manifest.about.cover: own_cover} if own_cover else {}
    # Pillow and numpy cost 0.15 s, which a `release` with nothing changed would pay too.
    from release.artwork.cover import draw_cover

    return {COVER_NAME: draw_cover(manifest)}


def _documents(manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    yield from ((name, filled_in(text, manifest).encode()) for name, text in manifest.texts.items() if text)
    yield MANIFEST_NAME, encode_stored(manifest)


def _members(manifest: Manifest, shop: Path, own_files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    yield from _documents(replace(manifest, texts=dict(zip_documents(manifest))))
    yield from ((file.name, own_files[file.name]) for file in manifest.extras)
    for file in manifest.files:
        yield file.name, (shop / file.name).read_bytes()
        (shop / file.name).unlink()
