import tomllib

import pytest

from pipeline.pack.create import starters
from prompts.idea import TrackIdea
from prompts.names import check_prompts, check_public_text
from prompts.words import is_ordinary, listed, words_of
from support.errors import PromptError


def prompt(text, allowed=()):
    check_prompts({"a": TrackIdea(genre=text)}, allowed)


def title(text, allowed=()):
    check_public_text({"the title of track a": text}, allowed)


@pytest.mark.parametrize(
    "text",
    [
        "erhu, taiko, chiptune, lo-fi, celtic",
        "Japanese koto and shakuhachi, pentatonic, zen",
        "8-bit JRPG overworld, 80s synthwave, 808 bass, 120bpm, 6/8, Cmaj7",
        "bodhrán, cajón, hurdy-gurdy, nyckelharpa, bossa nova, drum'n'bass, R&B, j-pop",
        "an epic journey through the portal, doom metal, the queen's hall, a halo of sonic shimmer",
        "baroque-style harpsichord, bell-like tones, picturesque, sounds like a music box",
        "dreamwave, reverby, detuned supersaw, sidechained pads, doesn't build, won't end, can't stop",
        "avant-garde boogie-woogie, jangly, reverberant, NES pulse waves",
        "metroidvania",
        "the ruined halls of Eldoria, wadaiko drums for the god raijin",
        "sounds like rain",
        "inspired by medieval folk music",
        "Inspired by Celtic and Middle Eastern music, in the style of a sea shanty",
        "Sounds Like Rain On A Tin Roof",
        "Reminiscent of old arcades. The pre-battle intro is a remix of a lullaby, for a bossfight",
        "a long journey soundtrack, colourful and colorful",
    ],
)
def test_ordinary_prompts_pass(text):
    prompt(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hans Zimmer strings",
        "zelda's lullaby",
        "ZELDA-like",
        "ze\u200blda",
        "ｚｅｌｄａ",
        "Pokémon battle",
        "final_fantasy",
        "daft punk",
        "dark  souls boss",
        "zimmeresque",
        "Queen-style guitars",
        "choir like Halo",
        "Doom soundtrack",
        "Inspired by Koji Kondo",
        "in the style of Dead Can Dance",
        "In-The-Style-Of Stereolab",
        "calm, inspired by stereolab",
        "a slow Firefly-inspired waltz",
        "from the movie frozen",
        "soaring Yuki Kajiura strings",
        "warm stereolab vibes",
        "à la Moondog",
        "sounds like the police",
        "ambient, autechre",
        "久石譲",
    ],
)
def test_names_and_imitations_are_refused_in_prompts(text):
    with pytest.raises(PromptError):
        prompt(text)


@pytest.mark.parametrize(
    "text",
    [
        "Bgm Boss Hades P2",
        "The Queen's Journey",
        "Portal of Doom",
        "Tribute to the Fallen",
        "Sounds Like Rain",
        "Xylthara's Rest",
        "Retour à la maison",
        "Under Cover of Night",
        "森の歌 🌲",
        "A Mega Mansion",
    ],
)
def test_invented_foreign_and_ordinary_titles_pass(text):
    title(text)


@pytest.mark.parametrize(
    "text", ["Zelda's Town", "finalfantasy", "zelda2", "Town (Halo Remix)", "Battle in the Style of Autechre"]
)
def test_titles_with_names_are_refused_and_placed(text):
    with pytest.raises(PromptError, match="the title of track a"):
        title(text)


def test_one_error_names_every_unknown_word_and_its_line_works():
    ideas = {
        "a": TrackIdea("rock like zorblax", mood="flumpy"),
        "b": TrackIdea("jazz", instruments=("尺八", "qwx")),
    }
    with pytest.raises(PromptError) as caught:
        check_prompts(ideas, ["Qwx"])
    line = tomllib.loads(str(caught.value).splitlines()[-1])
    assert line == {"allowed_words": ["Qwx", "zorblax", "flumpy", "尺八"]}
    check_prompts(ideas, line["allowed_words"])


def test_allowing_spares_a_coincidence_but_never_a_plain_name_in_a_prompt():
    title("Am Bach", ["bach"])
    with pytest.raises(PromptError, match=r'allowed_words = \["tin", "roof"\]'):
        prompt("sounds like rain on Tin Roof")
    prompt("sounds like rain on Tin Roof", ["tin", "roof"])
    prompt("wailing of dark souls", ["dark souls"])
    with pytest.raises(PromptError, match="zelda") as caught:
        prompt("zelda", ["zelda"])
    assert "allowed_words" not in str(caught.value)


def test_every_listed_name_is_caught():
    for name in listed("real_names.txt"):
        with pytest.raises(PromptError):
            title(f"The {name} Suite")


def test_the_vocabulary_holds_no_well_known_name():
    single = [words[0] for words in map(words_of, listed("real_names.txt")) if len(words) == 1]
    assert len(single) > 100
    assert not set(single) & set(listed("music_terms.txt"))
    assert not any(map(is_ordinary, ["bach", "mozart", "zimmer", "mario", "hans", "williams", "coldplay"]))


def test_starters_obey_the_rule():
    tracks = starters().values()
    check_prompts({starter.id: starter.idea for starter in tracks}, [])
    check_public_text({starter.id: starter.title for starter in tracks}, [])
    assert len({track.bpm for track in list(tracks)[:10]}) == 10
