"""report.html in a real browser, opened from disk."""

import numpy as np
import pytest

from tests.packs import run
from tests.pipeline.review.watching import (
    error_of_recording,
    left_channel,
    track_of,
    until_heard,
    until_playing,
)

HOSTILE_TITLE = "</script><img src=x onerror=alert(1)> & $title " + "long" * 12


@pytest.fixture
def page(open_page, checked):
    config = checked / "pack.toml"
    text = config.read_text().replace('id = "town"', f'id = "town"\ntitle = "{HOSTILE_TITLE}"')
    config.write_text(text.replace("[pack]", f'[pack]\ntitle = "{HOSTILE_TITLE}"'))
    run("check", checked)
    return open_page((checked / "report.html").as_uri(), record=True)


def test_the_wrap_is_the_loops_end_then_its_start_with_nothing_between(checked):
    files = track_of(checked, "town").pick.files
    loop, wrap = left_channel(files.loop), left_channel(files.wrap_audio)
    assert np.array_equal(wrap, np.roll(loop, len(wrap) // 2)[: len(wrap)])


def test_it_plays_and_names_the_command_that_decides(page):
    page.get_by_role("link", name="cave").click()
    page.get_by_role("button", name="talking.wav").click()
    until_playing(page, "talking.wav")
    page.keyboard.press("x")
    page.locator("#notice", has_text="loopkiln review").wait_for()
    assert not page.get_by_role("button", name="Reject").count()


def test_a_page_that_is_handed_its_loops_repeats_them_with_no_gap(page, checked):
    page.keyboard.press("p")
    page.get_by_text("may pause as it repeats", exact=False).last.wait_for()
    page.locator("input[type=file]").set_input_files(checked / "loops")
    page.get_by_text("Loops now repeat with no gap").wait_for()
    page.keyboard.press("w")
    until_heard(page, "approve")
    loop = left_channel(track_of(checked, "town").pick.files.loop)
    assert error_of_recording(page, np.r_[loop[-24_000:], loop[:12_000]]) < 1e-4


def test_text_stays_text_and_the_page_fits_a_phone_in_light_and_dark(page):
    assert page.locator("h1").inner_text() == HOSTILE_TITLE
    assert HOSTILE_TITLE in page.locator(".track h2").first.inner_text()
    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_role("link", name="cave").click()
    assert page.locator("#track-cave .play").evaluate(
        "(button) => { const box = button.getBoundingClientRect();"
        " return document.elementFromPoint(box.x + 22, box.y + 2) === button }"
    )
    small = (
        "(all) => all.filter((one) => one.offsetWidth && Math.min(one.offsetWidth, one.offsetHeight) < 44)"
    )
    assert page.locator("button, a, summary").evaluate_all(small) == []
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.querySelector('.wave path')).stroke"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert len(colours) == 2
    cut_off = "(all) => all.filter((line) => line.scrollWidth > line.clientWidth)"
    assert page.locator(".names p, #transport p > *").evaluate_all(cut_off) == []


def test_a_pack_with_no_takes_says_so_once_with_the_next_step(open_page, tmp_path):
    tracks = "".join(f'[[track]]\nid = "t{number}"\ngenre = "folk"\n' for number in range(20))
    (tmp_path / "pack.toml").write_text(tracks)
    run("check", tmp_path)
    text = open_page((tmp_path / "report.html").as_uri()).locator("body").inner_text()
    assert text.count("No takes yet. Run loopkiln generate.") == 1
