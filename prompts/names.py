"""The rule against real names in prompts, titles and tags.

Three nets, each catching what the one before cannot: a list of well-known names; an imitation of something
that is not an ordinary phrase; and, in prompts only, unknown words that stand as a name does. Other unknown
words pass, since a game has places, people and gods of its own.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from prompts.idea import TrackIdea
from prompts.words import is_compound, is_music_term, is_ordinary, listed, typed_words, words_of
from support.errors import PromptError

# What follows most of these may be innocent, as rain is. Those in the group `work` always mean somebody's.
IMITATION = re.compile(
    r"\b(?:in (?:the )?styles? of|in the (?:manner|vein|spirit|mou?ld) of|along the lines of|styled? after"
    r"|(?:inspired|influenced|performed|arranged|sung) by|as (?:heard|seen) (?:in|on)|(?:tribute|homage) to"
    r"|sound(?:s|ing)? (?:just |exactly |a bit )?like|reminiscent of|similar to"
    r"|(?P<work>(?:composed by|(?:remix|parody|cover version|rip ?off) of|(?:soundtrack|ost) from)(?! an? )"
    r"|sound ?alike|type beat|from the (?:video ?)?(?:game|film|movie|anime|series|album)))\b"
)
# In a title these are plain English or French: "Cover of Night", "Retour à la maison".
IMITATION_IN_PROMPTS = re.compile(
    rf"{IMITATION.pattern}|\b(?:a la|like|think|by|feat|ft|modell?ed (?:on|after)"
    r"|(?:styles?|cover|imitation|pastiche|soundtrack) of)\b"
)
AFTER_A_NAME = frozenset({"style", "styled", "like", "inspired", "esque", "ost", "remix", "cover", "tribute"})
AFTER_ANY_NAME = AFTER_A_NAME | {"vibe", "vibes", "influence", "influenced", "soundtrack", "type"}
BEFORE_A_NAME = frozenset({"like", "by", "feat", "ft", "featuring"})
# Not every full stop, for "Dr. Dre".
CLAUSE_END = re.compile(r"[,;:!?()\n]|(?<!\bdr)(?<!\bvs)(?<!\b\w)\.\s", re.IGNORECASE)
LONGEST_NAME_WORDS, IMITATED_WORDS = 6, 4


def check_public_text(texts: Mapping[str, str], allowed_words: Iterable[str]) -> None:
    """Refuses real names in titles and tags. Each key says where its text stands."""
    _check(texts, list(allowed_words), is_prompt=False)


def check_prompts(ideas: Mapping[str, TrackIdea], allowed_words: Iterable[str]) -> list[str]:
    """Refuses real names in the ideas, which are keyed by track id, and returns the unknown words that pass.

    One error names every fault.
    """
    texts = {f"the prompt of track {track}": ", ".join(idea.phrases) for track, idea in ideas.items()}
    _check(texts, allowed := list(allowed_words), is_prompt=True)
    words = set(words_of(" ".join(texts.values()))).difference(*map(words_of, allowed))
    return sorted(word for word in words if not (is_ordinary(word) or is_compound(word)))


def _check(texts: Mapping[str, str], allowed: list[str], *, is_prompt: bool) -> None:
    spared = {word for entry in allowed for word in (*words_of(entry), "".join(words_of(entry)))}
    faults, doubted = [], []
    for place, text in texts.items():
        for typed in map(typed_words, CLAUSE_END.split(text)):
            words = [word.casefold() for word in typed]
            names = list(_listed_names(words))
            for name in names:
                # "dark souls" may be meant literally; "zelda" in a prompt cannot be.
                could_be_innocent = not is_prompt or all(map(is_ordinary, name.split()))
                if not (could_be_innocent and name.replace(" ", "") in spared):
                    faults.append(f'{place}: "{name}" is the name of a real composer, artist, song or game')
                    doubted += [name] * could_be_innocent
            settled = spared.union(*map(str.split, names))
            for phrase, named in _imitations(typed, settled, is_prompt):
                faults.append(f'{place}: "{phrase}" points to somebody\'s work: describe the music itself')
                doubted += named
            if is_prompt and (unknown := _unknown_name(typed, settled)):
                faults.append(f"{place}: this is neither English nor a music term: {' '.join(unknown)}")
                doubted += unknown
    if doubted:
        line = f"allowed_words = {json.dumps(list(dict.fromkeys(allowed + doubted)), ensure_ascii=False)}"
        faults.append(f"If these name nobody and no real work, put this under [pack] in pack.toml:\n{line}")
    if faults:
        raise PromptError("\n".join(dict.fromkeys(faults)))


def _imitations(typed: list[str], settled: set[str], is_prompt: bool) -> Iterator[tuple[str, list[str]]]:
    """Finds a clause's imitations of something with a name: each phrase, and its words that look like one."""
    words = [word.casefold() for word in typed]

    def is_named(at: int, pointer: int) -> bool:
        # A capital marks a name only among small letters: not in a title, and not at the start.
        has_capital = is_prompt and at > 0 and typed[at][0].isupper() and typed[pointer].islower()
        is_common = is_music_term(words[at]) if has_capital else is_ordinary(words[at])
        return not (is_common or words[at] in settled)

    for match in (IMITATION_IN_PROMPTS if is_prompt else IMITATION).finditer(clause := " ".join(words)):
        first, last = clause.count(" ", 0, match.start()), clause.count(" ", 0, match.end())
        imitated = range(last + 1, min(last + 1 + IMITATED_WORDS, len(words)))
        rest = words[last + 1 :]
        is_listed = " ".join(rest) in _names("ordinary_names.txt") and not settled.issuperset(rest)
        if (named := [words[at] for at in imitated if is_named(at, last)]) or match["work"] or is_listed:
            yield " ".join(typed[first : imitated.stop]), named
    for at in range(1, len(words) * is_prompt):
        if words[at] in AFTER_ANY_NAME and is_named(at - 1, at):
            yield " ".join(typed[at - 1 : at + 1]), [words[at - 1]]


