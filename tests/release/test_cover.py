import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from release.artwork.cover import check_own_cover, draw_cover
from release.artwork.lettering import PLAIN, drawable, font
from release.artwork.themes import THEMES
from support.errors import LoopkilnError


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Café Ørn — Тайга", "Café Ørn — Тайга"),
        ("🔥 Boss Rush 🔥", "Boss Rush"),
        ("森のBGM集 2", ""),
        ("X", "X"),
    ],
)
def test_what_the_cover_shows_of_a_title(title, shown):
    assert drawable(title) == shown


@given(st.text())
def test_the_cover_has_no_missing_glyphs(title):
    for face in {PLAIN, *(theme.face for theme in THEMES.values())}:
        mask = font(face, 20).getmask
        assert all(bytes(mask(letter)) != bytes(mask("森")) for letter in drawable(title).replace(" ", ""))


def cover_of(manifest, **about):
    picture = Image.open(io.BytesIO(draw_cover(replace(manifest, about=replace(manifest.about, **about)))))
    assert picture.size == (630, 500)
    return np.asarray(picture).astype(int)


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("words", ["W" * 200, "The Long Road to " * 11, "Ash"])
def test_any_title_and_author_stay_inside_the_cover(manifest, theme, words):
    plain = {"cover_theme": theme, "cover_colour": "teal", "title": ".", "author": "."}
    for field in ("title", "author"):
        lettered = cover_of(manifest, **plain | {field: words}) != cover_of(manifest, **plain)
        columns = np.nonzero(lettered.any(axis=2))[1]
        assert len(columns) > 150
        assert 34 <= columns.min() < columns.max() <= 596


@pytest.mark.parametrize("theme", THEMES)
def test_the_cover_is_drawn_from_the_audio_in_the_colour_asked_for(manifest, theme):
    flat = replace(manifest, tracks=tuple(replace(track, outline="0") for track in manifest.tracks))
    red, blue = (cover_of(manifest, cover_theme=theme, cover_colour=name) for name in ("Dark Red", "#04f"))
    assert (red == cover_of(manifest, cover_theme=theme, cover_colour="darkred")).all()
    assert (red != cover_of(flat, cover_theme=theme, cover_colour="darkred")).any()
    assert (red[..., 0] - red[..., 2]).mean() > 0 > (blue[..., 0] - blue[..., 2]).mean()


def test_an_own_cover_must_be_a_whole_image(manifest):
    check_own_cover(picture := draw_cover(manifest), "art.png")
    with pytest.raises(LoopkilnError, match=r"art\.png"):
        check_own_cover(picture[:5000], "art.png")
