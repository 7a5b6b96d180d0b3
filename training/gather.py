"""Downloads recordings into a work folder, once, and reads them at the detectors' rate."""

import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import av
import numpy as np

from audio.clip import Samples
from checks.voice.pieces import RATE
from training.sources import Recordings

TRACK_SUFFIXES = (".g722", ".mp3", ".ogg", ".opus")
KEPT_ENDINGS = (
    *TRACK_SUFFIXES,
    ".flac",
    ".m4a",
    ".wav",
    ".ark",
    ".onnx",
    ".sf2",
    ".sf3",
    ".tflite",
    "/copyright",
)
MIN_TRACK_BYTES = 300_000

NamedBytes = Iterator[tuple[str, bytes]]


def gathered(work: Path, recordings: Recordings) -> list[Path]:
    """Returns the files of some recordings, which are downloaded and unpacked if need be."""
    repository, _, commit = recordings.place.partition("@")
    folder = work / "downloads" / repository.replace("/", "+")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            files = _on_github(repository, commit, scratch) if commit else _in_debian(repository, scratch)
            for name, content in files:
                path = Path(scratch, "kept", *(part for part in name.split("/") if part != ".."))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            Path(scratch, "kept").rename(folder)
    return sorted(folder.glob(recordings.pattern))


def tracks(work: Path, soundtrack: Recordings) -> list[Path]:
    """Returns the files that can be read, and are large enough to be pieces of music."""
    found = []
    for path in gathered(work, soundtrack):
        if path.suffix in TRACK_SUFFIXES and path.stat().st_size > MIN_TRACK_BYTES:
            with suppress(av.FFmpegError, ValueError):
                read_mono(path, 0.1)
                found.append(path)
    return found


def read_mono(path: Path, most_s: float = 600) -> Samples:
    """Reads the middle `most_s` of a file. Only that much is decoded."""
    with av.open(
        str(path), format="g722" if path.suffix == ".g722" else None, metadata_errors="ignore"
    ) as file:
        if (spare_s := (file.duration or 0) / av.time_base - most_s) > 0:
            file.seek(round(spare_s / 2 * av.time_base))
        resampler = av.AudioResampler("flt", "mono", RATE, frame_size=RATE // 10)
        blocks: list[np.ndarray] = []
        # Some games' Ogg files end in a packet that is no audio.
        with suppress(av.error.ArgumentError):
            for frame in file.decode(audio=0):
                blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]
                if len(blocks) >= 10 * most_s:
                    break
        blocks += [block.to_ndarray()[0] for block in resampler.resample(None)]
    return np.concatenate(blocks)[: round(most_s * RATE)]


def _in_debian(package: str, scratch: str) -> NamedBytes:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    unpack = ["dpkg-deb", "--fsys-tarfile", str(next(Path(scratch).glob("*.deb")))]
    with (
        subprocess.Popen(unpack, stdout=subprocess.PIPE) as process,
        tarfile.open(fileobj=process.stdout, mode="r|", bufsize=1 << 16) as tar,
    ):
        for member in tar:
            if not member.isfile() or not (file := tar.extractfile(member)):
                continue
            if member.name.endswith(KEPT_ENDINGS):
                yield member.name, file.read()
            elif member.name.endswith(".pk3"):
                archive = zipfile.ZipFile(BytesIO(file.read()))
                yield from (
                    (name, archive.read(name)) for name in archive.namelist() if name.endswith(".ogg")
                )


def _on_github(repository: str, commit: str, scratch: str) -> NamedBytes:
    """Yields each distinct file under 4 MiB."""
    url, git = f"https://github.com/{repository}", ["git", "-C", str(Path(scratch, "clone"))]
    subprocess.run(["git", "clone", "-q", "--bare", "--filter=blob:limit=4m", url, git[-1]], check=True)
    listing = ["rev-list", "--objects", "--no-walk", "--missing=allow-any", commit]
    for line in subprocess.check_output([*git, *listing], encoding="utf-8").splitlines():
        blob, _, name = line.partition(" ")
        if name.endswith(KEPT_ENDINGS):
            yield name, subprocess.check_output([*git, "cat-file", "blob", blob])
