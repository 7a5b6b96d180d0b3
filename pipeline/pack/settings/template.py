"""The commented pack.toml that `init` and `demo` write."""

import json
import tomllib
from collections.abc import Iterable

from checks.table import Limits
from cutter.records import NO_LENGTHS
from delivery.settings import TEMPLATE as DELIVERY_TABLE
from pipeline.pack.settings.config import FORMAT, Track
from pipeline.pack.settings.generate import TEMPLATE as GENERATE_TABLE
from prompts.words import DATA
from release.about import About

HEAD = """\
# This file is yours: loopkiln reads it and never rewrites it.
format = {format}

[pack]
title = {title}
author = {author}
# Markdown, for the store page. {{loop_count}} and {{total_length}} are filled in from the measurements.
description = {description}
tags = {tags}
# Giving music away cannot be undone, so `release` waits until you choose:
# "CC0-1.0", "CC-BY-4.0", or your own terms in license_file.
{license}
# license_file = "LICENSE.txt"
# cover = "cover.png"              # your own; otherwise one is drawn from the audio
# cover_theme = "paper"            # or "fantasy", "pixel" or "neon"
# cover_colour = "teal"            # a colour's name, or "#2a9d8f"
# origin = "own work"              # or "model: NAME", for takes whose tags do not say; also for one track
# publish_prompts = false          # true puts prompts and seeds in the buyers' manifests
# itch_project = "you/your-pack"   # for the `butler push` lines
# allowed_words = []               # words that the rule against real names should let through
"""

LOOP_TABLE = f"""\
[loop]
# Loops are looked for between these lengths. Set here, they also bind a take's existing loop.
# min_seconds = {NO_LENGTHS.shortest_s:g}
# max_seconds = {NO_LENGTHS.longest_s:g}
"""

TRACKS_NOTE = """\
# One [[track]] for each loop. Its id names its folder in takes/, where you can also drop takes of your own.
# `generate` prompts from genre, instruments, mood, bpm, key and metre.
# To the cutter, bpm and metre are hints. A track can also have:
#   description = "..."     a line of your own for the track list
#   allow_voices = true     for a choir
#   ambience = true         for rain or wind
#   kind = "stinger"        for a few seconds that play once
#   its own min_seconds, max_seconds, intro, ending, split and level_offset_db
"""


def starters() -> dict[str, Track]:
    """Reads the tracks that a pack can start with, keyed by id."""
    tables = tomllib.loads((DATA / "starters.toml").read_text("utf-8"))
    return {name: Track(name, **table) for name, table in tables.items()}


def pack_toml(about: About, tracks: Iterable[Track]) -> str:
    """Writes out a new pack.toml."""
    head = HEAD.format(
        format=FORMAT,
        license=f"license = {_toml(about.license)}" if about.license else '# license = "CC-BY-4.0"',
        **{name: _toml(getattr(about, name)) for name in ("title", "author", "description", "tags")},
    )
    limits = "".join(f"# {name} = {_toml(value)}\n" for name, value in vars(Limits()).items())
    tables = [head, GENERATE_TABLE, LOOP_TABLE, DELIVERY_TABLE, f"[checks]\n{limits}", TRACKS_NOTE]
    return "\n".join([*tables, *map(_track_table, tracks)])


def _track_table(track: Track) -> str:
    usual = vars(Track(""))
    lines = (f"{name} = {_toml(value)}\n" for name, value in vars(track).items() if value != usual[name])
    return "[[track]]\n" + "".join(lines)


def _toml(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
