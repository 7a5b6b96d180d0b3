"""Finds a take's stems on disk, and gives each the name of its layer."""

import re
from pathlib import Path

from delivery.roles import CALM, ROLES
from release.names import slug
from support.files import audio_files

STEMS_SUFFIX = ".stems"
# A stem with one of these names would share its file's name with another file of the track.
TAKEN_NAME = re.compile(rf"{CALM}(_.*)?|(.*_)?({'|'.join(ROLES)})|alt\d+(_.*)?|\d+")


def stems_of(take: Path, folder: Path | None = None) -> dict[str, Path]:
    """Lists the stems in a folder, which is by default `<take's stem>.stems` beside the take."""
    folder = folder or take.with_suffix(STEMS_SUFFIX)
    stems: dict[str, Path] = {}
    for path in audio_files(folder) if folder.is_dir() else ():
        if not path.samefile(take):
            name = slug(path.stem.removeprefix(take.stem), "stem")
            is_taken = name in stems or TAKEN_NAME.fullmatch(name)
            stems[f"stem{len(stems) + 1}_{name}_layer" if is_taken else name] = path
    return stems
