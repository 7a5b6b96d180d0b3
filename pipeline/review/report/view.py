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
from cutter.records import WRAP_WORDS, Cut, wrap_word
from delivery.roles import CALM, ENDING, INTRO, LOOP, MIX
from pipeline.pack import describe
from pipeline.pack.state import PICK_RULE, PackState, TakeState, TrackState
from pipeline.review.report.offers import MORE_TAKES, Offer, offers
from support.english import counted

STANDING_WORDS = {"outranked": "voices not checked", "failed": "out", "unchecked": "not checked yet"}
SUSPECT_SIDE_S = 1.0
OTHER_CUTS = 3
PLOT_NAME = "calibration.svg"

Settled = Literal["approved", "passing", "doubtful", "unchecked", "empty"]


class Shown(Struct, rename="camel"):
    """A record for the page. Its field names arrive as JavaScript spells them."""


class Mark(Shown):
    """A passage to listen to, in the loop's seconds: the intro is below 0, and the ending past its end."""

    check: str
    words: str
    start_s: float
    end_s: float
    failed: bool
    in_ending: bool = False


class CutView(Shown):
    """Where a loop lies. `start_s` is in the take, and a rotated loop reaches that point at `rotation_s`."""

    start_s: float
    rotation_s: float
    seconds: float
    words: str
    score: float
    score_word: str


class LoopView(Shown):
    """A loop that was made and checked. `key` names it, and `checks` are (name, status, value, limit).

    `intro`, `body` and `ending` each link to the mix and then any calm layer, or to nothing.
    """

    key: str
    rate: int
    take_seconds: float
    levels: bytes
    bar_starts_s: tuple[float, ...]
    cut: CutView
    other_cuts: list[CutView]
    intro: list[str]
    body: list[str]
    ending: list[str]
    wrap_audio: str
    wrap_picture: str
    facts: str
    notes: tuple[str, ...]
    marks: list[Mark]
    checks: list[tuple[str, str, str, str]]


class TakeView(Shown):
    """A take, or a draft of one. `trouble` says why it is out, and what would help."""

    name: str
    sha256: str | None
    is_pick: bool
    standing: str
    trouble: str
    listened: bool
    loop: LoopView | None
    offers: list[Offer]


class TrackView(Shown):
    """A track, with the take to hear first at the front. `more` says what asking for more takes would do.

    `last_decision` is that decision in words, and `seen` its time, which the page sends back with the next.
    """

    id: str
    title: str
    plays_once: bool
    settled: Settled
    picked_by: str
    attention: list[str]
    takes: list[TakeView]
    more: str | None
    last_decision: str
    seen: str


class PackView(Shown):
    """The whole page. `checks` gives each check's kind and words, by name."""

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


def media_of(take: TakeState) -> list[Path]:
    """Lists the files in loops/ that a served page may load for a take."""
    return [take.files.loop, take.files.wrap_picture, *take.files.beside_the_loop.values()]


def loop_key(take: TakeState) -> str:
    """Names exactly this audio of this take."""
    return f"{take.sha256}-{take.loop_sha256}"


def pack_view(state: PackState, calibrations: dict[str, LoopCalibration]) -> PackView:
    """Describes the pack. `calibrations` are by track id."""
    labels = describe.distinct_titles({track.id: track.title for track in state.pack.tracks})
    named = {label: calibrations[name] for name, label in labels.items() if name in calibrations}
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
        voice_plot=f"loops/{PLOT_NAME}?v={len(named)}" if named else None,
        voice_table=[TABLE_HEADS, *table_rows(named)],
    )


def take_view(track: TrackState, take: TakeState) -> TakeView:
    """Describes one of the track's takes, or a draft of one."""
    standing = "unchecked" if take.is_unfinished else track.standing(take)
    trouble = ["; ".join(take.reasons), take.advice if take.competes else None]
    return TakeView(
        name=take.name,
        sha256=take.sha256,
        is_pick=take is track.pick,
        standing=STANDING_WORDS.get(standing, standing),
        trouble=" ".join(map(_sentence, filter(None, trouble))),
        listened=take.listened is not None,
        loop=_loop_view(track, take),
        offers=list(offers(track, take)),
    )


