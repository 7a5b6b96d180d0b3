"""Runs a folder's set-up in a real engine, makes timed calls on it, and returns the mix's left channel.

A call is (seconds, name, *arguments), with the name as the web module spells it.
"""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np

from tests.conftest import program

RATE = 48_000
PROJECT = """config_version=5
[autoload]
Music="*res://music/music.gd"
[display]
window/size/viewport_width=2
window/size/viewport_height=2
[rendering]
renderer/rendering_method="gl_compatibility"
"""
# What any Godot game prints if it quits while a sound plays, or draws with no graphics card.
HARMLESS = "at exit|V-Sync"
# The module schedules all that it plays, so it can be told any time, and rendered afterwards.
RENDER = """
async ([calls, rate]) => {
  const context = new OfflineAudioContext(2, Math.round(calls.at(-1)[0] * rate), rate);
  let now = 0;
  Object.defineProperty(context, "currentTime", { get: () => now });
  const music = await window.module.loadMusic({ context });
  for (const [at, name, ...given] of calls) {
    now = at;
    const done = music[name](...given);
    if (name !== "finish") await done;
  }
  const left = (await context.startRendering()).getChannelData(0);
  await fetch("mixed", { method: "PUT", body: new Blob([left]) });
}
"""
PAGE = b'<script type="module">import * as music from "./music/music.js"; window.module = music;</script>'


def run_godot(project, *options, under=()):
    """Any error or warning fails the test."""
    command = [*under, program("godot4", "godot"), "--path", project, *options]
    home = {f"XDG_{kind}_HOME": str(project.parent / "godot") for kind in ("CONFIG", "DATA", "CACHE")}
    ran = subprocess.run(
        command,
        env=os.environ | home,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    faults = [
        line for line in re.findall(".*(?:ERROR|WARNING).*", ran.stdout) if not re.search(HARMLESS, line)
    ]
    assert not (ran.returncode or faults), ran.stdout[-3000:]
    return ran.stdout


def mixed_by_godot(project, calls, rate=RATE):
    """Godot's movie maker runs the real mixer in step with the game's frames, and faster than real time."""
    script, movie = project.parent / "calls.json", project.parent / "mixed.avi"
    script.write_text(json.dumps(calls))
    (project / "override.cfg").write_text(f"[editor]\nmovie_writer/mix_rate={rate}\n")
    options = ["--fixed-fps", "10", "--write-movie", movie, "-s", Path(__file__).with_name("drive.gd")]
    run_godot(project, *options, "--", script, under=[program("xvfb-run"), "--auto-servernum"])
    with av.open(movie) as container:
        return np.concatenate(
            [frame.to_ndarray()[0, ::2] for frame in container.decode(audio=0)]
        ) / np.float32(2**15)


def mixed_from_stream(project, name, switches):
    """Plays an interactive stream by itself, and switches it to a clip at each (seconds, name)."""
    raw = project.parent / "mixed.raw"
    (project / "override.cfg").write_text(f"[audio]\ndriver/mix_rate={RATE}\n")
    script = Path(__file__).with_name("switch.gd")
    run_godot(project, "--headless", "-s", script, "--", name, json.dumps(switches), raw)
    return np.fromfile(raw, "<f4")[::2]


def mixed_by_browser(page, site, calls):
    with _serving(site) as server:
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.evaluate(RENDER, [calls, RATE])
        return np.frombuffer(server.mixed, "<f4")


class _Site(SimpleHTTPRequestHandler):
    def do_PUT(self):
        self.server.mixed = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def _serving(site):
    (site / "index.html").write_bytes(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Site, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
