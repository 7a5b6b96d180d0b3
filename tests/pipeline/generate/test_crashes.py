"""The client is killed, stopped, or runs out of disk. The next run pays for nothing twice."""

import errno
import os
import shutil
import signal
import threading
from types import SimpleNamespace

import pytest

from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from tests.pipeline.generate.driving import (
    arguments,
    assert_whole,
    fates,
    first,
    generate,
    runs_of_each_seed,
    spawn,
    summary,
    wait_for,
    write_pack,
)
from tests.pipeline.generate.dying_client import STEPS, run_until

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals or limits")


def kill_at(step, pack, *fakes):
    assert run_until(step, arguments(pack, fakes, ())) not in (None, 0, 1, 2)


@pytest.mark.parametrize("step", STEPS)
def test_killed_at_each_step(step, pack, fake):
    kill_at(step, pack, fake)
    unsent = summary(pack).pending + summary(pack).made - len(fake.engine.submitted)
    run = generate(pack, fake)
    assert run.status == 0
    assert_whole(pack, 4, fake)
    assert len(fake.engine.submitted) == 4
    assert len(run.repeats) == unsent
    assert unsent == 1 or step != "before submitting"


def test_a_take_stored_just_before_the_kill_has_its_origin_at_once(pack, fake):
    kill_at("after storing", pack, fake)
    assert [take.origin.made for take in Ledger(Pack.open(pack)).stored_takes().values()] == ["generated"] * 2


@pytest.mark.parametrize("old", [False, True])
def test_finished_jobs_are_fetched_even_after_the_server_restarts_too(old, pack, start_fake):
    fake = start_fake(old=old)
    kill_at("after submitting", pack, fake)
    fake.engine.wait_until_idle()
    fake.engine.restart()
    run = generate(pack, fake)
    assert_whole(pack, 4, fake)
    assert (len(fake.engine.submitted), run.repeats, run.untimed_jobs) == (4, [], 2)


def test_jobs_are_found_under_another_address(pack, fake):
    kill_at("after submitting", pack, fake)
    fake.prefix, fake.url = "/tunnel", f"{fake.url}/tunnel"
    assert generate(pack, fake).repeats == []
    assert len(fake.engine.submitted) == 4


def test_jobs_on_a_server_out_of_reach_stay_open_until_another_takes_them(pack, start_fake):
    gone, other = start_fake(), start_fake()
    kill_at("after submitting", pack, gone)
    gone.close()
    run = generate(pack, gone, options=["--timeout", 0.5])
    assert (run.status, run.pending, run.repeats) == (2, 2, [])
    run = generate(pack, other)
    assert_whole(pack, 4, other)
    assert [gone.url in repeat["why"] for repeat in run.repeats] == [True, True]


def test_a_queued_job_for_a_prompt_edited_since_is_withdrawn(pack, fake):
    fake.engine.fate = fates("endless")
    kill_at("after submitting", pack, fake)
    config = pack / "pack.toml"
    config.write_text(config.read_text().replace('genre = "jazz"', 'genre = "swing"'))
    fake.meddle = first(1, "POST /prompt", lambda _: fake.engine.interrupt(None))
    assert generate(pack, fake).status == 0
    assert not any("jazz" in job.asked["tags"] for job in fake.engine.ran)


@pytest.mark.parametrize(
    "how", ["STOP", *(pytest.param(name, marks=posix_only) for name in ("SIGINT", "SIGTERM"))]
)
def test_a_stop_collects_the_running_job_and_withdraws_the_rest(how, pack, start_fake):
    fake = start_fake(job_s=1)
    client = spawn(pack, fake, options=["--timeout", 60])
    wait_for(lambda: len(fake.engine.submitted) == 3)
    if how == "STOP":
        (pack / "STOP.txt").touch()
    else:
        client.send_signal(getattr(signal, how))
    printed = client.communicate(timeout=30)[0]
    assert client.returncode == 1
    assert "Stopped:" in printed
    assert f"Resume:   loopkiln generate {pack} --url {fake.url}" in printed
    assert (summary(pack).made, summary(pack).pending, fake.engine.waiting) == (len(fake.engine.ran), 0, [])
    assert len(fake.engine.ran) < 3
    (pack / "STOP.txt").unlink(missing_ok=True)
    fake.engine.job_s = 0
    assert generate(pack, fake).repeats == []
    assert runs_of_each_seed(fake) == [1] * 4


def test_a_job_that_outlasts_the_stop_is_left_for_the_next_run(pack, start_fake):
    fake, may_end = start_fake(), threading.Event()
    fake.engine.fate = lambda job: (pack / "STOP").touch() or (may_end.wait() and None)
    run = generate(pack, fake)
    assert (run.status, run.pending, "STOP" in run.stopped) == (1, 1, True)
    fake.engine.fate = fates()
    (pack / "STOP").unlink()
    may_end.set()
    assert generate(pack, fake).status == 0
    assert runs_of_each_seed(fake) == [1] * 4


def test_a_stop_does_not_wait_for_a_hung_server(pack, fake):
    fake.meddle = lambda request: fake.closed.wait() and None
    run = generate(pack, fake, options=["--max-minutes", 0.002, "--timeout", 86400])
    assert (run.status, run.to_make, run.stopped) == (1, 4, "--max-minutes ran out")


def test_a_second_run_is_turned_away_while_status_works(pack, fake):
    fake.engine.fate = fates("endless")
    client = spawn(pack, fake)
    wait_for(lambda: len(fake.engine.submitted) == 3)
    second = generate(pack, fake)
    assert (second.status, f"process {client.pid}" in second.printed) == (2, True)
    assert (summary(pack).pending, summary(pack).resume_options) == (3, ("--url", fake.url))
    client.kill()
    client.communicate()


@posix_only
@pytest.mark.parametrize("room_bytes", [100_000, 700], ids=["for a take", "for the ledger"])
def test_the_system_refuses_to_write(room_bytes, tmp_path, start_fake):
    import resource

    pack, fake = write_pack(tmp_path / "pack", takes=6), start_fake(job_s=0.2)
    client = spawn(
        pack, fake, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes,) * 2)
    )
    printed = client.communicate(timeout=30)[0]
    assert (client.returncode, "cannot write to" in printed, "Resume:" in printed) == (2, True, True)
    assert len(fake.engine.ran) < 12
    fake.engine.job_s = 0
    assert generate(pack, fake).status == 0
    assert_whole(pack, 12, fake)
    assert runs_of_each_seed(fake) == [1] * 12


def test_the_disk_fills_part_way(pack, fake, monkeypatch):
    def sync(_descriptor):
        if any(pack.glob("takes/*/*.flac")):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        run = generate(pack, fake)
    assert (run.status, "No space left" in run.error) == (2, True)
    assert generate(pack, fake).status == 0
    assert_whole(pack, 4, fake)
    assert runs_of_each_seed(fake) == [1] * 4


def test_a_disk_too_small_is_refused_before_any_job(pack, fake, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    run = generate(pack, fake)
    assert (run.status, "has 1 MB free" in run.error, fake.requests) == (2, True, [])
