"""What the page asks of the server. A request is refused unless its track is as the page showed it."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from cutter.records import Steering
from pipeline.pack.picks import Picks
from pipeline.pack.state import PackState, TakeState, TrackState
from pipeline.review.drafts import Draft, Drafts
from pipeline.review.pick import PickRequest, ask_for_more, decide, undo
from pipeline.review.report.offers import MORE_TAKES, Verb, offers
from pipeline.review.report.view import loop_key
from support.errors import LoopkilnError

NOT_AS_SHOWN = "that track has changed since the page showed it"


class PageRequest(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A decision, or a cut to try: the take's `other_cut` of that index, or a `span` of its seconds.

    `loop` is the key of the loop that was played, `seen` the time of the track's last decision, and `told`
    the outcome that the page showed.
    """

    verb: Verb | Literal["more", "undo", "try"]
    track: str
    seen: str = ""
    take: str = ""
    loop: str = ""
    told: str = ""
    other_cut: int | None = None
    span: tuple[float, float] | None = None


def carry_out(asked: PageRequest, state: PackState, drafts: Iterable[Draft]) -> Picks:
    """Returns the pack's decisions with this one made. The caller holds the pack's lock."""
    track = _track_as_shown(asked, state)
    if asked.verb == "more":
        return ask_for_more(state, track, MORE_TAKES)
    if asked.verb == "undo":
        return undo(state, track)
    stored, settings = _take_named(asked, track), state.pack.config.settings_of(track.track)
    own = (
        d
        for d in drafts
        if (d.take.path, d.take.sha256, d.settings) == (stored.path, stored.sha256, settings)
    )
    draft = next((draft for draft in own if loop_key(draft.take) == asked.loop != loop_key(stored)), None)
    take, verb = draft.take if draft else stored, asked.verb
    on_offer = [(loop_key(take), offer.verb, offer.outcome) for offer in offers(track, take)]
    if (asked.loop, verb, asked.told) not in on_offer:
        raise LoopkilnError(NOT_AS_SHOWN)
    if draft:
        draft.move_into(stored)
    request = PickRequest(
        take,
        draft.cut if draft else None,
        reject=verb == "reject",
        listened=verb in ("approve", "keep"),
        waive=tuple(take.faults) if verb == "keep" else (),
        auto=verb == "auto",
    )
    return decide(state, track, request)


def try_out(asked: PageRequest, state: PackState, drafts: Drafts) -> tuple[TrackState, Draft]:
    """Makes the draft that the page asks for. Nothing in the pack changes."""
    take = _take_named(asked, track := _track_as_shown(asked, state))
    others = dict(enumerate(other.cut for other in take.loop.alternatives)) if take.loop else {}
    try:
        steering = Steering(*asked.span) if asked.span else None
    except ValueError as error:
        raise LoopkilnError(str(error)) from None
    wanted = steering if asked.other_cut is None else others.get(asked.other_cut)
    return track, drafts.make(take, state.pack.config.settings_of(track.track), wanted)


def _track_as_shown(asked: PageRequest, state: PackState) -> TrackState:
    track = state.track(state.pack.track(asked.track).id)
    last = state.picks.of(track.track.id).last_step
    if asked.seen != (last.at if last else ""):
        raise LoopkilnError(NOT_AS_SHOWN)
    return track


def _take_named(asked: PageRequest, track: TrackState) -> TakeState:
    if not (take := next((take for take in track.takes if take.name == asked.take), None)):
        raise LoopkilnError(NOT_AS_SHOWN)
    return take
