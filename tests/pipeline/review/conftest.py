import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from pipeline.pack.folder import Pack
from pipeline.review.server import review_app
from pipeline.review.session import Session
from tests.conftest import running_chromium

# Puts a tap before the speakers, which keeps every sample that the page plays in `recorded`.
RECORDER = """
window.recorded = [];
const WORKLET = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[left]]) { this.port.postMessage(left ?? new Float32Array(128)); return true; } })`;
window.AudioContext = class extends AudioContext {
  tap = new GainNode(this);
  ready = this.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(WORKLET)}`).then(() => {
    const node = new AudioWorkletNode(this, "tap");
    node.port.onmessage = ({ data }) => recorded.push(...data);
    this.tap.connect(node).connect(super.destination);
  });
  get destination() { return this.tap; }
  resume() { return this.ready.then(() => super.resume()); }
};
"""


@pytest.fixture(scope="module")
def browser():
    """One for each file of tests, since starting it takes longer than most of them."""
    with running_chromium() as launched:
        yield launched


@pytest.fixture
def server(checked):
    """A review of the checked pack with its `link`. It runs in this process, which has the models loaded."""
    with Session(Pack.open(checked)) as session:
        served = make_server("127.0.0.1", 0, review_app(session, "secret"), threaded=True)
        served.link = f"http://127.0.0.1:{served.port}/secret/"
        threading.Thread(target=served.serve_forever, args=[0.05]).start()
        yield served
        served.shutdown()


@pytest.fixture
def command(checked):
    """The real command on the checked pack, with its printed `link`."""
    words = [sys.executable, "-m", "pipeline", "review", checked, "--no-open"]
    # A server that is killed leaves its drafts behind.
    variables = os.environ | {"TMPDIR": str(checked.parent)}
    with subprocess.Popen(
        words, cwd=Path(__file__).parents[3], env=variables, stdout=subprocess.PIPE, text=True
    ) as process:
        process.link = process.stdout.readline().strip()
        yield process
        process.kill()


@pytest.fixture
def open_page(browser):
    """A script error, or a request to anywhere but the page's own place, fails the test."""
    trouble = []

    def open_page(link, *, record=False, **device):
        context = browser.new_context(bypass_csp=record, **device)
        page, own = context.new_page(), (link.rpartition("/")[0], "data:")
        if record:
            page.add_init_script(RECORDER)
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.goto(link)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not trouble
