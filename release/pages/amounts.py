"""Reads amounts as people write them in English: "a dozen", "over 10 minutes", "30-60 s", "1:30"."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

UNITS = "one two three four five six seven eight nine"
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELT = dict(zip(f"{UNITS} {TEENS} {TENS}".split(), [*range(1, 20), *range(20, 100, 10)], strict=True))
# By itself "one" is more often a pronoun than a number, as in "each one loops".
SPELT_NUMBER = rf"\b(?:({TENS.replace(' ', '|')})[- ]|(?!one\b))({'|'.join(SPELT)})\b"
IDIOMS = {
    r"half an hour": "30 minutes",
    r"half a minute": "30 seconds",
    r"half a dozen": "6",
    r"(?:an?|one)[ -](?:full |whole )?(hour|minute)": r"1 \1",
    r"(?:a|one) hundred": "100",
    r"(?:a |one )?dozen": "12",
}
CLOCK = r"\b(\d{1,3})(?::(?=\d\d\b)| ?min(?:ute)?s? (?:and )?(?=\d\d? ?s))(\d\d?)(?: ?(?:s|min)[a-z]*)?"
NUMBER = r"\d{1,9}(?:[.,]\d{1,9})?"
AT_LEAST = "over|more than|at least|above"
AT_MOST = "under|less than|up to|at most|below"
NEAR = "about|around|roughly|approximately|approx|nearly|almost|~"


@dataclass(frozen=True)
class Amount:
    """A number or range, as found in a text. `low` and `high` allow for rounding, "about" and "over"."""

    words: str
    unit: str
    value: float
    low: float
    high: float
    is_range: bool

    def covers(self, value: float) -> bool:
        """Whether the words are true of this value."""
        return self.low <= value <= self.high


def plain_english(text: str) -> str:
    """Returns the text in lower case, with one kind of dash and space, and with numbers in digits."""
    text = " ".join(
        re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).lower()).split()
    )
    text = re.sub(SPELT_NUMBER, lambda found: str(SPELT.get(found[1], 0) + SPELT[found[2]]), text)
    text = re.sub(r"\b(\d) dozen\b", lambda found: str(12 * int(found[1])), text)
    for idiom, meaning in IDIOMS.items():
        text = re.sub(rf"(?<![\d+] )\b{idiom}\b", meaning, text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return re.sub(CLOCK, lambda found: f"{60 * int(found[1]) + int(found[2])} seconds", text)


def amounts(text: str, unit: str, *, negative: bool = False) -> Iterator[Amount]:
    """Finds each amount before the pattern `unit`, in plain English. Levels are `negative`, signed or not."""
    pattern = (
        rf"(?:(?:(?P<least>{AT_LEAST})|(?P<most>{AT_MOST})|(?P<near>{NEAR}))\.?[ -]?)?"
        rf"(?P<between>between )?-?(?<![\w./])(?P<first>{NUMBER})"
        rf"(?: ?(?:{unit})?(?(between) and | ?(?:-|to) ?)-?(?P<second>{NUMBER}))?"
        rf"(?P<plus>\+)?[ -]?(?P<unit>{unit})\b"
    )
    for found in re.finditer(pattern, text):
        typed = [number.replace(",", ".") for number in (found["first"], found["second"]) if number]
        values = sorted(-float(number) if negative else float(number) for number in typed)
        leeway = 0.5 * 10.0 ** -max(len(number.partition(".")[2]) for number in typed)
        # Half a minute is no rounding error in "1 minute".
        low, high = values[0] - (leeway if negative else min(leeway, 0.05 * values[0])), values[-1] + leeway
        if found["plus"] or found["least"]:
            low, high = values[0], math.inf
        elif found["most"]:
            low = -math.inf
        elif found["near"]:
            leeway = 1.0 if negative else 0.15 * values[-1]
            low, high = values[0] - leeway, values[-1] + leeway
        yield Amount(found[0].strip(), found["unit"], values[0], low, high, len(values) > 1)
