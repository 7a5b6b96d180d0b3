"""The licences that a pack can be offered under. There is no default: the seller must choose."""

import re
from dataclasses import dataclass

from support.errors import LoopkilnError


@dataclass(frozen=True)
class Licence:
    """A licence. `terms` are the whole of it, or its gist if it has a `url`.

    `spellings` is a pattern for what people type, and `grant` opens the licence's file in a zip.
    """

    name: str
    spellings: str
    grant: str
    terms: tuple[str, ...]
    url: str = ""
    needs_credit: bool = False


CC0 = "CC0-1.0"
LICENCES = {
    "royalty-free": Licence(
        "Royalty-free",
        "royaltyfree",
        "Whoever gets this pack from {owner}, or from a store acting for them, may use it on these terms.",
        (
            "You may use and change this music in any number of games, videos and other works, free or "
            "commercial, and distribute it as part of them, for ever. No royalty or credit is due.",
            "You may not sell, share or pass on the music by itself, changed or not: not as files, in an "
            "asset pack or library, or on a music service. You may hand it to people who work on your "
            "project, for that project alone.",
            "You may not claim to have made it, or register it with a content identification system.",
            "Others may license the same music. It comes as it is, with no warranty.",
        ),
    ),
    CC0: Licence(
        "CC0 1.0",
        "cc0(10?)?",
        "To the extent that the law allows, {owner} waives all copyright and related rights in the audio "
        "files of this pack, under the Creative Commons CC0 1.0 Universal Public Domain Dedication.",
        ("Use and change the music in any project, free or commercial. No credit is needed.",),
        "https://creativecommons.org/publicdomain/zero/1.0/",
    ),
    "CC-BY-4.0": Licence(
        "CC BY 4.0",
        "ccby(40?)?",
        "The audio files of this pack are licensed by {owner} under the Creative Commons Attribution 4.0 "
        "International Public License.",
        ("Use and change the music in any project, free or commercial. Give credit, and note any changes.",),
        "https://creativecommons.org/licenses/by/4.0/",
        needs_credit=True,
    ),
}
OWN_LICENCE = Licence("the publisher's own licence", "", "", ())


def parse_licence_id(text: str) -> str:
    """Returns the identifier of a licence as people type it: `cc0`, `CC BY 4.0`, `Royalty Free`."""
    for name, licence in LICENCES.items():
        if re.fullmatch(licence.spellings, re.sub(r"[\s._-]", "", text.lower())):
            return name
    raise LoopkilnError(
        f"{text!r} is not a licence that loopkiln offers: choose {' or '.join(LICENCES)}, "
        "or name a file of your own as license_file in pack.toml"
    )
