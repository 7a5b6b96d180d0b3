"""Compares a zip or folder with its manifest: which files there are, their hashes, and every word of text.

Nothing is unpacked to disk. What the audio itself must bear out is in `remeasure`.
"""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from release.bundle import MAX_AUDIO_BYTES, Bundle, UnreadableError
from release.facts import filled_in
from release.manifest import MANIFEST_NAME, AudioFile, Manifest, ReleasedTrack, StoredFile
from release.versions import decode_manifest
from support.files import sha256_of
from support.stored import encode_stored

MOST_LINES_SHOWN = 5
LONGEST_QUOTE = 160


@dataclass(frozen=True)
class BrokenClaim:
    """A fault in a release. `claim` names what is untrue, such as `sha256`, `loudness` or `text`."""

    where: str
    file: str
    claim: str
    detail: str

    def __str__(self) -> str:
        return f"{self.where}: {self.file}: {self.detail} ({self.claim})"


@dataclass(frozen=True)
class AudioClaim:
    """One file that is there to be measured, and all that is said of it."""

    bundle: Bundle
    track: ReleasedTrack
    file: AudioFile
    own_limits: dict[str, float]


@dataclass(frozen=True)
class Audit:
    """What was found in a release. `listing_faults` lie beside the zips, and `listing` would mend them."""

    path: Path
    manifest: Manifest
    zip_faults: list[BrokenClaim]
    audio: list[AudioClaim]
    has_unchecked_wording: bool
    listing_faults: list[BrokenClaim] = field(default_factory=list)

    @property
    def faults(self) -> list[BrokenClaim]:
        """Every fault, those in the zips first."""
        return self.zip_faults + self.listing_faults


def audit_release(path: Path) -> Audit:
    """Audits a version's folder, one of its zips, or such a zip unpacked."""
    bundle = Bundle.around_manifest(path)
    manifest = decode_manifest(bundle.read(MANIFEST_NAME), f"{MANIFEST_NAME} in {path}")
    unchecked = None in manifest.texts.values()
    if not manifest.zips:
        present = bundle.names()
        audio = [
            AudioClaim(bundle, track, file, manifest.own_limits)
            for track in manifest.tracks
            for file in track.files
            if file.name in present
        ]
        return Audit(path, manifest, list(_compare(bundle, manifest, manifest.files)), audio, unchecked)
    if not path.is_dir():
        raise UnreadableError(f"{path} holds a whole release folder: unpack it, and verify the folder")
    listing_faults, faults, audio = list(_compare(bundle, manifest)), [], []
    for format, file in manifest.zips.items():
        try:
            inner = audit_release(path / bundle.prefix / file.name)
        except UnreadableError as error:
            faults.append(BrokenClaim(path.name, file.name, "zip", str(error)))
            continue
        # Zipped again, it has another hash and size, and that is no fault.
        if (size := inner.path.stat().st_size) != file.size_bytes and sha256_of(inner.path) == file.sha256:
            listing_faults.append(BrokenClaim(path.name, file.name, "size", f"it has {size} bytes"))
        own = inner.manifest.for_zip(inner.manifest.formats[0])
        found, wanted = (encode_stored(one).decode() for one in (own, manifest.for_zip(format)))
        faults += _text_faults(file.name, MANIFEST_NAME, found, wanted, "the release's manifest")
        faults += inner.faults
        audio += inner.audio
        unchecked |= inner.has_unchecked_wording
    return Audit(path, manifest, faults, audio, unchecked, listing_faults)


def _compare(bundle: Bundle, manifest: Manifest, audio: Sequence[StoredFile] = ()) -> Iterator[BrokenClaim]:
    where, present, files = bundle.path.name, bundle.names(), [*audio, *manifest.extras]
    wanted = [*(file.name for file in files), *manifest.texts]
    known = {MANIFEST_NAME, *wanted, *(file.name for file in manifest.zips.values())}
    yield from (
        BrokenClaim(where, name, "missing", "it is missing") for name in wanted if name not in present
    )
    for name, times in present.items():
        if name not in known or times > 1:
            detail = f"it is there {times} times" if times > 1 else "the manifest does not list it"
            yield BrokenClaim(where, name, "added", detail)
    if len(set(wanted)) < len(wanted):
        yield BrokenClaim(where, MANIFEST_NAME, "count", "it lists one file twice")
    by_name, by_hash = {file.name: file for file in files}, {file.sha256: file.name for file in files}
    for name in filter(present.__contains__, dict.fromkeys(wanted)):
        try:
            if text := manifest.texts.get(name):
                found = bundle.read(name).decode("utf-8-sig", "replace")
                yield from _text_faults(where, name, found, filled_in(text, manifest), "the manifest")
            elif file := by_name.get(name):
                actual = StoredFile.of(name, bundle.read(name, MAX_AUDIO_BYTES))
                if (actual.sha256, actual.size_bytes) != (file.sha256, file.size_bytes):
                    twin = by_hash.get(actual.sha256, name)
                    detail = (
                        f"it is really {twin}" if twin != name else "its hash or size is not the manifest's"
                    )
                    yield BrokenClaim(where, name, "sha256", detail)
        except UnreadableError as error:
            yield BrokenClaim(where, name, "unreadable", str(error))
        except ValueError as error:
            yield BrokenClaim(where, name, "text", str(error))


def _text_faults(where: str, name: str, found: str, wanted: str, authority: str) -> Iterator[BrokenClaim]:
    """Names the lines that differ. Line ends are not compared, since version control changes them."""
    true_lines = wanted.removeprefix("\ufeff").splitlines()
    # Matching lines up is quadratic, so a flood of them is cut short.
    lines = found.splitlines()[: len(true_lines) + 100]
    if lines == true_lines:
        return
    edits = [
        edit for edit in difflib.SequenceMatcher(None, lines, true_lines).get_opcodes() if edit[0] != "equal"
    ]
    for _, first, last, true_first, true_last in edits[:MOST_LINES_SHOWN]:
        parts = (lines[first:last], true_lines[true_first:true_last])
        said, true = (" ".join(" ".join(part).split())[:LONGEST_QUOTE] for part in parts)
        yield BrokenClaim(
            where, name, "text", f'line {first + 1} says "{said}", but {authority} gives "{true}"'
        )
