"""The owner's words against three loops of 16.0, 12.8 and 12.0 s, at 120 and 150 BPM and about -14 LUFS."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from release.origin import OWN_WORK, Origin
from release.pages.claims import Claims, judge_claims
from release.versions import read_manifest
from tests.release.making import FORMAT_1


def claims_in(manifest, description="", **about):
    return judge_claims(replace(manifest, about=replace(manifest.about, description=description, **about)))


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("Seamless music.", "3 wraps still need"),
        ("They loop SEAMLESSLY", "only an ear"),
        ("Gapless loops", "only an ear"),
        ("Perfectly looping tunes", "only an ear"),
        ("10 loops", "has 3 loops"),
        ("Loops: 50", "has 3 loops"),
        ("- **Tracks:** 2\n- Genre: folk", "has 3 loops"),
        ("Twenty-five epic, hand-picked battle themes", "has 3 loops"),
        ("This pack contains a dozen tunes for your RPG.", "has 3 loops"),
        ("12 8-bit loops", "has 3 loops"),
        ("Twenty-one loops", "has 3 loops"),
        ("12 loops for towns", "has 3 loops"),
        ("2 min 30 s of music", "41 s in all"),
        ("5+ loops", "has 3 loops"),
        ("１０ loops", "has 3 loops"),
        ("A 10-track pack", "has 3 loops"),
        ("Each is 60 seconds long", "12.0 to 16.0 s"),
        ("30-60 s loops", "12.0 to 16.0 s"),
        ("60s each", "12.0 to 16.0 s"),
        ("one-minute loops", "12.0 to 16.0 s"),
        ("41 seconds each", "12.0 to 16.0 s"),
        ("Over 10 minutes of epic music", "41 s in all"),
        ("More than an hour of music", "41 s in all"),
        ("Running time 1:30", "41 s in all"),
        ("Mastered to −16 LUFS", "-14"),
        ("Peaks under -12 dBTP", "highest true peak"),
        ("At 90 BPM", "120 to 150 BPM"),
        ("All at 120 BPM", "120 to 150 BPM"),
        ("44.1 kHz", "48 kHz"),
        ("24-bit WAV", "16-bit"),
        ("MP3 included", "OGG and WAV"),
        ("Hand-crafted", "a program"),
    ],
)
def test_a_false_claim_is_refused_with_the_truth(manifest, text, truth):
    assert any(truth in claim for claim in claims_in(manifest, text).false)


@pytest.mark.parametrize(
    "text",
    [
        "Convert them to MP3",
        "I tried 50 loops, and these are the best",
        "I generated\n50 loops",
        "In the full version, 50 loops",
        "Coming soon:\n\n- 20 tracks",
        "My Forest pack has 20 loops",
        "2 battle themes",
        "Two tracks have drums",
        "20 seconds of boss music",
        "Seamlessly blends folk and jazz",
        "Turn it down to -23 LUFS for broadcast",
        "At 60 BPM",
        "Hand-made cover art",
        "Hours of music",
        "Public domain",
    ],
)
def test_a_doubtful_phrase_is_listed_and_stops_nothing(manifest, text):
    claims = claims_in(manifest, text)
    assert (claims.false, bool(claims.doubtful)) == ((), True)


@pytest.mark.parametrize(
    "text",
    [
        "Each one loops.",
        "Every one loops, and this one loops too. Track two loops.",
        "Ideal for 48-hour game jams",
        "I spent 40 hours on this pack",
        "{loop_count} loops, [at my page](https://example.org/50-loops.mp3)",
        "Three cosy folk tracks, 41 seconds in all",
        "3 loops, including 2 battle themes",
        "8-bit loops and 16-bit tracks in an 80s or 1990s style, for 2D and 3D games",
        "80s loops",
        "2024 Game Jam Tracks",
        "8 bar loops in 4/4 and 6/8",
        "4/4 loops",
        "120 BPM loops",
        "120-150 BPM",
        "12 to 16 seconds each",
        "A 16-second town theme",
        "Over half a minute of music",
        "About -14 LUFS, with peaks under -1 dBTP",
        "48 kHz, 16-bit WAV and OGG",
        "Set up in 5 minutes. Works in Godot 4 and Unity 6",
        "Vol. 2 town themes",
        "For 2 player games, or one loop per scene",
        "Not seamless, and no MP3",
        "No vocals. No AI. Royalty-free.",
    ],
)
def test_a_true_or_innocent_text_passes(manifest, text):
    assert claims_in(manifest, text) == Claims((), ())


def test_a_name_with_a_number_in_it_can_be_allowed(manifest):
    named = replace(manifest, about=replace(manifest.about, title="47 Ronin Themes", description="50 loops"))
    assert '"47 ronin" is a name, put it in allowed_words' in judge_claims(named).false[0]
    (left,) = judge_claims(named, ["47 Ronin", "50 loops", "50"]).false
    assert "50 loops" in left


def with_each(manifest, change):
    return replace(manifest, tracks=tuple(replace(track, **change(track)) for track in manifest.tracks))


def test_titles_tags_and_tracks_lines_are_held_too(manifest):
    town = replace(manifest.tracks[0], title="Seamless Night", description="Slow, at 90 BPM")
    claims = claims_in(
        replace(manifest, tracks=(town, *manifest.tracks[1:])), title="Roads: 50 Loops", tags=("seamless",)
    )
    assert [claim.partition(" says")[0] for claim in claims.false] == [
        "the title",
        "a tag",
        "the description of town",
    ]
    assert claims.doubtful[0].startswith("the title of town")


def test_seamless_is_allowed_once_every_wrap_is_approved(manifest):
    heard = with_each(manifest, lambda track: {"cut_loop": replace(track.cut_loop, listened=True)})
    assert claims_in(heard, "Gapless loops", tags=("seamless",)) == Claims((), ())
    all_but_one = replace(heard, tracks=(*heard.tracks[:2], manifest.tracks[2]))
    assert "1 wrap still needs" in claims_in(all_but_one, "Gapless loops").false[0]


@pytest.mark.parametrize(
    "text", ["Hand-made music, no AI.", "Composed by hand in my attic", "Not made with AI"]
)
def test_a_denial_of_ai_is_held_to_the_origin(manifest, text):
    def claims(origin):
        return claims_in(with_each(manifest, lambda _: {"origin": origin}), text)

    assert claims(Origin("generated")).false
    assert claims(Origin(declared="Suno")).false
    assert claims(Origin(declared=OWN_WORK)) == Claims((), ())
    assert (claims(Origin()).false, bool(claims(Origin()).doubtful)) == ((), True)


def test_no_vocals_is_doubtful_where_voices_are_allowed(manifest):
    sung = with_each(manifest, lambda track: {"cut_loop": replace(track.cut_loop, voices_allowed=True)})
    assert "town" in claims_in(sung, "No vocals").doubtful[0]


@given(
    st.lists(
        st.sampled_from(["1", "0", "9" * 30, "-", " ", ":", ",", ".", "to", "s", "lufs", "loops", "٣", "²"])
    )
)
def test_any_text_can_be_read(parts):
    claims = claims_in(read_manifest(FORMAT_1), "".join(parts))
    assert all(" but " in claim for claim in (*claims.false, *claims.doubtful))
