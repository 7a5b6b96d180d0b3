"""Runs `generate` as a user does, and holds its results against what the fakes saw."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner

from pipeline.cli.main import loopkiln
from pipeline.generate.servers.comfyui.graphs import candidates
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.settings.generate import GenerateSettings
from support.files import sha256_of

CHECKOUT = Path(__file__).resolve().parents[3]
# A tenth of the default, which scales every wait.
QUICK = ("--timeout", "6")


def write_pack(root, genres=("folk", "jazz"), takes=2, seconds=10, extra=""):
    root.mkdir(exist_ok=True)
    tracks = "".join(
        f'[[track]]\nid = "{genre}"\ngenre = "{genre}"\nbpm = 120\nkey = "am"\n' for genre in genres
    )
    settings = f"[loop]\nmin_seconds = 4\nmax_seconds = 9\n[generate]\ntakes = {takes}\nseconds = {seconds}\n"
    (root / "pack.toml").write_text(f"{settings}{extra}\n{tracks}", encoding="utf-8")
    return root


def built_in(**settings):
    return list(candidates(GenerateSettings(**settings)).values())


def arguments(pack, servers, options):
    urls = [word for server in servers for word in ("--url", server.url)]
    return ["generate", str(pack), *urls, *QUICK, *map(str, options)]


def invoke(pack, *servers, options=(), env=None):
    return CliRunner().invoke(loopkiln, arguments(pack, servers, options), env=env, catch_exceptions=False)


def generate(pack, *servers, options=(), env=None):
    """The JSON report, with the exit `status` and all that was `printed`."""
    result = invoke(pack, *servers, options=["--json", *options], env=env)
    return SimpleNamespace(
        **json.loads(result.stdout or "{}"), status=result.exit_code, printed=result.output
    )


def spawn(pack, *servers, options=(), **popen):
    command = [sys.executable, "-m", "pipeline", *arguments(pack, servers, options)]
    return subprocess.Popen(
        command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen
    )


def summary(pack):
    return Ledger(Pack.open(pack)).summary()


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def first(count, route, reply):
    """A `meddle` that gives `reply(request)` to the first requests on a route."""
    left = iter(range(count))
    return lambda request: reply(request) if request.route == route and next(left, None) is not None else None


def fates(*names):
    """A `fate` for the first jobs to run."""
    left = iter(names)
    return lambda job: next(left, None)


def runs_of_each_seed(*fakes):
    return sorted(Counter(job.asked["seed"] for fake in fakes for job in fake.engine.ran).values())


def assert_whole(pack, count, *fakes):
    """Every take is a file that a server made, for the seed in the ledger, and there is no other file."""
    takes = Ledger(Pack.open(pack)).stored_takes()
    on_disk = {f"{path.parent.name}/{path.name}": sha256_of(path) for path in pack.glob("takes/*/*")}
    assert on_disk == {name: take.sha256 for name, take in takes.items()}
    assert len(takes) == len({take.origin.seed for take in takes.values()}) == count
    made = {
        sha256_of(path): job.asked["seed"]
        for fake in fakes
        for job in fake.engine.ran
        for path in fake.engine.output.glob(f"*/{job.id}*")
    }
    assert all(made[take.sha256] == take.origin.seed for take in takes.values())
    assert (summary(pack).to_make, summary(pack).pending) == (0, 0)
