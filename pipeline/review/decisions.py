"""From what the page asks for to a decision. It is refused unless it is about what was shown."""

from typing import Literal

import msgspec

from cutter.records import Steering
from pipeline.check.take_jobs import steer_take
from pipeline.pack.picks import Picks
from pipeline.pack.state import PackState
from pipeline.review.pick import PickRequest, ask_for_more, decide
from pipeline.review.report.offers import offers
from pipeline.review.snapshot import other_cut_of
from support.errors import LoopkilnError

NOT_AS_SHOWN = "that track has changed since the page showed it. Look again"
MORE_TAKES = 4


class PageRequest(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A decision as the page sends it, with the outcome that it `told`. A cut is a key, or two times."""

    verb: Literal["approve", "keep", "pick", "reject", "auto", "cut", "more"]
    track: str
    take: str | None = None
    take_sha256: str | None = None
    loop_sha256: str = ""
    told: str = ""
    cut: str | None = None
    start_s: float | None = None
    end_s: float | None = None


def carry_out(asked: PageRequest, state: PackState) -> Picks:
    """Returns the pack's decisions with this one made. The caller holds the pack's lock."""
    track = state.track(state.pack.track(asked.track).id)
    if asked.verb == "more":
        return ask_for_more(state, track, MORE_TAKES)
    shown = (asked.take, asked.take_sha256, asked.loop_sha256)
    if not (take := next((t for t in track.takes if (t.name, t.sha256, t.loop_sha256) == shown), None)):
        raise LoopkilnError(NOT_AS_SHOWN)
    if asked.verb == "cut" and not asked.cut:
        try:
            steering = Steering(asked.start_s, asked.end_s)
        except ValueError as error:
            raise LoopkilnError(str(error)) from None
        cut = steer_take(take, state.pack.config.settings_of(track.track), steering)
        return decide(state, track, PickRequest(take, cut))
    if asked.cut and (other := other_cut_of(take, asked.cut)):
        return decide(state, track, PickRequest(take, other))
    offer = next((offer for offer in offers(track, take) if offer.verb == asked.verb), None)
    if not offer or (offer.warns and offer.outcome not in asked.told):
        raise LoopkilnError(NOT_AS_SHOWN)
    waive = tuple(name for name in take.failed if name in take.blockers and offer.verb == "keep")
    listened = offer.verb in ("approve", "keep")
    return decide(
        state, track, PickRequest(take, None, offer.verb == "reject", listened, waive, offer.verb == "auto")
    )
