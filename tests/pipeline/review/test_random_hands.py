"""A seeded run of quick clicks, keys and outside commands, judged by what the browser really sounded."""

import random
import time

import pytest

from pipeline.pack.folder import Pack
from pipeline.pack.survey import survey
from tests.packs import run
from tests.pipeline.review.watching import until

# It knows nothing of the page's own records: it follows each file from `fetch` to the node that plays it.
WITNESS = """() => {
  const from = new WeakMap(), { fetch } = window, { decodeAudioData } = AudioContext.prototype;
  const { start } = AudioBufferSourceNode.prototype, { arrayBuffer } = Response.prototype;
  Object.assign(window, { sounded: [], saved: [], errors: [], unanswered: 0 });
  const note = (url) => (made) => (from.set(made, url), made);
  Response.prototype.arrayBuffer = function () { return arrayBuffer.call(this).then(note(this.url)); };
  AudioContext.prototype.decodeAudioData = function (bytes) {
    return decodeAudioData.call(this, bytes).then(note(from.get(bytes)));
  };
  AudioBufferSourceNode.prototype.start = function (...times) {
    if (from.get(this.buffer).includes("loop.wav")) sounded.push(decodeURIComponent(from.get(this.buffer)));
    start.apply(this, times);
  };
  window.fetch = async (url, options) => {
    if (url !== "decide") return fetch(url, options);
    unanswered++;
    const last = sounded.at(-1), response = await fetch(url, options);
    unanswered--;
    if (response.ok) saved.push({ ...JSON.parse(options.body), last });
    return response;
  };
  addEventListener("error", (event) => errors.push(event.message));
  addEventListener("unhandledrejection", (event) => errors.push(`${event.reason} ${event.reason.stack}`));
}"""
PRESS = "(key) => document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }))"
CLICK = """([selector, share]) => {
  const all = document.querySelectorAll(selector);
  all[Math.floor(share * all.length)]?.click();
}"""


def use_at_random(page, root, seed):
    dice, outside = random.Random(seed), set()
    page.evaluate(WITNESS)
    page.click("#toggle")
    deadline = time.monotonic() + 200
    while page.evaluate("saved.length") < 5:
        assert time.monotonic() < deadline
        for _ in range(dice.randrange(1, 4)):
            if dice.random() < 0.6:
                page.evaluate(PRESS, dice.choice("jkllhnowpvu xxxcccyyf"))
            else:
                page.evaluate(CLICK, [dice.choice(["[data-verb]", ".track button"]), dice.random()])
        if dice.random() < 0.1:
            words = dice.choice([("a.wav",), ("a.flac", "--reject"), ("a.wav", "--reject"), ("--auto",)])
            until(page, "!unanswered")
            known = steps_of(root)
            run("pick", root, "town", *words)
            outside |= steps_of(root).keys() - known.keys()
        time.sleep(dice.choice([0, 0.1, 0.4, 1.2]))
    until(page, "!unanswered")

    saved = [request for request in page.evaluate("saved") if request["verb"] != "undo"]
    assert saved
    assert page.evaluate("errors") == []
    for request in saved:
        loop_sha256 = request["loop"].partition("-")[2]
        assert request["last"].endswith(f"/{request['track']}/{request['take']}.loop.wav?v={loop_sha256}")
    played = " ".join(page.evaluate("sounded"))
    for at, words in steps_of(root).items():
        assert at in outside or any(r["take"] in words or r["verb"] == "auto" for r in saved)
    for track in survey(Pack.open(root)).tracks:
        assert all(mark.loop_sha256 in played for mark in track.decisions.listened)


def steps_of(root):
    records = survey(Pack.open(root)).picks.tracks.values()
    return {step.at: step.words for record in records for step in record.history}


@pytest.mark.engine
def test_in_chromium_every_stored_decision_is_about_the_loop_last_sounded(open_page, server, checked):
    use_at_random(open_page(server.link), checked, seed=1)


@pytest.mark.engine
def test_in_firefox_every_stored_decision_is_about_the_loop_last_sounded(firefox, server, checked):
    firefox.goto(server.link)
    use_at_random(firefox, checked, seed=2)
