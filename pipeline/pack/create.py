"""The `init` stage: a new pack, from starter tracks or the user's own takes, and perhaps like another."""

import os
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.pack.add import Groups, Intake, copy_in, plan_intake
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.settings.generate import GenerateSettings
from pipeline.pack.settings.reader import title_from
from pipeline.pack.settings.template import pack_toml
from pipeline.runtime.workers import Workers
from prompts.words import DATA
from release.about import About
from release.names import slug
from support.errors import LoopkilnError
from support.files import name_as_text, write_atomically

DEFAULT_CUES = 10
# What `--like` carries over of [pack], beside the licence.
SHARED = ("author", "cover_theme", "cover_colour", "allowed_words")


def starters() -> dict[str, Track]:
    """Reads the tracks that a pack can start with, keyed by cue. The first ten are the default."""
    tables = tomllib.loads((DATA / "starters.toml").read_text("utf-8"))
    return {name: Track(name, **table) for name, table in tables.items()}


def create_pack(
    root: Path, licence: str | None, cues: Sequence[str], like: Pack | None, takes: Groups, workers: Workers
) -> tuple[Pack, Intake]:
    """Makes a pack with a track for each cue and each group of takes. With neither it has ten starters."""
    if os.path.lexists(root / CONFIG_NAME):
        raise LoopkilnError(f"{root / CONFIG_NAME} exists already: `loopkiln add` brings takes into a pack")
    if root.is_file():
        raise LoopkilnError(f"{root} is a file, but a pack is a folder")
    known, names = starters(), list(dict.fromkeys(slug(cue, cue) for cue in cues))
    if unknown := [name for name in names if name not in known]:
        raise LoopkilnError(f"there is no starter for {unknown[0]!r}. The cues are: {', '.join(known)}")
    tracks = tuple(known[name] for name in (names if names or takes else list(known)[:DEFAULT_CUES]))
    config = PackConfig(pack=About(title_from(name_as_text(root.resolve())), license=licence), track=tracks)
    intake = plan_intake(Pack(root, config), takes, workers)
    if takes and not (intake.copies or intake.skipped):
        raise LoopkilnError("\n".join(f"{path}: {fault}" for path, fault in intake.refused.items()))
    config = replace(_like(like, config, root) if like else config, track=(*tracks, *intake.new_tracks))
    copy_in(intake)
    write_atomically(root / CONFIG_NAME, pack_toml(config).encode())
    return Pack(root, config), intake


def write_config(root: Path, about: About, tracks: Iterable[Track], first_lines: str = "") -> None:
    """Writes a new pack's pack.toml."""
    text = first_lines + pack_toml(PackConfig(pack=about, track=tuple(tracks)))
    write_atomically(root / CONFIG_NAME, text.encode())


def _like(other: Pack, config: PackConfig, root: Path) -> PackConfig:
    """Gives a new pack another's author, theme, delivery and style, and its licence unless it has one."""
    theirs = other.config.pack
    about = replace(config.pack, **{name: getattr(theirs, name) for name in SHARED})
    if theirs.license_file and not about.license:
        terms = other.own_file("license_file", theirs.license_file)
        if (copy := root / terms.name).exists() and copy.read_bytes() != terms.read_bytes():
            raise LoopkilnError(f"{copy} exists already, and is not the licence of {other.root}")
        write_atomically(copy, terms.read_bytes())
        about = replace(about, license_file=terms.name)
    return replace(
        config,
        pack=replace(about, license=about.license or theirs.license),
        generate=GenerateSettings(style=other.config.generate.style),
        delivery=other.config.delivery,
    )
