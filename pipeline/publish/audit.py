"""The `verify` and `listing` stages: a release's files are measured again, on every core."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.pack.folder import Pack
from pipeline.runtime.workers import Workers
from release.manifest import MANIFEST_NAME, StoredFile
from release.remeasure import remeasure
from release.verify import Audit, audit_release
from release.versions import version_folders
from support.errors import LoopkilnError

if TYPE_CHECKING:
    from pipeline.publish.upkeep import Upkeep


def verify_release(path: Path, workers: Workers) -> Audit:
    """A pack, or its release/ folder, stands for its latest version."""
    if not path.exists():
        raise LoopkilnError(f"{path}: no such file or folder")
    if path.is_dir() and not (path / MANIFEST_NAME).exists():
        versions = version_folders(path / "release") or version_folders(path)
        path = versions[max(versions)] if versions else path
    audit = audit_release(path)
    found = [faults for _, faults in workers.map("Measuring", remeasure, audit.audio)]
    if len(found) < len(audit.audio):
        raise LoopkilnError(f"stopped before every file was measured: {workers.stop.reason}")
    in_audio = sorted((fault for faults in found for fault in faults), key=lambda f: (f.where, f.file))
    return replace(audit, zip_faults=in_audio + audit.zip_faults)


def rewrite_listing(
    pack: Pack, workers: Workers, *, previews: bool = True, force: bool = False
) -> tuple[Audit, "Upkeep | None"]:
    """Writes nothing unless the zips bear out the manifest. The zips themselves are never touched."""
    from pipeline.publish.upkeep import keep_up

    if not (versions := version_folders(pack.releases)):
        raise LoopkilnError(f"{pack.root} has no release yet: `loopkiln release` makes one")
    audit = verify_release(folder := versions[max(versions)], workers)
    if not (manifest := audit.manifest).zips:
        raise LoopkilnError(f"{folder / MANIFEST_NAME} is a zip's manifest, not the release's")
    if audit.zip_faults:
        return replace(audit, listing_faults=[]), None
    zips = {name: StoredFile.at(folder / file.name) for name, file in manifest.zips.items()}
    audit = replace(audit, manifest=replace(manifest, zips=zips))
    done = keep_up(pack, audit, workers, previews=previews, force=force)
    # Only the seller's own cover can be lost beyond making again.
    lost = [
        f for f in audit.listing_faults if f.file == manifest.about.cover and not (folder / f.file).exists()
    ]
    return replace(audit, manifest=done.manifest, listing_faults=lost, has_unchecked_wording=False), done
