"""The `verify` stage: a release's files are measured again, on every core."""

from dataclasses import replace
from pathlib import Path

from pipeline.publish.outcome import refuse_if_stopped
from pipeline.runtime.workers import Elsewhere, Workers
from release.manifest import DRAFT_NAME, MANIFEST_NAME
from release.verification.audit import Audit, audit_release
from release.versions import version_folders
from support.errors import LoopkilnError


def verify_release(path: Path, workers: Workers) -> Audit:
    """Audits and measures a zip or a version. A pack means its latest version, or with none its draft."""
    if not path.exists():
        raise LoopkilnError(f"{path}: no such file or folder")
    if path.is_dir() and not (path / MANIFEST_NAME).exists():
        releases = path / "release" if (path / "release").is_dir() else path
        path = [path, *releases.glob(DRAFT_NAME), *version_folders(releases).values()][-1]
    audit = audit_release(path)
    remeasure = Elsewhere("release.verification.remeasure:remeasure")
    found = [fault for _, faults in workers.map("Measuring", remeasure, audit.audio) for fault in faults]
    refuse_if_stopped(workers)
    return replace(audit, zip_faults=sorted(found, key=lambda f: (f.where, f.file)) + audit.zip_faults)
