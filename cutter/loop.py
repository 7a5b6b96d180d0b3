"""A take in, a finished and checked loop out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from audio.clip import Clip
from audio.containers.wav import wav_and_samples
from audio.loudness import measure_before_gain
from audio.records import Hints
from checks.damage.source import source_clipping
from checks.suite import check_loop
from checks.table import CHECKS, Limits
from checks.verdict import blocking
from cutter.choose import KEPT
from cutter.ranking import is_same_cut
from cutter.records import Cut, CutChoices, CutResult, ScoredCut
from cutter.render import render_loop

# Dither and rounding can add about 0.001 dB to a peak at the ceiling.
DITHER_ROOM_DB = 0.005
# A pass this near its limit might not survive resampling and Vorbis, so other cuts are tried first.
NARROW_PASS = 0.85


@dataclass(frozen=True)
class Loop:
    """A finished loop: `wav` is the file that was checked, and `clip` its samples."""

    result: CutResult
    wav: bytes
    clip: Clip


def finish_loops(take: Clip, choices: CutChoices, hints: Hints, limits: Limits) -> Iterator[Loop]:
    """Distinct loops, best first and at least one. Each is rendered and checked only when it is asked for."""
    waiting, tries = list(choices.cuts), choices.tries
    while waiting:
        best = _finish(take, waiting[0], choices, hints, limits)
        for scored in waiting[1:tries]:
            if any(_faults(best)[1:]) and not _is_doomed(scored.cut, best):
                best = min(best, _finish(take, scored, choices, hints, limits), key=_faults)
        yield best
        waiting = [scored for scored in waiting if not is_same_cut(scored.cut, best.result.cut, take.rate)]
        tries = 2


def _is_doomed(cut: Cut, tried: Loop) -> bool:
    """Whether it has a length that was found not to be whole bars."""
    same_length = abs(cut.frames - tried.clip.frames) < 0.05 * tried.clip.rate
    return same_length and blocking(tried.result.report.checks) == ["length"]


def _faults(loop: Loop) -> tuple[int, int, int]:
    """The failed checks, those of them that another cut might pass, and the narrow passes."""
    checks = loop.result.report.checks
    failed = blocking(checks)
    drifting = [
        check for name, check in checks.items() if CHECKS[name].drifts and loop.result.cut.fade_frames
    ]
    narrow = sum(isinstance(c.limit, float) and (c.value or 0) > NARROW_PASS * c.limit for c in drifting)
    return len(failed), sum(CHECKS[name].mendable for name in failed), narrow


def _finish(take: Clip, scored: ScoredCut, choices: CutChoices, hints: Hints, limits: Limits) -> Loop:
    cut = scored.cut
    clip = render_loop(take, cut)
    gain_db = measure_before_gain(clip).gain_db(DITHER_ROOM_DB)
    wav, clip = wav_and_samples(clip, gain_db)
    report = check_loop(clip, limits, hints=hints)
    used = take.samples[:, max(0, cut.start_frame - cut.fade_frames) : cut.end_frame + cut.tail_frames]
    clipping = source_clipping(Clip(used, clip.rate), limits, has_heaps=report.checks["flat_tops"].value != 0)
    report = replace(report, checks=report.checks | {"wrap_match": scored.match, "source_clipping": clipping})
    # Noise matches itself anywhere, and a fault that runs through the take hides differences too.
    spoilt = any(
        CHECKS[name].kind == "fault" and not CHECKS[name].mendable for name in blocking(report.checks)
    )
    score = 0.0 if spoilt else scored.wrap_score
    others = tuple(o for o in choices.unsteered or choices.cuts if not is_same_cut(o.cut, cut, clip.rate))
    bars_s = choices.bar_starts_s if report.pulse else ()
    result = CutResult(cut, gain_db, score, bars_s, report, others[: KEPT - 1], scored.notes)
    return Loop(result, wav, clip)
