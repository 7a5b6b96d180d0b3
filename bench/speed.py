"""loopkiln and its peers side by side, as whole commands. `make bench` runs it; docs/speed.md explains it.

A command's peak memory starts from that of this process, so nothing heavy may be imported here.
"""

import argparse
import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench.audio_sets import (
    ACE_STEP_PROMPTED,
    LOOP_PACKAGES,
    SHARED,
    NotAtHandError,
    at_hand,
    music_of,
    require_program,
)
from bench.timing import LOOPKILN, CommandFailedError, Cost, cost_of, medians
from pipeline.runtime.workers import available_cores
from support.english import span
from support.files import audio_files

CHECKS_MAY_FAIL = (0, 1)
TRACKS, TAKES_A_TRACK = 10, 4
UPDATED_TRACKS = 20
ALBUM_SETS = ("supertux_albums", "supertuxkart_albums")
# The first that is at hand is used.
TAKE_SETS = ("ace_step", "known_beats", "supertux_albums")

Row = tuple[str, Cost, str]


@dataclass(frozen=True)
class Bench:
    """What the rows share. With no `rounds`, each row has its own number."""

    takes: list[Path]
    tempos: Path | None
    peer: Path | None
    scratch: Path
    rounds: int | None

    def medians(self, *sides: Callable[[], Cost], usual_rounds: int = 3) -> list[Cost]:
        return medians(self.rounds or usual_rounds, *sides)

    def peer_program(self, name: str) -> Path:
        if not (self.peer and (self.peer / "bin" / "pymusiclooper").exists()):
            raise NotAtHandError("it needs --peer, an environment with pymusiclooper")
        return self.peer / "bin" / name

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def cut(self, *takes: Path) -> Cost:
        return cost_of(LOOPKILN, "cut", *takes, "--out", self.fresh("loops"), accept=CHECKS_MAY_FAIL)

    def pack(self, tracks: int, takes_a_track: int = TAKES_A_TRACK) -> Path:
        """A fresh pack. A take that is needed again is played 2% faster, so that it is other audio."""
        root, takes = self.fresh("pack"), enumerate(itertools.cycle(self.takes))
        toml = '[pack]\nlicense = "CC0-1.0"\n'
        for number in range(tracks):
            (folder := root / "takes" / f"track{number}").mkdir(parents=True)
            for index, take in itertools.islice(takes, takes_a_track):
                shutil.copy2(self._faster(take, index // len(self.takes)), folder / take.name)
            toml += f'[[track]]\nid = "track{number}"\n'
        (root / "pack.toml").write_text(toml, encoding="utf-8")
        return root

    def _faster(self, take: Path, turn: int) -> Path:
        """Past the second turn only a tag differs, which is enough for `check`, and quick to make."""
        if turn and not (copy := self.scratch / f"{turn}_{take.name}").exists():
            faster = ("-af", "aresample=48000,asetrate=48960,aresample=48000", "-q:a", 4)
            _ffmpeg(
                "-i", take, *(faster if turn == 1 else ("-c", "copy", "-metadata", f"track={turn}")), copy
            )
            os.utime(copy, (0, 0))
        return copy if turn else take


def batch(bench: Bench) -> Iterator[Row]:
    yield from _against_the_search(bench, bench.takes, "takes", "--from-30-to-60")


def albums(bench: Bench) -> Iterator[Row]:
    folders = [at_hand(name) for name in ALBUM_SETS]
    if not (takes := [take for folder in folders if folder for take in audio_files(folder)]):
        raise NotAtHandError("no album versions are at hand")
    yield from _against_the_search(bench, takes, "album versions")


def _against_the_search(bench: Bench, takes: list[Path], what: str, *options: str) -> Iterator[Row]:
    python = bench.peer_program("python")

    def peer() -> Cost:
        whole = cost_of(python, Path(__file__).with_name("peer_search.py"), *options, *takes)
        wall_s, cpu_s = map(float, whole.output.split()[-2:])
        return replace(whole, wall_s=wall_s, cpu_s=cpu_s)

    ours, theirs = bench.medians(lambda: bench.cut(*takes), peer)
    yield f"`cut`, {len(takes)} {what}", ours, _against(theirs, ours)
    yield "PyMusicLooper's search, warm", theirs, ""


def library(bench: Bench) -> Iterator[Row]:
    require_program("ffmpeg")
    files = music_of(LOOP_PACKAGES)
    (names := bench.scratch / "library").write_bytes(b"\0".join(map(os.fsencode, files)))
    meter = ("ffmpeg", "-nostdin", "-v", "error", "-i", "{}", "-af", "ebur128=peak=true", "-f", "null", "-")
    ours, theirs = bench.medians(
        partial(cost_of, LOOPKILN, "inspect", "--faults-only", *files, accept=CHECKS_MAY_FAIL),
        partial(cost_of, "xargs", "-0", "-a", names, "-P", available_cores(), "-I{}", *meter),
    )
    yield f"`inspect --faults-only`, {len(files)} game loops", ours, _against(theirs, ours)
    yield "FFmpeg's `ebur128`, a process for each core", theirs, ""


def cold(bench: Bench) -> Iterator[Row]:
    options = ("--path", bench.takes[0], "--min-loop-duration", 30, "--max-loop-duration", 60)
    peer = partial(cost_of, bench.peer_program("pymusiclooper"), "export-points", *options)
    peer()  # Its very first run compiles, which is not held against it.
    ours, theirs = bench.medians(lambda: bench.cut(bench.takes[0]), peer)
    yield "`cut`, one take, cold start", ours, _against(theirs, ours)
    yield "`pymusiclooper export-points`", theirs, ""


def pack(bench: Bench) -> Iterator[Row]:
    require_program("ffmpeg")
    if not bench.tempos:
        raise NotAtHandError("the plain recipe needs prompted tempos, and these takes have none")
    cost_of(sys.executable, "-m", "bench.plain_whisper", whisper := bench.fresh("whisper"))
    released = set()

    def recipe() -> Cost:
        folders = (bench.tempos, whisper, bench.pack(TRACKS), bench.fresh("out"))
        return cost_of(sys.executable, "-m", "bench.plain_recipe", *folders, available_cores())

    def release(*options: str) -> Cost:
        cost = cost_of(LOOPKILN, "release", root := bench.pack(TRACKS), "--partial", *options)
        released.add(len(json.loads((root / "release/v1/manifest.json").read_bytes())["tracks"]))
        return cost

    theirs, ours, whole = bench.medians(recipe, partial(release, "--no-preview"), release)
    work = (
        f"`release --no-preview` from {TRACKS * TAKES_A_TRACK} raw takes, {span(released)} of {TRACKS} tracks"
    )
    yield work, ours, _against(theirs, ours)
    yield "The plain recipe, a thread for each core", theirs, ""
    yield "`release` with previews", whole, f"previews add {whole.wall_s / ours.wall_s - 1:.0%}"


def unchanged(bench: Bench) -> Iterator[Row]:
    root = bench.pack(TRACKS)
    cost_of(LOOPKILN, "check", root, accept=CHECKS_MAY_FAIL)
    for words in (("check", root), ("status", root), ("--help",)):
        (cost,) = bench.medians(partial(cost_of, LOOPKILN, *words, accept=CHECKS_MAY_FAIL), usual_rounds=9)
        yield f"`{words[0]}`{', nothing changed' * (words[0] == 'check')}", cost, ""


def many(bench: Bench) -> Iterator[Row]:
    def check(tracks: int) -> Cost:
        return cost_of(LOOPKILN, "check", bench.pack(tracks), accept=CHECKS_MAY_FAIL)

    few, lots = bench.medians(partial(check, 10), partial(check, 100), usual_rounds=1)
    yield "`check`, 40 takes", few, ""
    yield "`check`, 400 takes", lots, f"{_times(lots, few)} the time"


def long(bench: Bench) -> Iterator[Row]:
    paths = {minutes: bench.scratch / f"{minutes}.flac" for minutes in (1, 10)}
    for minutes, path in paths.items():
        _ffmpeg("-stream_loop", -1, "-i", bench.takes[1], "-t", 60 * minutes, path)
    one, ten = bench.medians(lambda: bench.cut(paths[1]), lambda: bench.cut(paths[10]))
    yield "`cut`, a 1-minute take", one, ""
    yield "`cut`, a 10-minute take", ten, f"{_times(ten, one)} the time"


def update(bench: Bench) -> Iterator[Row]:
    """Only takes that pass are used, so that the first release spends nothing on tracks left out."""
    require_program("ffmpeg")
    root = bench.pack(2 * len(bench.takes), 1)
    standing = json.loads(cost_of(LOOPKILN, "check", root, "--json", accept=CHECKS_MAY_FAIL).output)
    passing = [track["id"] for track in standing["tracks"] if track["pick"]][: UPDATED_TRACKS + 1]
    shutil.rmtree(root / "loops")
    game = bench.fresh("game")

    def timed(tracks: int, *words: object) -> Cost:
        toml = "".join(f'[[track]]\nid = "{name}"\n' for name in passing[:tracks])
        (root / "pack.toml").write_text(f'[pack]\nlicense = "CC0-1.0"\n{toml}', encoding="utf-8")
        return cost_of(LOOPKILN, *words)

    count, release = len(passing) - 1, ("release", root, "--partial")
    first, second = timed(count, *release), timed(count + 1, *release)
    yield f"`release` of {count} tracks, from a take each", first, ""
    yield "Its next version, with one more", second, f"{second.wall_s / first.wall_s:.0%} of the time"
    shutil.rmtree(root / "release")
    yield f"`export` of those {count}", timed(count, "export", root, game), ""
    yield "`export`, one new pick", timed(count + 1, "export", root, game), ""
    (cost,) = bench.medians(partial(cost_of, LOOPKILN, "export", root, game), usual_rounds=9)
    yield "`export`, nothing changed", cost, ""


def extend(bench: Bench) -> Iterator[Row]:
    for format in ("wav", "ogg"):
        words = ("extend", bench.takes[0], "--minutes", 60, "--out", bench.fresh("long"), "--format", format)
        (cost,) = bench.medians(partial(cost_of, LOOPKILN, *words, accept=CHECKS_MAY_FAIL), usual_rounds=1)
        yield f"`extend`, an hour as {format.upper()}", cost, ""


def _ffmpeg(*arguments: object) -> None:
    require_program("ffmpeg")
    cost_of("ffmpeg", "-nostdin", "-y", *arguments)


def _against(peer: Cost, ours: Cost) -> str:
    return f"{_times(peer, ours)} as fast, {peer.cpu_s / ours.cpu_s:.1f}x by CPU time"


def _times(slower: Cost, faster: Cost) -> str:
    return f"{slower.wall_s / faster.wall_s:.1f}x"


PARTS = {
    part.__name__: part
    for part in (batch, albums, cold, library, pack, unchanged, update, many, long, extend)
}


def show_table(bench: Bench, parts: list[str]) -> bool:
    """Prints the rows that could be measured, then why the others were not. False if a command failed."""
    print("| Work | Wall s | CPU s | Peak MB | Result |\n|---|--:|--:|--:|---|")
    left_out: dict[str, Exception] = {}
    for name in parts:
        try:
            for work, cost, result in PARTS[name](bench):
                figures = f"{cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mb:.0f}"
                print(f"| {work} | {figures} | {result} |", flush=True)
        except (NotAtHandError, CommandFailedError) as error:
            left_out[name] = error
    print("", *(f"Left out: {name}: {why}" for name, why in left_out.items()), sep="\n")
    return not any(isinstance(why, CommandFailedError) for why in left_out.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="an environment with pymusiclooper")
    parser.add_argument("--shared", type=Path, default=SHARED, help="holds takes/")
    parser.add_argument("--rounds", type=int, help="for every row, in place of its usual number")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="these rows only")
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for name in TAKE_SETS:
        if folder := at_hand(name, options.shared):
            takes = audio_files(folder)
            tempos = {"ace_step": ACE_STEP_PROMPTED, "known_beats": folder / "truth.json"}.get(name)
            print(f"On the {len(takes)} takes of {name}, with {available_cores()} cores:\n")
            with tempfile.TemporaryDirectory() as scratch:
                bench = Bench(takes, tempos, options.peer, Path(scratch), options.rounds)
                return 0 if show_table(bench, options.only) else 1
    print("Nothing was measured: no set of takes is at hand.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
