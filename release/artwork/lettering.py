"""Fits words on a picture, in Adobe's Source fonts, which have Latin, Greek and Cyrillic letters."""

import io
import re
import unicodedata
from bisect import bisect
from functools import cache
from importlib.resources import files

from anyascii import anyascii
from PIL import ImageFont

SERIF = ("font_source_serif_pro", "SourceSerifPro-Semibold.ttf")
HEAVY = ("font_source_sans_pro", "SourceSansPro-Black.ttf")
PLAIN = ("font_source_sans_pro", "SourceSansPro-Semibold.ttf")
LEADING = 1.08
# Scripts that are still the same words in plain Latin letters. Ideographs and emoji are not.
SPELLABLE = ("LATIN", "GREEK", "CYRILLIC", "FULLWIDTH LATIN", "FULLWIDTH DIGIT")
NO_GLYPH = "\U0010fffd"

Face = tuple[str, str]


@cache
def font(face: Face, size: int) -> ImageFont.FreeTypeFont:
    """Loads a face at a size in pixels."""
    data = files(face[0]).joinpath("files", face[1]).read_bytes()
    return ImageFont.truetype(io.BytesIO(data), size, layout_engine=ImageFont.Layout.BASIC)


def drawable(text: str) -> str:
    """Returns what the fonts can show of a text, which may be nothing."""
    text = unicodedata.normalize("NFC", text)
    shown = re.sub(r"\(\s*\)|\[\s*\]", " ", "".join(map(_letters, text)))
    shown = " ".join(shown.split())
    if shown == " ".join(text.split()):
        return shown
    # A stray "BGM" or "2" out of a title in another script would be no title.
    return shown.strip(" -:,/|~") if re.search(r"[^\W\d_]{4}", shown) else ""


def fitted(text: str, face: Face, sizes: range, width: float, height: float) -> tuple[int, list[str]]:
    """Returns the first size at which the text fits, and its lines. At the last size it is cut short."""
    for size in sizes:
        lines, most = _broken(text, font(face, size), width), max(1, int(height / (size * LEADING)))
        if len(lines) <= most and " ".join(lines) == text:
            return size, _balanced(text, font(face, size), width, lines)
    return size, lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1][:-2] + "…"]


@cache
def _letters(character: str) -> str:
    if unicodedata.combining(character):
        return ""
    if character.isprintable() and all(_has(font(face, 16), character) for face in (SERIF, HEAVY, PLAIN)):
        return character
    return anyascii(character) if unicodedata.name(character, "").startswith(SPELLABLE) else " "


def _has(typeface: ImageFont.FreeTypeFont, character: str) -> bool:
    return character.isascii() or bytes(typeface.getmask(character)) != bytes(typeface.getmask(NO_GLYPH))


def _balanced(text: str, typeface: ImageFont.FreeTypeFont, width: float, lines: list[str]) -> list[str]:
    """Breaks the lines more evenly, so that no word is left alone on the last."""
    for share in (0.6, 0.7, 0.8, 0.9) if len(lines) > 1 else ():
        narrower = _broken(text, typeface, width * share)
        if len(narrower) == len(lines) and " ".join(narrower) == text:
            return narrower
    return lines


def _broken(text: str, typeface: ImageFont.FreeTypeFont, width: float) -> list[str]:
    rest, lines = text[:400], []
    while rest:
        fitting = max(1, bisect(range(1, len(rest) + 1), width, key=lambda n: typeface.getlength(rest[:n])))
        space = rest.rfind(" ", 0, fitting + 1)
        end = space if fitting < len(rest) and space > 0 else fitting
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines
