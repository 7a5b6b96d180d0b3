"""The seller's settings and own files: checked, and put as they will be published."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.settings.ace_step import OFFICIAL_MODEL, OFFICIAL_PARTS
from pipeline.pack.settings.config import Track
from pipeline.pack.state import PackState
from prompts.idea import TrackIdea
from prompts.names import IMITATION, check_prompts, check_public_text
from prompts.words import words_of
from release.about import About
from release.generators import generator_named_in
from release.licences import LICENCES
from release.origin import OWN_WORK, Origin
from release.pages.named_values import NAMED, VALUES
from support.errors import LoopkilnError, PromptError

MAX_OWN_FILE_BYTES = 10_000_000
MAX_DESCRIPTION = 20_000
MAX_NAME = 200
DECLARED_OWN = re.compile(r"(my )?own([ _-]work)?", re.IGNORECASE)
DECLARED_MODEL = re.compile(r"(?:model|ai) ?: *(\S.*)", re.IGNORECASE)
ADDRESS = re.compile(r"(?:https?://|mailto:)[^\s)>]+")
WEB_ADDRESS = re.compile(r"https?://[^\s<>\x00-\x1f]{4,2000}", re.IGNORECASE)
ITCH_PROJECT = re.compile(
    r"(?:https://(?P<host>\w[\w-]*)\.itch\.io|(?P<user>\w[\w-]*))/(?P<page>[\w-]+)/?", re.ASCII
)


def check_settings(pack: Pack) -> None:
    """Raises for anything in pack.toml that may not be published, before any audio is touched."""
    given, (about, own_files) = pack.config.pack, read_about(pack)
    names = pack.config.titles_and_tags
    lines = {f"the description of {track.id}": track.description for track in pack.config.track}
    texts = names | lines | {"the author": given.author, "the description": given.description}
    for place, text in texts.items():
        if len(text) > (limit := MAX_DESCRIPTION if place == "the description" else MAX_NAME):
            raise _bad_setting(pack, f"{place} is longer than the limit of {limit} characters")
    check_public_text(names, given.allowed_words)
    for track in pack.config.track:
        _declared_origin(pack, track)
    if about.cover or about.cover_theme or about.cover_colour:
        # Pillow and numpy cost 0.15 s, which `status` would pay too.
        from release.artwork.cover import check_own_cover, look_of

        try:
            look_of(about)
            if about.cover:
                check_own_cover(own_files[about.cover], given.cover)
        except LoopkilnError as error:
            raise _bad_setting(pack, str(error)) from error


def check_descriptions(pack: Pack) -> list[str]:
    """Refuses a real name or a misspelt value, and returns the phrases that are only doubtful."""
    about, doubts = pack.config.pack, []
    texts = {"the description": about.description}
    texts |= {f"the description of {track.id}": track.description for track in pack.config.track}
    for place, text in texts.items():
        for sentence in re.split(r"[.!?,;\n]", ADDRESS.sub(" ", text)):
            words = " ".join(words_of(sentence))
            # In prose such a phrase may be innocent, as "inspired by rain" is, or may point at a name.
            check_public_text({place: IMITATION.sub("like", words)}, about.allowed_words)
            if found := IMITATION.search(words):
                doubts.append(
                    f'{place} says "{words[found.start() :][:60]}": make sure that it names no work'
                )
    for name in dict.fromkeys(NAMED.findall(about.description)):
        if name in VALUES:
            continue
        if close := difflib.get_close_matches(name.lower(), VALUES, 1, 0.8):
            raise _bad_setting(pack, f"the description has {{{name}}}. Did you mean {{{close[0]}}}?")
        doubts.append(f"the description has {{{name}}}, which is none of {', '.join(VALUES)}")
    return doubts


def read_about(pack: Pack) -> tuple[About, dict[str, bytes]]:
    """Returns `[pack]` as a manifest holds it, and the seller's own files by their released names."""
    given = pack.config.pack
    if not (given.license or given.license_file):
        choices = " or ".join(f'license = "{licence}"' for licence in LICENCES)
        raise _bad_setting(
            pack,
            "choose a licence first. Giving music away cannot be undone, so there is no default. "
            f"Under [pack], write {choices}, or name a file of your own as license_file",
        )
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
        itch_project=_itch_project(pack),
        listen_url=listen_url(pack),
        allowed_words=(),
        origin="",
    )
    return about, own_files


