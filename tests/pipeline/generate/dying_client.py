"""loopkiln in a process of its own, killed outright the second time that it reaches a step."""

import multiprocessing
import os
import signal
from itertools import count
from pathlib import Path

import msgspec

from pipeline.cli.main import loopkiln
from pipeline.generate.servers import http
from pipeline.generate.servers.comfyui.backend import ComfyUI
from pipeline.pack import ledger
from pipeline.pack.ledger_lines import Planned, Result


def is_line(kind):
    return lambda _path, line: isinstance(line, kind)


def always(*_):
    return True


def call(function, *arguments):
    function(*arguments)


def tear(_append, path, line):
    with path.open("ab") as file:
        file.write(msgspec.json.encode(line)[:40])


# What is wrapped, which calls count, and what still happens of the fatal one.
STEPS = {
    "before planning": (ledger, "append_lines", is_line(Planned), always),
    "while planning": (ledger, "append_lines", is_line(Planned), tear),
    "before submitting": (ComfyUI, "submit", always, always),
    "after submitting": (ComfyUI, "submit", always, call),
    "after the job ends": (ComfyUI, "outcome", always, call),
    "while downloading": (http, "_body", lambda response, _: "/view" in response.url, always),
    "while storing": (Path, "replace", always, always),
    "after storing": (Path, "replace", always, call),
    "while recording": (ledger, "append_lines", is_line(Result), tear),
    "after recording": (ledger, "append_lines", is_line(Result), call),
}


def die_at(owner, name, counts, last_act):
    original, calls = getattr(owner, name), count(1)

    def wrapped(*arguments):
        if counts(*arguments) and next(calls) == 2:
            last_act(original, *arguments)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return original(*arguments)

    setattr(owner, name, wrapped)


def _run(step, arguments):
    die_at(*STEPS[step])
    loopkiln(arguments)


def run_until(step, arguments):
    """Returns the exit status. Forked from a server that has done the imports, it starts at little cost."""
    method = "spawn" if os.name == "nt" else "forkserver"
    context = multiprocessing.get_context(method)
    context.set_forkserver_preload([__name__, "pipeline.generate.stage", "audio.containers.decode"])
    (client := context.Process(target=_run, args=(step, arguments))).start()
    client.join(60)
    return client.exitcode
