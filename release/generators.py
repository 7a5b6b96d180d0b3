"""The music generators that loopkiln knows by name, and what a seller must know of their terms."""

import re

FREE_PLAN = (
    "{name}'s free plan forbids commercial use, and even a paid one may not let you license its music on"
)
SERVICE = "{name} is a service, whose terms may forbid selling its music or licensing it on"
NON_COMMERCIAL = "{name}'s weights are licensed for non-commercial use only"
# Each has the pattern of its spellings, and its warning.
GENERATORS = {
    "ACE-Step": (r"ace[ _-]?step", ""),
    "AIVA": (r"aiva", FREE_PLAN),
    "Beatoven": (r"beatoven", SERVICE),
    "Boomy": (r"boomy", SERVICE),
    "ComfyUI": (r"comfy ?ui", ""),
    "DiffRhythm": (r"diffrhythm", ""),
    "ElevenLabs": (r"eleven ?(?:labs|music)", FREE_PLAN),
    "Lyria": (r"lyria|musicfx", SERVICE),
    "MiniMax": (r"minimax", SERVICE),
    "Mubert": (r"mubert", SERVICE),
    "Mureka": (r"mureka", SERVICE),
    "MusicGen": (r"musicgen|audiocraft", NON_COMMERCIAL),
    "Riffusion": (r"riffusion", SERVICE),
    "Sonauto": (r"sonauto", SERVICE),
    "Soundraw": (r"soundraw", SERVICE),
    "Stable Audio": (r"stable[ _-]?audio", FREE_PLAN),
    "Suno": (r"suno", FREE_PLAN),
    "Udio": (r"udio", FREE_PLAN),
}


def generator_named_in(text: str) -> str | None:
    """Returns the known generator whose name the text starts with."""
    return next((n for n, (spelt, _) in GENERATORS.items() if re.match(rf"(?i)(?:{spelt})\b", text)), None)
