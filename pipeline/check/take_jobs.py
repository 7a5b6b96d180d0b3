"""The work that a worker does on one take of a pack. It stores its own results."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

from audio.containers.decode import Recording, decode
from audio.containers.wav import encode_wav
from audio.records import Hints
from checks.verdict import Check, blocking
from checks.voice.version import VOICE_VERSION
from cutter.choose import choose_cuts
from cutter.loop import Loop, finish_loops
from cutter.records import Cut, CutChoices, Steering, Stretches
from cutter.stinger import make_stinger
from cutter.take import HeardTake
from delivery.arrangement import Music
from pipeline.check.take_media import write_take_media
from pipeline.pack.results import TakeResult, VoiceResult, result_key, store
from pipeline.pack.settings.config import TrackSettings
from pipeline.pack.state import TakeJob, TakeState
from pipeline.pack.take_tags import hints_for, origin_from_tags
from release.origin import Origin
from support.errors import AudioError, LoopkilnError
from support.files import sha256_of, write_atomically

# A detector hears only the clearest part of a sung phrase.
VOICE_MARGIN_S = 1.5
VOICE_DETOURS = 2


def do(step: tuple[str, TakeJob]) -> bool:
    """Runs the function of that name. False, with no result stored, if the take changed meanwhile."""
    steps: list[Callable[[TakeJob], bool]] = [search_take, cut_take, look_for_voice]
    return next(work for work in steps if work.__name__ == step[0])(step[1])


def search_take(job: TakeJob) -> bool:
    """Finds its cuts and how well it can score, and leaves its loop to `cut_take`."""
    return cut_take(job, finish=job[1].is_stinger)


def cut_take(job: TakeJob, *, finish: bool = True) -> bool:
    take, origin, key = job[0], Origin(), result_key(job[0].sha256, job[1])
    try:
        recording = decode(take.path)
        origin = origin_from_tags(recording.tags)
        if finish:
            result = _keep(job, recording, _cut(job, recording, take.choices))
        else:
            result = TakeResult(key, origin, choices=_choices(job, recording))
    except AudioError as error:
        result = TakeResult(key, origin, str(error), was_held=take.held_cut is not None)
    if not take.path.exists() or sha256_of(take.path) != take.sha256:
        return False
    store(take.files.result, result)
    return True


def steer_take(take: TakeState, settings: TrackSettings, steering: Steering) -> Cut:
    """Stores the loop as that of a held cut. Where it cannot be had, nothing changes."""
    job = replace(take, held_cut=None), settings
    try:
        recording = decode(take.path)
        loop = _cut(job, recording, _choices(job, recording, steering=steering))
    except AudioError as error:
        raise LoopkilnError(f"{take.name} cannot be cut there: {error}") from error
    store(take.files.result, _keep((replace(take, held_cut=loop.result.cut), settings), recording, loop))
    return loop.result.cut


def look_for_voice(job: TakeJob) -> bool:
    """Where a voice is suspected, a clean loop from the rest of the take is kept instead, if there is one."""
    from checks.voice.detect import check_voice

    take, parts = job[0], job[1].parts
    assert take.result
    result, voice = take.result, check_voice(decode(take.files.loop).clip)
    if (
        voice.blocks
        and not (take.held_cut or take.listened or job[1].is_stinger)
        and (detour := _detour(job, voice))
    ):
        result, voice = detour
        store(take.files.result, result)
    in_parts = _voice_in_parts(job, result) if parts else None
    store(take.files.voice, VoiceResult(result.loop_sha256, VOICE_VERSION, voice, parts, in_parts))
    return True


def _voice_in_parts(job: TakeJob, result: TakeResult) -> Check | None:
    """Its times count from the loop's start, so those in the intro are below 0."""
    from checks.voice.detect import check_voice

    assert result.loop
    music, verdicts = Music(lambda: decode(job[0].path).clip, result.loop.cut), []
    for part in filter(music.has, job[1].parts):
        check = check_voice(clip := music.clip(part).with_gain(result.loop.gain_db))
        offset_s = -clip.seconds if part == "intro" else result.loop.report.seconds
        times_s = [[round(at_s + offset_s, 2) for at_s in pair] for pair in check.details["times_s"]]
        note = check.note and f"in its {part}, {check.note}"
        verdicts.append(replace(check, note=note, details={"part": part, "times_s": times_s}))
    return max(verdicts, key=lambda check: check.value or 0, default=None)


