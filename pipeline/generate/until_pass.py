"""`--until-pass`: checks takes as they arrive, and asks again for each track with no passing loop."""

from pipeline.generate.dispatcher import Dispatcher
from pipeline.runtime.workers import Workers
from support.errors import LoopkilnError


class UntilPass:
    """Asks for extra takes, numbered after the wanted ones so that running again never passes the limit."""

    def __init__(self, dispatcher: Dispatcher, workers: Workers) -> None:
        self.failed: dict[str, str] = {}
        self.problem: str | None = None
        self._dispatcher, self._workers, self._most_extra = (
            dispatcher,
            workers,
            dispatcher.plan.request.until_pass,
        )
        self._undecided = list(dispatcher.plan.tracks) if self._most_extra else []
        self._takes_checked: dict[str, int] = {}

    @property
    def is_done(self) -> bool:
        return not self._undecided

    def review(self) -> None:
        """Checks what has arrived. If that fails, the takes that were asked for anyway are still made."""
        try:
            self._review()
        except LoopkilnError as error:
            self.problem, self._undecided = f"takes could not be checked: {error}", []

    def _review(self) -> None:
        dispatcher, ledger = self._dispatcher, self._dispatcher.ledger
        busy = dispatcher.open_tracks()
        self._undecided = [track for track in self._undecided if track.id not in dispatcher.given_up]
        made = {track.id: len(ledger.made(track)) for track in self._undecided}
        due = {
            name
            for name, count in made.items()
            if name not in busy or count > self._takes_checked.get(name, 0)
        }
        if not due:
            return
        from pipeline.check.stage import check_pack

        states = check_pack(ledger.pack, self._workers, track_ids=due).tracks
        self._takes_checked |= made
        for state in states:
            track = state.track
            if track.id not in due or self._workers.stop.reason:
                continue
            if state.has_passing_take:
                self._undecided.remove(track)
            elif track.id not in busy:
                if extra := ledger.unmade(track, ledger.wanted(track) + self._most_extra):
                    dispatcher.notices.put(
                        f"{track.id} has no passing loop yet: asking for take {extra[0].number}"
                    )
                    dispatcher.ask(extra[:1])
                else:
                    self.failed[track.id] = f"none of its {made[track.id]} takes gives a passing loop"
                    self._undecided.remove(track)
