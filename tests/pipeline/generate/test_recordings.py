"""The fake, the graphs and the reply parsers, against what a real ComfyUI 0.27 was recorded saying."""

import json
import subprocess
import sys
import uuid

import pytest
import requests

from audio.containers.decode import decode
from pipeline.generate.servers.comfyui.graphs import filled
from pipeline.generate.servers.comfyui.preflight import fit_graph
from pipeline.generate.servers.comfyui.replies import parse_history, parse_queue, parse_submission
from pipeline.pack.ledger_lines import Planned, Slot
from prompts.build import Prompt
from tests.fake_comfy.nodes import SPLIT, choices_of, node_inputs
from tests.pipeline.generate.driving import CHECKOUT, built_in, fates, wait_for

PROMPT = Prompt(
    "calm village theme, plucked strings, soft flute, steady tempo, instrumental", 100, "D major", "4/4", 1
)


@pytest.fixture
def recorded(shared):
    return lambda name: json.loads((shared / f"comfyui/recorded/{name}.json").read_text("utf-8"))


def graph(template=None, seconds=2.0):
    plan = Planned("take", Slot("a", "", 1), PROMPT, seconds, None, "", ".flac")
    return filled(template or built_in()[0], plan)


def replay(fake, recording):
    request = recording["request"]
    body = {"data" if isinstance(request["body"], str) else "json": request["body"]}
    response = requests.request(request["method"], fake.url + request["path"], timeout=10, **body)
    assert response.status_code == recording["status"]
    assert response.headers.get("Content-Type") == recording["headers"].get("Content-Type")
    return response


def submit(url, job=None, **fields):
    body = {"prompt": graph(), "prompt_id": job or str(uuid.uuid4()), "client_id": "loopkiln"} | fields
    sent = {key: value for key, value in body.items() if value}
    return requests.post(f"{url}/prompt", json=sent, timeout=10).json()["prompt_id"]


def shape(value):
    """Keys and types, without values. Graphs and lists of names differ from job to job."""
    if isinstance(value, dict):
        is_graph = "save" in value and "class_type" in value["save"]
        return "graph" if is_graph else {k: shape(v) for k, v in value.items() if k != "current_inputs"}
    if isinstance(value, list):
        return "names" if all(isinstance(item, str) for item in value) else [shape(item) for item in value]
    return type(value)


def assert_same_history(fake, recording):
    ((job, real),) = recording["body"].items()
    entry = replay(fake, recording).json()[job]
    assert shape(entry) == shape(real)
    assert entry["outputs"].keys() == real["outputs"].keys()
    assert [entry["status"][key] for key in ("status_str", "completed")] == [
        real["status"][key] for key in ("status_str", "completed")
    ]
    assert [name for name, _ in entry["status"]["messages"]] == [
        name for name, _ in real["status"]["messages"]
    ]
    return entry


def run_as(fake, recording, **fields):
    submit(fake.url, *recording["body"], **fields)
    fake.engine.wait_until_idle()
    return assert_same_history(fake, recording)


@pytest.mark.parametrize(("weights", "name"), [("all-in-one", "turbo_aio"), ("split", "turbo_split")])
def test_our_graphs_are_the_ones_that_the_real_server_accepted(weights, name, recorded):
    fitted = fit_graph(
        {name: built_in(weights=weights)[0]},
        lambda node: recorded(f"object_info_{node}")["body"][node]["input"],
    )
    accepted = recorded(f"submit_ok_{name}")["request"]["body"]["prompt"]
    accepted["text"]["inputs"]["language"] = "unknown"
    assert json.dumps(graph(fitted, 60.0), sort_keys=True) == json.dumps(accepted, sort_keys=True)


@pytest.mark.parametrize("node", node_inputs({}))
def test_the_fakes_nodes(node, fake, recorded):
    recording = recorded(f"object_info_{node}")
    ours, real = (
        body[node]["input"]["required"] for body in (replay(fake, recording).json(), recording["body"])
    )
    assert list(ours) == list(real)
    for name, spec in ours.items():
        assert len(spec) == len(real[name])
        assert spec[0] == real[name][0] or isinstance(spec[0], list)
        assert set(choices_of(spec) or ()) <= set(choices_of(real[name]) or ())
        limits = [
            [options.get(key) for key in ("default", "min", "max") for options in s[1:]]
            for s in (spec, real[name])
        ]
        assert limits[0] == limits[1]


