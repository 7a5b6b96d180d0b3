"""Measures the figures in docs/checks.md: what the checks catch, and what they leave alone.

    python -m bench.verdicts [--shared SHARED] [--loops DIR]... [--seed N] [PART...]

The parts are planted, shipped, points, clicks and cuts. Audio that is not at hand is left out. `--loops`
gives the held-out loops for the first two, beside those of Fish Fillets.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

from audio.clip import Clip
from audio.containers.decode import decode
from audio.records import Span
from bench.audio_sets import (
    HUMAN_POINTS,
    LOOP_PACKAGES,
    SHARED,
    NotAtHandError,
    at_hand,
    debian_package,
    music_of,
    require_program,
)
from bench.judges import judge_wraps, plant_faults
from bench.timing import LOOPKILN
from checks.playback import Playback
from checks.suite import check_labels, run_checks
from checks.table import CHECKS, Limits
from checks.verdict import blocking
from support.errors import AudioError
from support.files import audio_files

FAULTS = [name for name, spec in CHECKS.items() if spec.kind == "fault"]
INSIDE = [name for name in FAULTS if not name.startswith("wrap_")]
# Its loops had no part in any fault check. Keep it so. Their points are in a `.meta` file beside each.
HELD_OUT_PACKAGE = "fillets-ng-data"
TUNED_PACKAGES = (
    *LOOP_PACKAGES,
    "a7xpg-data",
    "gunroar-data",
    "parsec47-data",
    "rrootage-data",
    "titanion-data",
)
PLANTED_EVERY = 4
# Music that has endings.
PIECE_PACKAGES = ("extremetuxracer-data", "colobot-common-sounds", "hyperrogue-music", "starfighter-data")
SHORT_S = 0.07


def faults_of(clip, span=None, names=FAULTS):
    """The names of the checks that a loop fails."""
    return set(blocking(run_checks(names, Playback(clip, span), Limits())))


def loop_in(file):
    """A file's audio, and the span that its game plays."""
    recording, meta = decode(file), file.with_name(f"{file.name}.meta")
    points = Span(*map(int, meta.read_text().split())) if meta.exists() else recording.loop_points
    return recording, points or Span(0, recording.clip.frames)


def faults_in_file(file, names):
    """The names of the checks that a file fails, at the points that its game uses."""
    try:
        recording, span = loop_in(file)
    except AudioError:
        return {"not read"}
    return faults_of(recording.clip, span, names) | set(blocking(check_labels(recording)))


def held_out(options):
    """The loops that no limit was tuned on."""
    fillets = [file for file in music_of((HELD_OUT_PACKAGE,)) if file.with_name(f"{file.name}.meta").exists()]
    return fillets + [file for folder in options.loops for file in audio_files(folder)]


def planted(options):
    """Prints how many planted faults fail a check that the sound loop passes."""
    require_program("ffmpeg")
    rng, caught, loops = np.random.default_rng(options.seed), Counter(), held_out(options)[::PLANTED_EVERY]
    for path in loops:
        recording, span = loop_in(path)
        clip = Playback(recording.clip, span).clip
        loop = soxr.resample(clip.samples[[0, -1]].T, clip.rate, plant_faults.RATE)
        loop *= 0.5 / np.abs(loop).max()
        already = faults_of(Clip(loop.T.copy(), plant_faults.RATE))
        for kind, audio in plant_faults.faults(loop, rng):
            spoilt = Clip(np.ascontiguousarray(audio.T, np.float32), plant_faults.RATE)
            caught[kind] += bool(faults_of(spoilt) - already)
    print(f"planted: {caught.total()} of {len(loops) * len(caught)} caught; of {len(loops)}: {dict(caught)}")


def shipped(options):
    """Prints how many shipped loops and pieces show no fault."""
    for name, files, names in (
        ("held-out loops", held_out(options), FAULTS),
        ("Kenta Cho's loops", music_of(TUNED_PACKAGES), FAULTS),
        ("pieces", music_of(PIECE_PACKAGES), INSIDE),
    ):
        report(
            f"{name} with no fault",
            {f"{file.parent.name}/{file.name}": faults_in_file(file, names) for file in files},
        )


def points(options):
    """Prints how many loops pass at their composers' points, and how many fail when 70 ms short."""
    folder = at_hand("game_loops", options.shared)
    loops = [(file, None) for file in audio_files(folder)] if folder else []
    for row in map(json.loads, HUMAN_POINTS.read_bytes().splitlines()):
        loops.append((debian_package(row["package"]) / row["path"], Span(*row["loop"])))
    whole, short = {}, 0
    for file, stored in loops:
        clip = decode(file).clip
        span = stored or Span(0, clip.frames)
        whole[file.name] = faults_of(clip, span)
        short += bool(faults_of(clip, replace(span, end_frame=span.end_frame - round(SHORT_S * clip.rate))))
    report("game_loops and composers' points with no fault", whole)
    print(f"the same, {1000 * SHORT_S:.0f} ms short: {short} of {len(loops)} fail")


def clicks(options):
    """Prints how many raw cuts that stand out fail `wrap_click`.

    One stands out if its burst above 4 kHz is twice as high as any other within a second.
    """
    rng, standing, caught = np.random.default_rng(options.seed), 0, 0
    for file in music_of(LOOP_PACKAGES):
        clip = decode(file).clip
        for first, last in rng.integers(1, 4 * clip.rate, (20, 2)):
            cut, rate = clip.samples[:, first:-last], clip.rate
            spectrum = np.fft.rfft(np.hstack([cut[:, -rate:], cut[:, :rate]]))
            treble = np.abs(np.fft.irfft(spectrum * np.linspace(-3, rate / 2000 - 3, rate + 1).clip(0, 1)))
            seam = slice(rate - rate // 1000, rate + rate // 1000)
            if treble[:, seam].max() > 2 * np.delete(treble, seam, axis=1)[:, 100:-100].max():
                standing += 1
                caught += bool(faults_of(Clip(cut, rate), names=["wrap_click"]))
    print(f"raw cuts that stand out: {caught} of {standing} click")


def cuts(options):
    """Prints how far the verdicts on cuts of real takes agree with an independent judge."""
    tally = Counter()
    for takes in filter(
        None, (at_hand(name, options.shared) for name in ("ace_step", "instrumental", "sung"))
    ):
        with tempfile.TemporaryDirectory() as out:
            done = subprocess.run(
                [LOOPKILN, "cut", takes, "--out", out, "--json"], capture_output=True, check=False
            )
            for entry in json.loads(done.stdout):
                if "file" in entry:
                    tally[
                        entry["passed"], judge_wraps.score(Path(entry["take"]), Path(entry["file"])).clean
                    ] += 1
    if tally:
        kept = tally[True, True]
        print(
            f"cuts: {kept} of {kept + tally[True, False]} passes are clean; {tally[False, True]} clean fail"
        )


def report(title, faults):
    """Prints how many files have no fault, and names the faults of the others."""
    failed = {name: sorted(names) for name, names in faults.items() if names}
    print(f"{title}: {len(faults) - len(failed)} of {len(faults)}; the others: {failed}")


PARTS = {part.__name__: part for part in (planted, shipped, points, clicks, cuts)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--loops", type=Path, action="append", default=[], metavar="DIR")
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    for wanted in arguments.parts or PARTS:
        try:
            PARTS[wanted](arguments)
        except NotAtHandError as error:
            print(f"Left out: {wanted}: {error}")
