"""Keys and metres, from however people type them to the one spelling that is stored."""

import re
import unicodedata

from support.errors import PromptError

# ComfyUI offers no Cb, Fb, B# or E#.
WHITE_KEY_ROOTS = {"Cb": "B", "Fb": "E", "B#": "C", "E#": "F"}
ACCIDENTALS = {"": "", "#": "#", "♯": "#", "sharp": "#", "b": "b", "♭": "b", "flat": "b"}
# The model knows no modes. Each is sent as the key on its own tonic that has its third.
MAJOR_MODES = "major|maj|dur|ionian|lydian|mixolydian"
MINOR_MODES = "(?:natural |harmonic |melodic )?minor|min|moll|m|aeolian|dorian|phrygian|locrian"
KEY = re.compile(
    r"(?P<letter>[a-g])[\s_-]*(?P<accidental>[#♯b♭]|sharp|flat|)[\s_-]*"
    rf"(?:(?-i:M)|{MAJOR_MODES}|(?P<minor>{MINOR_MODES})|)\.?(?: pentatonic)?(?: mode| scale)?",
    re.IGNORECASE | re.ASCII,
)
METRES = {"2": "2/4", "3": "3/4", "4": "4/4", "6": "6/8"}


def parse_key(text: str) -> str:
    """Spells a key: `c#m` gives "C# minor". A bare root is major, and so is `CM`, as on a chord chart."""
    found = KEY.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not found:
        raise PromptError(f'"{text}" is not a key; write one like "C major", "F# minor" or "D dorian"')
    root = found["letter"].upper() + ACCIDENTALS[found["accidental"].lower()]
    return f"{WHITE_KEY_ROOTS.get(root, root)} {'minor' if found['minor'] else 'major'}"


def parse_metre(text: str) -> str:
    """Spells a metre: `3` gives "3/4" and `6` gives "6/8"."""
    typed = "".join(unicodedata.normalize("NFKC", text).split()).replace("⁄", "/")
    metre = METRES.get(typed, typed)
    if metre not in METRES.values():
        raise PromptError(f'"{text}" is not a metre that ACE-Step takes: {", ".join(METRES.values())}')
    return metre
