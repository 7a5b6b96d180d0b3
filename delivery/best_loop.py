"""Finishes a take's cuts in turn, as plain WAV files at the usual level, and keeps the one that does best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from audio.clip import Clip
from checks.damage.source import source_clipping
from checks.table import CHECKS, Limits
from checks.verdict import Check, LoopReport, blocking
from cutter.choose import KEPT
from cutter.records import Cut, CutChoices, CutResult, ScoredCut
from cutter.search.ranking import is_same_cut
from delivery.arrangement import Arrangement
from delivery.finish import FinishedFile, Settled, finish
from delivery.roles import STINGER, words_for
from delivery.settings import AUDITION, Delivery

# A pass this near its limit might not survive resampling and Vorbis, so other cuts are tried first.
NARROW_PASS = 0.85


@dataclass(frozen=True)
class Loop:
    """A cut with its verdicts, and the files that they were measured in. The first is the loop itself."""

    result: CutResult
    arrangement: Arrangement
    files: Sequence[FinishedFile] = ()

    def delivered(self, delivery: Delivery, limits: Limits, roles: Sequence[str]) -> list[FinishedFile]:
        """Finishes it as the user asks, using again any of its files that is just that."""
        same = {f.encoding: f.report for f in self.files if delivery.is_as_auditioned(f.report.rate)}
        settled = Settled(same, excused=blocking(self.result.report.checks))
        return finish(self.arrangement, delivery, limits, roles, settled)


@dataclass(frozen=True, order=True)
class _Faults:
    """How badly a loop did: its failed checks, those that another cut might pass, and its narrow passes."""

    failed: int
    mendable: int
    narrow: int


def best_loops(
    arranged: Callable[[Cut], Arrangement], choices: CutChoices, limits: Limits, roles: Sequence[str]
) -> Iterator[Loop]:
    """Yields distinct loops, best first and at least one. Each is finished only when it is asked for."""
    waiting, tries = list(choices.cuts), choices.tries
    auditioned = partial(_auditioned, arranged, choices, limits, roles)
    while waiting:
        best = auditioned(waiting[0])
        for scored in waiting[1:tries]:
            faults = _faults(best)
            if faults.mendable or faults.narrow:
                best = min(best, auditioned(scored), key=_faults)
        yield best
        rate = best.result.report.rate
        waiting = [scored for scored in waiting if not is_same_cut(scored.cut, best.result.cut, rate)]
        tries = 2


def report_of(files: Sequence[FinishedFile]) -> LoopReport:
    """Gives the first file's report, with one more check, `parts`, for what the other files fail."""
    main, *others = files
    faults = [
        f"in its {words_for(file.role, file.encoding.layer)}, {file.report.checks[name].note}"
        for file in others
        for name in blocking(file.report.checks)
    ]
    parts = Check("fail" if faults else "pass", note="; ".join(faults), details={"times_s": []})
    return replace(main.report, checks=main.report.checks | {"parts": parts}) if others else main.report


def _faults(loop: Loop) -> _Faults:
    checks = loop.result.report.checks
    failed = blocking(checks)
    drifting = [
        check for name, check in checks.items() if CHECKS[name].drifts and loop.result.cut.fade_frames
    ]
    narrow = sum(isinstance(c.limit, float) and (c.value or 0) > NARROW_PASS * c.limit for c in drifting)
    return _Faults(len(failed), sum(CHECKS[name].mendable for name in failed), narrow)


def _auditioned(
    arranged: Callable[[Cut], Arrangement],
    choices: CutChoices,
    limits: Limits,
    roles: Sequence[str],
    scored: ScoredCut,
) -> Loop:
    cut, arrangement = scored.cut, arranged(scored.cut)
    report, take = report_of(files := finish(arrangement, AUDITION, limits, roles)), arrangement.take
    used = take.samples[:, max(0, cut.start_frame - cut.fade_frames) : cut.end_frame + cut.tail_frames]
    clipping = source_clipping(Clip(used, take.rate), limits, has_heaps=report.checks["flat_tops"].value != 0)
    match = {} if STINGER in roles else {"wrap_match": scored.match}
    report = replace(report, checks=report.checks | match | {"source_clipping": clipping})
    lasting = [CHECKS[name] for name in blocking(report.checks) if not CHECKS[name].mendable]
    notes = [
        f"No other cut can mend {spec.words}: use another take." for spec in lasting if spec.kind == "fault"
    ]
    others = tuple(o for o in choices.unsteered or choices.cuts if not is_same_cut(o.cut, cut, take.rate))
    bars_s, gain_db = choices.bar_starts_s if report.pulse else (), files[0].encoding.gain_db
    result = CutResult(
        cut,
        gain_db,
        scored.wrap_score,
        bars_s,
        report,
        others[: KEPT - 1],
        (*scored.notes, *notes),
        scored.handicap,
    )
    return Loop(result, arrangement, files)