def _unknown_name(typed: list[str], settled: set[str]) -> list[str]:
    """Returns a clause's unknown words if they look like a name: all that it says, or part of a full name."""
    folded = {word: word.casefold() for word in typed}
    unknown = [
        word
        for word, plain in folded.items()
        if not (plain in settled or is_ordinary(plain) or (word == plain and is_compound(plain)))
    ]
    capitalised = [pair for pair in itertools.pairwise(typed) if all(word[0].isupper() for word in pair)]
    is_alone = len(unknown) == len(folded)
    return [folded[word] for word in unknown if is_alone or any(word in pair for pair in capitalised)]


def _listed_names(words: list[str]) -> Iterator[str]:
    start = 0
    while start < len(words):
        longest = range(min(len(words), start + LONGEST_NAME_WORDS), start, -1)
        end = next((end for end in longest if _is_listed(words, start, end)), None)
        if end:
            yield " ".join(words[start:end])
        start = end or start + 1


def _is_listed(words: list[str], start: int, end: int) -> bool:
    before, after = words[start - 1] if start else "", words[end] if end < len(words) else ""
    spelt = " ".join(words[start:end])
    is_pointed_at = (
        after in AFTER_A_NAME
        or (before in BEFORE_A_NAME and not after)
        or (not before and after == "soundtrack")
    )
    if is_pointed_at and spelt in _names("ordinary_names.txt"):
        return True
    stems = {spelt, spelt.rstrip("0123456789"), *(spelt.removesuffix(end) for end in ("esque", "like"))}
    return not stems.isdisjoint(_names("real_names.txt"))


@cache
def _names(file_name: str) -> frozenset[str]:
    """Reads a list of names. Each is also run together, as tags write it: "finalfantasy"."""
    return frozenset(space.join(words_of(name)) for name in listed(file_name) for space in (" ", ""))