def _track_view(state: PackState, track: TrackState) -> TrackView:
    pick, attention = track.pick, list(_attention(state, track))
    first = pick or track.leader or next(iter(track.contenders), None)
    settled: Settled = "unchecked" if track.needs_check else "empty"
    if pick:
        settled = "doubtful" if attention else "approved" if pick.listened else "passing"
    to_make = counted(len(state.ledger.to_make(track.track)) + MORE_TAKES, "take")
    last = state.picks.of(track.track.id).last_step
    return TrackView(
        id=track.track.id,
        title=track.track.title,
        plays_once=track.track.is_stinger,
        settled=settled,
        picked_by=track.picked_by,
        attention=attention,
        takes=[take_view(track, take) for take in sorted(track.takes, key=lambda take: take is not first)],
        more=f"The next generate then makes {to_make}." if track.can_generate else None,
        last_decision=last.words if last else "",
        seen=last.at if last else "",
    )


def _attention(state: PackState, track: TrackState) -> Iterator[str]:
    if not (track.takes or track.decision):
        yield f"No takes yet. Run loopkiln {'generate' if track.can_generate else 'add, with your files'}."
    elif problem := track.problem:
        best = next((take for take in track.takes if take.reasons), None)
        if best and not (track.decision or track.needs_check):
            problem += f". {best.name}: {'; '.join(best.reasons)}"
        yield _sentence(problem) + " Run loopkiln check." * track.needs_check
    yield from map(_sentence, state.notices(track))
    if track.lost:
        yield f"{counted(len(track.lost), 'generated take')} gone: {', '.join(track.lost)}."


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}."


def _loop_view(track: TrackState, take: TakeState) -> LoopView | None:
    if not (take.result and (loop := take.loop)):
        return None
    files, rate, waived = take.files, loop.report.rate, take.waived
    made = {name: path for name, path in files.beside_the_loop.items() if path.exists()}
    made[LOOP, MIX] = files.loop

    def link(path: Path) -> str:
        """The hash keeps a browser from playing an earlier loop of the same name."""
        return f"loops/{quote(track.track.id)}/{quote(path.name)}?v={take.loop_sha256}"

    def layers(role: str) -> list[str]:
        return [link(made[role, layer]) for layer in (MIX, CALM) if (role, layer) in made]

    def cut_view(cut: Cut, score: float, bars: int | None) -> CutView:
        start_s, seconds = max(cut.start_frame, 0) / rate, cut.frames / rate
        rotation_s = (cut.turn_frames - min(cut.start_frame, 0)) / rate
        words = (f"{counted(bars, 'bar')}, " if bars else "") + f"{seconds:.1f} s"
        return CutView(start_s, rotation_s, seconds, words, score, wrap_word(score))

    levels = b""
    with suppress(OSError):
        levels = files.waveform.read_bytes()
    others = () if take.is_beyond_mending else loop.alternatives[:OTHER_CUTS]
    return LoopView(
        key=loop_key(take),
        rate=rate,
        take_seconds=take.result.take_seconds,
        levels=levels,
        bar_starts_s=loop.bar_starts_s,
        cut=cut_view(loop.cut, loop.wrap_score, describe.bars_of(loop.report)),
        other_cuts=[cut_view(other.cut, other.wrap_score, other.bars) for other in others],
        intro=layers(INTRO),
        body=layers(LOOP),
        ending=layers(ENDING),
        wrap_audio=link(files.wrap_audio),
        wrap_picture=link(files.wrap_picture),
        facts=describe.describe_loop(loop.report, describe.prompted_bpm(track, take)),
        # The take's `trouble` says all that matters of one that no cut can mend.
        notes=() if take.is_beyond_mending else loop.notes,
        marks=sorted(_marks(take, loop.report.seconds), key=lambda mark: (not mark.failed, mark.start_s)),
        checks=[
            (name, "waived" if name in waived else c.status, describe.value_of(c), describe.limit_of(c))
            for name, c in take.checks.items()
        ],
    )


def _marks(take: TakeState, seconds: float) -> Iterator[Mark]:
    """Yields each stretch that fails a check, and the most voice-like moment of a loop that passed."""
    for name, check in take.checks.items():
        if check.status == "fail":
            part = check.details.get("part")
            words = "Suspected voice" if name.endswith("voice") else _sentence(CHECKS[name].words)[:-1]
            words += f" in the {part}" if part else ""
            for first_s, last_s in check.details.get("times_s", ()):
                yield Mark(name, words, first_s, last_s, failed=True, in_ending=part == ENDING)
        elif check.status == "pass" and (at_s := check.details.get("most_suspect_s")) is not None:
            side_s = SUSPECT_SIDE_S * bool(check.details.get("near_limit"))
            yield Mark(
                name, "Most voice-like", max(0, at_s - side_s), min(seconds, at_s + side_s), failed=False
            )
