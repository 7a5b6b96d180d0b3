"""The listing, the README and the measurements, from a stored manifest."""

import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from audio.containers.label import one_line
from calibration.summary import VOICE_CHECK_LIMIT
from checks.verdict import Check
from release.assembly.version import with_licence_text
from release.facts import REFERENCE, filled_in
from release.licences import parse_licence_id
from release.origin import OWN_WORK, Origin
from release.pages.changes import describe_changes
from release.pages.convert import as_html, as_safe_markdown, as_text
from release.pages.documents import listing_documents, zip_documents
from release.pages.engine_files import engine_files
from release.pages.figures import Figures
from release.pages.markup import heading, page, paragraph, points, table
from release.pages.measurements import buyers_are_told
from release.pages.named_values import VALUES, unmeasured_values
from release.versions import read_manifest
from support.stored import encode_stored
from tests.release.making import FORMAT_1, texts_of

ACE_STEP = Origin("generated", "base.safetensors", "ACE-Step", "MIT", "egyptian war goddess", seed=987654321)
CLICK = Check("fail", 9.0, 6.0)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags += [tag] * (tag not in ("thead", "tbody"))
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())


def with_tracks(manifest, *changes):
    tracks = [replace(track, **change) for track, change in zip(manifest.tracks, changes, strict=False)]
    return replace(manifest, tracks=(*tracks, *manifest.tracks[len(tracks) :]))


def with_about(manifest, **about):
    return replace(manifest, about=replace(manifest.about, **about))


def listing_of(manifest, name="listing.md"):
    return texts_of(listing_documents, manifest)[name]


def with_parts(manifest):
    """The first track has an intro and an ending, and the last is a stinger."""
    town, battle, cave = manifest.tracks
    parts = [
        replace(file, role=role, name=f"{town.stem}_{role}.{file.format}", loop=file.loop if loops else None)
        for role, loops in (("with_intro", True), ("ending", False))
        for file in town.files
    ]
    once = tuple(replace(file, role="stinger", loop=None) for file in cave.files)
    return replace(
        manifest, tracks=(replace(town, files=(*town.files, *parts)), battle, replace(cave, files=once))
    )


def eventful(manifest):
    """With something to say under every heading."""
    loop = manifest.tracks[0].cut_loop
    waived = replace(loop, listened=True, waived=("wrap_click",), checks=loop.checks | {"wrap_click": CLICK})
    manifest = with_tracks(
        with_parts(manifest),
        {"origin": ACE_STEP, "cut_loop": replace(waived, chosen_by="publisher")},
        {"origin": ACE_STEP},
        {"origin": ACE_STEP},
    )
    apart = {f"takes_{name}": 2 for name in ("rejected", "stale", "deleted", "unchecked")}
    return replace(
        manifest,
        selection=replace(manifest.selection, takes_made=17, **apart),
        cut_loop_voice_statement="Speech was caught 6 dB under the music in 2 of 3 loops.",
        voice_check_limit=VOICE_CHECK_LIMIT,
    )


def test_a_text_follows_the_facts_that_it_shows(manifest):
    stored, town = listing_documents(manifest)["listing.md"], manifest.tracks[0]
    files = tuple(replace(file, measured=replace(file.measured, lufs=-23.44)) for file in town.files)
    quieter = with_tracks(manifest, {"files": files})
    assert "-23.4 to" in filled_in(listing_documents(quieter)["listing.md"], quieter)
    assert "-23.4" not in filled_in(listing_documents(quieter)["listing.md"], manifest)
    with pytest.raises(ValueError, match="key"):
        filled_in(stored, with_tracks(manifest, {"key": None}))


