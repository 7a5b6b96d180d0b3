"""From what the page asks for to a change in the pack. It is refused unless it is about what was shown."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from cutter.records import Steering
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.review.pick import PickRequest, ask_for_more, decide
from pipeline.review.report.offers import offers
from pipeline.review.snapshot import other_cut_of
from pipeline.review.undo import MoreTakes, PicksChange
from pipeline.runtime.workers import Workers
from support.english import counted
from support.errors import LoopkilnError

NOT_AS_SHOWN = "that track has changed since the page showed it. Look again"
DONE_WORDS = {
    "approve": "approved {take}",
    "keep": "kept {take} in spite of its checks",
    "pick": "picked {take}",
    "reject": "rejected {take}",
    "auto": "forgot your pick",
    "cut": "cut {take} again",
}


class PageRequest(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """`told` is the outcome that the page showed. A `cut` is an alternative's key, or else two times."""

    verb: Literal["approve", "keep", "pick", "reject", "auto", "cut", "more"]
    track: str
    take: str | None = None
    take_sha256: str | None = None
    loop_sha256: str = ""
    told: str = ""
    cut: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    count: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1


@dataclass(frozen=True)
class Done:
    said: str
    change: PicksChange | MoreTakes


def carry_out(asked: PageRequest, state: PackState, workers: Workers) -> tuple[Done, PackState]:
    """Voices are not looked for, so that it is quick. The caller holds the pack's lock."""
    track = state.track(state.pack.track(asked.track).id)
    track_id, title = track.track.id, track.track.title
    if asked.verb == "more":
        after = ask_for_more(state.pack, track_id, asked.count)
        more = MoreTakes(track_id, asked.count, after.ledger.wanted(track.track))
        return Done(f"{title}: asked for {counted(asked.count, 'more take')}", more), after
    after = decide(state.pack, _pick_request(asked, track), workers, voices=False)
    said = f"{title}: {DONE_WORDS[asked.verb].format(take=asked.take)}"
    return Done(said, PicksChange(track_id, state.picks, after.picks)), after


def _pick_request(asked: PageRequest, track: TrackState) -> PickRequest:
    shown = (asked.take, asked.take_sha256, asked.loop_sha256)
    take = next((t for t in track.takes if (t.name, t.sha256, t.loop_sha256) == shown), None)
    if not take:
        raise LoopkilnError(NOT_AS_SHOWN)
    if asked.verb == "cut":
        return _cut_request(asked, track, take)
    offer = next((offer for offer in offers(track, take) if offer.verb == asked.verb), None)
    if not offer or (offer.warns and offer.outcome not in asked.told):
        raise LoopkilnError(NOT_AS_SHOWN)
    if offer.verb == "auto":
        return PickRequest(track.track.id, auto=True)
    waive = tuple(name for name in take.failed if name in take.blockers and offer.verb == "keep")
    listened = offer.verb in ("approve", "keep")
    return PickRequest(
        track.track.id, take.name, reject=offer.verb == "reject", listened=listened, waive=waive
    )


def _cut_request(asked: PageRequest, track: TrackState, take: TakeState) -> PickRequest:
    if asked.cut:
        if not (cut := other_cut_of(take, asked.cut)):
            raise LoopkilnError(NOT_AS_SHOWN)
        return PickRequest(track.track.id, take.name, cut=cut)
    try:
        return PickRequest(track.track.id, take.name, steering=Steering(asked.start_s, asked.end_s))
    except ValueError as error:
        raise LoopkilnError(str(error)) from None
