import pytest

from prompts.notation import parse_key, parse_metre
from support.errors import PromptError


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        *[(typed, "C major") for typed in ("C major", "Cmaj", "c", "CM", " c  MAJOR ", "C-Dur", "B#")],
        *[(typed, "C# minor") for typed in ("c#m", "C♯ min", "C sharp minor", "c-sharp-minor")],
        *[(typed, "Bb minor") for typed in ("B♭ minor", "bbm", "Bbmin", "B flat Minor", "BB MINOR")],
        *[(f"D {mode}", "D minor") for mode in ("dorian", "Phrygian mode", "locrian", "harmonic minor")],
        *[(f"Eb {mode}", "Eb major") for mode in ("lydian", "mixolydian", "major pentatonic")],
        ("bm", "B minor"),
        ("bb", "Bb major"),
        ("Cb major", "B major"),
    ],
)
def test_keys_as_people_type_them(typed, key):
    assert parse_key(typed) == key


@pytest.mark.parametrize("typed", ["", "H major", "D dorianish", "C##", "minor", "C major 7"])
def test_other_keys_are_refused(typed):
    with pytest.raises(PromptError, match="is not a key"):
        parse_key(typed)


def test_metres():
    assert [parse_metre(typed) for typed in ("3", "6", "4 / 4", "¾")] == ["3/4", "6/8", "4/4", "3/4"]
    with pytest.raises(PromptError, match="2/4, 3/4, 4/4, 6/8"):
        parse_metre("7/8")
