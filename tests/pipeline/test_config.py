import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.pack.settings.config import About, PackConfig, Track
from pipeline.pack.settings.reader import read_config
from pipeline.pack.settings.template import pack_toml
from support.errors import LoopkilnError

CLEAN = """\
format = 1
[pack]
title = "Café"
license = "CC0-1.0"
[loop]
min_seconds = 20
[[track]]
id = "town"
bpm = 80
key = "C# minor"
metre = "3/4"
instruments = ["harp", "flute"]
allow_voices = true
"""
TOWN = CLEAN[CLEAN.index("[[track]]") :]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pack") / "pack.toml"

    def read_text(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(path)

    return read_text


def test_a_clean_file(read):
    config = read(CLEAN)
    assert config.track == (Track("town", "Town", "", 80, "C# minor", "3/4", ("harp", "flute"), "", True),)
    assert (config.pack.title, config.loop.min_seconds, config.loop.longest_s) == ("Café", 20, 60)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("format", "\ufeffformat"),
        ("\n", "\r\n"),
        ("format = 1", ""),
        ("bpm = 80", 'BPM = " 80 "'),
        ("bpm = 80", "tempo = 80.0"),
        ("[[track]]", "[[Tracks]]"),
        ("[pack]", "[PACK]"),
        ('"C# minor"', '"c#m"'),
        ('metre = "3/4"', "meter = 3"),
        ('["harp", "flute"]', '"harp, flute,"'),
        ('license = "CC0-1.0"', 'licence = "cc0"'),
        ("min_seconds", "min-seconds"),
        ("true", '"TRUE"'),
    ],
)
def test_a_file_as_people_type_it_reads_the_same(read, clean, typed):
    assert read(CLEAN.replace(clean, typed)) == read(CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("instruments", "instrumnets", "unknown field 'instrumnets' in track 1. Did you mean 'instruments'?"),
        ("[loop]", "[lopo]", "Did you mean 'loop'?"),
        ("[loop]\n", "", "It belongs under [loop]"),
        ("bpm = 80", 'bpm = "fast"', "bpm = 'fast' in track 1"),
        ("bpm = 80", "bpm = 8", "outside 30 to 300"),
        ("bpm = 80", "bpm = nan", "expected a number"),
        ("bpm = 80", "bpm = 80\nBPM = 90", "given twice"),
        ('"C# minor"', '"purple"', "track 'town'"),
        ('"town"', '"../town"', "names a folder"),
        ('"town"', '"con"', "names a folder"),
        ('id = "town"', "", "needs an id"),
        ("true", 'true\n[[track]]\nid = "TOWN"', "two tracks have the id"),
        ("bpm = 80", 'match = "twon"', "match = 'twon' is no track's id"),
        ("bpm = 80", 'match = "town"', "a circle (town -> town)"),
        ("true", 'true\nmatch = "b"\n[[track]]\nid = "b"\nmatch = "town"', "a circle (town -> b -> town)"),
        ("[[track]]", "[track]", "double brackets"),
        ('"Café"', "“Café”", "straight quotes"),
        ("bpm = 80", "bpm =\u00a080", r"'bpm =\xa080'"),
        ("format = 1", "format = 2", "upgrade loopkiln"),
        ("min_seconds = 20", "min_seconds = 90\nmax_seconds = 60", "max_seconds"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(read, clean, typed, message):
    with pytest.raises(LoopkilnError, match=rf"pack\.toml: .*{re.escape(message)}"):
        read(CLEAN.replace(clean, typed))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(LoopkilnError, match="not UTF-8"):
        read(CLEAN.encode(encoding))


@given(st.text(min_size=1).map(str.strip).filter(bool))
def test_any_title_survives_the_template(read, title):
    config = read(pack_toml(PackConfig(pack=About(title), track=(Track("a", title),))))
    assert (config.pack.title, config.track[0].title) == (title, title)


def test_a_track_borrows_what_it_leaves_out_from_the_one_that_it_matches(read):
    config = read(
        f'[[track]]\nid = "b"\nmatch = "A"\n[[track]]\nid = "a"\nmatch = "town"\nkey = "D dorian"\n{TOWN}'
    )
    track = config.track[0]
    assert (track.match, track.idea.key, track.hints.bpm, track.hints.beats_per_bar) == (
        "a",
        "D minor",
        80,
        3,
    )


def test_a_prompt_from_before_free_words_keeps_its_fingerprint(read):
    assert read('[[track]]\nid = "a"\ngenre = "folk"').track[0].idea.fingerprint == "c8899b15eed14b49"


def test_keywords_may_be_in_any_case(read):
    config = read('[delivery]\nlufs = "Keep"\nformat = "FLAC"\n[[track]]\nid = "win"\nkind = "Stinger"\n')
    assert (config.delivery.lufs, config.delivery.formats, config.track[0].kind) == (
        "keep",
        ("flac",),
        "stinger",
    )
