"""Amounts as people write them in English: "a dozen", "over 10 minutes", "30-60 s", "1:30"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

UNITS_TO_NINETEEN = (
    "one two three four five six seven eight nine ten eleven twelve "
    "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELT = {word: n for n, word in enumerate(UNITS_TO_NINETEEN.split(), 1)} | {
    word: 10 * n for n, word in enumerate(TENS.split(), 2)
}
IDIOMS = {
    r"half an hour": "30 minutes",
    r"half a minute": "30 seconds",
    r"half a dozen": "6",
    r"an? (?:full |whole )?(hour|minute)": r"1 \1",
    r"a hundred": "100",
    r"(?:a )?dozen": "12",
}
CLOCK = (
    r"\b(\d{1,3})(?::(\d\d)\b(?: min(?:ute)?s?)?"
    r"| ?m(?:in(?:ute)?s?)? ?(?:and )?(\d\d?) ?s(?:ec(?:ond)?s?)?\b)"
)
NUMBER = r"\d{1,9}(?:[.,]\d{1,9})?"
AT_LEAST, AT_MOST = (
    ("over", "more than", "at least", "above"),
    ("under", "less than", "up to", "at most", "below"),
)
NEAR = ("about", "around", "roughly", "approximately", "approx", "nearly", "almost", "~")


@dataclass(frozen=True)
class Amount:
    """`low` and `high` allow for rounding, "about" and "over"."""

    words: str
    unit: str
    value: float
    low: float
    high: float
    is_range: bool

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high


def plain_english(text: str) -> str:
    """In lower case, with one kind of dash and space, and with numbers in digits."""
    text = re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).lower())
    text = " ".join(text.split())
    tens, ones = "|".join(TENS.split()), "|".join(UNITS_TO_NINETEEN.split()[:9])
    spelt = rf"\b(?:({tens})[- ](?={ones}))?({'|'.join(SPELT)})\b"
    text = re.sub(spelt, lambda found: str(SPELT.get(found[1], 0) + SPELT[found[2]]), text)
    text = re.sub(r"\b(\d) dozen\b", lambda found: str(12 * int(found[1])), text)
    for idiom, meaning in IDIOMS.items():
        text = re.sub(rf"(?<![\d+] )\b{idiom}\b", meaning, text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return re.sub(CLOCK, lambda found: f"{60 * int(found[1]) + int(found[2] or found[3])} seconds", text)


def amounts(text: str, unit: str, *, negative: bool = False) -> Iterator[Amount]:
    """In `plain_english` text, before the pattern `unit`. Levels are `negative`, written so or not."""
    pattern = (
        rf"(?:(?P<bound>{'|'.join(AT_LEAST + AT_MOST + NEAR)})\.?[ -]?)?"
        rf"(?P<between>between )?-?(?<![\w./])(?P<first>{NUMBER})"
        rf"(?: ?(?:{unit})?(?(between) and | ?(?:-|to) ?)-?(?P<second>{NUMBER}))?"
        rf"(?P<plus>\+)?[ -]?(?P<unit>{unit})\b"
    )
    for found in re.finditer(pattern, text):
        typed = [number.replace(",", ".") for number in (found["first"], found["second"]) if number]
        values = sorted(-float(number) if negative else float(number) for number in typed)
        rounding = 0.5 * 10.0 ** -max(len(number.partition(".")[2]) for number in typed)
        # Half a minute is no rounding error in "1 minute".
        low, high = (
            values[0] - (rounding if negative else min(rounding, 0.05 * values[0])),
            values[-1] + rounding,
        )
        if found["plus"] or found["bound"] in AT_LEAST:
            low, high = values[0], float("inf")
        elif found["bound"] in AT_MOST:
            low = float("-inf")
        elif found["bound"]:
            leeway = 1.0 if negative else 0.15 * values[-1]
            low, high = values[0] - leeway, values[-1] + leeway
        yield Amount(found[0].strip(), found["unit"], values[0], low, high, len(values) > 1)
