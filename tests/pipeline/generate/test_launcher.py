"""`--comfy-dir`, on a folder whose main.py is the fake."""

import sys

import pytest
from filelock import FileLock

from tests.pipeline.generate.driving import CHECKOUT, generate, spawn, summary, wait_for

# It holds a lock for as long as it lives, which is how the tests know that it is gone.
MAIN = f"""
import pathlib, signal, sys, filelock
lock = filelock.FileLock("alive.lock")
lock.acquire()
sys.path.insert(0, {str(CHECKOUT)!r})
pathlib.Path("arguments.txt").write_text(" ".join(sys.argv))
sys.argv += ["--sound", "hiss", "--job-seconds", "0.2", "--output-directory", "output"]
from tests.fake_comfy.__main__ import main
"""


@pytest.fixture
def comfy(tmp_path):
    folder = tmp_path / "Comfy UI"
    folder.mkdir()
    (folder / "main.py").write_text(f"{MAIN}main()\n")
    return folder


def options(comfy, *more):
    return ["--comfy-dir", comfy, "--comfy-python", sys.executable, *more]


def assert_stopped(comfy, within_s=0):
    assert (comfy / "arguments.txt").exists()
    with FileLock(comfy / "alive.lock", timeout=within_s):
        pass


def test_it_is_started_on_loopback_and_stopped(pack, comfy):
    run = generate(pack, options=options(comfy, "--comfy-arg", "--old"))
    assert (run.status, len(run.stored)) == (0, 4)
    assert "--old --listen 127.0.0.1 --port" in (comfy / "arguments.txt").read_text()
    assert "--database-url sqlite:///:memory: --temp-directory" in (comfy / "arguments.txt").read_text()
    assert_stopped(comfy)
    assert str(comfy) not in (pack / "ledger.jsonl").read_text()
    (comfy / "arguments.txt").unlink()
    assert generate(pack, options=options(comfy)).status == 0
    assert not (comfy / "arguments.txt").exists()


def test_it_is_stopped_when_loopkiln_is_killed_and_its_files_are_not_made_again(pack, comfy):
    client = spawn(pack, options=options(comfy))
    wait_for(lambda: any(comfy.glob("output/*/*")))
    client.kill()
    client.communicate()
    assert_stopped(comfy, within_s=15)
    assert generate(pack, options=options(comfy)).status == 0
    assert summary(pack).made == len(list(comfy.glob("output/*/*"))) == 4


def test_one_that_crashes_at_the_start_is_quoted(pack, comfy):
    (comfy / "main.py").write_text("import no_such_torch")
    run = generate(pack, options=options(comfy))
    assert (run.status, "No module named 'no_such_torch'" in run.printed) == (2, True)
    assert "use --comfy-python" in run.printed
    assert str(comfy.parent) not in (pack / "ledger.jsonl").read_text()


def test_another_cause_is_quoted_without_colours_and_the_python_is_not_blamed(pack, comfy):
    (comfy / "main.py").write_text(r"raise SystemExit('\033[1m\033[33m[WARNING]\033[0m no GPU')")
    assert generate(pack, options=options(comfy)).server_problems[0]["why"].endswith("\n  [WARNING] no GPU")


def test_one_that_crashes_later_is_quoted(pack, comfy):
    crash = (
        "import os, tests.fake_comfy.sound as s\ns.hiss = lambda _: os.write(2, b'CUDA') and os._exit(1)\n"
    )
    (comfy / "main.py").write_text(f"{MAIN}{crash}main()\n")
    run = generate(pack, options=options(comfy))
    assert (run.status, "CUDA" in run.server_problems[0]["why"]) == (2, True)


def test_one_that_never_gets_ready_is_stopped(pack, comfy):
    (comfy / "main.py").write_text(f"{MAIN}import time\ntime.sleep(600)\n")
    run = generate(pack, options=options(comfy, "--job-timeout", 3))
    assert (run.status, "not ready" in run.printed) == (2, True)
    assert_stopped(comfy)


def test_a_folder_that_is_not_comfyui(pack, tmp_path):
    assert "no main.py" in generate(pack, options=options(tmp_path / "absent")).error
