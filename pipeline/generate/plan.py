"""Which takes a run has to make. Planning writes nothing and contacts no server."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from pipeline.generate.request import GenerationRequest
from pipeline.generate.servers.comfyui.graphs import read_workflow
from pipeline.generate.tagged_ideas import idea_from_tags
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import Slot, Wanted
from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.settings.generate import LONGEST_TAKE_S, SHORTEST_TAKE_S, GenerateSettings
from prompts.build import Prompt, build_prompt, derive_seed
from prompts.idea import TrackIdea
from prompts.names import check_prompts, check_public_text
from support.errors import LoopkilnError

# For an intro and a fade-out, neither of which can be part of a loop.
CUTTING_ROOM_S = 30


@dataclass(frozen=True)
class GenerationPlan:
    """A run's work. `slots` go round the tracks, so a short run has some of each. `raised` is `--more`."""

    request: GenerationRequest
    tracks: tuple[Track, ...]
    ideas: dict[str, TrackIdea]
    without_prompt: tuple[str, ...]
    slots: tuple[Slot, ...]
    already_made: int
    raised: tuple[Wanted, ...]
    seconds: dict[str, float]
    settings: GenerateSettings


def make_plan(ledger: Ledger, request: GenerationRequest, tell: Callable[[str], None]) -> GenerationPlan:
    """Works out the takes that are still to be made, and refuses what could not be made or sold."""
    pack, about = ledger.pack, ledger.pack.config.pack
    chosen = list(dict.fromkeys(map(pack.track, request.track_ids))) or pack.tracks
    if not pack.tracks:
        raise LoopkilnError(f"{pack.root} has no tracks: add a [[track]] to its pack.toml")
    ideas = {
        track.id: track.idea if track.idea.has_prompt else idea_from_tags(ledger, track)
        for track in chosen
        if track.idea.has_prompt or request.track_ids or ledger.to_make(track)
    }
    tracks = tuple(track for track in chosen if track.id in ideas)
    if unknown := check_prompts(ideas, about.allowed_words):
        tell(f"make sure that these words in the prompts name nobody's work: {', '.join(unknown)}")
    check_public_text(pack.config.titles_and_tags, about.allowed_words)

    settings = pack.config.generate
    if request.workflow or settings.workflow:
        read_workflow(workflow := request.workflow or pack.root / settings.workflow)
        settings = replace(settings, workflow=str(workflow), model=GenerateSettings.model)
    targets = {track: ledger.wanted(track) for track in tracks}
    raised = [_raise(ledger, track, request.more) for track in tracks if request.more]
    targets |= {pack.track(line.track): line.takes for line in raised}
    slots = [slot for track, target in targets.items() for slot in ledger.unmade(track, target)]
    return GenerationPlan(
        request,
        tracks,
        ideas,
        tuple(track.id for track in chosen if track.id not in ideas),
        tuple(sorted(slots, key=lambda slot: slot.number)),
        sum(len(ledger.made(track)) for track in tracks),
        tuple(raised),
        {track.id: _take_seconds(pack.config, track) for track in tracks},
        settings,
    )


def prompt_for(plan: GenerationPlan, ledger: Ledger, slot: Slot) -> Prompt:
    """Builds a take's prompt. Its seed moves on once it has twice given unusable audio, such as silence."""
    spoilt = sum(result.outcome == "bad_audio" for result in ledger.results_of[slot])
    seed = derive_seed(plan.settings.seed, slot.track, slot.number, spoilt // 2)
    return build_prompt(plan.ideas[slot.track], slot.number, seed)


def _raise(ledger: Ledger, track: Track, more: int) -> Wanted:
    """Returns the track's new number of takes. The same `--more` again only resumes an unfinished one."""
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
