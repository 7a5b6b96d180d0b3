"""Lets a page be written as plain strings, and still keeps each figure tied to its fact."""

import itertools
import re
from collections.abc import Iterable

from release.facts import NUMBER, figure, values_of
from release.manifest import Manifest, ReleasedTrack, Text
from support.stored import encode_stored

PRIVATE_USE = range(0xF0000, 0x10FFFE)
STAND_IN = re.compile(r"([\U000f0000-\U0010fffd])\1*")


class Figures:
    """Hands out the figures of one manifest's pages.

    Each stands in the page as a private character, repeated to the figure's width so that layout holds.
    """

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        in_users_text = set(STAND_IN.findall(encode_stored(manifest).decode()))
        self._unused = itertools.filterfalse(in_users_text.__contains__, map(chr, PRIVATE_USE))
        self._references: dict[str, str] = {}

    def __call__(self, fact: str, **settings: object) -> str:
        """Returns a figure's stand-in. `fact` and `settings` are as in `release.facts`."""
        reference = " ".join([fact, *(f"{name}={value}" for name, value in settings.items())])
        self._references[character := next(self._unused)] = reference
        return character * len(figure(reference, self.manifest))

    def tied(self, page: str) -> Text:
        """Returns a finished page with a reference in place of each stand-in."""

        def reference(found: re.Match[str]) -> str:
            return f"{{{self._references[found[1]]}}}" if found[1] in self._references else found[0]

        return tuple(STAND_IN.sub(reference, page.replace("{", "{{")).split("\n"))

    def count(self, fact: str, **settings: str) -> int:
        """Counts the values of a fact, for choosing words. It ties nothing."""
        return len(values_of(fact, self.manifest, **settings))

    def counted(self, fact: str, noun: str, **settings: object) -> str:
        """Returns a figure with its noun, as in "3 loops"."""
        shown = self(fact, **settings)
        return f"{shown} {noun}{'' if self._value(shown) == '1' else 's'}"

    def span(self, fact: str, **settings: object) -> str:
        """Returns the lowest and highest value, as in "12 to 16", or the one value."""
        low, high = (self(f"{fact} {end}", **settings) for end in ("min", "max"))
        return self(fact, **settings) if self._value(low) == self._value(high) else f"{low} to {high}"

    def duration(self) -> str:
        """Returns the length of all the tracks together."""
        parts = {"min": self("seconds minutes"), "s": self("seconds odd_seconds")}
        return " ".join(f"{shown} {unit}" for unit, shown in parts.items() if self._value(shown) != "0")

    def khz(self) -> str:
        """Returns the sample rate, in kHz."""
        decimals = (f"{khz:g}".partition(".")[2] for khz in values_of("khz", self.manifest))
        return self.span("khz", digits=max(map(len, decimals)))

    def loudness(self) -> str:
        """Returns the range of the tracks' loudness, over every format."""
        return f"{self.span('lufs', format='all', digits=1)} LUFS"

    def retold(self, fact: str, words: str) -> str:
        """Ties each number in sentences that the manifest holds whole."""
        numbers = itertools.count()
        return NUMBER.sub(lambda _: self(fact, number=next(numbers)), words)

    @property
    def noun(self) -> str:
        """What this release's tracks can all be called."""
        return "loop" if all(track.main.loop for track in self.manifest.tracks) else "track"

    def share(self, fact: str, **settings: str) -> str:
        """Says to which tracks a fact applies, as in "2 of the 3 loops"."""
        if self.count(fact, **settings) == (total := self.count("files")):
            return f"the {self.noun}" if total == 1 else f"every {self.noun}"
        return f"{self(f'{fact} count', **settings)} of the {self('files count')} {self.noun}s"

    def share_of(self, tracks: Iterable[ReleasedTrack]) -> str:
        """Says what share of the release these tracks are."""
        return self.share("files", track=",".join(str(track.number) for track in tracks))

    def _value(self, shown: str) -> str:
        return figure(self._references[shown[0]], self.manifest)
