"""How well `generate` keeps servers busy: `python -m bench.generation`.

The whole command, start-up included, makes the 40 takes of a fresh pack on fakes that take 0.5 s a job and
return 90 s FLAC files. Each figure is the median of the rounds.
"""

import argparse
import statistics
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from bench.timing import LOOPKILN, cost_of
from cutter.records import Lengths
from pipeline.generate.plan import CUTTING_ROOM_S
from tests.fake_comfy.server import FakeComfy
from tests.fake_comfy.sound import hiss_of

JOB_S, TAKES = 0.5, 40
MOST_IDLE_SHARE, LEAST_SPEED_UP = 0.03, 2.7


@dataclass(frozen=True)
class Timing:
    """`busy_s` is the time in jobs, and `span_s` runs from the first job's start to the last one's end."""

    wall_s: float
    span_s: float
    busy_s: float


def timed_run(servers: int) -> Timing:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        fakes = [
            stack.enter_context(closing(FakeComfy(scratch / str(n), job_s=JOB_S))) for n in range(servers)
        ]
        cost_of(LOOPKILN, "init", scratch / "pack")
        cost_of(LOOPKILN, "generate", scratch / "pack", "--dry-run")
        wall_s = cost_of(LOOPKILN, "generate", scratch / "pack", *(f"--url={f.url}" for f in fakes)).wall_s
        jobs = [job for fake in fakes for job in fake.engine.ran]
        assert len(jobs) == len(list(scratch.glob("pack/takes/*/*.flac"))) == TAKES
        span_s = max(job.ended_at for job in jobs) - min(job.started_at for job in jobs)
        return Timing(wall_s, span_s, sum(job.ended_at - job.started_at for job in jobs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    hiss_of(Lengths().longest_s + CUTTING_ROOM_S)
    one, three = [], []
    for number in range(1, rounds + 1):
        one.append(timed_run(1))
        three.append(timed_run(3))
        print(
            f"round {number}: one server {one[-1].wall_s:.2f} s, three {three[-1].wall_s:.2f} s", flush=True
        )
    idle = statistics.median(1 - run.busy_s / run.wall_s for run in one)
    idle_between = statistics.median(1 - run.busy_s / run.span_s for run in one)
    speed_up = statistics.median(a.wall_s / b.wall_s for a, b in zip(one, three, strict=True))
    span_up = statistics.median(a.span_s / b.span_s for a, b in zip(one, three, strict=True))
    print(f"server idle: {idle:.2%} of the whole command (target: under {MOST_IDLE_SHARE:.0%})")
    print(f"three servers: {speed_up:.2f} times as fast as one (target: {LEAST_SPEED_UP} or more)")
    print(f"from the first job's start to the last one's end: {idle_between:.2%} and {span_up:.2f} times")
    return 0 if idle < MOST_IDLE_SHARE and speed_up >= LEAST_SPEED_UP else 1


if __name__ == "__main__":
    sys.exit(main())
