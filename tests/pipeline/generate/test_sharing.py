"""Several servers, and servers that other people use too."""

import threading
import uuid

from tests.pipeline.generate.driving import (
    assert_whole,
    fates,
    first,
    generate,
    runs_of_each_seed,
    wait_for,
    write_pack,
)

STRANGERS_GRAPH = {
    "text": {
        "class_type": "Text",
        "inputs": {"tags": "theirs", "seed": -1, "duration": 1, "odd": float("nan")},
    },
    "save": {"class_type": "SaveAudio", "inputs": {"filename_prefix": "theirs"}},
}


def occupy(fake):
    fake.engine.fate = fates("endless")
    return [fake.engine.submit(str(uuid.uuid4()), STRANGERS_GRAPH, {}) for _ in range(2)]


def test_the_queue_is_fed_while_a_download_is_held_up(tmp_path, fake):
    pack = write_pack(tmp_path / "pack", takes=4)
    fake.meddle = first(1, "GET /view", lambda request: wait_for(lambda: len(fake.engine.ran) == 8))
    assert generate(pack, fake, options=["--timeout", 60]).status == 0
    assert sum(request.route == "GET /view" for request in fake.requests) == 8


def test_servers_share_the_work(pack, start_fake):
    fakes = [start_fake() for _ in range(4)]
    for fake in fakes:
        fake.engine.fate = lambda job: wait_for(lambda: sum(len(f.engine.submitted) for f in fakes) == 4)
    assert generate(pack, *fakes, options=["--timeout", 60]).status == 0
    assert_whole(pack, 4, *fakes)
    assert [len(fake.engine.ran) for fake in fakes] == [1] * 4


def test_a_server_that_dies_hands_its_work_to_the_rest(pack, start_fake):
    dying, healthy = start_fake(), start_fake()
    dying.engine.fate = fates("endless")
    threading.Thread(target=lambda: wait_for(lambda: dying.engine.ran) or dying.close()).start()
    run = generate(pack, dying, healthy, options=["--timeout", 3])
    assert (run.status, [problem["server"] for problem in run.server_problems]) == (0, [dying.url])
    assert_whole(pack, 4, healthy)
    assert len(run.repeats) >= len(dying.engine.submitted) >= 1


def test_servers_that_are_hung_or_lack_the_model_do_not_hold_the_others_up(pack, start_fake):
    hung, bare, healthy = start_fake(), start_fake(models={}), start_fake()
    hung.meddle = lambda request: hung.closed.wait() and None
    run = generate(pack, hung, bare, healthy)
    assert (run.status, run.repeats, [problem["server"] for problem in run.server_problems]) == (
        0,
        [],
        [bare.url],
    )


def test_a_server_that_fails_every_job_costs_no_track(tmp_path, start_fake):
    pack, small, healthy = (
        write_pack(tmp_path / "pack", ["folk"], takes=6),
        start_fake(),
        start_fake(job_s=0.2),
    )
    small.engine.fate = lambda job: "out_of_memory"
    assert generate(pack, small, healthy).status == 0
    assert_whole(pack, 6, healthy)


def test_jobs_stuck_behind_a_strangers_move_to_an_idle_server(tmp_path, start_fake):
    pack, busy, free = write_pack(tmp_path / "pack", takes=5), start_fake(), start_fake()
    theirs = occupy(busy)
    run = generate(pack, busy, free)
    assert (run.status, run.repeats, runs_of_each_seed(free)) == (0, [], [1] * 10)
    assert len(busy.engine.submitted) > 2
    assert [busy.engine.running, *busy.engine.waiting] == theirs


def test_a_strangers_endless_job_ends_the_run_untouched(pack, fake):
    theirs = occupy(fake)
    run = generate(pack, fake, options=["--job-timeout", 0.3])
    assert (run.status, run.pending) == (2, 0)
    assert [fake.engine.running, *fake.engine.waiting] == theirs
    assert not {"POST /interrupt", "POST /free", "POST /history"} & {
        request.route for request in fake.requests
    }
