"""Runs the command in its arguments until its own standard input closes, then stops it.

The pipe closes however loopkiln ends, `kill -9` included, so a ComfyUI that it started never outlives it.
"""

import os
import signal
import subprocess
import sys
import threading

GRACE_S = 5


def main(command: list[str]) -> int:
    """Runs the command, and returns its exit status."""
    ending = threading.Event()
    # Also replaces an inherited "ignore", which the server would inherit in turn.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())

    def wait_for_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        ending.set()

    server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    threading.Thread(target=wait_for_parent, daemon=True).start()
    while server.poll() is None and not ending.wait(0.1):
        pass
    # ComfyUI cleans up after SIGINT only, which Windows cannot send to one process.
    server.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
    try:
        return server.wait(GRACE_S)
    except subprocess.TimeoutExpired:
        server.kill()
        return server.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
