"""The cover's themes. Each paints a picture from the tracks' levels, and leaves its lower part for words."""

import colorsys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from release.artwork.lettering import HEAVY, SERIF, Face

Colour = tuple[int, int, int]
Levels = NDArray[np.float64]
Size = tuple[int, int]

# Shapes are drawn at this multiple and shrunk, which smooths their edges.
SCALE = 2
AMBER_HUE = 0.11
SHADOW = (0, 0, 0, 16)
GOLD = (226, 194, 128)


@dataclass(frozen=True)
class Tint:
    """The one colour that a picture is mixed from. A `strength` of 0 is grey."""

    hue: float
    strength: float = 1.0

    def __call__(self, saturation: float, value: float, warmth: float = 0.0) -> Colour:
        """Mixes a colour. `warmth` moves the hue up to that far towards amber, as low sunlight does."""
        to_amber = (AMBER_HUE - self.hue + 0.5) % 1 - 0.5
        hue = self.hue + max(-warmth, min(warmth, to_amber))
        parts = colorsys.hsv_to_rgb(hue % 1, saturation * self.strength, value)
        red, green, blue = (round(255 * part) for part in parts)
        return red, green, blue


@dataclass(frozen=True)
class Theme:
    """A style of cover. Its three colours are arguments for `Tint`, and `hues` are its default tints."""

    paint: Callable[[Size, Sequence[Levels], Tint], Image.Image]
    face: Face
    hues: tuple[float, ...]
    ground: tuple[float, ...]
    ink: tuple[float, ...]
    accent: tuple[float, ...]
    is_centred: bool = False
    is_pixelated: bool = False


