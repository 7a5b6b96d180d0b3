"""Which takes a run has to make. Planning writes nothing and contacts no server."""

import math
from dataclasses import dataclass
from pathlib import Path

from pipeline.generate.address import LAUNCHED, Address
from pipeline.generate.graphs import Recipe, built_in_recipes, read_workflow
from pipeline.generate.launcher import ComfyInstall
from pipeline.generate.timeouts import Timeouts
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import Slot, Wanted
from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.settings.generate import LONGEST_TAKE_S, SHORTEST_TAKE_S
from prompts.build import Prompt, build_prompt, derive_seed
from prompts.names import check_prompts, check_public_text
from support.errors import LoopkilnError

# For an intro and a fade-out, neither of which can be part of a loop.
CUTTING_ROOM_S = 30


@dataclass(frozen=True)
class GenerationRequest:
    """What the command line asks for. No `track_ids` means every track."""

    addresses: tuple[Address, ...]
    install: ComfyInstall | None
    timeouts: Timeouts
    track_ids: tuple[str, ...]
    more: int
    until_pass: int
    workflow: Path | None

    @property
    def server_names(self) -> list[str]:
        return [address.name for address in self.addresses] + [LAUNCHED] * bool(self.install)


@dataclass(frozen=True)
class GenerationPlan:
    """A run's work. `slots` go round the tracks, so a short run has some of each. `raised` is `--more`."""

    request: GenerationRequest
    tracks: tuple[Track, ...]
    without_prompt: tuple[str, ...]
    slots: tuple[Slot, ...]
    already_made: int
    raised: tuple[Wanted, ...]
    seconds: dict[str, float]
    recipes: tuple[Recipe, ...]


def make_plan(ledger: Ledger, request: GenerationRequest) -> GenerationPlan:
    pack, about = ledger.pack, ledger.pack.config.pack
    chosen = list(dict.fromkeys(map(pack.track, request.track_ids))) or pack.tracks
    tracks = tuple(track for track in chosen if track.genre)
    if not pack.tracks:
        raise LoopkilnError(f"{pack.root} has no tracks: add a [[track]] to its pack.toml")
    if request.track_ids and (bare := [track.id for track in chosen if not track.genre]):
        raise LoopkilnError(f"track {bare[0]} has no genre, so there is no prompt: add one in pack.toml")
    check_prompts({track.id: track.idea for track in tracks}, about.allowed_words)
    check_public_text(pack.config.titles_and_tags, about.allowed_words)

    targets = {track: ledger.wanted(track) for track in tracks}
    raised = [_raise(ledger, track, request.more) for track in tracks if request.more]
    targets |= {pack.track(line.track): line.takes for line in raised}
    slots = [slot for track, target in targets.items() for slot in ledger.unmade(track, target)]
    return GenerationPlan(
        request,
        tracks,
        tuple(track.id for track in chosen if not track.genre),
        tuple(sorted(slots, key=lambda slot: slot.number)),
        sum(len(ledger.made(track)) for track in tracks),
        tuple(raised),
        {track.id: _take_seconds(pack.config, track) for track in tracks},
        tuple(_recipes(ledger, request.workflow)),
    )


def prompt_for(ledger: Ledger, slot: Slot) -> Prompt:
    """What to ask for next. The seed moves on once it has twice given unusable audio, such as silence."""
    spoilt = sum(result.outcome == "bad_audio" for result in ledger.results_of(slot))
    seed = derive_seed(ledger.pack.config.generate.seed, slot.track, slot.number, spoilt // 2)
    return build_prompt(ledger.pack.track(slot.track).idea, slot.number, seed)


def prompts_to_send(ledger: Ledger, plan: GenerationPlan) -> dict[Slot, Prompt]:
    """The plan's prompts, track by track. A job that is already sent keeps the one that it has."""
    sent = {pending.slot: pending.prompt for pending in ledger.pending}
    slots = (slot for track in plan.tracks for slot in plan.slots if slot.track == track.id)
    return {slot: sent.get(slot) or prompt_for(ledger, slot) for slot in slots}


def _raise(ledger: Ledger, track: Track, more: int) -> Wanted:
    """The track's new number of takes. The same `--more` again only resumes an unfinished one."""
    last = ledger.last_raise(track)
    if last and last.more == more and ledger.unmade(track, last.takes):
        return Wanted(track.id, last.fingerprint, ledger.wanted(track), more)
    return ledger.raised(track, more)


def _take_seconds(config: PackConfig, track: Track) -> float:
    if track.is_stinger:
        return float(SHORTEST_TAKE_S)
    lengths = config.lengths_of(track)
    seconds = config.generate.seconds or min(math.ceil(lengths.longest_s) + CUTTING_ROOM_S, LONGEST_TAKE_S)
    if seconds <= lengths.shortest_s:
        raise LoopkilnError(
            f"takes of {seconds} s cannot hold a loop of {lengths.shortest_s:g} s or more, "
            f"as track {track.id} needs: "
            "in pack.toml, raise seconds in [generate] or lower min_seconds"
        )
    return float(seconds)


def _recipes(ledger: Ledger, workflow: Path | None) -> list[Recipe]:
    settings = ledger.pack.config.generate
    if workflow or settings.workflow:
        return [read_workflow(workflow or ledger.pack.root / settings.workflow)]
    return built_in_recipes(settings.model, settings.weights)