def _detour(job: TakeJob, voice: Check) -> tuple[TakeResult, Check] | None:
    from checks.voice.detect import check_voice

    take, settings = job
    assert take.loop
    cut, rate, avoid_s = take.loop.cut, take.loop.report.rate, Stretches()
    shortest_s = min(settings.lengths.shortest_s, take.loop.report.seconds)
    try:
        recording = decode(take.path)
        for _ in range(VOICE_DETOURS):
            avoid_s += _in_the_take(voice.details["times_s"], cut, rate)
            loop = _cut(job, recording, _choices(job, recording, avoid_s=avoid_s))
            if blocking(loop.result.report.checks) or loop.clip.seconds < shortest_s:
                return None
            cut, voice = loop.result.cut, check_voice(loop.clip)
            if not voice.blocks:
                places = ", ".join(f"{first + VOICE_MARGIN_S:.0f} s" for first, _ in sorted(avoid_s))
                notes = (*loop.result.notes, f"It avoids a voice that is suspected in the take at {places}.")
                return _keep(job, recording, replace(loop, result=replace(loop.result, notes=notes))), voice
    except AudioError:
        pass
    return None


def _in_the_take(times_s: list[list[float]], cut: Cut, rate: int) -> Stretches:
    firsts_s = [
        (cut.start_frame + (first * rate - cut.turn_frames) % cut.frames) / rate for first, _ in times_s
    ]
    return tuple(
        (first_s - VOICE_MARGIN_S, first_s + last - first + VOICE_MARGIN_S)
        for first_s, (first, last) in zip(firsts_s, times_s, strict=True)
    )


def _choices(
    job: TakeJob, recording: Recording, *, steering: Steering | None = None, avoid_s: Stretches = ()
) -> CutChoices:
    take, settings = job
    return choose_cuts(
        HeardTake(recording.clip, _hints(settings, recording)),
        settings.lengths,
        settings.limits,
        pinned=take.held_cut,
        steering=steering,
        stored_points=recording.loop_points,
        avoid_s=avoid_s,
    )


def _cut(job: TakeJob, recording: Recording, choices: CutChoices | None) -> Loop:
    (take, settings), hints = job, _hints(job[1], recording)
    if settings.is_stinger:
        return make_stinger(recording.clip, hints, settings.limits, pinned=take.held_cut)
    return next(finish_loops(recording.clip, choices or _choices(job, recording), hints, settings.limits))


def _hints(settings: TrackSettings, recording: Recording) -> Hints:
    return hints_for(settings.hints, origin_from_tags(recording.tags))


def _keep(job: TakeJob, recording: Recording, loop: Loop) -> TakeResult:
    """Writes the loop's files."""
    take, settings = job
    write_atomically(take.files.loop, loop.wav, durable=False)
    music = Music(lambda: recording.clip, loop.result.cut)
    if "intro" in settings.parts and music.has("intro"):
        intro = music.clip("intro").with_gain(loop.result.gain_db)
        write_atomically(take.files.intro, encode_wav(intro), durable=False)
    else:
        take.files.intro.unlink(missing_ok=True)
    write_take_media(take.files, recording.clip, loop.clip)
    return TakeResult(
        result_key(take.sha256, settings),
        origin_from_tags(recording.tags),
        loop=loop.result,
        loop_sha256=hashlib.sha256(loop.wav).hexdigest(),
        take_seconds=recording.clip.seconds,
        was_held=take.held_cut is not None,
    )
