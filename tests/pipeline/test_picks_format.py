import pytest

from cutter.records import Cut
from pipeline.pack.folder import Pack
from pipeline.pack.picks import Choice, Decisions, Listened, NamedTake, Picks, Pin, TrackRecord
from pipeline.pack.picks_file import read_picks, write_picks
from pipeline.pack.settings.config import PackConfig
from support.errors import LoopkilnError

# Each format as it was first written. Every release must read them.
FORMAT_1 = """{"format": 1, "tracks": {"town": {
  "take": "b.flac", "rejected": ["a.flac"], "listened": [{"loop_sha256": "11", "waived": ["voice"]}],
  "released": {"take": "b.flac", "take_sha256": "22", "gain_db": -2.5, "file_stem": "01_town", "version": 3,
    "cut": {"start_frame": 9600, "end_frame": 96000, "fade_frames": 4800, "fade_correlations": [0.5]}}}}}"""
FORMAT_2 = """{"format": 2, "version": 3, "left_out": {},
  "chosen": [{"track": "town", "take": "b.flac", "take_sha256": "22", "cut": null, "by_rule": false}],
  "rejected": [{"track": "town", "take": "a.flac", "take_sha256": "33", "kept_in": []}],
  "listened": [{"loop_sha256": "11", "waived": ["voice"], "take_sha256": "", "cut": null, "cut_with": null}],
  "released": [{"track": "town", "take": "b.flac", "take_sha256": "22", "gain_db": -2.5, "version": 3,
    "file_stem": "01_town", "chosen_by": "rule", "own_limits": {}, "voices_allowed": false, "let_go": false,
    "cut": {"start_frame": 9600, "end_frame": 96000, "fade_frames": 4800, "fade_correlations": [0.5]}}]}"""
FORMAT_3 = """{"format": 3, "version": 3, "last_number": 1, "left_out": {}, "tracks": {"town": {
  "title": "", "takes": [], "history": [], "decisions": {"steered": {},
    "chosen": {"take": "b.flac", "take_sha256": "22", "by_rule": false},
    "rejected": [{"take": "a.flac", "take_sha256": "33"}],
    "listened": [{"loop_sha256": "11", "waived": ["voice"], "take_sha256": "", "cut": null}],
    "released": {"take": "b.flac", "take_sha256": "22", "gain_db": -2.5, "version": 3, "file_stem": "01_town",
      "cut": {"start_frame": 9600, "end_frame": 96000, "fade_frames": 4800,
        "fade_correlations": [0.5]}}}}}}"""
each_format = pytest.mark.parametrize("text", [FORMAT_1, FORMAT_2, FORMAT_3], ids=["1", "2", "3"])


def read(pack):
    return read_picks(pack, {"town": {"a.flac": "33", "b.flac": "44"}}, {})


@each_format
def test_each_format_is_read_whole_and_survives_being_written(tmp_path, text):
    pack = Pack(tmp_path, PackConfig())
    pack.picks.write_text(text)
    write_picks(pack, read(pack))
    decisions = Decisions(
        chosen=Choice("b.flac", "22"),
        rejected=(NamedTake("a.flac", "33"),),
        listened=(Listened("11", ("voice",)),),
        released=Pin("b.flac", "22", Cut(9600, 96000, 4800, (0.5,)), -2.5, "01_town", 3),
    )
    assert read(pack) == Picks(version=3, last_number=1, tracks={"town": TrackRecord(decisions)})


@each_format
@pytest.mark.parametrize("key", ["released", "waived", "fade_frames"])
def test_a_misspelt_key_is_an_error_at_any_depth(tmp_path, text, key):
    pack = Pack(tmp_path, PackConfig())
    pack.picks.write_text(text.replace(key, f"{key}x"))
    with pytest.raises(LoopkilnError, match=rf"picks\.json.*unknown key.*{key}x"):
        read(pack)