def listen_url(pack: Pack) -> str:
    """Returns the link to the music, if there is one, and refuses what is not a web address."""
    if (typed := pack.config.pack.listen_url) and not WEB_ADDRESS.fullmatch(typed):
        raise _bad_setting(
            pack, f"listen_url = {typed[:MAX_NAME]!r} should be one address that starts with https://"
        )
    return typed


def genre_and_mood(pack: Pack, track: Track) -> str:
    """Returns a track's genre and mood for the listing, less either one that holds a real name."""
    return "; ".join(words for words in (track.genre, track.mood) if words and _may_publish(pack, words))


def published_origin(pack: Pack, track: Track, origin: Origin) -> Origin:
    """Returns what the take records, with any known licence, or else what the seller declares."""
    if origin.made == "unknown":
        return replace(origin, declared=_declared_origin(pack, track))
    if not _may_publish(pack, origin.prompt or ""):
        origin = replace(origin, prompt=None)
    if not OFFICIAL_MODEL.fullmatch(origin.model or ""):
        return origin
    # A server can be told to save no graph, and the ledger names only a workflow's main model.
    has_every_name = origin.weights or not pack.config.generate.workflow
    is_plain = all(OFFICIAL_MODEL.fullmatch(n) or n in OFFICIAL_PARTS for n in origin.weights)
    licence = "MIT" if has_every_name and is_plain else None
    return replace(origin, model_family="ACE-Step 1.5", model_licence=licence)


def origin_notices(state: PackState) -> Iterator[str]:
    """Names each track whose take's own record overrules the origin that the seller declared."""
    for track in state.tracks:
        declared = _declared_origin(state.pack, track.track)
        made = track.pick.origin.made if track.pick else "unknown"
        # A pack's origin is there for the takes that record none.
        if declared and made != "unknown" and (track.track.origin or declared == OWN_WORK):
            yield f'{track.track.id}: the page says "{made}", as its take records, and not "{declared}"'


def _may_publish(pack: Pack, words: str) -> bool:
    """Whether the words pass the rule against real names, which only `generate` has had to meet."""
    try:
        check_prompts({"": TrackIdea(prompt=words)}, pack.config.pack.allowed_words)
    except PromptError:
        return False
    return True


def _declared_origin(pack: Pack, track: Track) -> str | None:
    """Reads `origin`. Free words are refused, so that "recorded live" is never published as a model."""
    if not (typed := track.origin or pack.config.pack.origin):
        return None
    if DECLARED_OWN.fullmatch(typed):
        return OWN_WORK
    named = DECLARED_MODEL.fullmatch(typed)
    if len(typed) > MAX_NAME or not (named or generator_named_in(typed)):
        place = f"track {track.id}" if track.origin else "[pack]"
        raise _bad_setting(
            pack,
            f"origin = {typed[:MAX_NAME]!r} in {place} should be "
            f'"{OWN_WORK}" for music made with no AI, or "model: NAME" for the AI model that made it',
        )
    return named[1] if named else typed


def _own_file(pack: Pack, field: str, typed: str) -> bytes:
    if not 0 < (path := pack.own_file(field, typed)).stat().st_size <= MAX_OWN_FILE_BYTES:
        limit = f"{MAX_OWN_FILE_BYTES // 1_000_000} MB"
        raise _bad_setting(pack, f"{field} = {typed!r} is empty, or larger than the limit of {limit}")
    return path.read_bytes()


def _itch_project(pack: Pack) -> str | None:
    if not (typed := pack.config.pack.itch_project):
        return None
    if not (found := ITCH_PROJECT.fullmatch(typed)):
        raise _bad_setting(pack, f'itch_project = {typed!r} should be like "your-name/your-page"')
    return f"{found['host'] or found['user']}/{found['page']}"


def _bad_setting(pack: Pack, problem: str) -> LoopkilnError:
    return LoopkilnError(f"{pack.root / CONFIG_NAME}: {problem}")
