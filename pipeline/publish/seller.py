"""The seller's words and own files, as they will be published."""

import re
from dataclasses import replace
from pathlib import Path

from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.settings.ace_step import OFFICIAL_MODEL, OFFICIAL_PARTS
from pipeline.pack.settings.config import Track
from pipeline.pack.take_tags import generator_named_in
from prompts.names import check_public_text
from release.about import About
from release.licences import LICENCE_IDS
from release.origin import OWN_WORK, Origin
from support.errors import LoopkilnError, PromptError

MAX_OWN_FILE_BYTES = 10_000_000
MAX_DESCRIPTION = 20_000
MAX_NAME = 200
DECLARED_OWN = re.compile(r"(my )?own([ _-]work)?", re.IGNORECASE)
DECLARED_MODEL = re.compile(r"(?:model|ai) ?: *(\S.*)", re.IGNORECASE)
ITCH_PROJECT = re.compile(
    r"(?:https://(?P<host>\w[\w-]*)\.itch\.io|(?P<user>\w[\w-]*))/(?P<page>[\w-]+)/?", re.ASCII
)


def read_about(pack: Pack) -> tuple[About, dict[str, bytes]]:
    """With the owner's own files, by their released names. Refuses what may not be published."""
    given, where = pack.config.pack, pack.root / CONFIG_NAME
    if not (given.license or given.license_file):
        choices = " or ".join(f'license = "{licence}"' for licence in LICENCE_IDS)
        raise LoopkilnError(
            f"{where}: choose a licence first. Giving music away cannot be undone, so there is no default. "
            f"Under [pack], write {choices}, or name a file of your own as license_file"
        )
    names = pack.config.titles_and_tags
    lines = {f"the description of {track.id}": track.description for track in pack.config.track}
    for place, text in (names | lines | {"the author": given.author}).items():
        if len(text) > MAX_NAME:
            raise LoopkilnError(f"{where}: {place} is longer than the limit of {MAX_NAME} characters")
    if len(given.description) > MAX_DESCRIPTION:
        raise LoopkilnError(
            f"{where}: the description is longer than the limit of {MAX_DESCRIPTION} characters"
        )
    check_public_text(names, given.allowed_words)
    for track in pack.config.track:
        declared_origin(pack, track)
    own_files: dict[str, bytes] = {}

    def own(field: str, path: str | None, stem: str, usual_suffix: str) -> str | None:
        if not path:
            return None
        suffix = Path(path).suffix.lower()
        name = stem + (suffix if re.fullmatch(r"\.[a-z]{2,4}", suffix) else usual_suffix)
        own_files[name] = _own_file(pack, field, path)
        return name

    about = replace(
        given,
        license_file=own("license_file", given.license_file, "LICENSE", ".txt"),
        cover=own("cover", given.cover, "cover", ".png"),
        itch_project=_itch_project(given.itch_project, where),
        allowed_words=(),
        origin="",
    )
    return about, own_files


def published_origin(pack: Pack, track: Track, origin: Origin) -> Origin:
    """What the take records, with the licence if that is known, or else what the seller declares."""
    if origin.made == "unknown":
        return replace(origin, declared=declared_origin(pack, track))
    try:
        check_public_text({"prompt": origin.prompt or ""}, pack.config.pack.allowed_words)
    except PromptError:
        # A take from elsewhere never met the rule against real names.
        origin = replace(origin, prompt=None)
    if not OFFICIAL_MODEL.fullmatch(origin.model or ""):
        return origin
    # A server can be told to save no graph, and the ledger names only a workflow's main model.
    has_every_name = origin.weights or not pack.config.generate.workflow
    is_plain = all(OFFICIAL_MODEL.fullmatch(n) or n in OFFICIAL_PARTS for n in origin.weights)
    licence = "MIT" if has_every_name and is_plain else None
    return replace(origin, model_family="ACE-Step 1.5", model_licence=licence)


def declared_origin(pack: Pack, track: Track) -> str | None:
    """Free words are refused, since "recorded live" must never be published as a model's name."""
    if not (typed := track.origin or pack.config.pack.origin):
        return None
    if DECLARED_OWN.fullmatch(typed):
        return OWN_WORK
    named = DECLARED_MODEL.fullmatch(typed)
    if len(typed) > MAX_NAME or not (named or generator_named_in(typed)):
        place = f"track {track.id}" if track.origin else "[pack]"
        raise LoopkilnError(
            f"{pack.root / CONFIG_NAME}: origin = {typed[:MAX_NAME]!r} in {place} should be "
            f'"{OWN_WORK}" for music made with no AI, or "model: NAME" for the AI model that made it'
        )
    return named[1] if named else typed


def _own_file(pack: Pack, field: str, typed: str) -> bytes:
    """It gets published, so a pack from someone else must not be able to name any file on this machine."""
    path, problem = pack.root / typed.replace("\\", "/"), None
    if "\0" in typed or not path.resolve().is_relative_to(pack.root.resolve()):
        problem = "is outside the pack: copy the file into the pack's folder"
    elif not path.is_file():
        problem = "is not a file in the pack's folder"
    elif not 0 < path.stat().st_size <= MAX_OWN_FILE_BYTES:
        problem = f"is empty, or larger than the limit of {MAX_OWN_FILE_BYTES // 1_000_000} MB"
    if problem:
        raise LoopkilnError(f"{pack.root / CONFIG_NAME}: {field} = {typed!r} {problem}")
    return path.read_bytes()


def _itch_project(typed: str | None, where: Path) -> str | None:
    if not typed:
        return None
    if not (found := ITCH_PROJECT.fullmatch(typed)):
        raise LoopkilnError(f'{where}: itch_project = {typed!r} should be like "your-name/your-page"')
    return f"{found['host'] or found['user']}/{found['page']}"
