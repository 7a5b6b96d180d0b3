"""The server fails. No take is lost, no job that it knows of is sent again, and repeats are reported."""

import random
import threading
from dataclasses import replace

import numpy as np
import pytest

from tests.fake_comfy import sound
from tests.fake_comfy.server import Reply
from tests.pipeline.generate.driving import (
    assert_whole,
    fates,
    first,
    generate,
    runs_of_each_seed,
    summary,
    wait_for,
    write_pack,
)


def assert_recovered(run, pack, *fakes, repeats, takes=4):
    assert run.status == 0, run.printed
    assert_whole(pack, takes, *fakes)
    assert len(run.repeats) == len(summary(pack).repeats) == repeats
    assert sum(runs_of_each_seed(*fakes)) <= takes + repeats


@pytest.mark.parametrize(
    ("fate", "words"),
    [
        ("out_of_memory", "ran out of memory"),
        ("interrupted", "interrupted"),
        ("file_gone", "the file is not there"),
        ("no_outputs", "listed no audio"),
    ],
)
def test_a_failed_job_is_repeated_under_a_new_id(fate, words, pack, fake):
    fake.engine.fate = fates(fate)
    run = generate(pack, fake)
    assert_recovered(run, pack, fake, repeats=1)
    assert words in run.repeats[0]["why"]
    assert len({job.id for job in fake.engine.submitted}) == 5


def test_the_servers_cache_never_answers_for_a_file_that_is_gone(tmp_path, pack, fake):
    generate(write_pack(tmp_path / "twin"), fake)
    for path in fake.engine.output.glob("*/*"):
        path.unlink()
    assert generate(pack, fake).repeats == []
    assert_whole(pack, 4, fake)


def test_the_same_failure_three_times_gives_up_that_track_only(tmp_path, fake):
    pack = write_pack(tmp_path / "pack", takes=4)
    fake.engine.job_s = 0.15
    fake.engine.fate = lambda job: "out_of_memory" if "jazz" in job.asked["tags"] else None
    run = generate(pack, fake)
    assert (run.status, len(run.stored), [failure["track"] for failure in run.failures]) == (1, 4, ["jazz"])
    assert sum("jazz" in job.asked["tags"] for job in fake.engine.ran) == 3
    assert "out of memory" in summary(pack).failures[0].why
    fake.engine.fate, fake.engine.job_s = fates(), 0
    assert generate(pack, fake).status == 0
    assert summary(pack).failures == ()


@pytest.mark.parametrize(
    ("fate", "words"), [("bad_model", "header too small"), ("disk_full", "disk is full")]
)
def test_a_server_that_cannot_work_gets_no_retries(fate, words, pack, fake):
    fake.engine.fate = lambda job: fate
    run = generate(pack, fake)
    assert (run.status, run.repeats, words in run.server_problems[0]["why"]) == (2, [], True)


def test_a_refused_graph_is_not_sent_again(pack, fake):
    fake.nodes["TextEncodeAceStepAudio1.5"]["bpm"][1]["max"] = 100
    run = generate(pack, fake)
    assert (run.status, sum(request.route == "POST /prompt" for request in fake.requests)) == (1, 2)
    assert all("bpm" in failure["why"] for failure in run.failures)


def test_a_restart_that_loses_three_jobs_of_one_track_is_one_failure(tmp_path, start_fake):
    pack, fake, revived = write_pack(tmp_path / "pack", ["folk"], takes=4), start_fake(), []
    fake.engine.fate = fates("endless")

    def restart():
        wait_for(lambda: len(fake.engine.submitted) == 3)
        fake.close()
        revived.append(start_fake(port=int(fake.url.rpartition(":")[2])))

    threading.Thread(target=restart).start()
    run = generate(pack, fake)
    assert_recovered(run, pack, fake, *revived, repeats=3)
    assert runs_of_each_seed(*revived) == [1] * 4


@pytest.mark.parametrize("honest_length", [True, False])
def test_a_truncated_download_is_fetched_again_not_made_again(honest_length, pack, fake):
    def cut(request):
        whole = fake.answer(request)
        return replace(whole, cut_at=50_000) if honest_length else replace(whole, body=whole.body[:50_000])

    fake.meddle = first(2, "GET /view", cut)
    assert_recovered(generate(pack, fake), pack, fake, repeats=0)


