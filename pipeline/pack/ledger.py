"""What ledger.jsonl adds up to. Reading it takes no lock, so it is safe during a run."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pipeline.pack.folder import Pack
from pipeline.pack.ledger_lines import (
    Accepted,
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
    """A take that a server made, as the ledger knows it."""

    track: str
    sha256: str
    origin: Origin
    idea_fingerprint: str


@dataclass(frozen=True)
class Failure:
    """A track that was given up, and why."""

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
    """The state that the lines add up to. One thread at a time may append, while others ask."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self._current = {(track.id, track.idea.fingerprint) for track in pack.tracks}
        self.plans: dict[str, Planned] = {}
        self.server_ids: dict[str, str] = {}
        self.results: dict[str, Result] = {}
        self.stored: set[Slot] = set()
        self.imported: dict[str, str] = {}
        self.repeats: list[Repeat] = []
        self.resume_options: tuple[str, ...] = ()
        self.ended_early: str | None = None
        self.results_of: defaultdict[Slot, list[Result]] = defaultdict(list)
        self._wanted: dict[tuple[str, str], Wanted] = {}
        self._gave_up: dict[tuple[str, str], str] = {}
        for line in read_lines(pack.ledger):
            self._apply(line)

    def append(self, *lines: Line) -> None:
        """Writes lines to disk and takes them in. The caller holds the pack's lock."""
        if lines:
            append_lines(self.pack.ledger, *lines)
        for line in lines:
            self._apply(line)

    @property
    def pending(self) -> list[Planned]:
        """The jobs that were planned, and whose fate is not known."""
        return [plan for job, plan in self.plans.items() if job not in self.results]

    def is_current(self, slot: Slot) -> bool:
        """Tells whether a take is of a track's prompt as it is today."""
        return (slot.track, slot.fingerprint) in self._current

    def path_of(self, plan: Planned) -> Path:
        """Returns where a job's take is stored."""
        return self.pack.takes / plan.name

    def unrecorded(self) -> list[Result]:
        """Returns the result lines that a crash cut off after the take was stored."""
        paths = {plan.job: self.path_of(plan) for plan in self.pending}
        return [
            Result(job, "stored", sha256=sha256_of(path)) for job, path in paths.items() if path.is_file()
        ]

    def last_raise(self, track: Track) -> Wanted | None:
        """Returns the latest `--more` for the track's current prompt."""
        return self._wanted.get((track.id, track.idea.fingerprint))

    def wanted(self, track: Track) -> int:
        """Returns the number of takes that the track should have generated."""
        raised = self.last_raise(track)
        return max(raised.takes if raised else 0, self.pack.config.generate.takes * track.idea.has_prompt)

    def raised(self, track: Track, more: int) -> Wanted:
        """Returns the line that asks for `more` takes beyond those that are made or asked for."""
        return Wanted(
            track.id, track.idea.fingerprint, max([self.wanted(track), *self.made(track)]) + more, more
        )

    def to_make(self, track: Track) -> list[Slot]:
        """Lists the track's wanted takes that are not stored yet."""
        return self.unmade(track, self.wanted(track))

    def made(self, track: Track) -> list[int]:
        """Lists the numbers of the takes stored for the track's current prompt."""
        current = (track.id, track.idea.fingerprint)
        return [slot.number for slot in self.stored.copy() if (slot.track, slot.fingerprint) == current]

    def unmade(self, track: Track, up_to: int) -> list[Slot]:
        """Lists the track's takes that are not stored, up to a number."""
        slots = (Slot(track.id, track.idea.fingerprint, number) for number in range(1, up_to + 1))
        return [slot for slot in slots if slot not in self.stored]

    def stored_takes(self) -> dict[str, StoredTake]:
        """Returns every take that was stored, keyed by "<track id>/<file name>"."""
        results = [*self.results.values(), *self.unrecorded()]
        stored = ((self.plans[result.job], result.sha256) for result in results if result.outcome == "stored")
        return {
            p.name: StoredTake(p.slot.track, sha256, _origin(p), p.slot.fingerprint) for p, sha256 in stored
        }

    def summary(self) -> GenerationSummary:
        """Sums the whole ledger up, for `status`."""
        unmade = {track: self.to_make(track) for track in self.pack.tracks}
        pending = {plan.slot for plan in self.pending if self.is_current(plan.slot)}
        failed = {t.id: self._gave_up.get((t.id, t.idea.fingerprint)) for t in self.pack.tracks if unmade[t]}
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
                earlier = self.results_of[slot]
                if earlier and earlier[-1].outcome != "withdrawn":
                    self.repeats.append(Repeat(slot.track, slot.number, earlier[-1].why))
            case Accepted():
                self.server_ids[line.job] = line.server_id
            case Result() if line.job in self.plans:
                slot = self.plans[line.job].slot
                self.results[line.job] = line
                self.results_of[slot].append(line)
                if line.outcome == "stored":
                    self.stored.add(slot)


def gpu_time(results: list[Result]) -> tuple[float, int]:
    """Adds up the seconds that servers reported, and counts the jobs that may have run untimed."""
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