def _paper(size: Size, levels: Sequence[Levels], tint: Tint) -> Image.Image:
    """Layers of cut paper, each with a loop's level for its edge."""
    width, height = (side * SCALE for side in size)
    picture = _gradient((width, height), [tint(0.78, 0.24), tint(0.7, 0.5), tint(0.7, 0.5)])
    pen = ImageDraw.Draw(picture, "RGBA")
    colours = [tint(0.72, 0.5), tint(0.64, 0.66, 0.03), tint(0.5, 0.82, 0.07), tint(0.3, 0.94, 0.12)]
    colours.append(tint(*THEMES["paper"].ground))
    across = np.linspace(0, width, width // 4)
    for index, (row, colour) in enumerate(zip(_several(levels, len(colours)), colours, strict=True)):
        swell = _smoothed(np.roll(row, 47 * index), len(across), 11)
        edge = height * (0.23 + 0.085 * index - (0.16 - 0.02 * index) * swell)
        for lift, fill in ((0.012, SHADOW), (0.006, SHADOW), (0, colour)):
            pen.polygon([(0, height), *zip(across, edge - lift * height, strict=True), (width, height)], fill)
    return picture.reduce(SCALE)


def _fantasy(size: Size, levels: Sequence[Levels], tint: Tint) -> Image.Image:
    """Ranges of mountains under a moon, each with a loop's level for its skyline."""
    width, height = (side * SCALE for side in size)
    chance, haze = _seeded(levels), tint(0.3, 0.95, 0.12)
    sky = _gradient(size, [tint(0.75, 0.17), tint(0.58, 0.45, 0.03), haze, haze, haze])
    moon = (size[0] * chance.uniform(0.62, 0.82), size[1] * 0.17)
    sky = ImageChops.screen(sky, _glow(size, moon, size[1] * 0.16, (120, 108, 84)))
    picture = sky.resize((width, height), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(picture, "RGBA")
    for x, y, light in chance.random((width // 12, 3)):
        pen.circle(
            (x * width, y * height * 0.3),
            height * (0.0007 + 0.002 * light**4),
            (255, 250, 235, int(230 * (1 - y))),
        )
    pen.circle((moon[0] * SCALE, moon[1] * SCALE), height * 0.065, (255, 246, 220))
    for index, row in enumerate(rows := _several(levels, 4)):
        depth = index / (len(rows) - 1)
        rotated, points = np.roll(row, 61 * index), round(14 * width / height)
        peaks = np.interp(
            np.linspace(0, points - 1, 8 * points), range(points), _smoothed(rotated, points, 3)
        )
        crags = 0.07 * _smoothed(rotated, len(peaks), 0.5)
        skyline = height * (0.41 + 0.18 * depth - (0.2 - 0.14 * depth) * (peaks + crags))
        across = np.linspace(0, width, len(skyline))
        colour = tint(0.42 + 0.3 * depth, 0.62 - 0.52 * depth**0.8, 0.06 * (1 - depth))
        pen.polygon([(0, height), *zip(across, skyline, strict=True), (width, height)], colour)
        for x, growth in chance.random((points * 5 * (index >= 2), 2)):
            tall = height * (0.025 + 0.05 * growth) * depth**2 * (0.6 + 3.6 * (x - 0.5) ** 2)
            _pine(pen, x * width, float(np.interp(x * width, across, skyline)) + 4, tall, colour)
    inset = round(0.028 * height)
    pen.rectangle((inset, inset, width - inset, height - inset), outline=(*GOLD, 170), width=SCALE)
    for x in (inset, width - inset):
        for y in (inset, height - inset):
            pen.regular_polygon((x, y, 0.011 * height), 4, 45, GOLD)
    return picture.reduce(SCALE)


def _pixel(size: Size, levels: Sequence[Levels], tint: Tint) -> Image.Image:
    """Hills at sunset in large pixels, each with a loop's level for its outline."""
    block = size[1] // 100
    width, height = (-(-side // block) for side in size)
    rows, columns = np.ogrid[:height, :width]
    bands = np.array([tint(0.7 - 0.035 * n, 0.3 + 0.1 * n, 0.045 * n) for n in range(8)], np.uint8)
    dithered = (rows / height * 16 + 0.3 * ((rows + columns) % 2)).astype(int).clip(0, len(bands) - 1)
    picture = Image.fromarray(bands[dithered])
    pen, chance = ImageDraw.Draw(picture), _seeded(levels)
    for x, y in chance.random((width // 6, 2)):
        pen.point((x * width, y * height * 0.2), (255, 244, 214))
    pen.circle((round(width * chance.uniform(0.6, 0.8)), round(height * 0.29)), 13, (255, 236, 170))
    for x, y in zip((0.08, 0.36, 0.82), chance.uniform(0.12, 0.26, 3), strict=True):
        for left, top, length in ((4, -2, 7), (0, 0, 17)):
            corner = (round(x * width) + left, round(y * height) + top)
            pen.rectangle((corner, (corner[0] + length, corner[1] + 1)), tint(0.25, 0.98, 0.25))
    for index, row in enumerate(_several(levels, 3)):
        step = 2 + 2 * index
        tops = height * (
            0.45
            + 0.06 * index
            - (0.17 - 0.05 * index) * _smoothed(np.roll(row, 61 * index), width // step + 1, 5)
        )
        colour = tint(0.6 + 0.06 * index, 0.56 - 0.2 * index, 0.1 - 0.05 * index)
        for place, top in enumerate(tops.round()):
            pen.rectangle((place * step, top, (place + 1) * step - 1, height), colour)
            pen.line((place * step, top, (place + 1) * step - 1, top), tint(0.5, 0.75 - 0.18 * index, 0.14))
    return picture.resize((width * block, height * block), Image.Resampling.NEAREST).crop((0, 0, *size))


def _neon(size: Size, levels: Sequence[Levels], tint: Tint) -> Image.Image:
    """Each loop is a ring, drawn from its level once round."""
    unit, ground = size[1] / 500, tint(*THEMES["neon"].ground)
    centre = np.array([size[0] - 198 * unit, 170 * unit])
    canvas = Image.new("RGB", (size[0] * SCALE, size[1] * SCALE))
    pen, rings = ImageDraw.Draw(canvas), _several(levels, min(max(len(levels), 3), 6))
    band = 210 * unit / len(rings)
    for index, ring in enumerate(rings):
        radius = 52 * unit + band * (index + 0.5)
        for share in np.arange(strokes := round(radius / unit)) / strokes:
            level, angle = ring[int(share * len(ring))], 2 * np.pi * share
            direction = np.array([np.sin(angle), -np.cos(angle)])
            reach = band * 0.44 * (0.1 + 0.9 * level)
            ends = [tuple((centre + direction * (radius + side * reach)) * SCALE) for side in (-1, 1)]
            warmth = 0.04 + 0.18 * (1 - index / len(rings)) + 0.04 * direction[0]
            pen.line(ends, tint(0.72 - 0.25 * level, 0.55 + 0.4 * level, warmth), round(3 * unit * SCALE))
    lit = canvas.reduce(SCALE)
    halo = lit.reduce(4).filter(ImageFilter.GaussianBlur(4 * unit)).resize(size, Image.Resampling.BILINEAR)
    lit = ImageChops.screen(lit, halo)
    # The rings sink into the ground where the words go.
    lit = ImageChops.multiply(lit, _gradient(size, [(shade,) * 3 for shade in (255, 255, 255, 40, 10, 0)]))
    return ImageChops.screen(Image.new("RGB", size, ground), lit)


def _pine(pen: ImageDraw.ImageDraw, x: float, foot: float, tall: float, colour: Colour) -> None:
    for tier in range(4):
        base, spread = foot - tall * 0.2 * tier, tall * (0.24 - 0.048 * tier)
        pen.polygon([(x - spread, base), (x, base - tall * 0.45), (x + spread, base)], colour)


def _several(levels: Sequence[Levels], count: int) -> list[Levels]:
    """Picks tracks' levels evenly from the pack. Where it has too few, each serves more than once."""
    return [levels[index] for index in np.linspace(0, len(levels) - 1, count).round().astype(int)]


def _smoothed(levels: Levels, points: int, blur: float) -> Levels:
    """Blurs and resamples the levels, and stretches them to span 0 to 1."""
    spectrum = np.fft.rfft(levels)
    spectrum *= np.exp(-2 * np.square(np.pi * blur * np.arange(len(spectrum)) / len(levels)))
    fine = np.fft.irfft(spectrum, 2048)
    curve = fine[np.linspace(0, len(fine) - 1, points).astype(int)]
    return np.asarray((curve - curve.min()) / max(np.ptp(curve), 1e-9))


def _seeded(levels: Sequence[Levels]) -> np.random.Generator:
    return np.random.default_rng(round(15 * levels[0].sum()))


def _gradient(size: Size, stops: Sequence[Colour]) -> Image.Image:
    down = np.linspace(0, len(stops) - 1, size[1])
    column = np.stack([np.interp(down, range(len(stops)), part) for part in zip(*stops, strict=True)], axis=1)
    return Image.fromarray(column.astype(np.uint8)[:, None]).resize(size, Image.Resampling.NEAREST)


def _glow(size: Size, centre: tuple[float, float], radius: float, colour: Colour) -> Image.Image:
    rows, columns = np.ogrid[: size[1] : 4, : size[0] : 4]
    nearness = np.exp(-np.square(np.hypot(columns - centre[0], rows - centre[1]) / radius))
    return Image.fromarray((nearness[..., None] * colour).astype(np.uint8)).resize(
        size, Image.Resampling.BILINEAR
    )


# The first is the default.
THEMES = {
    "paper": Theme(_paper, HEAVY, (0.01, 0.48, 0.53, 0.58), (0.04, 0.99, 0.5), (0.55, 0.17), (0.8, 0.5)),
    "fantasy": Theme(
        _fantasy, SERIF, (0.45, 0.55, 0.6, 0.72), (0.72, 0.1), (0.04, 1), (0.28, 0.9, 0.1), is_centred=True
    ),
    "pixel": Theme(
        _pixel,
        HEAVY,
        (0.66, 0.7, 0.74),
        (0.72, 0.16),
        (0.0, 1),
        (0.45, 1, 0.33),
        is_centred=True,
        is_pixelated=True,
    ),
    "neon": Theme(_neon, HEAVY, (0.58, 0.64, 0.68, 0.75, 0.85), (0.55, 0.08), (0.0, 1), (0.45, 1, 0.2)),
}
