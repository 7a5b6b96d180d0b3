"""Writes pack.toml: the short starter that `init` and `demo` make, and the tables that `add` appends."""

import json
from dataclasses import MISSING, fields
from typing import Any

from pipeline.pack.settings.config import PackConfig, Track

STARTER = """\
# This file is yours: loopkiln never changes what you write here.
# docs/packs.md in loopkiln's manual lists all that it can hold.
format = {format}

[pack]
{pack}\
# For your own game you need no licence: `loopkiln export PACK DIR` writes the loops into its folder.
# To publish, choose "royalty-free", "CC-BY-4.0" or "CC0-1.0", then try `loopkiln release PACK --draft`.
# Only "royalty-free" keeps buyers from passing the music on. listen_url = "https://..." lets them hear it.
{no_license}
[generate]
# The style is added to every track's prompt, so that they sound like one score: "warm, handmade, acoustic".
{generate}
[delivery]
# intro = true adds a file that runs from the take's opening into the loop. docs/parts.md has the rest.
{delivery}
# One [[track]] for each piece of music. Its takes go in takes/<id>/, by `generate` or by `add`.
# Describe it with genre, instruments and mood, or in your own words: prompt = "a rainy harbour at dusk".
# The store listing shows the genre and the mood.
"""


def pack_toml(config: PackConfig) -> str:
    """Writes out a new pack.toml, with the keys that a newcomer must decide and any that are set."""
    about = config.pack
    return STARTER.format(
        format=config.format,
        pack=_keys(about, "title", "author", "description"),
        no_license="" if about.license or about.license_file else '# license = "royalty-free"\n',
        generate=_keys(config.generate, "style", "takes"),
        delivery=_keys(config.delivery),
    ) + "".join(map(track_table, config.track))


def track_table(track: Track, name: str = "track") -> str:
    """Writes out one track, after an empty line. `name` is how the file spells the table."""
    return f"\n[[{name}]]\n{_keys(track)}"


def _keys(record: Any, *always: str) -> str:
    """Writes a line for each field that is not at its default, and for those in `always`."""
    usual = {field.name: MISSING if field.name in always else field.default for field in fields(record)}
    return "".join(f"{key} = {_toml(value)}\n" for key, value in vars(record).items() if value != usual[key])


def _toml(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps("" if value is None else value, ensure_ascii=False).replace("\x7f", r"\u007f")
