"""The sentences that tell buyers how the music was made, what it failed, and who listened."""

from collections.abc import Iterable, Sequence

from checks.table import CHECKS
from release.manifest import ReleasedTrack
from release.origin import OWN_WORK, Origin
from release.pages.figures import Figures
from support.english import listed, quoted

# Past this many, the listing counts tracks and leaves their names to the measurements.
MOST_NAMED = 2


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
    files = ", ".join(origin.weights_files) if in_full else ""
    model = (
        f"{origin.model_family} ({files})" if origin.model_family and files else origin.model_family or files
    )
    licence = f"The model's licence is {origin.model_licence or 'unknown'}."
    if len(origin.weights_files) > 1 and not origin.model_licence:
        licence = "No licence is known for the weights that were used together."
    return "", f"generated with AI{f', by {model}' if model else ''}. {licence}"