def test_no_measured_figure_is_untied(manifest):
    manifest = replace(eventful(manifest), version=2, own_limits={"rms_min_dbfs": -33.5})
    manifest = with_about(manifest, description=" ".join(f"{{{name}}}" for name in VALUES))
    texts = [*listing_documents(manifest).items()]
    texts += [pair for kind in manifest.formats for pair in zip_documents(manifest.for_zip(kind)).items()]
    # Programs read these, and tests/engines holds them to the audio.
    programs = {name for kind in manifest.formats for name in engine_files(Figures(manifest.for_zip(kind)))}
    names = r"\d\d_\w+|\w+\.zip|Godot 4|CC.BY.4\.0|\S+/4\.0/\S*|Attribution\s4\.0|</?h\d>|cellpadding=.4"
    for name, text in (pair for pair in texts if pair[0] not in programs):
        words = re.sub(names, "", REFERENCE.sub("", "\n".join(text)))
        assert not re.findall(r".*(?:\d|[A-G] m(?:aj|in)or).*", words), name


def test_a_description_shows_measured_values_by_name(manifest):
    named = with_about(
        manifest, description="**{loop_count}** loops, {total_length}, {bpm_range}, `{version}`"
    )
    assert "**3** loops, 41 s, 120 to 150 BPM, `{version}`" in listing_of(named)
    assert "**2** loops" in listing_of(with_parts(named))
    assert not unmeasured_values(named)
    assert "{bpm_range}" in unmeasured_values(replace(named, tracks=named.tracks[2:]))[0]


@given(st.text("{}lufs min\U000f0000\U000f0001a", min_size=1).filter(str.strip))
@example("{lufs min}")
def test_the_sellers_words_are_never_taken_for_a_figure(text):
    manifest = read_manifest(FORMAT_1)
    assert one_line(text) in listing_of(replace(manifest, about=replace(manifest.about, description=text)))


def test_the_listing_is_short_and_the_measurements_tell_the_rest(manifest):
    manifest = with_about(eventful(manifest), description="")
    listing, account = listing_of(manifest), listing_of(manifest, "measurements.md")
    ours = " ".join(line for line in listing.splitlines() if not line.startswith("|"))
    assert len([word for word in ours.split() if re.search(r"\w", word)]) < 250
    assert VOICE_CHECK_LIMIT in listing
    for words in (
        "Of 17 takes made, 5 passed",
        "Never checked, since another take had already won, and not counted as passed or failed: 2 takes.",
        "The best wrap wins.",
        "Speech was caught 6 dB under the music in 2 of 3 loops.",
        "as cut and before encoding",
    ):
        assert words in account
        assert words not in listing
    assert "Speech was caught" in texts_of(zip_documents, manifest.for_zip("ogg"))["MEASUREMENTS.txt"]


def test_parts_and_stingers_are_listed_as_what_they_are(manifest):
    listing = listing_of(with_parts(manifest))
    for words in (
        "2 music loops and 1 stinger for games, 41 s in all",
        "**2 loops,** 13 to 16 seconds long",
        '**An intro** for "Town".\n- **An ending** for "Town".',
        "**1 stinger,** 12.0 seconds long, to play once",
        "they loop by themselves",
    ):
        assert words in listing
    assert (
        "NAME_ending plays once" in texts_of(zip_documents, with_parts(manifest).for_zip("ogg"))["README.txt"]
    )


def test_layers_whole_tracks_and_transposed_stingers_are_named(manifest):
    town = manifest.tracks[0]
    layers = [
        replace(f, layer=name, name=f"{town.stem}_{name}.{f.format}")
        for name in ("calm", "bass", "drums")
        for f in town.files
    ]
    plain = with_parts(manifest)
    layered = with_tracks(
        plain,
        {"files": (*plain.tracks[0].files, *layers)},
        {},
        {"cut": replace(plain.tracks[2].cut, semitones=-2)},
    )
    listing = listing_of(layered)
    assert re.search(r'A calm layer\S* for "Town".*a filtered version.*not a new arrangement', listing)
    assert '**Stems** for "Town": bass and drums.' in listing
    assert '"Cave" was transposed down 2 semitones.' in listing
    assert "2 music loops and 1 stinger for games, 41 s in all" in listing
    assert f"{town.stem}_bass.ogg" in listing_of(layered, "measurements.md")
    assert "NAME_calm is a layer" in texts_of(zip_documents, layered.for_zip("ogg"))["README.txt"]
    assert {'Added the calm layer to "Town".', 'A new pitch for "Cave".'} < {
        *describe_changes(plain, layered)
    }

    before, after = (with_tracks(layered, {"stems_sha256": {"bass": digit * 64}}) for digit in "01")
    assert describe_changes(before, after) == ('New stems for "Town".',)


