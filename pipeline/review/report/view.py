"""A pack as the page shows it: plain data, already in words, that web/ draws."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from calibration.records import LoopCalibration
from calibration.summary import TABLE_HEADS, table_rows, voice_statement
from checks.table import CHECKS
from checks.verdict import LoopReport
from cutter.records import WRAP_WORDS, Cut, wrap_word
from delivery.roles import ENDING
from pipeline.pack import describe
from pipeline.pack.folder import Pack
from pipeline.pack.state import PICK_RULE, PackState, TakeState, TrackState
from pipeline.review.report.offers import Offer, offers, outcome_of_cutting
from support.english import counted

STANDING_WORDS = {"outranked": "voices not checked", "failed": "out", "unchecked": "not checked yet"}
SUSPECT_SIDE_S = 1.0
OTHER_CUTS = 3

Settled = Literal["approved", "passing", "doubtful", "unchecked", "empty"]


class Shown(Struct, rename="camel"):
    """A record for the page. Its field names reach the page as JavaScript spells them."""


class Mark(Shown):
    """A passage to listen to, in the loop's seconds: the intro is below 0, and the ending past its end."""

    check: str
    start_s: float
    end_s: float
    failed: bool


class CutView(Shown):
    """One cut of a take, named by `key`. `start_s` is in the take, and the loop reaches it at `turn_s`."""

    key: str
    audio: str
    start_s: float
    turn_s: float
    seconds: float
    words: str
    score: float
    score_word: str


class LoopView(Shown):
    """`cuts` begin with the one that was made and checked. `checks` are (name, status, value, limit)."""

    sha256: str
    rate: int
    take_seconds: float
    levels: bytes
    bar_starts_s: tuple[float, ...]
    cuts: list[CutView]
    intro: str | None
    ending: CutView | None
    wrap_audio: str
    wrap_picture: str
    brief: str
    facts: str
    notes: tuple[str, ...]
    marks: list[Mark]
    checks: list[tuple[str, str, str, str]]


class TakeView(Shown):
    """`is_unfinished` marks one that has no loop only because none has been made yet."""

    name: str
    sha256: str | None
    is_pick: bool
    is_unfinished: bool
    standing: str
    reasons: list[str]
    listened: bool
    loop: LoopView | None
    offers: list[Offer]


class TrackView(Shown):
    """`takes` begin with the one to hear first. `more` is None where no take can be generated."""

    id: str
    title: str
    plays_once: bool
    settled: Settled
    picked_by: str
    attention: list[str]
    takes: list[TakeView]
    outcome_of_cutting: str
    more: int | None


class PackView(Shown):
    title: str
    tally: str
    attention: list[str]
    tracks: list[TrackView]
    checks: dict[str, tuple[str, str]]
    pick_rule: str
    wrap_scale: tuple[tuple[float, str], ...]
    voice_statement: str
    voice_plot: str | None
    voice_table: list[tuple[str, ...]]


def calibration_plot(pack: Pack) -> Path:
    return pack.loops / "calibration.svg"


def link(pack: Pack, path: Path, version: str) -> str:
    """Relative to the page. The version keeps a browser from playing an earlier loop of the same name."""
    return f"{quote('/'.join(path.parts[len(pack.root.parts) :]))}?v={version[:16]}"


def cut_key(take: TakeState, cut: Cut) -> str:
    return f"{(take.sha256 or '')[:16]}-{cut.start_frame}-{cut.end_frame}-{cut.fade_frames}-{cut.turn_frames}"


def suspect_ending(take: TakeState) -> Cut | None:
    """The rest of the take after the loop, if it is delivered and a voice is suspected in it."""
    found = take.part_voice
    if not (take.result and take.loop and found and found.blocks and found.details["part"] == ENDING):
        return None
    return Cut(take.loop.cut.end_frame, round(take.result.take_seconds * take.loop.report.rate))


def pack_view(state: PackState, calibrations: dict[str, LoopCalibration]) -> PackView:
    """`calibrations` are by track id."""
    labels = describe.distinct_titles({track.id: track.title for track in state.pack.tracks})
    named = {label: calibrations[name] for name, label in labels.items() if name in calibrations}
    table = table_rows(named)
    heads = TABLE_HEADS
    plot = link(state.pack, calibration_plot(state.pack), str(len(named))) if named else None
    return PackView(
        title=state.pack.config.pack.title,
        tally=describe.tally(state),
        attention=[
            *(f"takes/{name} is still being copied." for name in state.arriving),
            *(f"takes/{name} belongs to no track in pack.toml." for name in state.strays),
        ],
        tracks=[_track_view(state, track) for track in state.tracks],
        checks={name: (spec.kind, spec.words) for name, spec in CHECKS.items()},
        pick_rule=PICK_RULE,
        wrap_scale=WRAP_WORDS,
        voice_statement=voice_statement(named),
        voice_plot=plot,
        voice_table=[heads, *table],
    )


