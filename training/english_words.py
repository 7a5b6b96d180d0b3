"""Rebuilds prompts/data/english.txt.gz: `python -m training.english_words FOLDER`.

FOLDER holds SCOWL 2020.12.07's final lists, as Debian's `scowl` package installs them.
"""

import gzip
import re
import sys
from pathlib import Path

from prompts.words import DATA, words_of

# SCOWL keeps proper names in lists of their own, but from size 70 up they leak into these too ("bach").
# So of size 70 only long words with a derived ending are taken ("reverberant").
LARGEST_WHOLE_SIZE, LARGEST_SIZE = 60, 70
DERIVED = re.compile(r"[a-z]{5,}(ous|ic|al|ant|ent|ive|ing|ed|ly|ness|ish|less|ful|tion|ism|ity)")
SPELLINGS = ("english", "american", "british", "canadian", "variant_1", "variant_2", "british_variant_1")


def build(scowl: Path) -> bytes:
    """Returns the word list, gzipped, from SCOWL's lists."""
    words: set[str] = set()
    for spelling in SPELLINGS:
        for path in scowl.glob(f"{spelling}-words.*"):
            if (size := int(path.suffix[1:])) <= LARGEST_SIZE:
                entries = path.read_text("utf-8").split()
                if size > LARGEST_WHOLE_SIZE:
                    entries = list(filter(DERIVED.fullmatch, entries))
                words.update(*(words_of(entry) for entry in entries if entry.islower() and entry.isalpha()))
    return gzip.compress("\n".join(sorted(words)).encode(), mtime=0)


if __name__ == "__main__":
    (DATA / "english.txt.gz").write_bytes(build(Path(sys.argv[1])))