def test_a_mostly_empty_column_is_dropped_but_never_the_sellers_words(manifest):
    one = listing_of(
        with_tracks(with_parts(manifest), {"genre_and_mood": "folk; warm", "description": "For inns."})
    )
    assert "Comes with" not in one
    assert "In the publisher's words:\n\n- **Town:** Folk; warm. For inns." in one
    most = listing_of(with_tracks(manifest, {"genre_and_mood": "folk"}, {"genre_and_mood": "chiptune"}))
    assert "| In the publisher's words |" in most
    assert "| Chiptune. |" in most


def test_a_figure_is_the_same_wherever_a_page_shows_it(manifest):
    def changed(track, **figures):
        return {
            "files": tuple(
                replace(f, measured=replace(f.measured, **figures.get(f.format, {}), rate=22_050))
                for f in track.files
            )
        }

    manifest = with_tracks(manifest, *(changed(track, ogg={"lufs": -20.0}) for track in manifest.tracks))
    listing = listing_of(with_about(manifest, description="{loudness}, {sample_rate}"))
    first, second = re.findall(r"-20.0 to \S+ LUFS", listing)
    assert (first, listing.count("22.05 kHz")) == (second, 2)


def test_the_form_has_values_to_paste_and_warns_of_a_generators_terms(manifest):
    manifest = with_about(manifest, title="Hearth&Blade *2* <b>", tags=("d&d",))
    form = listing_of(
        with_tracks(manifest, {"origin": Origin(declared="suno v5")}, {"origin": ACE_STEP}), "itch.md"
    )
    assert {"Hearth&Blade *2* <b>", "d&d"} < set(form.splitlines())
    assert re.search(r'Suno\'s free plan forbids.*publish "Town", read', form)
    assert "read the terms" not in listing_of(with_tracks(manifest, {"origin": ACE_STEP}), "itch.md")


@pytest.mark.parametrize(
    ("name", "data", "is_shown"),
    [
        ("LICENSE.txt", b"\xef\xbb\xbfNo <b>resale</b>\r\nat all.\r\n1. Ever", True),
        ("LICENSE.txt", "No resale".encode("utf-16"), False),
        ("LICENSE.pdf", b"%PDF resale", False),
    ],
)
def test_the_sellers_own_terms_can_be_read_before_buying(manifest, name, data, is_shown):
    manifest = with_licence_text(with_about(manifest, license=None, license_file=name), {name: data})
    texts = Parsed(listing_of(manifest, "listing.html")).texts
    assert ({"No <b>resale</b> at all.", "1. Ever"} < set(texts)) == is_shown
    assert ("Upload it too" in listing_of(manifest, "itch.md")) != is_shown


def test_prompts_and_seeds_reach_buyers_only_when_asked(manifest):
    manifest = with_tracks(manifest, {"origin": ACE_STEP})
    pages = [*texts_of(listing_documents, manifest).values(), encode_stored(manifest.for_zip("ogg")).decode()]
    assert not [page for page in pages if "goddess" in page or "987654321" in page]
    assert with_about(manifest, publish_prompts=True).for_zip("ogg").tracks[0].origin == ACE_STEP


