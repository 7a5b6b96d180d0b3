"""Which words are ordinary English or music terms."""

import gzip
import re
import unicodedata
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")

CONTRACTION = re.compile(r"(?<=\w)(?:['’]s|n['’]t|['’](?:re|ll|ve|d|m))\b", re.IGNORECASE)
WORD = re.compile(r"[^\W_]+")
FIGURE = re.compile(r"\d+(s|st|nd|rd|th|ths|bit|bpm|hz|khz|db|k|d|x|ms|sec|min)?")
CHORD = re.compile(r"[a-g]b?(m|maj|min|dim|aug|sus|add)?\d{0,2}|(maj|min|dim|aug|sus|add)\d{0,2}")
# Genres and adjectives are coined this way all the time: "dreamwave", "reverby".
PREFIX = re.compile(r"^(un|retro|re|de|non|neo|sub|semi|poly|micro|hyper|ultra|electro)")
ENDINGS = ("s", "y", "ed", "ing", "ish", "ly", "less", "like", "able", "ful", "ness", "ic")
GENRE_ENDINGS = ("wave", "core", "step", "hop", "punk", "pop")
SHORTEST_STEM = 4


def typed_words(text: str) -> list[str]:
    """Splits text into words, without Latin accents, invisible characters or the endings of contractions."""
    letters = unicodedata.normalize("NFKD", text)
    kept = (c for c in letters if not "\u0300" <= c <= "\u036f" and unicodedata.category(c) != "Cf")
    return WORD.findall(CONTRACTION.sub("", unicodedata.normalize("NFC", "".join(kept))))


def words_of(text: str) -> list[str]:
    """Splits text into words in lower case, as the lists have them."""
    return [word.casefold() for word in typed_words(text)]


def is_music_term(word: str) -> bool:
    """Tells whether one of `words_of` is a figure, a chord or in the list of music terms."""
    return word in _music_terms() or bool(FIGURE.fullmatch(word) or CHORD.fullmatch(word))


def is_ordinary(word: str) -> bool:
    """Tells whether one of `words_of` is English or a music term, or is coined from one."""
    stems = [PREFIX.sub("", word), *map(word.removesuffix, ENDINGS + GENRE_ENDINGS)]
    is_coined = any(len(stem) >= SHORTEST_STEM and stem in _vocabulary() for stem in stems)
    return word in _vocabulary() or is_coined or is_music_term(word)


def is_compound(word: str) -> bool:
    """Tells whether a word is two ordinary ones run together, as "bossfight" is, and many a name."""
    places = range(SHORTEST_STEM, len(word) - SHORTEST_STEM + 1)
    return any(_vocabulary().issuperset((word[:at], word[at:])) for at in places)


def listed(file_name: str) -> list[str]:
    """Reads the comma-separated entries of a data file, whose comments start with #."""
    lines = (DATA / file_name).read_text("utf-8").splitlines()
    entries = ",".join(line for line in lines if not line.startswith("#")).split(",")
    return [entry.strip() for entry in entries if entry.strip()]


@cache
def _music_terms() -> frozenset[str]:
    return frozenset(listed("music_terms.txt"))


@cache
def _vocabulary() -> frozenset[str]:
    english = gzip.decompress((DATA / "english.txt.gz").read_bytes()).decode("utf-8").split()
    return _music_terms().union(english)
