"""The sentences that tell buyers how the music was made, what it failed, and who listened."""

import re
from collections.abc import Iterable, Iterator, Sequence

from checks.table import CHECKS
from release.manifest import ReleasedTrack
from release.origin import OWN_WORK, Origin
from release.pages.figures import Figures
from support.english import listed, quoted

# Past this many, the listing counts tracks and leaves their names to the measurements.
MOST_NAMED = 2
# For a release that was made before manifests stored this sentence.
FIRST_VOICE_LIMIT = "The voice check can miss singing, choirs and quiet voices."


def named(figures: Figures, tracks: Sequence[ReleasedTrack], most: int = MOST_NAMED) -> str:
    """Returns the tracks' titles, or their share of the release if they are many or all."""
    if len(tracks) > most or len(tracks) == len(figures.manifest.tracks):
        return figures.share_of(tracks)
    return quoted(track.title for track in tracks)


def origins(figures: Figures, *, in_full: bool = False) -> list[str]:
    """Returns a sentence for each way in which tracks were made. `in_full` names every track and file."""
    every_track = figures.manifest.tracks
    groups: dict[tuple[str, str], list[ReleasedTrack]] = {}
    for track in every_track:
        groups.setdefault(how_made(track.origin, in_full), []).append(track)
    sentences = []
    for (opening, how), tracks in groups.items():
        subject = opening + named(figures, tracks, len(tracks) if in_full else MOST_NAMED)
        were = "was" if len(tracks) in (1, len(every_track)) else "were"
        sentences.append(f"{subject[0].upper()}{subject[1:]} {were} {how}")
    return sentences


def checked(figures: Figures) -> Iterator[str]:
    """Says what was checked and what was not, one claim to a sentence."""
    manifest, tracks = figures.manifest, figures.manifest.tracks
    failed = [track for track in tracks if track.failed]
    voiced = [track for track in tracks if track.cut_loop.voices_allowed]
    checks = "level and loop checks" if all(file.loop for file in manifest.files) else "checks for faults"
    limits = " (some with the publisher's own limits)" if manifest.own_limits else ""
    yield f"Every file {'went through' if failed else 'passed'} automatic {checks}{limits}."
    if len(failed) > MOST_NAMED:
        yield f"{named(figures, failed).capitalize()} failed a check; the measurements say which."
    else:
        yield from map(told_of_failure, failed)
    if clear := figures.count("files", check="voice"):
        where = f" in {figures.share('files', check='voice')}" if clear < len(tracks) else ""
        yield f"No voice was found{where}."
    if voiced:
        yield f"Voices may be heard in {named(figures, voiced)}."
    if len(voiced) < len(tracks):
        yield figures.retold("voice_limit", manifest.voice_check_limit) or FIRST_VOICE_LIMIT
    yield listening(figures)
    yield "Likeness to existing music was not checked."
    yield "Each zip holds the measurements." if manifest.zips else "MEASUREMENTS.txt has the full account."


def with_article(noun: str) -> str:
    """Puts "a" or "an" before one of our own nouns."""
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def told_of_waiver(title: str, checks: Iterable[str]) -> str:
    """Says that the seller overruled these checks."""
    return f"{_did_not_pass(title, checks)}; the publisher listened, and kept it."


def told_of_failure(track: ReleasedTrack) -> str:
    """Says which checks a released track fails, and why it is released all the same."""
    if set(track.failed) <= set(track.cut_loop.waived):
        return told_of_waiver(track.title, track.failed)
    return f"{_did_not_pass(track.title, track.failed)}; it was released before that was found."


def listening(figures: Figures) -> str:
    """Says what listening is on record. Someone may have listened and recorded nothing."""
    if figures.count("listened"):
        return f"The publisher listened to {figures.share('listened')}."
    return "No listening is on record."


def check_words(check: str) -> str:
    """Returns what a check looks for, or its name if this version does not have it."""
    return CHECKS[check].words if check in CHECKS else check


def _did_not_pass(title: str, checks: Iterable[str]) -> str:
    return f'"{title}" did not pass the check for {listed(map(check_words, sorted(checks)))}'


def how_made(origin: Origin, in_full: bool = False) -> tuple[str, str]:
    """Returns the words before the tracks' names, and those after "was"."""
    if origin.declared == OWN_WORK:
        return "The publisher states that ", "made without AI, as their own work."
    if origin.declared:
        return "The publisher states that ", f"generated with AI, by {origin.declared}."
    if origin.made == "synthesised":
        return "", "synthesised by loopkiln's demo synthesiser, with no AI model."
    if origin.made == "unknown":
        return "", "cut from audio that does not record its origin."
    model = _model_name(origin)
    if in_full and origin.weights_files:
        model = f"{model or 'these weights'} ({', '.join(origin.weights_files)})"
    licence = f"The model's licence is {origin.model_licence or 'unknown'}."
    if len(origin.weights_files) > 1 and not origin.model_licence:
        licence = "No licence is known for the weights that were used together."
    return "", f"generated with AI{f', by {model}' if model else ''}. {licence}"


def _model_name(origin: Origin) -> str:
    """Returns a name like "ACE-Step 1.5 XL turbo", or that of unknown weights without their suffix."""
    name = re.sub(r"\.[a-z]+\Z", "", origin.model or "")
    if not origin.model_family:
        return name
    return " ".join([origin.model_family, *re.findall(r"[-_](xl|turbo|base|sft)", name)]).replace(
        " xl", " XL"
    )
