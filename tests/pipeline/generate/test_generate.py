"""`generate` when nothing fails: what it asks for, what it skips and what it says."""

import json
import shutil
from types import SimpleNamespace

import pytest

from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.survey import survey
from tests.fake_comfy import sound
from tests.fake_comfy.nodes import SPLIT
from tests.fake_comfy.server import Reply
from tests.pipeline.generate.driving import assert_whole, generate, invoke, summary, write_pack


def edit(pack, old, new):
    config = pack / "pack.toml"
    config.write_text(config.read_text().replace(old, new))


def test_a_run_stores_what_the_dry_run_showed_and_a_second_does_nothing(pack, fake):
    plan = generate(pack, fake, options=["--dry-run"])
    assert (fake.requests, [path.name for path in pack.iterdir()]) == ([], ["pack.toml"])
    run = generate(pack, fake)
    assert_whole(pack, 4, fake)
    origins = [take.origin for _, take in sorted(Ledger(Pack.open(pack)).stored_takes().items())]
    assert [(o.prompt, o.seed) for o in origins] == [(take["text"], take["seed"]) for take in plan.takes]
    assert [o.variant for o in origins] == ["base", "revised"] * 2
    assert {(o.model, o.prompted_bpm, o.prompted_key) for o in origins} == {
        ("ace_step_1.5_turbo_aio.safetensors", 120, "A minor")
    }
    assert all(job.graph["sampler"]["inputs"]["seed"] == job.asked["seed"] for job in fake.engine.ran)
    assert run.gpu_seconds == pytest.approx(sum(j.ended_at - j.started_at for j in fake.engine.ran), abs=0.01)
    fake.requests.clear()
    again = invoke(pack, fake)
    assert (again.exit_code, fake.requests, "Skipped:  4 takes made earlier" in again.stdout) == (0, [], True)


def test_takes_leave_the_cutter_room_and_follow_the_packs_seed(pack):
    edit(pack, "seconds = 10\n", "")
    plan = generate(pack, options=["--dry-run"])
    assert plan.seconds == 9 + 30
    edit(pack, "[generate]", "[generate]\nseed = 1")
    assert not {t["seed"] for t in plan.takes} & {
        t["seed"] for t in generate(pack, options=["--dry-run"]).takes
    }


def test_more_rolls_fresh_takes_and_an_unfinished_one_resumes(pack, fake):
    generate(pack, fake)
    more = ["--track", "jazz", "--more", 2]
    stopped = generate(pack, fake, options=[*more, "--max-minutes", 0])
    assert (stopped.to_make, summary(pack).to_make, "--more" in stopped.resume) == (2, 2, False)
    assert [name[:12] for name in generate(pack, fake, options=more).stored] == [
        "jazz/take_03",
        "jazz/take_04",
    ]
    generate(pack, fake, options=more)
    assert_whole(pack, 8, fake)


def test_an_edited_prompt_gets_new_takes_and_keeps_the_old_as_stale(pack, fake):
    generate(pack, fake)
    edit(pack, 'genre = "jazz"', 'genre = "swing"')
    assert len(generate(pack, fake).stored) == 2
    assert [take.stale for take in survey(Pack.open(pack)).tracks[1].takes] == [False, False, True, True]
    edit(pack, "swing", "jazz")
    assert generate(pack, fake).stored == []


def test_a_missing_take_is_named_and_not_paid_for_again(tmp_path, pack, fake):
    name = generate(pack, fake).stored[0]
    copy = shutil.copytree(pack, tmp_path / "copy")
    (copy / "takes" / name).unlink()
    run = generate(copy, fake)
    assert (run.status, run.missing, run.stored) == (1, [name], [])


def test_tracks_with_no_genre_are_skipped_by_name(pack, fake):
    edit(pack, 'genre = "jazz"', "")
    run = generate(pack, fake)
    assert (run.status, run.without_prompt, len(run.stored)) == (0, ["jazz"], 2)
    assert "no genre" in generate(pack, fake, options=["--track", "jazz"]).printed


