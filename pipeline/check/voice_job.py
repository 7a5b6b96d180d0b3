"""The worker's job of looking for a voice in a take's loop, and of cutting round one."""

from contextlib import suppress
from dataclasses import replace

from audio.containers.decode import decode
from checks.verdict import Check, blocking
from checks.voice.detect import check_voice
from checks.voice.version import VOICE_VERSION
from cutter.records import Cut, Stretches
from delivery.roles import ENDING, FULL, INTRO, ROLES
from pipeline.check.take_jobs import keep, open_take
from pipeline.pack.results import TakeResult, VoiceResult, store
from pipeline.pack.state import TakeJob
from support.errors import AudioError

# A detector hears only the clearest part of a sung phrase.
VOICE_MARGIN_S = 1.5
VOICE_DETOURS = 2


def look_for_voice(job: TakeJob) -> bool:
    """Stores the voice check. If it fails, any clean loop from the rest of the take is kept."""
    take, parts = job[0], job[1].parts
    assert take.result
    result, voice = take.result, check_voice(decode(take.files.loop).clip)
    may_move = not (take.fixed_cut or take.listened or job[1].is_stinger)
    if voice.blocks and may_move and (detour := _detour(job, voice)):
        result, voice = detour
        store(take.files.result, result)
    in_parts = _voice_in_parts(job, result) if parts else None
    store(take.files.voice, VoiceResult(result.loop_sha256, VOICE_VERSION, voice, parts, in_parts))
    return True


def _voice_in_parts(job: TakeJob, result: TakeResult) -> Check | None:
    """The worst verdict on the parts. Its times count from the loop's start, so the intro's are below 0."""
    assert result.loop
    arrangement, verdicts = open_take(job).arranged(result.loop.cut), []
    for part in filter(arrangement.has, job[1].parts):
        check = check_voice(clip := arrangement.clip(part).with_gain(result.loop.gain_db))
        full = arrangement.parts and arrangement.parts.full
        before_s = (result.loop.cut.start_frame - full.start_frame) / clip.rate if full else 0
        offset_s = {INTRO: -clip.seconds, ENDING: result.loop.report.seconds, FULL: -before_s}[part]
        times_s = [[round(at_s + offset_s, 2) for at_s in pair] for pair in check.details["times_s"]]
        note = check.note and f"in its {ROLES[part].words}, {check.note}"
        verdicts.append(replace(check, note=note, details={"part": part, "times_s": times_s}))
    return max(verdicts, key=lambda check: check.value or 0, default=None)


def _detour(job: TakeJob, voice: Check) -> tuple[TakeResult, Check] | None:
    take, settings = job
    first = take.loop
    assert first
    cut, avoid_s = first.cut, Stretches()
    shortest_s = min(settings.lengths.shortest_s, first.report.seconds)
    with suppress(AudioError):
        opened = open_take(job)
        for _ in range(VOICE_DETOURS):
            avoid_s += _in_the_take(voice.details["times_s"], cut, first.report.rate)
            loop = next(opened.loops(opened.choices(avoid_s=avoid_s)))
            if blocking(loop.result.report.checks) or loop.result.report.seconds < shortest_s:
                break
            cut, voice = loop.result.cut, check_voice(loop.files[0].encoding.clip)
            if not voice.blocks:
                places = ", ".join(f"{first_s + VOICE_MARGIN_S:.0f} s" for first_s, _ in sorted(avoid_s))
                notes = (*loop.result.notes, f"It avoids a voice that is suspected in the take at {places}.")
                # If this could raise a take's rank, `check --all` would pick otherwise than `check`.
                score = min(loop.result.wrap_score, first.wrap_score)
                loop = replace(loop, result=replace(loop.result, wrap_score=score, notes=notes))
                return keep(job, opened, loop), voice
    return None


def _in_the_take(times_s: list[list[float]], cut: Cut, rate: int) -> Stretches:
    firsts_s = [
        (cut.start_frame + (first * rate - cut.turn_frames) % cut.frames) / rate for first, _ in times_s
    ]
    return tuple(
        (first_s - VOICE_MARGIN_S, first_s + last - first + VOICE_MARGIN_S)
        for first_s, (first, last) in zip(firsts_s, times_s, strict=True)
    )
