"""The rule against real names in prompts, titles and tags.

Three nets, each catching what the one before cannot: a list of well-known names, phrases that ask for an
imitation, and, in prompts only, any word that is neither ordinary English nor a music term.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from prompts.idea import TrackIdea
from prompts.words import is_ordinary, listed, words_of
from support.errors import PromptError

IMITATION = re.compile(
    r"\b(?:in (?:the )?styles? of|in the (?:manner|vein|spirit|mou?ld) of|along the lines of|styled? after"
    r"|(?:inspired|influenced|composed|performed|arranged|sung) by|as (?:heard|seen) (?:in|on)"
    r"|sound(?:s|ing)? (?:just |exactly |a bit )?like(?! an? )|sound ?alike|reminiscent of|similar to"
    r"|(?:tribute|homage) to|(?:remix|parody|pastiche|cover version|rip ?off) of|(?:soundtrack|ost) from"
    r"|from the (?:video ?)?(?:game|film|movie|anime|series|album)|type beat)\b"
)
# In a title these are plain English or French: "Cover of Night", "Retour à la maison".
IMITATION_IN_PROMPTS = re.compile(
    r"\b(?:a la|esque|(?:(?<!in the )(?<!in )styles?|cover|imitation|soundtrack) of|modell?ed (?:on|after))\b"
)
BEFORE_A_NAME = frozenset({"like", "by", "feat", "ft", "featuring"})
AFTER_A_NAME = frozenset({"style", "styled", "like", "inspired", "esque", "ost", "remix", "cover", "tribute"})
LONGEST_NAME_WORDS = 6


def check_public_text(texts: Mapping[str, str], allowed_words: Iterable[str]) -> None:
    """Refuses real names in titles and tags. Each key says where its text stands."""
    allowed = list(allowed_words)
    spared = _spellings(allowed)
    faults, names = [], []
    for place, text in texts.items():
        words = words_of(text)
        faults += _imitations(place, words, [IMITATION])
        for name in _real_names(words):
            if _spelling(name) not in spared:
                faults.append(_real_name(place, name))
                names.append(name)
    if names:
        faults.append(f"If you mean something else by it, {_line_to_add(allowed, names)}")
    _refuse(faults)


def check_prompts(ideas: Mapping[str, TrackIdea], allowed_words: Iterable[str]) -> None:
    """Refuses real names in the ideas, which are keyed by track id. One error names every fault."""
    allowed = list(allowed_words)
    spared = _spellings(allowed) | {word for entry in allowed for word in words_of(entry)}
    faults, doubted = [], []
    for track, idea in ideas.items():
        place, unknown = f"the prompt of track {track}", []
        for words in map(words_of, idea.phrases):
            faults += _imitations(place, words, [IMITATION, IMITATION_IN_PROMPTS])
            names = list(_real_names(words))
            for name in names:
                # "dark souls" may be meant literally; "zelda" in a prompt cannot be.
                could_be_innocent = all(map(is_ordinary, name.split()))
                if not (could_be_innocent and _spelling(name) in spared):
                    faults.append(_real_name(place, name))
                    doubted += [name] * could_be_innocent
            named = " ".join(names).split()
            unknown += [word for word in words if not (word in spared or word in named or is_ordinary(word))]
        if unknown:
            faults.append(
                f"{place}: neither ordinary English nor a music term: {', '.join(dict.fromkeys(unknown))}"
            )
            doubted += unknown
    if doubted:
        faults.append(
            f"If these name no real composer, artist, song or game, {_line_to_add(allowed, doubted)}"
        )
    _refuse(faults)


def _imitations(place: str, words: list[str], patterns: list[re.Pattern[str]]) -> list[str]:
    found = [match[0] for pattern in patterns for match in pattern.finditer(" ".join(words))]
    return [
        f'{place}: "{phrase}" points to other people\'s work; describe the music itself' for phrase in found
    ]


def _real_names(words: list[str]) -> Iterator[str]:
    start = 0
    while start < len(words):
        longest = range(min(len(words), start + LONGEST_NAME_WORDS), start, -1)
        end = next((end for end in longest if _is_name(words, start, end)), None)
        if end:
            yield " ".join(words[start:end])
        start = end or start + 1


def _is_name(words: list[str], start: int, end: int) -> bool:
    before, after = words[start - 1] if start else "", words[end] if end < len(words) else ""
    run = words[start:end]
    is_pointed_at = (
        after in AFTER_A_NAME
        or (before in BEFORE_A_NAME and not after)
        or (not before and after == "soundtrack")
    )
    if is_pointed_at and " ".join(run) in _names("ordinary_names.txt"):
        return True
    spelt = " ".join(run)
    stems = {spelt, spelt.rstrip("0123456789"), *(spelt.removesuffix(end) for end in ("esque", "like"))}
    return not stems.isdisjoint(_names("real_names.txt"))


@cache
def _names(file_name: str) -> frozenset[str]:
    """Reads a list of names. Each is also run together, as tags write it: "finalfantasy"."""
    spaced = [" ".join(words_of(name)) for name in listed(file_name)]
    return frozenset(spaced + [_spelling(name) for name in spaced])


def _spelling(name: str) -> str:
    return "".join(words_of(name))


def _spellings(names: list[str]) -> set[str]:
    return set(map(_spelling, names))


def _real_name(place: str, name: str) -> str:
    return f'{place}: "{name}" is the name of a real composer, artist, song or game'


def _line_to_add(allowed: list[str], more: list[str]) -> str:
    words = json.dumps(list(dict.fromkeys(allowed + more)), ensure_ascii=False)
    return f"put this line under [pack] in pack.toml:\nallowed_words = {words}"


def _refuse(faults: list[str]) -> None:
    if faults:
        raise PromptError("\n".join(dict.fromkeys(faults)))