def test_a_free_prompt_and_the_packs_style(pack):
    edit(pack, 'genre = "jazz"', 'prompt = """A metroidvania cave\nthat sounds like rain."""\nmood = "calm"')
    edit(pack, "[generate]", '[generate]\nstyle = "warm tape"')
    assert [take["text"] for take in generate(pack, options=["--dry-run"]).takes[::2]] == [
        "folk, warm tape, steady tempo, instrumental",
        "A metroidvania cave that sounds like rain, calm, warm tape, steady tempo, instrumental",
    ]


def test_an_unknown_word_that_passes_is_pointed_out(pack):
    edit(pack, 'genre = "jazz"', 'prompt = "jazz in the halls of Eldoria"')
    run = generate(pack, options=["--dry-run"])
    assert (run.status, "name nobody's work: eldoria\n" in run.printed) == (0, True)


def test_more_takes_of_an_imported_one_come_from_its_tags_and_resume(tmp_path, pack, fake):
    generate(write_pack(tmp_path / "first", ["jazz"], takes=1), fake)
    edit(pack, 'genre = "jazz"\nbpm = 120\nkey = "am"', "bpm = 90")
    (take := pack / "takes/jazz/mine.flac").parent.mkdir(parents=True)
    graph, more = fake.engine.ran[0].graph, ["--track", "jazz", "--more", 1]
    take.write_bytes(sound.tagged(sound.hiss_of(10), json.loads(json.dumps(graph).replace("jazz", "zelda"))))
    assert "zelda" in generate(pack, fake, options=more).printed
    take.write_bytes(sound.tagged(sound.hiss_of(10), graph))
    assert generate(pack, fake, options=[*more, "--max-minutes", 0]).to_make == 1
    assert len(generate(pack, fake).stored) == 3
    (asked,) = (job.asked for job in fake.engine.ran[1:] if job.asked["bpm"] == 90)
    assert (asked["tags"], asked["keyscale"]) == ("jazz, steady tempo, instrumental", "A minor")
    assert [take.stale for take in survey(Pack.open(pack)).tracks[1].takes] == [False, False]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('genre = "jazz"', 'genre = "zelda jazz"', "zelda"),
        ('genre = "jazz"', 'genre = "zorblax"', 'allowed_words = ["zorblax"]'),
        ('genre = "jazz"', 'genre = "jazz"\ntitle = "Mario Town"', "the title of track jazz"),
        ("[loop]", '[pack]\ntags = ["undertale"]\n[loop]', "undertale"),
        ("min_seconds = 4\nmax_seconds = 9", "", "cannot hold a loop"),
    ],
)
def test_a_bad_plan_is_refused_before_any_server_is_contacted(old, new, words, pack, fake):
    edit(pack, old, new)
    run = generate(pack, fake)
    assert (run.status, words in run.printed, fake.requests) == (2, True, [])


def test_until_pass_adds_takes_only_where_none_passes_and_never_past_its_limit(tmp_path, fake):
    pack = write_pack(tmp_path / "pack", takes=1, seconds=24)
    edit(pack, "bpm = 120", "bpm = 120\nallow_voices = true")
    edit(pack, "max_seconds = 9", "max_seconds = 17")
    # Full-scale DC with a dent in it can pass no check, whatever the cutter does.
    spoilt = sound.flac([0.0] + [1.0] * (24 * sound.RATE - 1))
    fake.engine.sound = lambda asked: spoilt if "jazz" in asked["tags"] else sound.music(asked | {"seed": 0})
    options = ["--until-pass", 2, "--jobs", 1]
    run = generate(pack, fake, options=options)
    assert sorted(name[:4] for name in run.stored) == ["folk", "jazz", "jazz", "jazz"]
    assert (run.status, [failure["track"] for failure in run.failures]) == (1, ["jazz"])
    assert generate(pack, fake, options=options).stored == []


def test_split_weights_in_a_subfolder_an_old_save_node_and_a_new_input(pack, start_fake):
    fake = start_fake(old=True, models=SPLIT | {"diffusion_models": ["ace\\acestep_v1.5_turbo.safetensors"]})
    fake.nodes["KSampler"]["novelty"] = ["INT", {"default": 3, "min": 0, "max": 9}]
    assert generate(pack, fake).status == 0
    assert {take.origin.model for take in Ledger(Pack.open(pack)).stored_takes().values()} == {
        "acestep_v1.5_turbo.safetensors"
    }


