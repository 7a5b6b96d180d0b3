"""Which sets of audio the benchmarks have at hand: `python -m bench.audio_sets [SET...]`.

A set is one folder. The real takes are other people's, so they are used only if they lie in SHARED/takes
just as sources.csv lists them. The other sets are made once from Debian's packages, in the user's cache.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from support.files import sha256_of

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = Path("../shared")
SOURCES, HUMAN_POINTS = CHECKOUT / "bench/sources.csv", CHECKOUT / "bench/human_points.jsonl"
ACE_STEP_PROMPTED = CHECKOUT / "bench/ace_step_prompted.json"
REAL_SETS = ("ace_step", "game_loops", "instrumental", "sung", "voices")
# The seed of the set that the published figures come from.
KNOWN_BEATS_SEED = "1"
LOOP_PACKAGES = ("torus-trooper-data", "tumiki-fighters-data", "noiz2sa-data", "mu-cade-data")
SMALLEST_MUSIC_BYTES = 300_000


class NotAtHandError(Exception):
    """Something that a measurement needs cannot be had. The message says why."""


def at_hand(name: str, shared: Path = SHARED) -> Path | None:
    """The set's folder. If there is none, this prints why, and the caller shows no figure for it."""
    try:
        return _real_set(name, shared) if name in REAL_SETS else _made_set(name, shared)
    except NotAtHandError as error:
        print(f"Left out: {name}: {error}", flush=True)
        return None


def music_of(packages: tuple[str, ...]) -> list[Path]:
    """The Ogg files in those Debian packages that are large enough to be music."""
    files = (file for name in packages for file in sorted(debian_package(name).rglob("*.ogg")))
    return [file for file in files if not file.is_symlink() and file.stat().st_size > SMALLEST_MUSIC_BYTES]


def debian_package(name: str) -> Path:
    """The folder into which the package is unpacked. Nothing is installed, so it needs no root."""

    def unpack(folder: Path) -> None:
        _run("apt-get", "download", name, cwd=folder.parent)
        _run("dpkg", "-x", *folder.parent.glob("*.deb"), folder)

    return _cached(f"packages/{name}", unpack)


def require_program(name: str) -> None:
    """Raises NotAtHandError unless the program is installed."""
    if not shutil.which(name):
        raise NotAtHandError(f"it needs the {name} program")


def _real_set(name: str, shared: Path) -> Path:
    folder = shared / "takes" / name
    if not folder.is_dir():
        raise NotAtHandError(f"there is no {folder} (bench/sources.csv says where its files come from)")
    rows = csv.DictReader(SOURCES.read_text("utf-8").splitlines())
    _require_files(folder.parent, {r["file"]: r["sha256"] for r in rows if r["file"].startswith(f"{name}/")})
    return folder


def _made_set(name: str, shared: Path) -> Path:
    ready_made = shared / "takes" / name
    return ready_made if (ready_made / "truth.json").is_file() else _cached(name, MAKERS[name])


def _make_known_beats(folder: Path) -> None:
    require_program("fluidsynth")
    scores = debian_package("openttd-openmsx")
    font = debian_package("fluid-soundfont-gm") / "usr/share/sounds/sf2/FluidR3_GM.sf2"
    options = ("--soundfont", str(font), "--seed", KNOWN_BEATS_SEED)
    _run(sys.executable, "-m", "bench.judges.known_grid", scores, folder, *options)


def _make_albums(package: str, folder: Path) -> None:
    require_program("ffmpeg")
    root, points = debian_package(package), folder.with_name("points.jsonl")
    rows = [r for r in map(json.loads, HUMAN_POINTS.read_bytes().splitlines()) if r["package"] == package]
    _require_files(root, {row["path"]: row["sha256"] for row in rows})
    points.write_text("\n".join(map(json.dumps, rows)), "utf-8")
    _run(sys.executable, "-m", "bench.judges.album_version", root, points, folder)


MAKERS: dict[str, Callable[[Path], None]] = {
    "known_beats": _make_known_beats,
    "supertux_albums": partial(_make_albums, "supertux-data"),
    "supertuxkart_albums": partial(_make_albums, "supertuxkart-data"),
}


def _cached(name: str, make: Callable[[Path], None]) -> Path:
    """A folder in the cache. It is made in a scratch folder, so one that exists is whole."""
    folder = user_cache_path("loopkiln") / "bench" / name
    if not folder.exists():
        print(f"Getting {name}, once, into {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            make(made := Path(scratch, "made"))
            if not folder.exists():
                made.rename(folder)
    return folder


def _require_files(root: Path, hashes: dict[str, str]) -> None:
    for name, sha256 in hashes.items():
        if not (root / name).is_file() or sha256_of(root / name) != sha256:
            raise NotAtHandError(f"{root / name} is missing, or is not the file that bench/ lists")


def _run(program: str, *arguments: str | Path, cwd: Path = CHECKOUT) -> None:
    require_program(program)
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise NotAtHandError(f"`{Path(program).name} {arguments[0]} {arguments[1]}` failed: {cause}")


def main() -> None:
    """Prints the folder of each set that is asked for, making it if need be."""
    known = [*REAL_SETS, *MAKERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=known, metavar="SET", help=", ".join(known))
    parser.add_argument("--shared", type=Path, default=SHARED, help="holds takes/")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(known):
        parser.error(f"no set is called {min(unknown)}: choose from {', '.join(known)}")
    for name in options.sets:
        if folder := at_hand(name, options.shared):
            print(f"{name}: {folder}")


if __name__ == "__main__":
    main()
