import io
import json
import struct

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audio.containers.decode import decode
from audio.records import Hints
from pipeline.pack.take_tags import hints_for, origin_from_tags
from release.origin import Origin
from tests.packs import run, take_clip


def tags(**inputs):
    graph = {
        "1": {"class_type": "TextEncodeAceStepAudio1.5", "inputs": inputs},
        "2": {"class_type": "PrimitiveInt", "inputs": {"value": 97}},
        "3": {"class_type": "UNETLoader", "inputs": {"unet_name": "my\\folder\\turbo.safetensors"}},
    }
    return {"prompt": json.dumps(graph)}


def test_the_graph_gives_the_origin_and_the_hints():
    origin = origin_from_tags(tags(tags="harp", bpm=["2", 0], seed=5, keyscale="Bb major", timesignature="6"))
    assert origin == Origin(
        "generated",
        "turbo.safetensors",
        None,
        None,
        "harp",
        None,
        5,
        97,
        "Bb major",
        "6/8",
        ("turbo.safetensors",),
    )
    assert hints_for(Hints(), origin) == Hints(97, 6)
    assert hints_for(Hints(120), origin) == Hints(120, 6)


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
)


@given(JSON)
def test_odd_tags_are_unknown_and_never_an_error(odd):
    assert origin_from_tags({"prompt": json.dumps(odd)}).model is None
    origin = origin_from_tags(tags(tags=odd, bpm=odd, seed=odd, keyscale=odd, timesignature=odd))
    assert origin.prompted_bpm is None or 30 <= origin.prompted_bpm <= 300


def test_every_weights_file_of_any_graph_is_named():
    inputs = [
        {"ckpt_name": "stable-audio-open-1.0.safetensors"},
        {"lora_name": "C:\\Users\\ash\\harps.safetensors", "strength_model": 1},
        {"lora_1": {"on": True, "lora": "nested.pt"}, "lora_02": "None"},
        {"lora_path": "/home/ash/peft_folder/"},
        {"text": "folk <lora:in_prompt:0.8>"},
    ]
    graph = {str(n): {"class_type": "Any", "inputs": one} for n, one in enumerate(inputs)}
    origin = origin_from_tags({"prompt": json.dumps(graph)})
    assert (origin.made, origin.prompt) == ("generated", None)
    assert origin.weights_files == (
        "stable-audio-open-1.0.safetensors",
        "harps.safetensors",
        "in_prompt",
        "nested.pt",
        "peft_folder",
    )
    assert Origin("generated", "main.safetensors", seed=1).with_tags(origin).weights == origin.weights


@pytest.mark.parametrize(
    ("found", "generator"),
    [
        ({"comment": "made with suno; created=2026-01-01T00:00:00Z; id=0"}, "Suno"),
        ({"purl": "https://www.udio.com/songs/x"}, "Udio"),
        ({"artist": "Suno AI"}, "Suno"),
        ({"encoded_by": "Meta MusicGen large"}, "MusicGen"),
        ({"comment": "AI-generated"}, None),
        ({"aigc": '{"Label": "1"}'}, None),
        ({"workflow": '{"last_node_id": 3, "nodes": []}'}, None),
        ({"prompt": tags()["prompt"][:60]}, None),
        ({"comment": json.dumps(tags())}, None),
    ],
)
def test_a_generators_mark_means_ai(found, generator):
    origin = origin_from_tags(found)
    assert (origin.made, origin.model_family) == ("generated", generator)


@pytest.mark.parametrize(
    "found",
    [
        {"title": "Suno", "artist": "Aiva Berzina", "album": "Suno Na"},
        {"comment": "Made with FL Studio; boomy bass; see audio.com", "encoder": "Studio One audio export"},
        {"comment": "Not made with Suno. No AI-generated sounds."},
        {"prompt": "Write a waltz"},
    ],
)
def test_a_musicians_tags_do_not(found):
    assert origin_from_tags(found) == Origin()


def id3(name, body):
    """A tag with one frame, after a picture that is larger than what is read of a file's start."""
    frames = b"".join(
        n + struct.pack(">IH", len(b), 0) + b for n, b in ((b"XPIC", bytes(200_000)), (name, body))
    )
    return b"ID3\3\0\0" + bytes(len(frames) >> shift & 127 for shift in (21, 14, 7, 0)) + frames


CREDENTIALS = b"\0application/c2pa\0\0c2pa\0jumb http://cv.iptc.org/newscodes/digitalsourcetype/"


@pytest.mark.parametrize(
    ("before", "after", "origin"),
    [
        (id3(b"WOAS", b"https://suno.com/song/0"), b"", Origin("generated", model_family="Suno")),
        (
            id3(b"WXXX", b"\0Source\0https://www.udio.com/songs/x"),
            b"",
            Origin("generated", model_family="Udio"),
        ),
        (id3(b"GEOB", CREDENTIALS + b"trainedAlgorithmicMedia"), b"", Origin("generated")),
        (b"", b"C2PA\x80\0\0\0" + (CREDENTIALS + b"trainedAlgorithmicMedia").ljust(128), Origin("generated")),
        (id3(b"GEOB", CREDENTIALS + b"digitalCapture"), b"", Origin()),
        (id3(b"WOAS", b"https://my-studio.com/song/0"), b"", Origin()),
    ],
    ids=range(6),
)
def test_links_and_content_credentials_are_read_though_ffmpeg_gives_no_tag_for_them(before, after, origin):
    soundfile.write(audio := io.BytesIO(), [0.1, -0.1] * 80_000, 48_000, format="MP3" if before else "WAV")
    assert origin_from_tags(decode(before + audio.getvalue() + after).tags) == origin


@pytest.mark.parametrize("suffix", ["wav", "ogg", "flac"])
def test_a_cut_loop_still_says_that_its_take_was_generated(tmp_path, suffix):
    clip, take = take_clip(), tmp_path / "take.flac"
    with soundfile.SoundFile(take, "w", clip.rate, clip.channels) as file:
        file.comment = "made with suno"
        file.write(clip.samples.T)
    run("cut", take, "--out", tmp_path / "loops", "--format", suffix, "--jobs", 1)
    origin = origin_from_tags(decode(tmp_path / "loops" / f"take.{suffix}").tags)
    assert (origin.made, origin.model_family) == ("generated", "Suno")
