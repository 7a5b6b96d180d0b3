"""`--until-pass`: checks takes as they arrive, and asks again for each track with no passing loop."""

from pipeline.check.stage import check_pack
from pipeline.generate.scheduler.dispatcher import Dispatcher
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError


class UntilPass:
    """Asks for extra takes, numbered after the wanted ones so that running again never passes the limit.

    `undecided` has the number of takes checked, for each track with no passing loop that may still get one.
    """

    def __init__(self, dispatcher: Dispatcher, workers: Workers) -> None:
        self._dispatcher, self._workers = dispatcher, workers
        self._most_extra = dispatcher.plan.request.until_pass or 0
        self.undecided = {track: 0 for track in dispatcher.plan.tracks if self._most_extra}
        self.failed: dict[str, str] = {}
        self.problem: str | None = None

    def review(self) -> None:
        """Checks what has arrived. If that fails, the takes that were asked for anyway are still made."""
        dispatcher, ledger, busy = self._dispatcher, self._dispatcher.ledger, self._dispatcher.open_tracks()
        self.undecided = {t: count for t, count in self.undecided.items() if t.id not in dispatcher.given_up}
        made = {track: len(ledger.made(track)) for track in self.undecided}
        due = {
            track.id: track for track in made if track.id not in busy or made[track] > self.undecided[track]
        }
        try:
            state = check_pack(ledger.pack, self._workers, track_ids=due) if due else None
        except LoopkilnError as error:
            self.problem, self.undecided = f"takes could not be checked: {error}", {}
            return
        for track in due.values() if not self._workers.stop.reason else ():
            self.undecided[track] = made[track]
            if state and state.track(track.id).has_passing_take:
                del self.undecided[track]
            elif track.id in busy:
                continue
            elif extra := ledger.unmade(track, ledger.wanted(track) + self._most_extra):
                dispatcher.tell(f"{track.id} has no passing loop yet: asking for take {extra[0].number}")
                dispatcher.ask(extra[:1])
            else:
                self.failed[track.id] = f"none of its {made[track]} takes gives a passing loop"
                del self.undecided[track]