@pytest.mark.parametrize(
    ("origin", "told", "answer"),
    [
        (Origin("synthesised"), "Every loop was synthesised", "No:"),
        (Origin(), '"Town" was cut from audio that does not record its origin', "Yours to answer"),
        (Origin(declared=OWN_WORK), 'publisher states that "Town" was made without AI', "No: by your own"),
        (Origin(declared="Tuner 2"), 'states that "Town" was generated with AI, by Tuner 2.', "Yes:"),
        (
            Origin("generated", model_family="Suno"),
            "with AI, by Suno. The model's licence is unknown.",
            "Yes:",
        ),
        (replace(ACE_STEP, model="v1.5_xl_sft_bf16.pt"), "by ACE-Step XL sft (v1.5_xl_sft_bf16.pt).", "Yes:"),
        (ACE_STEP, "by ACE-Step (base.safetensors). The model's licence is MIT.", "Yes:"),
        (
            replace(ACE_STEP, model_licence=None, weights=("harps.safetensors",)),
            "ACE-Step (base.safetensors, harps.safetensors). No licence is known",
            "Yes:",
        ),
    ],
)
def test_origins_are_told_apart(manifest, origin, told, answer):
    manifest = with_tracks(manifest, {"origin": origin})
    form = listing_of(manifest, "itch.md")
    assert re.sub(r" \(.*\)", "", told) in listing_of(manifest)
    assert "safetensors" not in listing_of(manifest)
    assert told in listing_of(manifest, "measurements.md")
    assert f"AI disclosure: sound | {answer}" in form
    assert ('How did you make "Town"?' in form) == (origin == Origin())
    assert "browse and search" in form


def test_ears_waivers_and_allowed_voices_are_disclosed(manifest):
    assert "No listening is on record" in listing_of(manifest)
    assert "Every file passed" in listing_of(manifest)
    loop = manifest.tracks[0].cut_loop
    sung, later = replace(loop, voices_allowed=True, checks={}), replace(loop, checks={"voice": CLICK})
    manifest = with_tracks(eventful(manifest), {}, {"cut_loop": sung}, {"cut_loop": later})
    listing = listing_of(manifest)
    assert "Every file passed" not in listing
    assert 'Voices may be heard in "Battle"' in listing
    assert "No voice was found in 1 of the 3 tracks" in listing
    assert '"Cave" did not pass the check for voices; it was released before' in listing
    assert "listened to 1 of the 3 tracks" in listing
    waiver, pick = buyers_are_told("Town", waived=["wrap_click"], against_the_rule=True)
    assert waiver in listing
    assert pick in listing_of(manifest, "measurements.md")
    assert buyers_are_told("Town") == []


def test_a_check_is_counted_only_for_the_files_that_ran_it(manifest):
    town = manifest.tracks[0]
    checks = town.main.measured.checks | {"hum": Check("pass", 0, 1)}
    files = (replace(town.main, measured=replace(town.main.measured, checks=checks)), *town.files[1:])
    assert "| hum (hum) | files | 1 | 0 | 5 |" in listing_of(
        with_tracks(manifest, {"files": files}), "measurements.md"
    )


def test_a_later_version_tells_buyers_only_what_changes_for_them(manifest):
    reworded = with_about(manifest, description="New words", tags=("new",), cover_theme="pixel")
    assert describe_changes(manifest, replace(reworded, tracks=manifest.tracks[::-1])) == (
        "The music is unchanged.",
    )
    assert describe_changes(manifest, with_about(manifest, author="Ash")) == ("The credit line has changed.",)
    later = with_tracks(with_parts(manifest), {}, {"take_sha256": "f" * 64, "title": "Ambush"})
    assert set(describe_changes(manifest, replace(later, tracks=later.tracks[:2]))) == {
        'Removed "Cave".',
        'Added an intro to "Town".',
        'Added an ending to "Town".',
        'New music for "Ambush".',
        '"Battle" is now called "Ambush".',
    }


