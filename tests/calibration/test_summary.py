"""The statement, the table and the plot say what the results hold, and no more."""

from dataclasses import replace
from xml.etree import ElementTree

from calibration.plot import plot_svg
from calibration.records import ControlResult, LoopCalibration
from calibration.summary import REAL_SINGING, table_rows, voice_statement


def calibration(speech, own=None, unmixed=0.1):
    """`speech` is a level for each speaker. Whisper does all the catching."""
    levels = [*(("speech", level) for level in speech), ("own", own)]
    controls = tuple(
        ControlResult(kind, kind, "dry", 1.0, {"silero": None, "whisper": level, "together": level})
        for kind, level in levels
    )
    return LoopCalibration("abc", "1", {"silero": 0.0, "whisper": unmixed}, 0.5, controls if speech else ())


PACK = {
    "Harbour": calibration([-12, -18]),
    "<Forge>": calibration([-6, -18]),
    "Dusk": calibration([-18, -18]),
}


def test_a_level_counts_only_if_every_speaker_was_caught_at_it():
    assert calibration([-18, -6]).quietest_lu("speech") == -6
    assert calibration([-18, None]).quietest_lu("speech") is None
    assert calibration([0, 0], own=None).passed
    assert not calibration([-18, None]).passed


def test_the_statement_gives_counts_misses_and_the_weakest_track():
    statement = voice_statement(PACK)
    assert "synthetic" in statement
    assert (
        "Speech was caught 6 dB under the music in 3 of 3 loops, and 12 dB under the music in 2 of 3"
        in statement
    )
    assert "own set of voice recordings was not caught" in statement
    assert 'The weakest track is "<Forge>", where speech was caught 6 dB under the music' in statement
    assert REAL_SINGING in statement


def test_a_brief_voice_has_its_own_sentence_and_cannot_fail_the_test():
    def with_brief(level):
        found = {"silero": None, "whisper": level, "together": level}
        result = calibration([-12])
        return replace(
            result, controls=(*result.controls, ControlResult("brief", "john", "wide", 5.0, found))
        )

    statement = voice_statement({"Dusk": with_brief(-6), "Forge": with_brief(0)})
    assert "One second of speech was caught as loud as the music in 2 of 2 loops, and 6 dB under" in statement
    assert "One second of speech was not caught" in voice_statement({"Dusk": with_brief(None)})
    assert with_brief(None).passed


def test_the_statement_owns_up_to_what_was_flagged_untested_or_partly_missed():
    statement = voice_statement({"Hymn": calibration([], unmixed=0.9), "Dusk": calibration([-18, None])})
    assert 'suspect a voice in "Hymn"' in statement
    assert 'No control could be tested in "Hymn"' in statement
    assert "Speech was only partly caught" in statement
    assert "not tested" in voice_statement({})


def test_the_table_has_each_detector_and_the_negative_control():
    assert table_rows({"Dusk": calibration([-12], unmixed=0.9)}) == [
        ("Dusk", "speech", "missed", "-12 LU", "-12 LU"),
        ("Dusk", "own recordings", "missed", "missed", "missed"),
        ("Dusk", "nothing added", "clear", "flagged", "flagged"),
    ]


def test_the_plot_draws_the_counts_and_no_titles():
    svg = plot_svg(PACK)
    speech_panel = ElementTree.fromstring(svg).find("{*}g")
    counts = [int(text.text) for text in speech_panel.findall("{*}text[@font-size='10']")]
    assert counts == [0, 3, 3, 0, 3, 3, 0, 2, 2, 0, 1, 1]
    assert "Forge" not in svg
    ElementTree.fromstring(plot_svg({}))
