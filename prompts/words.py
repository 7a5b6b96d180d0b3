"""Which words are ordinary English or music terms."""

import gzip
import re
import unicodedata
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")

CONTRACTION = re.compile(r"(?<=\w)(?:['’]s|n['’]t|['’](?:re|ll|ve|d|m))\b")
WORD = re.compile(r"[^\W_]+")
FIGURE = re.compile(r"\d+(s|st|nd|rd|th|ths|bit|bpm|hz|khz|db|k|d|x)?")
CHORD = re.compile(r"[a-g]b?(m|maj|min|dim|aug|sus|add)?\d{0,2}|(maj|min|dim|aug|sus|add)\d{0,2}")
# Genres and adjectives are coined this way all the time ("dreamwave", "reverby"). Two whole words run
# together are not accepted, because that is how bands and games are named.
PREFIX = re.compile(r"^(un|retro|re|de|non|neo|sub|semi|poly|micro|hyper|ultra|electro)")
SUFFIXES = ("s", "y", "ed", "ing", "ish", "ly", "less", "like", "wave", "core", "step", "hop", "punk", "pop")
SHORTEST_STEM = 4


def fold(text: str) -> str:
    """Returns text in lower case, without Latin accents or invisible characters."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    kept = (c for c in letters if not "\u0300" <= c <= "\u036f" and unicodedata.category(c) != "Cf")
    return unicodedata.normalize("NFC", "".join(kept))


def words_of(text: str) -> list[str]:
    """Splits text into folded words, without the endings of contractions."""
    return WORD.findall(CONTRACTION.sub("", fold(text)))


def is_ordinary(word: str) -> bool:
    """Tells whether one of `words_of` is English, a music term, a figure or a chord."""
    known = _vocabulary()
    if word in known or FIGURE.fullmatch(word) or CHORD.fullmatch(word):
        return True
    stems = [PREFIX.sub("", word), *(word.removesuffix(end) for end in SUFFIXES)]
    return any(len(stem) >= SHORTEST_STEM and stem in known for stem in stems)


def listed(file_name: str) -> list[str]:
    """Reads the comma-separated entries of a data file, whose comments start with #."""
    lines = (DATA / file_name).read_text("utf-8").splitlines()
    entries = ",".join(line for line in lines if not line.startswith("#")).split(",")
    return [entry.strip() for entry in entries if entry.strip()]


@cache
def _vocabulary() -> frozenset[str]:
    english = gzip.decompress((DATA / "english.txt.gz").read_bytes()).decode("utf-8").split()
    return frozenset(english + listed("music_terms.txt"))