def test_a_take_that_never_downloads_waits_on_the_server_for_the_next_run(tmp_path, fake):
    pack = write_pack(tmp_path / "pack", takes=1)
    fake.meddle = first(999, "GET /view", lambda request: replace(fake.answer(request), cut_at=10))
    run = generate(pack, fake, options=["--timeout", 2])
    assert (run.status, run.pending, len(run.failures), list(pack.glob("takes/*/*"))) == (1, 2, 2, [])
    fake.meddle = lambda request: None
    assert_recovered(generate(pack, fake), pack, fake, repeats=0, takes=2)


@pytest.mark.parametrize(
    "samples", [np.zeros((480_000, 2)), np.linspace(0, 0.5, 96_000)], ids=["silent", "short"]
)
def test_unusable_audio_is_not_stored_and_its_seed_is_left_behind(samples, tmp_path, fake):
    pack = write_pack(tmp_path / "pack", ["folk"], takes=1)
    unlucky = lambda asked: asked["seed"] == fake.engine.ran[0].asked["seed"]  # noqa: E731
    fake.engine.sound = lambda asked: sound.flac(samples) if unlucky(asked) else sound.hiss(asked)
    assert_recovered(generate(pack, fake), pack, fake, repeats=2, takes=1)


@pytest.mark.parametrize("route", ["GET /queue", "GET /object_info", "GET /history", "GET /view"])
def test_5xx_replies_are_waited_out(route, pack, fake):
    fake.meddle = first(5, route, lambda request: Reply(503))
    assert_recovered(generate(pack, fake), pack, fake, repeats=0)


@pytest.mark.parametrize("reply", [Reply(502), Reply(200, b"<html>"), Reply(200, b"{...}", cut_at=1)])
def test_a_job_whose_reply_is_lost_is_found_not_sent_again(reply, pack, fake):
    fake.meddle = first(2, "POST /prompt", lambda request: fake.answer(request) and reply)
    assert_recovered(generate(pack, fake), pack, fake, repeats=0)


def test_a_job_that_arrives_late_is_not_sent_again(pack, fake):
    fake.meddle = first(
        1, "POST /prompt", lambda request: threading.Timer(0.4, fake.answer, [request]).start() or Reply(504)
    )
    assert_recovered(generate(pack, fake, options=["--timeout", 30]), pack, fake, repeats=0)


def test_a_job_that_never_arrived_is_sent_again(pack, fake):
    fake.meddle = first(1, "POST /prompt", lambda request: Reply(500))
    assert_recovered(generate(pack, fake), pack, fake, repeats=1)
    assert runs_of_each_seed(fake) == [1] * 4


@pytest.mark.parametrize("seed", range(3))
def test_random_faults_on_every_route(seed, tmp_path, start_fake):
    pack, fakes, dice = (
        write_pack(tmp_path / "pack", takes=4),
        [start_fake(), start_fake()],
        random.Random(seed),
    )

    def meddle(fake, request):
        if dice.random() < 0.25:
            whole = fake.answer(request)
            return dice.choice([Reply(500), replace(whole, cut_at=len(whole.body) // 2)])
        return None

    for fake in fakes:
        fake.meddle = lambda request, fake=fake: meddle(fake, request)
    assert_recovered(generate(pack, *fakes), pack, *fakes, repeats=0, takes=8)


@pytest.mark.parametrize("drips", [False, True], ids=["silent", "dripping"])
def test_a_hung_server_ends_the_run_and_its_jobs_are_collected_later(drips, pack, fake):
    def hang(request):
        if len(fake.engine.submitted) < 3:
            return None
        return Reply(200, b" " * 10_000, drip_s=0.05) if drips else fake.closed.wait() and None

    fake.meddle = hang
    run = generate(pack, fake, options=["--timeout", 2])
    assert (run.status, run.pending) == (2, 3)
    fake.meddle = lambda request: None
    assert_recovered(generate(pack, fake), pack, fake, repeats=0)


def test_a_job_that_never_ends_is_interrupted(pack, fake):
    fake.engine.fate = fates("endless")
    run = generate(pack, fake, options=["--job-timeout", 0.6])
    assert_recovered(run, pack, fake, repeats=1)
    assert "still running" in run.repeats[0]["why"]


def test_a_job_that_ignores_its_interrupt_ends_the_run(pack, fake):
    fake.engine.fate, fake.meddle = fates("endless"), first(9, "POST /interrupt", lambda request: Reply())
    run = generate(pack, fake, options=["--job-timeout", 0.2, "--timeout", 2])
    assert (run.status, run.pending, fake.engine.waiting) == (2, 1, [])
