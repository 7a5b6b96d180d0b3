"""Writes the square cover. It is made with the previews, since it takes half a second to draw."""

from pathlib import Path

from release.artwork.cover import cover_picture, washed
from release.previews.layout import Material

# The least that music sites accept.
SIZE = (1400, 1400)


def write_square_cover(path: Path, material: Material) -> None:
    """Draws the cover again as a square, or sets the seller's own in one."""
    manifest, own = material.manifest, material.own_cover
    picture = washed(manifest.about, own, SIZE, SIZE) if own else cover_picture(manifest, size=SIZE)
    picture.save(path, compress_level=3)
