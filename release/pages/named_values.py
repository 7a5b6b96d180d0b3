"""The measured values that a description may use by name, such as `{loop_count}`."""

import re
from collections.abc import Callable

from delivery.roles import LOOP, STINGER
from release.manifest import Manifest
from release.pages.figures import Figures
from support.english import listed

NAMED = re.compile(r"\{(\w+)\}")
VALUES: dict[str, Callable[[Figures], str]] = {
    "loop_count": lambda figures: figures("files count", role=LOOP),
    "stinger_count": lambda figures: figures("files count", role=STINGER),
    "track_count": lambda figures: figures("files count"),
    "total_length": lambda figures: figures.duration(),
    "length_range": lambda figures: f"{figures.span('seconds', role=LOOP)} seconds",
    "bpm_range": lambda figures: f"{figures.span('bpm')} BPM",
    "loudness": lambda figures: figures.loudness(),
    "sample_rate": lambda figures: f"{figures.khz()} kHz",
    "formats": lambda figures: listed(name.upper() for name in figures.manifest.formats),
    "version": lambda figures: figures("version"),
}


def value_named(name: str, figures: Figures) -> str | None:
    """Returns a named value, or None for another name, or where nothing was measured."""
    try:
        return VALUES[name](figures) if name in VALUES else None
    except ValueError:
        return None


def with_values(text: str, figures: Figures) -> str:
    """Fills in each named value of a text."""
    return NAMED.sub(lambda found: value_named(found[1], figures) or found[0], text)


def unmeasured_values(manifest: Manifest) -> list[str]:
    """Returns a line for each value that the description uses and this release lacks."""
    names = [name for name in dict.fromkeys(NAMED.findall(manifest.about.description)) if name in VALUES]
    return [
        f"the description has {{{name}}}, but no track has that to measure"
        for name in names
        if value_named(name, Figures(manifest)) is None
    ]
