"""What to generate for a track that has no prompt: what the tags of an imported take say was asked."""

from contextlib import suppress
from dataclasses import replace

from pipeline.pack.ledger import Ledger
from pipeline.pack.settings.config import Track
from pipeline.pack.take_tags import origin_from_tags
from prompts.build import own_words
from prompts.idea import TrackIdea
from support.errors import AudioError, LoopkilnError


def idea_from_tags(ledger: Ledger, track: Track) -> TrackIdea:
    """Completes a track's idea from its first imported take that records a prompt."""
    # Imported late: other runs have their first jobs on the way during the 0.15 s that numpy and PyAV take.
    from audio.containers.decode import decode

    generated = {ledger.path_of(plan) for plan in ledger.plans.values()}
    for path in (path for path in ledger.pack.take_paths(track.id) if path not in generated):
        with suppress(AudioError):
            if text := ((origin := origin_from_tags(decode(path).tags)).prompt or "").strip():
                return replace(
                    track.idea,
                    prompt=own_words(text),
                    bpm=track.bpm or origin.prompted_bpm,
                    key=track.key or origin.prompted_key,
                    metre=track.metre or origin.prompted_metre,
                )
    raise LoopkilnError(
        f"track {track.id} has no genre or prompt, and no take of it records one: add one in pack.toml"
    )
