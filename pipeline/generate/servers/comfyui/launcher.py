"""`--comfy-dir`: a ComfyUI of our own, on loopback, for the length of a run."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from click import unstyle

from pipeline.generate.request import GenerationRequest
from pipeline.generate.servers.address import LAUNCHED, TOKEN_VARIABLES, Address
from pipeline.generate.servers.comfyui import stop_with_parent
from support.errors import LoopkilnError

HOST = "127.0.0.1"
# Where ComfyUI's install guides and its portable Windows build keep their Python.
PYTHONS = (
    *(f"{venv}/{python}" for venv in (".venv", "venv") for python in ("bin/python", "Scripts/python.exe")),
    "../python_embeded/python.exe",
)
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 12


@contextmanager
def launch(
    folder: Path, request: GenerationRequest, custom_nodes: bool
) -> Iterator[tuple[Address, Callable[[], str | None]]]:
    """Starts the ComfyUI in a folder. Yields its address, and a way to ask why it ended, if it has."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    watchdog = [sys.executable, "-I", stop_with_parent.__file__]
    with (
        tempfile.TemporaryFile() as log,
        tempfile.TemporaryDirectory(prefix="loopkiln-", ignore_cleanup_errors=True) as temp,
        # Leaving this block closes the process's input and waits for it.
        subprocess.Popen(
            watchdog + _command(folder, request, custom_nodes, port, temp),
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in TOKEN_VARIABLES},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # Out of reach of the terminal's Ctrl-C, so that the running job can still be collected.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        yield Address(LAUNCHED, f"http://{HOST}:{port}"), partial(_last_words, process, log)


def _command(folder: Path, request: GenerationRequest, custom_nodes: bool, port: int, temp: str) -> list[str]:
    if not (folder / "main.py").is_file():
        raise LoopkilnError(f"{folder} is not ComfyUI's folder: it has no main.py")
    candidates = (
        [request.comfy_python]
        if request.comfy_python
        else [*(folder / p for p in PYTHONS), "python", "python3"]
    )
    python = next(filter(None, (shutil.which(str(path)) for path in candidates)), None)
    if python is None:
        raise LoopkilnError(
            f"{request.comfy_python or 'Python'} was not found: name ComfyUI's with --comfy-python"
        )
    # Another ComfyUI from this folder locks its database, and each empties its temp folder as it starts.
    flags = ["--database-url", "sqlite:///:memory:", "--temp-directory", temp]
    flags += ["--disable-auto-launch", "--disable-api-nodes"]
    flags += [] if custom_nodes else ["--disable-all-custom-nodes"]
    # The address comes last, where it overrules any in the user's arguments.
    flags += [*request.comfy_args, "--listen", HOST, "--port", str(port)]
    return [str(Path(python).absolute()), "main.py", *flags]


def _last_words(process: subprocess.Popen[bytes], log: IO[bytes]) -> str | None:
    if process.poll() is None:
        return None
    log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
    lines = unstyle(log.read().decode(errors="replace")).splitlines()[-LOG_TAIL_LINES:]
    hint = ["If it ran with the wrong Python, use --comfy-python"] * ("No module named" in "".join(lines))
    return "\n  ".join(["ComfyUI ended by itself. Its last output:", *lines, *hint])
