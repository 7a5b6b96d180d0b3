"""ACE-Step's own server: the fake against the recordings, and `generate` against the fake."""

import json
import threading
from contextlib import ExitStack, closing

import pytest
import requests

from pipeline.generate.servers.ace_step import replies
from pipeline.generate.servers.ace_step.backend import AceStep
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.settings.ace_step import OFFICIAL_MODEL
from tests.fake_ace_step import FakeAceStep
from tests.fake_comfy.server import Reply
from tests.pipeline.generate.driving import (
    built_in,
    fates,
    first,
    generate,
    spawn,
    summary,
    wait_for,
    write_pack,
)


@pytest.fixture
def start_ace(monkeypatch):
    monkeypatch.setattr(AceStep, "poll_s", 0.05)
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(FakeAceStep(**options)))


@pytest.fixture
def ace(start_ace):
    return start_ace()


@pytest.fixture
def recorded(shared):
    return lambda name: json.loads((shared / f"acestep/recorded/{name}.json").read_text("utf-8"))


def origins(pack):
    return [take.origin for take in Ledger(Pack.open(pack)).stored_takes().values()]


def shape(value):
    if isinstance(value, str) and value.startswith("[{"):
        value = json.loads(value)
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items() if key != "supported_task_types"}
    return [shape(item) for item in value] if isinstance(value, list) else type(value)


def replay(ace, recording, body=None):
    request = recording["request"]
    reply = requests.request(request["method"], ace.url + request["path"], json=body or request["body"])
    assert reply.status_code == recording["status"]
    assert reply.headers["Content-Type"] == recording["headers"]["content-type"]
    assert shape(reply.json()) == shape(recording["body"])
    return reply.json()


def test_the_fake_answers_as_the_real_server_did(start_ace, recorded):
    ace, may_end = start_ace(models=["acestep-v15-turbo", "acestep-v15-base"]), threading.Event()
    ace.fate = lambda job: may_end.wait() and None
    for name in ("model_inventory", "stats", "result_unknown_id", "audio_missing", "audio_outside"):
        replay(ace, recorded(name))
    jobs = [replay(ace, recorded("submit_ok"))["data"]["task_id"] for _ in range(2)]
    wait_for(lambda: ace.submitted[0].state == "running")
    replay(ace, recorded("result_running_and_queued"), {"task_id_list": jobs})
    may_end.set()
    wait_for(lambda: ace.submitted[0].file)
    replay(ace, recorded("result_ok"), {"task_id_list": jobs[:1]})


def test_real_replies_are_understood(recorded):
    def jobs(name):
        return replies.parse_jobs(recorded(name)["body"])

    (done,) = jobs("result_ok").values()
    finished = replies.parse_outcome(done, "acestep-v15-turbo")
    assert (finished.outcome["path"][-9:], finished.gpu_s) == ("c869.flac", 1.78)
    assert replies.parse_outcome(done, "acestep-v15-xl-turbo").outcome.spoils_server
    assert jobs("result_unknown_id") == {}
    stats = recorded("stats")["body"]
    assert replies.parse_queue(jobs("result_running_and_queued"), stats).running == ()
    stats["data"]["jobs"]["running"] = 1
    queue = replies.parse_queue(jobs("result_running_and_queued"), stats)
    assert [job[:4] for job in queue.running + queue.waiting] == ["fce1", "add4"]


def test_a_job_asks_for_all_that_the_real_server_accepted(pack, ace, recorded):
    generate(pack, ace)
    accepted, asked = recorded("submit_ok")["request"]["body"], ace.submitted[0].asked
    own = {"prompt": "folk, steady tempo, instrumental", "bpm": 120, "audio_duration": 10}
    assert (accepted | own | {"seed": asked["seed"]}).items() <= asked.items()


def test_both_kinds_share_a_run_and_each_take_names_its_model(tmp_path, start_ace, start_fake):
    pack, ace = write_pack(tmp_path / "pack", takes=3), start_ace(token="s3cret-token")
    comfy = start_fake(job_s=0.3)
    run = generate(pack, ace, comfy, env={"LOOPKILN_TOKEN": "s3cret-token"})
    assert (run.status, len(run.stored), run.repeats) == (0, 6, [])
    by_ace = {origin.seed for origin in origins(pack) if origin.model == "acestep-v15-turbo"}
    assert by_ace == {job.asked["seed"] for job in ace.submitted}
    assert 0 < len(by_ace) < 6
    assert all(OFFICIAL_MODEL.fullmatch(origin.model) for origin in origins(pack))
    assert b"s3cret" not in (pack / "ledger.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("extra", "words"),
    [('model = "xl-sft"', "ACESTEP_CONFIG_PATH=acestep-v15-xl-sft"), ('workflow = "w.json"', "only ComfyUI")],
)
def test_it_never_runs_its_own_model_in_place_of_the_one_asked_for(extra, words, tmp_path, ace):
    pack = write_pack(tmp_path / "pack", extra=extra)
    (pack / "w.json").write_text(json.dumps(built_in()[0]))
    run = generate(pack, ace)
    assert (run.status, words in run.printed, ace.submitted) == (2, True, [])


