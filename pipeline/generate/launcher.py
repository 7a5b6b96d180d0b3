"""`--comfy-dir`: a ComfyUI of our own, on loopback, for the length of a run."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from click import unstyle

from pipeline.generate import stop_with_parent
from pipeline.generate.address import LAUNCHED, TOKEN_VARIABLE, Address
from pipeline.generate.client import ComfyClient, TransientError
from pipeline.generate.timeouts import Timeouts
from pipeline.runtime.run import Stop
from support.errors import LoopkilnError

HOST = "127.0.0.1"
# Where ComfyUI's install guides and its portable Windows build keep their Python.
PYTHONS = (
    *(f"{venv}/{python}" for venv in (".venv", "venv") for python in ("bin/python", "Scripts/python.exe")),
    "../python_embeded/python.exe",
)
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 12


@dataclass(frozen=True)
class ComfyInstall:
    folder: Path
    python: Path | None = None
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class LaunchedComfy:
    address: Address
    process: subprocess.Popen[bytes]
    log: IO[bytes]

    def last_words(self) -> str | None:
        """The end of its output, or None while it runs."""
        if self.process.poll() is None:
            return None
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
        lines = unstyle(self.log.read().decode(errors="replace")).splitlines()[-LOG_TAIL_LINES:]
        return "\n  ".join(["ComfyUI ended by itself. Its last output:", *lines])


@contextmanager
def launch(
    install: ComfyInstall, custom_nodes: bool, timeouts: Timeouts, stop: Stop
) -> Iterator[LaunchedComfy]:
    """Starts ComfyUI, and yields once it is ready, or the run is told to stop."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with (
        tempfile.TemporaryFile() as log,
        tempfile.TemporaryDirectory(prefix="loopkiln-", ignore_cleanup_errors=True) as temp,
        # Leaving this block closes the process's input and waits for it.
        subprocess.Popen(
            [sys.executable, "-I", stop_with_parent.__file__, *_command(install, custom_nodes, port, temp)],
            cwd=install.folder,
            env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # Out of reach of the terminal's Ctrl-C, so that the running job can still be collected.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        launched = LaunchedComfy(Address(LAUNCHED, f"http://{HOST}:{port}"), process, log)
        _wait_until_ready(launched, timeouts, stop)
        yield launched


def _command(install: ComfyInstall, custom_nodes: bool, port: int, temp: str) -> list[str]:
    if not (install.folder / "main.py").is_file():
        raise LoopkilnError(f"{install.folder} is not ComfyUI's folder: it has no main.py")
    candidates = (
        [install.python] if install.python else [*(install.folder / p for p in PYTHONS), "python", "python3"]
    )
    python = next(filter(None, (shutil.which(str(path)) for path in candidates)), None)
    if python is None:
        raise LoopkilnError(f"{install.python or 'Python'} was not found: name ComfyUI's with --comfy-python")
    # Another ComfyUI from this folder locks its database, and each empties its temp folder as it starts.
    flags = ["--database-url", "sqlite:///:memory:", "--temp-directory", temp]
    flags += ["--disable-auto-launch", "--disable-api-nodes"]
    flags += [] if custom_nodes else ["--disable-all-custom-nodes"]
    # The address comes last, where it overrules any in the user's arguments.
    flags += [*install.arguments, "--listen", HOST, "--port", str(port)]
    return [str(Path(python).absolute()), "main.py", *flags]


def _wait_until_ready(launched: LaunchedComfy, timeouts: Timeouts, stop: Stop) -> None:
    deadline = time.monotonic() + timeouts.job_s
    with closing(ComfyClient(launched.address, timeouts)) as client:
        while not stop.reason:
            if words := launched.last_words():
                hint = "\nIf it ran with the wrong Python, use --comfy-python"
                raise LoopkilnError(words + hint if "No module named" in words else words)
            if time.monotonic() > deadline:
                raise LoopkilnError(f"ComfyUI was not ready after {timeouts.job_s:g} s (see --job-timeout)")
            try:
                client.queue()
                return
            except TransientError:
                time.sleep(0.1)
