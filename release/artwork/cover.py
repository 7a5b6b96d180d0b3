"""Draws the store's cover, and each track's picture for the preview video."""

import colorsys
import hashlib
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageOps

from release.about import About
from release.artwork.lettering import LEADING, PLAIN, Face, drawable, fitted, font
from release.artwork.themes import THEMES, Colour, Size, Theme, Tint
from release.manifest import Manifest, ReleasedTrack
from support.english import counted, duration, listed
from support.errors import LoopkilnError

COVER_SIZE = (630, 500)
PLAIN_TITLE = "Game Music Loops"
OWN_FORMATS = ("PNG", "JPEG", "GIF")
# Lettering is measured in five-hundredths of the picture's height.
MARGIN = 40
TITLE_HEIGHT = 100
TITLE_BASELINE = 384
CAPTION_BASELINES = (425, 460)


@dataclass(frozen=True)
class Look:
    """A theme in one pack's colours."""

    theme: Theme
    tint: Tint

    @property
    def colours(self) -> dict[str, Colour]:
        """The colours of the ground, the lettering and the accent."""
        return {name: self.tint(*getattr(self.theme, name)) for name in ("ground", "ink", "accent")}


def look_of(about: About) -> Look:
    """Returns the look that the seller chose, and refuses an unknown theme or colour."""
    if not (theme := THEMES.get(about.cover_theme.lower() or next(iter(THEMES)))):
        raise LoopkilnError(f"cover_theme = {about.cover_theme!r} is not one of {listed(THEMES)}")
    if not about.cover_colour:
        # The title picks it, so that a pack keeps its colours from one version to the next.
        return Look(
            theme, Tint(theme.hues[hashlib.sha256(about.title.encode()).digest()[0] % len(theme.hues)])
        )
    try:
        red, green, blue = ImageColor.getrgb(about.cover_colour.replace(" ", ""))[:3]
    except ValueError as error:
        raise LoopkilnError(
            f'cover_colour = {about.cover_colour!r} should be a name such as "teal", or like "#2a9d8f"'
        ) from error
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return Look(theme, Tint(hue, min(1.0, 1.6 * saturation)))


def draw_cover(manifest: Manifest) -> bytes:
    """Returns the drawn cover as a PNG."""
    encoded = io.BytesIO()
    cover_picture(manifest).save(encoded, "PNG")
    return encoded.getvalue()


def cover_picture(manifest: Manifest, own_cover: bytes | None = None, size: Size = COVER_SIZE) -> Image.Image:
    """Returns the cover: the seller's own if there is one, and otherwise a drawn one."""
    if own_cover:
        return _own_picture(own_cover, size)
    about, look = manifest.about, look_of(manifest.about)
    picture, author = _painted(look, size, manifest.tracks), drawable(about.author)
    _letter(
        picture, look, drawable(about.title) or PLAIN_TITLE, [author and f"by {author}", _facts(manifest)]
    )
    return picture


def track_picture(about: About, track: ReleasedTrack, size: Size, own_cover: bytes | None) -> Image.Image:
    """Draws a track's picture, and leaves its lowest tenth clear."""
    look = look_of(about)
    if own_cover:
        picture = washed(about, own_cover, size, (size[0] * 3 // 4, size[1] * 5 // 8), margin=size[1] // 16)
        look = replace(look, theme=replace(look.theme, is_centred=True))
    else:
        picture = _painted(look, size, [track])
    credit = " by ".join(filter(None, [drawable(about.title) or PLAIN_TITLE, drawable(about.author)]))
    _letter(picture, look, drawable(track.title) or f"Track {track.number}", [credit])
    return picture


def washed(about: About, own_cover: bytes, size: Size, room: Size, margin: int = 0) -> Image.Image:
    """Sets the seller's cover on a faint blur of itself, centred in the `room` at the picture's top."""
    own = _own_picture(own_cover, (room[0], room[1] - 2 * margin))
    wash = ImageOps.fit(own, (size[0] // 20, size[1] // 20)).filter(ImageFilter.GaussianBlur(4))
    wash = Image.blend(wash, Image.new("RGB", wash.size, look_of(about).colours["ground"]), 0.88)
    picture = wash.resize(size, Image.Resampling.BICUBIC)
    picture.paste(own, ((size[0] - own.width) // 2, (room[1] - own.height) // 2))
    return picture


def check_own_cover(data: bytes, where: object) -> None:
    """Raises unless the data is a whole picture."""
    try:
        with Image.open(io.BytesIO(data), formats=OWN_FORMATS) as image:
            image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise LoopkilnError(f"the cover {where} is not a whole PNG, JPEG or GIF image") from error


@lru_cache(maxsize=1)
def _own_picture(data: bytes, room: Size) -> Image.Image:
    with Image.open(io.BytesIO(data), formats=OWN_FORMATS) as image:
        image.draft("RGB", room)
        whole = ImageOps.exif_transpose(image).convert("RGBA")
    scale = min(room[0] / whole.width, room[1] / whole.height)
    small = whole.resize((math.ceil(whole.width * scale), math.ceil(whole.height * scale)))
    return Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")


def _painted(look: Look, size: Size, tracks: Sequence[ReleasedTrack]) -> Image.Image:
    levels = [np.array([int(digit, 16) for digit in track.outline]) / 15 for track in tracks]
    return look.theme.paint(size, levels, look.tint)


def _facts(manifest: Manifest) -> str:
    loops = sum(bool(track.main.loop) for track in manifest.tracks)
    counts = {"loop": loops, "stinger": len(manifest.tracks) - loops}
    facts = [
        *(counted(count, noun) for noun, count in counts.items() if count),
        duration(sum(track.main.measured.seconds for track in manifest.tracks)),
        " + ".join(name.upper() for name in manifest.formats),
        manifest.about.terms.name if manifest.about.license else "",
    ]
    return " · ".join(filter(None, facts))


def _letter(picture: Image.Image, look: Look, title: str, captions: Sequence[str]) -> None:
    unit, theme, colours = picture.height / COVER_SIZE[1], look.theme, look.colours
    room = picture.width - 2 * MARGIN * unit

    def write(text: str, face: Face, size: int, baseline: float, colour: Colour, block: int = 1) -> None:
        mask = Image.new("L", (picture.width // block, 2 * size // block))
        pen = ImageDraw.Draw(mask)
        pen.fontmode = "1" if block > 1 else "L"
        x, anchor = (picture.width / 2, "ms") if theme.is_centred else (MARGIN * unit, "ls")
        pen.text((x // block, 3 * size // 2 // block), text, 255, font(face, size // block), anchor)
        mask = mask.resize((mask.width * block, mask.height * block), Image.Resampling.NEAREST)
        picture.paste(colour, (0, round(baseline) - 3 * size // 2), mask)

    sizes = range(round(66 * unit), round(23 * unit), -round(3 * unit))
    size, lines = fitted(title, theme.face, sizes, room * 0.96, TITLE_HEIGHT * unit)
    # With no author to name, the title moves down into that line.
    lowest = (TITLE_BASELINE + (0 if captions[0] else 22)) * unit
    for index, line in enumerate(reversed(lines)):
        block = max(2, size // 18) if theme.is_pixelated else 1
        write(line, theme.face, size, lowest - index * size * LEADING, colours["ink"], block)
    for caption, baseline, largest, colour in zip(
        captions, CAPTION_BASELINES, (23, 18), ("accent", "ink"), strict=False
    ):
        if caption:
            size, (line,) = fitted(caption, PLAIN, range(round(largest * unit), 13, -1), room, 0)
            write(line, PLAIN, size, baseline * unit, colours[colour])
