"""Drives a stock Firefox, which Playwright cannot, through Marionette, its built-in remote control."""

import base64
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

PATIENCE_S = 120
ELEMENT_KEY = "element-6066-11e4-a52e-4f735466cecf"
PREFERENCES = {
    # Any free port, which Firefox then writes into its profile.
    "marionette.port": 0,
    "media.autoplay.default": 0,
    # Nothing but this machine is looked up.
    "network.dns.disabled": True,
}


class Firefox:
    """One tab. Its methods are named as those of a Playwright page, so that a test can take either."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.send("NewSession", timeouts={"script": PATIENCE_S * 1000, "implicit": 10_000})

    def goto(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, script, argument=None):
        """Returns the value of an expression, or of a function called with `argument`, once it settles."""
        body = f"const found = ({script}); return typeof found === 'function' ? found(...arguments) : found;"
        return self.send("ExecuteScript", script=body, args=[argument], sandbox=None)["value"]

    def wait_for_function(self, script):
        deadline = time.monotonic() + PATIENCE_S
        while not self.evaluate(script):
            assert time.monotonic() < deadline, f"Firefox never found {script}"
            time.sleep(0.05)

    def click(self, selector):
        found = self.send("FindElement", using="css selector", value=selector)["value"]
        self.send("ElementClick", id=found[ELEMENT_KEY])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("TakeScreenshot", full=False)["value"]))

    def send(self, command, **parameters):
        """Runs any WebDriver command, such as PerformActions, and returns its reply."""
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, reply = self._read()
        assert not error, error["message"]
        return reply

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def running_firefox(firefox, pulseaudio, profile):
    """Starts a headless Firefox with a new profile in that folder, and ends it afterwards.

    It gets a silent sound card of its own, since with none an AudioContext never starts.
    """
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    card, port = profile / "card", profile / "MarionetteActivePort"
    own = {"HOME": str(profile), "XDG_RUNTIME_DIR": str(profile), "PULSE_SERVER": f"unix:{card}"}
    modules = ["-L", "module-null-sink rate=48000", "-L", f"module-native-protocol-unix socket={card}"]
    with (
        _running([pulseaudio, "-n", "--exit-idle-time=-1", *modules], own, card),
        _running([firefox, "--headless", "--marionette", "--no-remote", "--profile", profile], own, port),
        socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_S) as link,
        link.makefile("rwb") as stream,
    ):
        yield Firefox(stream)


@contextmanager
def _running(command, variables, sign_of_life):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    deadline = time.monotonic() + PATIENCE_S
    with subprocess.Popen(command, env=os.environ | variables, **quiet) as process:
        try:
            while not (sign_of_life.is_socket() or (sign_of_life.exists() and sign_of_life.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, f"{command[0]} did not start"
                time.sleep(0.1)
            yield
        finally:
            process.terminate()
