"""What a version changes for people who have the one before. The seller's housekeeping is left out."""

from collections.abc import Callable

from delivery.roles import SPLIT_LOOP
from release.manifest import Manifest, ReleasedTrack
from release.pages.disclosures import with_article
from support.english import listed, quoted

Differs = Callable[[ReleasedTrack, ReleasedTrack], bool]

# A smaller step is the encoder's rounding, and cannot be heard.
AUDIBLE_DB = 0.1
# A track is named under the first of these that is true of it.
NEWS: dict[str, Differs] = {
    "A stinger, which plays once, replaces the loop of": lambda old, new: new.is_stinger > old.is_stinger,
    "A loop replaces the stinger of": lambda old, new: new.is_stinger < old.is_stinger,
    "New music for": lambda old, new: old.take_sha256 != new.take_sha256,
    "A new pitch for": lambda old, new: old.cut.semitones != new.cut.semitones,
    "A new start or end for": lambda old, new: new.is_stinger and old.audio != new.audio,
    "New loop points for": lambda old, new: old.audio != new.audio,
    "New loudness for": lambda old, new: abs(old.main.measured.lufs - new.main.measured.lufs) > AUDIBLE_DB,
}


def describe_changes(old: Manifest, new: Manifest) -> tuple[str, ...]:
    """Returns a sentence for each kind of change between two versions."""
    before, after = ({track.number: track for track in manifest.tracks} for manifest in (old, new))
    kept = [(before[track.number], track) for track in new.tracks if track.number in before]
    named: dict[str, list[ReleasedTrack]] = {
        "Added": [track for track in new.tracks if track.number not in before],
        "Removed": [track for track in old.tracks if track.number not in after],
    }
    for was, now in kept:
        news = [words for words, differs in NEWS.items() if differs(was, now)][:1]
        news += [f"Added {part} to" for part in sorted(_contents(now) - _contents(was))]
        news += [f"Removed {part} from" for part in sorted(_contents(was) - _contents(now))]
        stems = was.stems_sha256.items() - now.stems_sha256.items()
        news += ["New stems for"] * any(name in now.stems_sha256 for name, _ in stems)
        news += ["New sample rate or bit depth for"] * (_resolution(was) != _resolution(now))
        news += ["A new statement of origin for"] * (was.origin.stated != now.origin.stated)
        for words in news:
            named.setdefault(words, []).append(now)
    changes = [
        f"{words} {'every track' if tracks[1:] and tuple(tracks) == new.tracks else _titles(tracks)}."
        for words, tracks in named.items()
        if tracks
    ]
    changes += [f'"{was.title}" is now called "{now.title}".' for was, now in kept if was.title != now.title]
    changes += [f"Files named {was.stem} are now {now.stem}." for was, now in kept if was.stem != now.stem]
    if old.formats != new.formats:
        changes.append(f"The files now come as {listed(name.upper() for name in new.formats)}.")
    if len({(m.about.license, m.for_zip(m.formats[0]).extras) for m in (old, new)}) > 1:
        changes.append(f"The licence has changed: it is now {new.about.terms.name}.")
    elif new.about.terms.needs_credit and len({(m.about.title, m.about.author) for m in (old, new)}) > 1:
        changes.append("The credit line has changed.")
    return tuple(changes or ["The music is unchanged."])


def _contents(track: ReleasedTrack) -> set[str]:
    is_split = any(file.role == SPLIT_LOOP for file in track.files)
    layers = (f"the {layer} layer" for layer in track.layers)
    return {*map(with_article, track.added_parts), *layers, *["separate files for the parts"] * is_split}


def _resolution(track: ReleasedTrack) -> tuple[int, ...]:
    return track.main.measured.rate, track.delivery.bits


def _titles(tracks: list[ReleasedTrack]) -> str:
    return quoted(track.title for track in tracks)
