"""The licences that a pack can be offered under. There is no default: the owner must choose."""

import re
from dataclasses import dataclass

from support.errors import LoopkilnError


@dataclass(frozen=True)
class Licence:
    """A licence. `id` is its SPDX identifier, `terms` its gist, and `spellings` what people type for it."""

    id: str
    name: str
    url: str
    terms: str
    spellings: str = ""
    needs_credit: bool = False


LICENCES = {
    licence.id: licence
    for licence in (
        Licence(
            "CC0-1.0",
            "CC0 1.0",
            "https://creativecommons.org/publicdomain/zero/1.0/",
            "Use and change the music in any project, free or commercial. No credit is needed.",
            "cc0(10?)?",
        ),
        Licence(
            "CC-BY-4.0",
            "CC BY 4.0",
            "https://creativecommons.org/licenses/by/4.0/",
            "Use and change the music in any project, free or commercial. Give credit, and note any changes.",
            "ccby(40?)?",
            needs_credit=True,
        ),
    )
}
OWN_LICENCE = Licence(
    "LicenseRef-Own", "the publisher's own licence", "", "The LICENSE file gives its terms."
)


def parse_licence_id(text: str) -> str:
    """Returns the identifier of a licence as people type it: `cc0`, `CC BY 4.0`."""
    typed = re.sub(r"[\s._-]", "", text.lower())
    for name in LICENCES:
        if re.fullmatch(LICENCES[name].spellings, typed):
            return name
    raise LoopkilnError(
        f"{text!r} is not a licence that loopkiln offers: choose {' or '.join(LICENCES)}, "
        "or name a file of your own as license_file in pack.toml"
    )