def test_a_loop_that_becomes_a_stinger_is_told_as_that(manifest):
    cave = with_parts(manifest).tracks[2]
    once = with_tracks(
        manifest, {}, {}, {"files": cave.files, "kind": "stinger", "cut": replace(cave.cut, start_frame=9)}
    )
    assert describe_changes(manifest, once) == ('A stinger, which plays once, replaces the loop of "Cave".',)
    assert describe_changes(once, manifest) == ('A loop replaces the stinger of "Cave".',)


def test_each_licence_gets_its_own_notice(manifest):
    def documents(**about):
        return texts_of(
            zip_documents, replace(manifest, about=replace(manifest.about, **about)).for_zip("wav")
        )

    assert "licenses/by/4.0/legalcode" in documents()["LICENSE.txt"]
    credit = next(line for line in listing_of(manifest).splitlines() if line.startswith("Credit:"))
    assert "Ash & Ember, CC BY 4.0, <https://creativecommons.org/licenses/by/4.0/>" in credit
    public = documents(license="CC0-1.0")["LICENSE.txt"]
    assert "publicdomain/zero/1.0/legalcode" in public
    assert "Credit:" not in public
    paid = with_about(manifest, license=parse_licence_id("Royalty Free"))
    for text in (documents(license="royalty-free")["LICENSE.txt"], listing_of(paid)):
        assert "You may not sell, share or pass on the music by itself" in text
        assert "http" not in text
    own = documents(license=None, license_file="LICENSE.pdf")
    assert "LICENSE.txt" not in own
    assert "LICENSE.pdf" in own["README.txt"]
    assert "creativecommons" not in own["README.txt"]


@given(st.text("<>&*_`[]()!#|\\~-+=1.a;:/ \n森", min_size=1).filter(one_line))
@example("<script>alert(1)</script>")
@example("[x](javascript:y) ![z](w) &amp; __b__ a_b")
@example("1. not a list")
@example("---")
def test_text_stays_text(text):
    markdown = page(heading(text), paragraph(text), points([("Lead", text)]), table([[text], [text]]))
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    for parsed in (Parsed(as_html(markdown)), Parsed(rendered)):
        assert parsed.tags == ["h2", "p", "ul", "li", "strong", "table", "tr", "th", "tr", "td"]
        assert parsed.texts == [one_line(text)] * 2 + ["Lead"] + [one_line(text)] * 3


def rendered_by_a_store(markdown):
    """One that runs raw HTML, and follows any link."""
    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.validateLink = lambda _: True
    return Parsed(parser.render(markdown))


def test_the_description_is_markdown():
    source = (
        "# Hello\n\n    *Warm* **folk**, [my page](https://example.org/a_(b)) and `code`.\n\n"
        "• one\n• two\n  1. inner\n\n> said\n\n| a | b |\n|---|---|\n| c | d |\n\n```\n<b>\n```"
    )
    written = as_safe_markdown(source, str)
    tags = "h2 p em strong a code ul li li ol li blockquote p table tr th th tr td td pre code"
    assert " ".join(Parsed(as_html(written)).tags) == tags
    again = rendered_by_a_store(written)
    assert (" ".join(again.tags), again.texts) == (tags, Parsed(as_html(written)).texts)
    assert "Warm folk, my page (https://example.org/a_%28b%29) and code." in as_text(written)


RISKY = [
    "<script>",
    "<img src=x onerror=y>",
    "[a]",
    "(javascript:x)",
    "(https://a.b)",
    ": data:x",
    "<file:///x>",
]


@given(
    st.lists(
        st.sampled_from([*RISKY, "&lt;", "!", "`", "```", "\\", "\n", "\n\n", "- ", "> ", "*", "|", " "])
    )
)
@example(["[a](jav&#97;script:x) ![b](data:image/png;base64,AA) <b onclick=x>"])
def test_raw_html_and_unsafe_links_stay_text(pieces):
    written = as_safe_markdown("".join(pieces), str)
    for parsed in (Parsed(as_html(written)), rendered_by_a_store(written)):
        assert not {"script", "b"} & set(parsed.tags)
        assert all(link.startswith("https://") for link in parsed.links)