def test_a_take_of_a_model_that_was_swapped_in_is_not_stored(pack, ace):
    ace.fate = lambda job: ace.models.__setitem__(0, "somebodys-fine-tune")
    run = generate(pack, ace)
    assert (run.status, run.stored, "somebodys-fine-tune" in run.printed) == (2, [], True)


def test_an_adapter_is_named_and_its_licence_is_not_vouched_for(pack, start_ace):
    generate(pack, start_ace(lora=True))
    (model,) = {origin.model for origin in origins(pack)}
    assert (model, OFFICIAL_MODEL.fullmatch(model)) == ("acestep-v15-turbo with a LoRA", None)


def test_a_second_model_gets_its_own_sampling(tmp_path, start_ace):
    ace = start_ace(models=["acestep-v15-turbo", "acestep-v15-xl-sft"], lora=True)
    generate(pack := write_pack(tmp_path / "pack", ["folk"], 1, extra='model = "xl-sft"'), ace)
    asked = ace.submitted[0].asked
    assert (asked["inference_steps"], asked["dcw_enabled"]) == (50, False)
    assert origins(pack)[0].model == "acestep-v15-xl-sft"


def test_a_cold_server_is_waited_for_and_its_planner_is_then_used(pack, start_ace):
    ace = start_ace(load_s=1.5, planner=True)
    run = generate(pack, ace, options=["--timeout", 1])
    assert (run.status, run.repeats) == (0, [])
    assert [job.asked["thinking"] for job in ace.submitted[2:]] == [True, True]


@pytest.mark.parametrize("fate", ["failed", "no_file"])
def test_a_failed_job_is_made_again(fate, pack, ace):
    ace.fate = fates(fate)
    run = generate(pack, ace)
    assert (run.status, len(run.stored), ["log" in repeat["why"] for repeat in run.repeats]) == (0, 4, [True])


def test_a_job_that_a_restart_cut_short_is_not_waited_for(pack, ace):
    def restart(job):
        if job is ace.submitted[0]:
            wait_for(lambda: len(ace.submitted) == 2)
            ace.restart()

    ace.fate = restart
    run = generate(pack, ace)
    assert (run.status, len(run.stored), len(run.repeats)) == (0, 4, 2)


def test_a_lost_reply_costs_one_job(pack, ace):
    ace.meddle = first(1, "POST /release_task", lambda request: ace.answer(request) and Reply(502))
    run = generate(pack, ace)
    assert (run.status, len(run.stored), len(ace.submitted)) == (0, 4, 5)


def test_jobs_outlast_a_kill_and_are_not_sent_again(pack, ace):
    may_end = threading.Event()
    ace.fate = lambda job: may_end.wait() and None
    client = spawn(pack, ace)
    wait_for(lambda: len(Ledger(Pack.open(pack)).server_ids) == 2)
    client.kill()
    client.communicate()
    may_end.set()
    run = generate(pack, ace)
    assert (run.status, len(run.stored), len(ace.submitted), run.gpu_seconds) == (0, 4, 4, 1.0)


def test_a_stop_leaves_at_most_two_jobs_and_the_next_run_collects_them(pack, ace):
    may_end = threading.Event()
    ace.fate = lambda job: (pack / "STOP").touch() or (may_end.wait() and None)
    run = generate(pack, ace, options=["--timeout", 2])
    assert (run.status, run.pending) == (1, len(ace.submitted))
    assert run.pending <= 2
    ace.fate = fates()
    (pack / "STOP").unlink()
    may_end.set()
    assert (generate(pack, ace).status, len(ace.submitted), summary(pack).made) == (0, 4, 4)


def test_a_prompt_that_the_server_would_cut_short_is_not_sent(tmp_path, ace):
    run = generate(write_pack(tmp_path / "pack", ["folk"], extra=f'style = "{"calm " * 200}"'), ace)
    assert (run.status, "800 characters" in run.printed, ace.submitted) == (1, True, [])
