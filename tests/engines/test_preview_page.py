"""A release's preview page, used as a buyer would."""

import base64
import shutil

import numpy as np
import pytest

from tests.engines.comparing import found, frames
from tests.engines.game_pack import read_track, unzipped_release
from tests.engines.players import RATE

HOSTILE = "</script><img src=x onerror=alert()>"
# Gives the page a context whose clock the test sets, and which renders all at once afterwards.
RECORDER = """
window.now = 0;
window.AudioContext = class extends OfflineAudioContext {
  constructor() { super(1, 45 * 48000, 48000); window.recorder = this; }
  get currentTime() { return now; }
  resume() {}
};
window.started = 0;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...when) { started++; start.apply(this, when); };
"""
RENDER = """async () => {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([(await recorder.startRendering()).getChannelData(0)]));
  await new Promise((done) => (reader.onload = done));
  return reader.result.split(",")[1];
}"""
# The module starts a sound this long after it is asked to.
NOTICE_S = 0.05


@pytest.fixture(scope="module")
def release(game_pack, tmp_path_factory):
    root = tmp_path_factory.mktemp("previewed")
    config = shutil.copytree(game_pack, root / "pack") / "pack.toml"
    config.write_text(config.read_text().replace('id = "battle"', f'id = "battle"\ntitle = "{HOSTILE}"'))
    unzipped_release(root / "pack", root / "music")
    return root


@pytest.fixture
def page(release, browser):
    link, trouble = (release / "pack" / "release" / "v1" / "preview.html").as_uri(), []
    page = browser.new_page(viewport={"width": 800, "height": 400})
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url == link or trouble.append(request.url))
    page.add_init_script(RECORDER)
    page.goto(link)
    yield page
    assert not trouble


def press(page, track, button):
    page.click(f"[data-id={track}] .{button}")
    page.wait_for_selector(f"[data-id={track}] [aria-pressed=true]")


def rendered(page):
    return np.frombuffer(base64.b64decode(page.evaluate(RENDER)), "<f4")[frames(NOTICE_S) :]


def likeness(heard, wanted):
    """Of the least alike tenth of a second that has sound, so that no gap or slip can hide."""
    heard, wanted = (samples[: len(wanted) // 4800 * 4800].reshape(-1, 4800) for samples in (heard, wanted))
    heard, wanted = (samples[wanted.std(axis=1) > 0.01] for samples in (heard, wanted))
    return (np.vecdot(heard, wanted) / np.sqrt(np.vecdot(heard, heard) * np.vecdot(wanted, wanted))).min()


def test_a_loop_repeats_after_its_intro_until_another_takes_over_on_the_bar(page, release):
    town, battle = (read_track(release / "music", number, mono=True) for number in ("town", "battle"))
    press(page, "town", "play")
    line_s = town.intro_s + 2 * town.loop_s + town.bar_s
    page.evaluate(f"now = {line_s - 0.5}")
    page.click("[data-id=battle] .play")
    page.wait_for_selector("text=on the next bar")
    page.wait_for_function("() => started >= 3")
    heard = rendered(page)
    assert likeness(heard, town.played()[: frames(line_s)]) > 0.9
    assert found(heard, battle.loop[:RATE], line_s) / RATE == pytest.approx(line_s, abs=0.001)
    assert page.locator("li b").all_inner_texts() == ["Town", HOSTILE, "Cave", "Win"]


def test_the_ending_follows_the_loop_at_the_intensity_and_volume_that_are_set(page, release):
    calm = read_track(release / "music", "town", "calm", mono=True)
    page.fill("#intensity", "0")
    page.fill("#volume", "0.5")
    press(page, "town", "ending")
    heard, wanted = rendered(page), np.concatenate([calm.loop[-4 * RATE :], calm.ending])
    assert likeness(heard[4800:], wanted[4800:]) > 0.95
    assert heard[: len(wanted)].std() / wanted.std() == pytest.approx(0.25, abs=0.03)
    assert np.abs(heard[len(wanted) + 4800 :]).max() < 1e-3


def test_it_is_sought_by_keyboard_and_keeps_stop_and_the_time_in_view(page):
    press(page, "town", "play")
    page.keyboard.press("Tab")
    for seconds in (1, 2):
        page.keyboard.press("ArrowRight")
        page.evaluate(f"now += {2 * NOTICE_S}")
        page.wait_for_selector(f"#time:text('0:0{seconds} / 0:12')")
    for scrolled in (0, 10_000):
        page.evaluate(f"scrollTo(0, {scrolled})")
        assert 0 < page.locator("#stop").bounding_box()["y"] < 400 - 40
    page.click("#stop")
    page.wait_for_selector("text=Nothing is playing")
    assert "CC0" in page.inner_text("header") and "commercial" in page.inner_text("#terms")


@pytest.mark.engine
def test_firefox_plays_it_in_real_time(release, firefox):
    firefox.goto((release / "pack" / "release" / "v1" / "preview.html").as_uri())
    firefox.click("[data-id=town] .ending")
    firefox.wait_for_function(
        "document.querySelector('[data-id=town] output').textContent.includes('ending')"
    )
    firefox.click("#stop")
