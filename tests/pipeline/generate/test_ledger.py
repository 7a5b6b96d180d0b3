import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.pack.ledger_lines import Started, append_lines, read_lines
from support.errors import LoopkilnError
from tests.pipeline.generate.driving import summary

# Format 1 as it was first written. Every release must read it.
FIRST_FORMAT = b"""\
{"event":"started","options":["--url","http://127.0.0.1:8188"],"format":1,"time":"2027-01-02T11:47:22+00:00"}
{"event":"wanted","track":"folk","fingerprint":"f","takes":6,"more":2,"format":1,"time":""}
{"event":"planned","job":"e8c69005-5399-43fe-9c37-5f9720e9747f","slot":{"track":"folk","fingerprint":"f","number":2},\
"prompt":{"text":"bodhr\xc3\xa1n","bpm":80,"key":"C major","metre":"4/4","seed":7},"seconds":90.0,\
"model":"m.safetensors","server":"--comfy-dir","suffix":".flac","format":1,"time":""}
{"event":"result","job":"e8c69005-5399-43fe-9c37-5f9720e9747f","outcome":"stored","why":"","sha256":"ab",\
"gpu_s":4.5,"format":1,"time":""}
{"event":"gave_up","track":"folk","fingerprint":"f","why":"out of memory","format":1,"time":""}
"""


def test_the_first_format_is_read(pack):
    (pack / "ledger.jsonl").write_bytes(FIRST_FORMAT)
    take = Ledger(Pack.open(pack)).stored_takes()["folk/take_02_e8c690.flac"]
    assert (take.sha256, take.idea_fingerprint, take.origin.seed, take.origin.variant) == (
        "ab",
        "f",
        7,
        "revised",
    )
    assert (summary(pack).gpu_seconds, summary(pack).made, summary(pack).to_make) == (4.5, 0, 4)


@given(st.integers(0, len(FIRST_FORMAT)))
def test_a_ledger_torn_anywhere_keeps_its_whole_lines_and_takes_more(tmp_path_factory, length):
    path = tmp_path_factory.mktemp("torn") / "ledger.jsonl"
    path.write_bytes(FIRST_FORMAT[:length])
    append_lines(path, line := Started(("x",)))
    *kept, last = read_lines(path)
    assert (len(kept), last) == (FIRST_FORMAT[: length + 1].count(b"\n"), line)


@pytest.mark.parametrize(
    ("ledger", "words"),
    [
        (b'{"format":99,"event":"novel"}', "upgrade loopkiln"),
        (FIRST_FORMAT + b"[1]", "line 6"),
        (FIRST_FORMAT.replace(b'{"track":"folk"', b'{"track":"../folk"'), "line 3"),
    ],
)
def test_a_ledger_that_cannot_be_trusted_is_refused(ledger, words, pack):
    (pack / "ledger.jsonl").write_bytes(ledger)
    with pytest.raises(LoopkilnError, match=words):
        summary(pack)
