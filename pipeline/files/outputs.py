"""Where the commands that have no pack write their files: never over anyone else's."""

import itertools
import os
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from delivery.engines.godot import is_untouched
from pipeline.files.sources import expand, size_of
from support.errors import LoopkilnError
from support.files import sha256_of

# No file within the limit on samples is larger, so such a file is refused without being hashed.
LARGEST_TAKE_BYTES = 2 << 30


@dataclass(frozen=True)
class Target:
    """`mark` is the outputs' software tag. It names the take, so only the same take replaces them."""

    take: Path
    folder: Path
    stem: str
    mark: str

    def output(self, ending: str) -> Path:
        return self.folder / f"{self.stem}{ending}"


def mirrored(paths: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Each take, and its folder under `out`: a subfolder of takes gives a subfolder of outputs."""
    if out.exists() and not out.is_dir():
        raise LoopkilnError(f"{out} is a file, but --out takes a folder")
    roots, folders = [path for path in paths if path.is_dir()], {}
    for take in expand(paths, leave_out=out):
        root = next((root for root in roots if take.is_relative_to(root)), None)
        folders[take] = out / take.parent.relative_to(root) if root else out
    return folders


def plan_targets(
    folders: dict[Path, Path], command: str | None, endings: Sequence[str] | None, *, force: bool
) -> list[Target]:
    """Outputs are named after their take, with _2, _3 and so on where a name is not free.

    With no `command` they get no mark, so no take is read. With no `endings` each keeps its take's suffix.
    Even `force` replaces no take, and nothing that the same run writes.
    """
    claimed = set(map(folded, folders))
    targets = []
    with ThreadPoolExecutor() as threads:
        marks = list(threads.map(partial(_mark, command), folders)) if command else [""] * len(folders)
    for (take, folder), mark in zip(folders.items(), marks, strict=True):
        for number in itertools.count(1):
            target = Target(take, folder, f"{take.stem}{f'_{number}' if number > 1 else ''}", mark)
            outputs = list(map(target.output, endings or [take.suffix]))
            if all(folded(path) not in claimed and (force or _is_free(path, mark)) for path in outputs):
                break
        claimed.update(map(folded, outputs))
        targets.append(target)
    return targets


def largest_first(targets: Sequence[Target]) -> list[Target]:
    return sorted(targets, key=lambda target: -size_of(target.take))


def single_output(take: Path, output: Path, command: str, *, force: bool) -> str:
    """Refuses a name that is not free, and gives the software tag for the file."""
    if folded(take) == folded(output):
        raise LoopkilnError(f"{output} is the file to be read, so it cannot be written")
    if not (_is_free(output, mark := _mark(command, take)) or force):
        raise LoopkilnError(f"{output} is another file; --force replaces it")
    return mark


def sidecar_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.import")


def folded(path: Path) -> str:
    """Names that differ only in case or Unicode form are one file on Windows and macOS."""
    return unicodedata.normalize("NFC", str(path.resolve())).casefold()


def software_of(path: Path) -> str:
    """The software tag, from the file's header alone. Empty for a file that has none, or is not audio."""
    import soundfile

    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
            return str(file.software).partition(" (libsndfile")[0]
    except (OSError, soundfile.SoundFileError):
        return ""


def _mark(command: str, take: Path) -> str:
    return f"loopkiln {command} {_fingerprint(take)}"


def _fingerprint(take: Path) -> str:
    try:
        return sha256_of(take)[:16] if take.is_file() and take.stat().st_size < LARGEST_TAKE_BYTES else ""
    except OSError:
        return ""


def _is_free(output: Path, mark: str) -> bool:
    sidecar = sidecar_of(output)
    if not os.path.lexists(output):
        return not (output.suffix == ".ogg" and os.path.lexists(sidecar))
    if software_of(output) != mark:
        return False
    return output.suffix != ".ogg" or not sidecar.exists() or is_untouched(sidecar.read_bytes())