def test_all_that_a_server_lacks_is_named_with_its_folder(pack, start_fake):
    fake = start_fake(models=SPLIT | {"vae": []})
    del fake.nodes["AudioAdjustVolume"]
    run = generate(pack, fake)
    assert (run.status, fake.engine.submitted) == (2, [])
    for words in (
        "AudioAdjustVolume",
        "aio.safetensors in models/checkpoints/",
        "vae.safetensors in models/vae/",
    ):
        assert words in run.printed
    assert "qwen" not in run.printed
    assert "models/vae/" in summary(pack).ended_early


def test_a_users_own_workflow_keeps_its_settings(tmp_path, pack, fake):
    generate(write_pack(tmp_path / "first", takes=1), fake)
    graph = json.loads(json.dumps(fake.engine.ran[0].graph))
    graph["sampler"]["inputs"]["steps"] = 50
    graph["negative"] = {
        "class_type": graph["text"]["class_type"],
        "inputs": graph["text"]["inputs"] | {"tags": "noise"},
    }
    del graph["save"]["inputs"]["format"]
    (pack / "mine.json").write_text(json.dumps(graph), encoding="utf-8-sig")
    edit(pack, "[generate]", '[generate]\nworkflow = "mine.json"')
    assert generate(pack, fake).status == 0
    assert_whole(pack, 4, fake)
    sent = fake.engine.ran[-1].graph
    assert (sent["sampler"]["inputs"]["steps"], sent["negative"]["inputs"]["tags"]) == (50, "noise")
    assert sent["text"]["inputs"]["tags"].startswith("jazz")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"nodes": [], "links": []}', "Export (API)"),
        ("[1", "not JSON"),
        ("{}", "no TextEncode"),
        (None, "No such"),
    ],
)
def test_a_bad_workflow_is_named(text, words, pack):
    if text:
        (pack / "mine.json").write_text(text)
    run = generate(pack, options=["--workflow", pack / "mine.json", "--dry-run"])
    assert (run.status, "mine.json" in run.printed, words in run.printed) == (2, True, True)


def test_a_prefix_and_secrets_that_stay_out_of_the_output_and_the_pack(pack, start_fake):
    fake = start_fake(prefix="/gpu/1", token="s3cret-token")
    assert "LOOPKILN_TOKEN" in generate(pack, fake).printed
    echo = json.dumps({"error": {"message": "s3cret-token cannot open /home/me/ComfyUI/x.py"}}).encode()
    fake.meddle = lambda request: Reply(400, echo) if b"jazz" in request.body else None
    typed = SimpleNamespace(url=fake.url.replace("//", "//me:s3cret-word@") + "/?key=s3cret-key")
    run = generate(pack, typed, env={"LOOPKILN_COMFY_TOKEN": "s3cret-token\n"})
    assert (len(run.stored), fake.requests[-1].query["key"]) == (2, "s3cret-key")
    assert "*** cannot open x.py" in run.failures[0]["why"]
    fake.close()
    printed = run.printed + generate(pack, typed, options=["--token", "s3cret-token"]).printed
    assert "s3cret" not in printed
    assert not any(b"s3cret" in path.read_bytes() for path in pack.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(404), "whole address"),
        (Reply(200, b"<html>"), "not one that loopkiln knows"),
        (Reply(302, headers={"Location": "/x"}), "redirects"),
    ],
)
def test_something_that_is_neither_kind_of_server(reply, words, pack, fake):
    fake.meddle = lambda request: reply
    run = generate(pack, fake)
    assert (run.status, words in run.printed, {request.route for request in fake.requests}) == (
        2,
        True,
        {"GET /queue", "GET /v1"},
    )


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "127.0.0.1:port", "http://[::1", "http://a b"])
def test_a_bad_url(url, pack):
    run = generate(pack, options=["--url", url, "--dry-run"])
    assert (run.status, "--url must look like" in run.printed) == (2, True)