def _track_view(state: PackState, track: TrackState) -> TrackView:
    pick, attention = track.pick, list(_attention(state, track))
    first = pick or track.leader or next(iter(track.contenders), None)
    takes = sorted(track.takes, key=lambda take: take is not first)
    settled: Settled = "unchecked" if track.needs_check else "empty"
    if pick:
        settled = "doubtful" if attention else "approved" if pick.listened else "passing"
    return TrackView(
        id=track.track.id,
        title=track.track.title,
        plays_once=track.track.is_stinger,
        settled=settled,
        picked_by=track.picked_by,
        attention=attention,
        takes=[_take_view(state.pack, track, take) for take in takes],
        outcome_of_cutting=outcome_of_cutting(track),
        more=len(state.ledger.to_make(track.track)) if track.track.genre else None,
    )


def _attention(state: PackState, track: TrackState) -> Iterator[str]:
    if problem := track.problem:
        best = next((take for take in track.takes if take.reasons), None)
        if best and not (track.decision or track.needs_check):
            problem += f". {best.name}: {'; '.join(best.reasons)}"
        yield _sentence(problem) + " Run loopkiln check." * track.needs_check
    yield from map(_sentence, state.notices(track))
    if track.lost:
        yield f"{counted(len(track.lost), 'generated take')} gone: {', '.join(track.lost)}."


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}."


def _take_view(pack: Pack, track: TrackState, take: TakeState) -> TakeView:
    standing = "unchecked" if take.is_unfinished else track.standing(take)
    return TakeView(
        name=take.name,
        sha256=take.sha256,
        is_pick=take is track.pick,
        is_unfinished=take.is_unfinished,
        standing=STANDING_WORDS.get(standing, standing),
        reasons=take.reasons,
        listened=take.listened is not None,
        loop=_loop_view(pack, track, take),
        offers=list(offers(track, take)),
    )


def _loop_view(pack: Pack, track: TrackState, take: TakeState) -> LoopView | None:
    if not (take.result and (loop := take.loop)):
        return None
    files, rate, version, waived = take.files, loop.report.rate, take.loop_sha256, take.waived

    def cut_view(cut: Cut, score: float, bars: int | None) -> CutView:
        key, start_s, seconds = cut_key(take, cut), max(cut.start_frame, 0) / rate, cut.frames / rate
        turn_s = (cut.turn_frames - min(cut.start_frame, 0)) / rate
        words = (f"{counted(bars, 'bar')}, " if bars else "") + f"{seconds:.1f} s"
        view = CutView(key, f"cuts/{key}.wav", start_s, turn_s, seconds, words, score, wrap_word(score))
        if cut is loop.cut:
            view.audio = link(pack, files.loop, version)
        return view

    levels = b""
    with suppress(OSError):
        levels = files.waveform.read_bytes()
    others = [other for other in loop.alternatives if cut_key(take, other.cut) != cut_key(take, loop.cut)]
    ending = suspect_ending(take)
    return LoopView(
        sha256=version,
        rate=rate,
        take_seconds=take.result.take_seconds,
        levels=levels,
        bar_starts_s=loop.bar_starts_s,
        cuts=[
            cut_view(loop.cut, loop.wrap_score, describe.bars_of(loop.report)),
            *(cut_view(o.cut, o.wrap_score, o.bars) for o in others[:OTHER_CUTS]),
        ],
        intro=link(pack, files.intro, version) if files.intro.exists() else None,
        ending=cut_view(ending, 0, None) if ending else None,
        wrap_audio=link(pack, files.wrap_audio, version),
        wrap_picture=link(pack, files.wrap_picture, version),
        brief=_brief(loop.report, track.track.is_stinger),
        facts=describe.describe_loop(loop.report, describe.prompted_bpm(track, take)),
        notes=loop.notes,
        marks=sorted(_marks(take, loop.report.seconds), key=lambda mark: (not mark.failed, mark.start_s)),
        checks=[
            (name, "waived" if name in waived else c.status, describe.value_of(c), describe.limit_of(c))
            for name, c in take.checks.items()
        ],
    )


def _brief(report: LoopReport, is_stinger: bool) -> str:
    tempo = f"{report.pulse.bpm:.0f} BPM" if report.pulse else "plays once" if is_stinger else "no pulse"
    return " · ".join([f"{report.seconds:.1f} s", tempo, *([report.key.name] if report.key else [])])


def _marks(take: TakeState, seconds: float) -> Iterator[Mark]:
    """Each failure where it is heard, and the most voice-like moment of a loop that was let through."""
    for name, check in take.checks.items():
        if check.status == "fail":
            yield from (Mark(name, first, last, True) for first, last in check.details.get("times_s", ()))
        elif check.status == "pass" and (at_s := check.details.get("most_suspect_s")) is not None:
            side_s = SUSPECT_SIDE_S * bool(check.details.get("near_limit"))
            yield Mark(name, max(0, at_s - side_s), min(seconds, at_s + side_s), failed=False)
