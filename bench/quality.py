"""Measures the figures in docs/cutting.md.

    python -m bench.quality [SHARED] [--peer VENV] [--only SET...] [--takes FOLDER]

Loops are cut by `loopkiln cut` with no length options, and scored by bench/judges. SHARED holds the real
takes, and a set that is missing is left out. VENV is an environment with PyMusicLooper.
FOLDER holds raw takes of your own, which are then scored in place of the sets.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.audio_sets import SHARED, at_hand
from bench.held_out import held_out
from bench.judges import judge_loops, judge_steps, judge_wraps


def run(*command):
    """Its output, read as JSON. Status 1 only means that a loop failed a check."""
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode > 1 or not done.stdout:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def cut(takes, out, *options):
    return run(sys.executable, "-m", "pipeline", "cut", takes, "--out", out, "--json", "--jobs", 1, *options)


def truth_of(folder):
    return json.loads((folder / "truth.json").read_text(encoding="utf-8"))


def real_takes(folder, out, _peer):
    entries = cut(folder, out)
    wraps = judge_wraps.judge(folder, out)
    yield judge_wraps.summary(wraps)[1]
    bars = [
        round(bars) for entry in entries if (bars := entry.get("checks", {}).get("length", {}).get("bars"))
    ]
    yield f"{sum(count % 4 == 0 for count in bars)}/{len(bars)} with a pulse are whole four-bar phrases"
    passed = [Path(entry["take"]) for entry in entries if entry["passed"]]
    good = sum(wraps[take.name].clean and judge_steps.is_even(out / f"{take.stem}.wav") for take in passed)
    yield f"{len(passed)}/{len(entries)} pass every check, and a judge faults {len(passed) - good} of those"


def known_beats(folder, out, _peer):
    truth = truth_of(folder)
    hinted = [
        cut(
            folder / name,
            out / "hints",
            "--bpm",
            take["prompted_bpm"],
            "--beats-per-bar",
            take["beats_per_bar"],
        )[0]
        for name, take in truth.items()
    ]
    for way, entries in (("hints", hinted), ("no hints", cut(folder, out / "no hints"))):
        yield f"{way}: {judge_loops.summary(judge_loops.judge(folder, out / way))[2]}"
        stated = [entry for entry in entries if entry["bpm"] and not entry.get("tempo_tied")]
        beats = [truth[Path(entry["take"]).name]["beats"] for entry in stated]
        true = sum(
            abs(entry["bpm"] * (times[-1] - times[0]) / (len(times) - 1) / 60 - 1) < 0.01
            for entry, times in zip(stated, beats, strict=True)
        )
        yield f"{way}: {len(stated)}/{len(entries)} state a tempo, and {true} of those are true within 1%"


def albums(folder, out, peer):
    truth, before = truth_of(folder), sum(os.times()[2:4])
    ours = {Path(entry["take"]).name: entry["frames"] / entry["rate"] for entry in cut(folder, out)}
    results = {"loopkiln": {"seconds": ours, "cpu_s": sum(os.times()[2:4]) - before}}
    if peer:
        script = Path(__file__).with_name("peer_lengths.py")
        results["PyMusicLooper"] = run(peer / "bin/python", script, *(folder / name for name in truth))
    for tool, result in results.items():
        misses_s = [abs(result["seconds"][name] - loop["seconds"]) for name, loop in truth.items()]
        within = [sum(miss_s <= limit_s for miss_s in misses_s) for limit_s in (0.001, 0.01)]
        found = f"{within[0]} within 1 ms and {within[1]} within 10 ms"
        yield f"{tool}: of {len(truth)}, {found}, in {result['cpu_s']:.1f} CPU s"


def finished_loops(folder, out, _peer):
    entries = cut(folder, out)
    whole = sum("It is a loop" in " ".join(entry["notes"]) for entry in entries)
    yield f"{whole}/{len(entries)} are kept whole, less any silence"


SETS = {
    "held_out_albums": albums,
    "held_out_beats": known_beats,
    "supertuxkart_albums": albums,
    "supertux_albums": albums,
    "ace_step": real_takes,
    "known_beats": known_beats,
    "game_loops": finished_loops,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", nargs="?", type=Path, default=SHARED)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--takes", type=Path)
    options = parser.parse_args()
    if options.takes:
        with tempfile.TemporaryDirectory() as out:
            print(*real_takes(options.takes, Path(out), None), sep="\n")
        return
    for name in options.only:
        if folder := held_out(name) if name.startswith("held_out") else at_hand(name, options.shared):
            with tempfile.TemporaryDirectory() as out:
                for line in SETS[name](folder, Path(out), options.peer):
                    print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
