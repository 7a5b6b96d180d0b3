"""Where the commands that have no pack write their files: never over anyone else's."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from audio.containers.label import Tags, one_line
from delivery.engines.godot_import import is_untouched
from pipeline.files.sources import expand, size_of
from pipeline.pack.stems import STEMS_SUFFIX
from pipeline.pack.take_tags import origin_comment
from support.errors import LoopkilnError
from support.files import name_as_text, sha256_of

# No file within the limit on samples is larger, so such a file is refused without being hashed.
LARGEST_TAKE_BYTES = 2 << 30
# Follows the mark in a stem, whose name alone does not show which take's it is.
STEM_MARK = " stem"


@dataclass(frozen=True)
class Target:
    """A take, and where its outputs go.

    `mark` is the outputs' software tag. It names the take, so that only the same take replaces them.
    """

    take: Path
    folder: Path
    stem: str
    mark: str

    def output(self, ending: str) -> Path:
        """Gives the path of the output whose name ends so."""
        return self.folder / f"{self.stem}{ending}"


def mirrored(paths: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Gives each take its folder under `out`: a subfolder of takes gives a subfolder of outputs."""
    if out.exists() and not out.is_dir():
        raise LoopkilnError(f"{out} is a file, but --out takes a folder")
    roots, folders = [path for path in paths if path.is_dir()], {}
    for take in expand(paths, leave_out=out):
        if take.parent.suffix == STEMS_SUFFIX and not {take, take.parent} & {*paths}:
            continue
        root = next((root for root in roots if take.is_relative_to(root)), None)
        folders[take] = out / take.parent.relative_to(root) if root else out
    return folders


def plan_targets(
    folders: dict[Path, Path], command: str | None, endings: Callable[[Path], list[str]], *, force: bool
) -> list[Target]:
    """Names the outputs after their takes, with _2, _3 and so on where a name is not free.

    With no `command` they get no mark, so no take is read. `endings` are those of a take's outputs.
    Even `force` replaces no take, and nothing that the same run writes.
    """
    with ThreadPoolExecutor() as threads:
        marks = dict(zip(folders, threads.map(partial(_mark, command), folders), strict=True))
    # Where the outputs go beside their takes, an earlier run's are among the files that were found.
    beside = (take for take, folder in folders.items() if command and folded(take.parent) == folded(folder))
    own = {take for take in beside if software_of(take).removesuffix(STEM_MARK) in marks.values()}
    takes = {take: folder for take, folder in folders.items() if take not in own}
    claimed, targets = set(map(folded, takes)), []
    for take, folder in takes.items():
        mark = marks[take]
        for number in itertools.count(1):
            target = Target(take, folder, f"{take.stem}{f'_{number}' if number > 1 else ''}", mark)
            outputs = list(map(target.output, endings(take)))
            if all(folded(path) not in claimed and (force or _is_free(path, mark)) for path in outputs):
                break
        claimed.update(map(folded, outputs))
        targets.append(target)
    return targets


def largest_first(targets: Sequence[Target]) -> list[Target]:
    """Orders the work so that the cores finish together."""
    return sorted(targets, key=lambda target: -size_of(target.take))


def single_output(take: Path, output: Path, command: str, *, force: bool) -> str:
    """Refuses a name that is not free, and gives the software tag for the file."""
    if folded(take) == folded(output):
        raise LoopkilnError(f"{output} is the file to be read, so it cannot be written")
    if not (_is_free(output, mark := _mark(command, take)) or force):
        raise LoopkilnError(f"{output} is another file; --force replaces it")
    return mark


def tags_for(take: Path, found: Mapping[str, str], mark: str) -> Tags:
    """Gives the tags of a file that is made from a take: the take's own credits, and its origin."""
    title, artist, notice = (one_line(found.get(name, "")) for name in ("title", "artist", "copyright"))
    licence = one_line(found.get("license") or found.get("licence", ""))
    return Tags(title or Path(name_as_text(take)).stem, artist, licence, mark, notice, origin_comment(found))


def sidecar_of(output: Path) -> Path:
    """Gives the path of the file in which Godot keeps its settings for an audio file."""
    return output.with_name(f"{output.name}.import")


def folded(path: Path) -> str:
    """Spells a path so that names which are one file on Windows and macOS are equal."""
    return unicodedata.normalize("NFC", str(path.resolve())).casefold()


def software_of(path: Path) -> str:
    """Reads the software tag from a file's header. It is empty for a file that has none, or is not audio."""
    import soundfile

    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
            return str(file.software).partition(" (libsndfile")[0]
    except (OSError, soundfile.SoundFileError):
        return ""


def _mark(command: str | None, take: Path) -> str:
    return f"loopkiln {command} {_fingerprint(take)}" if command else ""


def _fingerprint(take: Path) -> str:
    try:
        return sha256_of(take)[:16] if take.is_file() and take.stat().st_size < LARGEST_TAKE_BYTES else ""
    except OSError:
        return ""


def _is_free(output: Path, mark: str) -> bool:
    sidecar = sidecar_of(output)
    if not os.path.lexists(output):
        return not (output.suffix == ".ogg" and os.path.lexists(sidecar))
    if software_of(output).removesuffix(STEM_MARK) != mark:
        return False
    return output.suffix != ".ogg" or not sidecar.exists() or is_untouched(sidecar.read_bytes())
