"""What is sent for each model, and how a user's workflow is rewritten."""

import json

import pytest

from pipeline.generate.servers.comfyui.graphs import model_of, read_workflow
from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.settings.ace_step import MODELS, OFFICIAL_MODEL, OFFICIAL_PARTS
from support.errors import LoopkilnError
from tests.fake_comfy.nodes import SPLIT, combo
from tests.pipeline.generate.driving import built_in, generate, write_pack


def node(class_type, **inputs):
    return {"class_type": class_type, "inputs": inputs}


def workflow(folder, **nodes):
    graph = built_in()[0]
    graph["text"]["inputs"]["language"] = "en"
    del graph["gain"]
    (path := folder / "mine.json").write_text(json.dumps(graph | nodes))
    return path


@pytest.mark.parametrize(
    ("model", "settings"), [("turbo", (8, 1, 0.9)), ("base", (50, 6, 0.9)), ("sft", (50, 7, 1))]
)
def test_an_xl_model_has_the_files_and_settings_of_its_template(model, settings, tmp_path, start_fake):
    file = f"acestep_v1.5_xl_{model}_bf16.safetensors"
    encoders = ["qwen_0.6b_ace15.safetensors", "qwen_4b_ace15.safetensors"]
    fake = start_fake(models=SPLIT | {"diffusion_models": [file], "text_encoders": encoders})
    pack = write_pack(tmp_path / "pack", ["folk"], takes=1, extra=f'model = "xl-{model}"')
    assert generate(pack, fake).status == 0
    (job,), (take,) = fake.engine.ran, Ledger(Pack.open(pack)).stored_takes().values()
    sampler = job.graph["sampler"]["inputs"]
    assert (sampler["steps"], sampler["cfg"], job.asked["top_p"]) == settings
    assert (take.origin.model, job.asked["language"]) == (file, "unknown")


def test_a_server_too_old_for_xl_is_told_so_first(tmp_path, fake):
    fake.version = "0.18.5"
    run = generate(write_pack(tmp_path / "pack", extra='model = "xl-turbo"'), fake)
    assert (run.status, "0.18, and the XL models need 0.19" in run.printed, fake.engine.ran) == (2, True, [])


@pytest.mark.parametrize("model", MODELS)
def test_every_file_that_is_loaded_counts_as_official(model):
    for graph in built_in(model=model):
        values = [str(value) for node in graph.values() for value in node["inputs"].values()]
        assert OFFICIAL_MODEL.fullmatch(model_of(graph))
        assert {name for name in values if name.endswith(".safetensors")} <= {
            model_of(graph),
            *OFFICIAL_PARTS,
        }


def test_another_model_keeps_the_takes_and_never_falls_back_to_turbo(pack, fake):
    generate(pack, fake)
    write_pack(pack, takes=3, extra='model = "xl-sft"')
    run = generate(pack, fake)
    assert (run.already_made, run.to_make, len(fake.engine.ran)) == (4, 2, 4)
    assert "acestep_v1.5_xl_sft_bf16.safetensors in models/diffusion_models/" in run.printed


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ('model = "xl"', "xl-turbo, xl-base"),
        ('model = "xl-sft"\nweights = "all-in-one"', "no all-in-one"),
        ('model = "xl-sft"\nworkflow = "mine.json"', "its own model"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused(extra, words, tmp_path):
    run = generate(write_pack(tmp_path / "pack", extra=extra), options=["--dry-run"])
    assert (run.status, "pack.toml" in run.printed, words in run.printed) == (2, True, True)


def test_a_server_from_before_the_unknown_language_is_sent_english(pack, fake):
    fake.nodes["TextEncodeAceStepAudio1.5"]["language"] = combo(["en", "ja"])
    assert generate(pack, fake).status == 0
    assert {job.asked["language"] for job in fake.engine.ran} == {"en"}


@pytest.mark.parametrize(
    "save",
    [
        node("SaveAudio", audio=["decode", 0]),
        node("SaveAudioMP3", audio=["decode", 0], quality="V0"),
        node("SaveAudioOpus", audio=["decode", 0], quality="64k"),
        node("SaveAudioAdvanced", audio=["decode", 0], format="mp3", **{"format.quality": "V0"}),
    ],
)
def test_any_save_node_comes_to_what_the_built_in_graph_has(save, tmp_path):
    assert read_workflow(workflow(tmp_path, save=save)) == built_in()[0]


@pytest.mark.parametrize(
    ("volume", "volumes"), [(-6, [-6]), (-12, [-12]), (3, [-6]), (["latent", 0], [-6, ["latent", 0]])]
)
def test_a_users_own_gain_counts_towards_the_headroom(volume, volumes, tmp_path):
    gain = node("AudioAdjustVolume", audio=["decode", 0], volume=volume)
    graph = read_workflow(workflow(tmp_path, gain=gain))
    found, inputs = [], graph["save"]["inputs"]
    while (source := inputs["audio"][0]) != "decode":
        inputs = graph[source]["inputs"]
        found.append(inputs["volume"])
    assert found == volumes


@pytest.mark.parametrize("inputs", [{}, {"audio": []}, {"audio": ["absent", 0]}, {"audio": "decode"}])
def test_a_save_node_with_no_audio_is_refused(inputs, tmp_path):
    with pytest.raises(LoopkilnError, match=r"mine\.json: nothing is connected"):
        read_workflow(workflow(tmp_path, save=node("SaveAudio", **inputs)))
