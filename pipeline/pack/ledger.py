"""What ledger.jsonl adds up to. Reading it takes no lock, so it is safe during a run."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pipeline.pack.folder import Pack
from pipeline.pack.ledger_lines import (
    EndedEarly,
    GaveUp,
    Imported,
    Line,
    Planned,
    Result,
    Slot,
    Started,
    Wanted,
    append_lines,
    read_lines,
)
from pipeline.pack.settings.config import Track
from prompts.build import is_revised
from release.origin import Origin
from support.files import sha256_of


@dataclass(frozen=True)
class StoredTake:
    track: str
    sha256: str
    origin: Origin
    idea_fingerprint: str


@dataclass(frozen=True)
class Failure:
    track: str
    why: str


@dataclass(frozen=True)
class Repeat:
    """A take that had to be asked for again, and why."""

    track: str
    take: int
    why: str


@dataclass(frozen=True)
class GenerationSummary:
    """The whole ledger, against today's pack.toml.

    `made` and `to_make` count takes of the current prompts; `to_make` includes the `pending` ones, which a
    server was asked for and has not delivered. `failures` are the tracks that still lack takes after one.
    `gpu_seconds` leaves out the `untimed_jobs`. `resume_options` go after `loopkiln generate PACK`.
    `ended_early` is why the last run left takes to make, where no track was at fault.
    """

    made: int
    to_make: int
    pending: int
    failures: tuple[Failure, ...]
    repeats: tuple[Repeat, ...]
    gpu_seconds: float
    untimed_jobs: int
    resume_options: tuple[str, ...]
    ended_early: str | None


class Ledger:
    """One thread at a time may append; `made`, `unmade` and `wanted` can be asked meanwhile."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.plans: dict[str, Planned] = {}
        self.results: dict[str, Result] = {}
        self.stored: set[Slot] = set()
        self.imported: dict[str, str] = {}
        self.repeats: list[Repeat] = []
        self.resume_options: tuple[str, ...] = ()
        self.ended_early: str | None = None
        self._slot_results: defaultdict[Slot, list[Result]] = defaultdict(list)
        self._wanted: dict[tuple[str, str], Wanted] = {}
        self._gave_up: dict[tuple[str, str], str] = {}
        for line in read_lines(pack.ledger):
            self._apply(line)

    def append(self, *lines: Line) -> None:
        """For the holder of the pack's lock."""
        append_lines(self.pack.ledger, *lines)
        for line in lines:
            self._apply(line)

    @property
    def pending(self) -> list[Planned]:
        return [plan for job, plan in self.plans.items() if job not in self.results]

    def results_of(self, slot: Slot) -> list[Result]:
        return self._slot_results[slot]

    def path_of(self, plan: Planned) -> Path:
        return self.pack.takes_of(plan.slot.track) / plan.file_name

    def unrecorded(self) -> list[Result]:
        """The result lines that a crash cut off after the take was stored."""
        paths = {plan.job: self.path_of(plan) for plan in self.pending}
        return [
            Result(job, "stored", sha256=sha256_of(path)) for job, path in paths.items() if path.is_file()
        ]

    def last_raise(self, track: Track) -> Wanted | None:
        return self._wanted.get((track.id, track.idea.fingerprint))

    def wanted(self, track: Track) -> int:
        raised = self.last_raise(track)
        return max(raised.takes if raised else 0, self.pack.config.generate.takes) if track.genre else 0

    def raised(self, track: Track, more: int) -> Wanted:
        """The line that asks for `more` takes beyond those that are made or asked for."""
        return Wanted(
            track.id, track.idea.fingerprint, max([self.wanted(track), *self.made(track)]) + more, more
        )

    def to_make(self, track: Track) -> list[Slot]:
        return self.unmade(track, self.wanted(track))

    def made(self, track: Track) -> list[int]:
        """The numbers of the takes stored for the track's current prompt."""
        current = (track.id, track.idea.fingerprint)
        return [slot.number for slot in self.stored.copy() if (slot.track, slot.fingerprint) == current]

    def unmade(self, track: Track, up_to: int) -> list[Slot]:
        slots = (Slot(track.id, track.idea.fingerprint, number) for number in range(1, up_to + 1))
        return [slot for slot in slots if slot not in self.stored]

    def why_failed(self, track: Track) -> str | None:
        return self._gave_up.get((track.id, track.idea.fingerprint))

    def stored_takes(self) -> dict[str, StoredTake]:
        """Keyed by "<track id>/<file name>"."""
        takes = {}
        for result in [*self.results.values(), *self.unrecorded()]:
            if result.outcome == "stored":
                plan = self.plans[result.job]
                takes[f"{plan.slot.track}/{plan.file_name}"] = StoredTake(
                    plan.slot.track, result.sha256, _origin(plan), plan.slot.fingerprint
                )
        return takes

    def summary(self) -> GenerationSummary:
        unmade = {track: self.to_make(track) for track in self.pack.tracks}
        current = {(track.id, track.idea.fingerprint) for track in self.pack.tracks}
        pending = {plan.slot for plan in self.pending if (plan.slot.track, plan.slot.fingerprint) in current}
        failed = {track.id: self.why_failed(track) for track in self.pack.tracks if unmade[track]}
        gpu_seconds, untimed_jobs = gpu_time(list(self.results.values()))
        return GenerationSummary(
            made=sum(len(self.made(track)) for track in self.pack.tracks),
            to_make=len(pending.union(*unmade.values())),
            pending=len(pending),
            failures=tuple(Failure(track, why) for track, why in failed.items() if why),
            repeats=tuple(self.repeats),
            gpu_seconds=gpu_seconds,
            untimed_jobs=untimed_jobs,
            resume_options=self.resume_options,
            ended_early=self.ended_early if any(unmade.values()) else None,
        )

    def _apply(self, line: Line) -> None:
        match line:
            case Started():
                self.resume_options, self.ended_early = line.options, None
            case Imported():
                self.imported[line.sha256] = line.track
            case EndedEarly():
                self.ended_early = line.why
            case Wanted():
                self._wanted[line.track, line.fingerprint] = line
            case GaveUp():
                self._gave_up[line.track, line.fingerprint] = line.why
            case Planned(slot=slot):
                self.plans[line.job] = line
                self._gave_up.pop((slot.track, slot.fingerprint), None)
                earlier = self._slot_results[slot]
                if earlier and earlier[-1].outcome != "withdrawn":
                    self.repeats.append(Repeat(slot.track, slot.number, earlier[-1].why))
            case Result() if line.job in self.plans:
                slot = self.plans[line.job].slot
                self.results[line.job] = line
                self._slot_results[slot].append(line)
                if line.outcome == "stored":
                    self.stored.add(slot)


def gpu_time(results: list[Result]) -> tuple[float, int]:
    """The seconds that servers reported, and the number of jobs that may have run but were not timed."""
    untimed = sum(result.gpu_s is None and result.outcome != "withdrawn" for result in results)
    return round(sum(result.gpu_s or 0.0 for result in results), 3), untimed


def _origin(plan: Planned) -> Origin:
    asked = plan.prompt
    return Origin(
        made="generated",
        model=plan.model,
        prompt=asked.text,
        variant="revised" if is_revised(plan.slot.number) else "base",
        seed=asked.seed,
        prompted_bpm=asked.bpm,
        prompted_key=asked.key,
        prompted_metre=asked.metre,
    )