@pytest.mark.parametrize(
    "name",
    [
        "bad_id",
        "bad_keyscale",
        "missing_input",
        "missing_model",
        "out_of_range",
        "timesignature_int",
        "unknown_node",
    ],
)
def test_the_fake_refuses_what_the_real_server_did(name, start_fake, recorded):
    def gist(body):
        faults = {
            (node, about["class_type"], error["type"], error["extra_info"]["input_name"])
            for node, about in body["node_errors"].items()
            for error in about["errors"]
        }
        return body["error"]["type"], shape(body["error"]), faults

    recording = recorded(f"submit_error_{name}")
    fake = start_fake(models=SPLIT if name == "missing_model" else None)
    assert gist(replay(fake, recording).json()) == gist(recording["body"])


@pytest.mark.parametrize(
    "name",
    [
        "free",
        "interrupt",
        "queue_delete",
        "history_pending",
        "models_checkpoints",
        "object_info_unknown_node",
        "view_404",
    ],
)
def test_the_fakes_plain_replies(name, fake, recorded):
    response = replay(fake, recorded(name))
    assert (response.text and response.json()) == recorded(name)["body"]


def test_the_fakes_other_replies(fake, recorded):
    fake.engine.fate = fates("endless")
    replay(fake, recorded("submit_error_malformed_json"))
    assert replay(fake, recorded("system_stats")).json()["system"]["comfyui_version"] == "0.27.0"
    for name in ("submit_ok_turbo_aio", "submit_ok_turbo_split", "submit_ok_turbo_aio"):
        assert shape(replay(fake, recorded(name)).json()) == shape(recorded(name)["body"])
    wait_for(lambda: fake.engine.running)
    queue = recorded("queue_running_and_pending")
    assert shape(replay(fake, queue).json()) == shape(queue["body"])


def test_the_fakes_success_cache_hits_and_reused_ids(fake, recorded):
    made = run_as(fake, recorded("history_success"))
    assert made["outputs"] == next(iter(recorded("history_success")["body"].values()))["outputs"]
    recording = decode(replay(fake, recorded("view_ok")).content)
    assert (recording.clip.samples.shape, json.loads(recording.tags["prompt"])) == ((2, 96_000), graph())
    next(fake.engine.output.glob("*/*")).unlink()
    assert run_as(fake, recorded("history_cache_hit"))["outputs"] == made["outputs"]
    replay(fake, recorded("view_404"))
    run_as(fake, recorded("history_cache_hit_no_client_id"), client_id=None)
    stale = recorded("history_stale_reused_id")
    earlier = run_as(fake, stale)
    fake.engine.fate = fates("endless")
    submit(fake.url, *stale["body"])
    assert assert_same_history(fake, stale) == earlier


@pytest.mark.parametrize(
    ("fate", "name"), [("interrupted", "interrupted"), ("bad_model", "error_bad_model_file")]
)
def test_the_fakes_failures(fate, name, fake, recorded):
    fake.engine.fate = fates(fate)
    run_as(fake, recorded(f"history_{name}"))


def test_real_replies_are_understood(recorded):
    def finished(name):
        return parse_history(*recorded(f"history_{name}")["body"].values())

    assert (finished("success").outcome, finished("success").gpu_s) == (
        {"filename": "take_00001.flac", "subfolder": "loopkiln", "type": "output"},
        0.009,
    )
    assert finished("interrupted").outcome.kind == "interrupted"
    assert finished("cache_hit_no_client_id").outcome.kind == "no audio"
    assert finished("error_bad_model_file").outcome.spoils_server
    queue = parse_queue(recorded("queue_running_and_pending")["body"])
    assert [job[:4] for job in queue.running + queue.waiting] == ["eda7", "4efd", "1aaa"]
    assert (
        "400 bigger than max of 300 (bpm)"
        in parse_submission(recorded("submit_error_out_of_range")["body"]).why
    )
    assert "NoSuchNode" in parse_submission(recorded("submit_error_unknown_node")["body"]).why


def test_the_fake_starts_with_one_command(tmp_path):
    command = [sys.executable, "-m", "tests.fake_comfy", "--port", "0", "--output-directory", tmp_path]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[5].rstrip(".")
            job = submit(url)
            wait_for(lambda: requests.get(f"{url}/history/{job}", timeout=10).json())
        finally:
            server.terminate()
    assert decode(next(tmp_path.glob("*/*"))).clip.seconds == 2
