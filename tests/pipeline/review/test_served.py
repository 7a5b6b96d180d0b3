"""The page in a real browser, through the real server."""

import numpy as np
import pytest

from audio.clip import Clip
from calibration.controls import mix_voice, speech_clip
from pipeline.runtime.run import pack_run
from tests.packs import run, take_clip, write_take
from tests.pipeline.review.watching import (
    error_of_recording,
    left_channel,
    take_of,
    track_of,
    until,
    until_heard,
    until_playing,
)


def until_said(page, words):
    page.locator("#notice", has_text=words).wait_for()


def test_the_output_across_the_wrap_is_the_loop_and_only_then_is_it_approved(open_page, server, checked):
    page, pick = open_page(server.link, record=True), track_of(checked, "town").pick
    page.keyboard.press("y")
    until_said(page, "Hear the wrap first")
    until_heard(page)
    assert not track_of(checked, "town").pick.listened
    loop = left_channel(pick.files.loop)
    assert error_of_recording(page, np.r_[loop[-48_000:], loop[:12_000]]) < 1e-4
    assert error_of_recording(page, np.r_[loop[-48_000:], 0, loop[:12_000]]) > 1e-3
    assert pick.name in page.locator("#transport").inner_text()

    page.keyboard.press("Y")
    until_said(page, f"approved {pick.name}")
    server.kill()
    assert track_of(checked, "town").pick.listened
    page.locator("#banner", has_text="has stopped").wait_for()


def test_an_intro_runs_into_the_loop_and_a_voice_in_the_ending_can_be_played(open_page, server, checked):
    write_take(
        checked / "takes" / "gate" / "a.wav", mix_voice(take_clip(), speech_clip(), 22.5, 3).with_gain(-6)
    )
    with (checked / "pack.toml").open("a") as config:
        config.write('[[track]]\nid = "gate"\nbpm = 128\nintro = true\nending = true\n')
    run("pick", checked, "gate", "a.wav", "--start", 3, "--bars", 8)
    page, files = open_page(server.link, record=True), take_of(checked, "gate", "a.wav").files
    page.get_by_role("link", name="gate").click()
    page.keyboard.press("p")
    until(page, "playing?.sound?.at() > 0.8")
    assert (
        error_of_recording(
            page, np.r_[left_channel(files.intro)[-24_000:], left_channel(files.loop)[:12_000]]
        )
        < 1e-4
    )

    page.get_by_role("button", name="Suspected voice in the ending").first.click()
    until(page, "playing?.sound")
    assert 20 < page.evaluate("playing.subject.cut.startS + playing.fromS") < 24


def test_a_stinger_plays_once_and_is_approved_when_it_has_ended(open_page, server, checked):
    sting = take_clip()
    fading = sting.samples[:, 60_000:108_000] * np.linspace(1, 0, 48_000, dtype=np.float32) ** 2
    write_take(checked / "takes" / "win" / "a.wav", Clip(fading, sting.rate))
    with (checked / "pack.toml").open("a") as config:
        config.write('[[track]]\nid = "win"\nkind = "stinger"\nallow_voices = true\n')
    run("check", checked, "--jobs", 1)
    page = open_page(server.link)
    approve = page.locator("#track-win").get_by_role("button", name="Approve")
    approve.click()
    until_said(page, "to the end first")
    until(page, "heard.size && !playing")
    approve.click()
    until_said(page, "approved")
    assert track_of(checked, "win").pick.listened


def test_a_take_with_no_loop_yet_gets_one_when_it_is_played(open_page, server, checked):
    page = open_page(server.link)
    write_take(checked / "takes" / "town" / "new.wav", take_clip(seed=2))
    page.locator(".attention").get_by_role("link", name="town").click()
    page.get_by_role("button", name="new.wav").click()
    until_playing(page, "new.wav")
    assert take_of(checked, "town", "new.wav").loop


def test_every_suspected_voice_is_drawn_and_played_where_it_is(open_page, server, checked):
    page, take = open_page(server.link), take_of(checked, "cave", "talking.wav")
    page.get_by_role("link", name="cave").click()
    page.get_by_role("button", name="talking.wav").click()
    spans, seconds = take.voice.details["times_s"], take.loop.report.seconds
    picture, start_s = page.locator(".wave.large").bounding_box(), take.loop.cut.start_frame / 24_000
    assert len(spans) > 1
    for index, (from_s, to_s) in enumerate(spans):
        box = page.locator(".wave.large .mark[title^='Suspected voice']").nth(index).bounding_box()
        drawn_s = (box["x"] - picture["x"]) / picture["width"] * take.result.take_seconds
        assert drawn_s == pytest.approx(start_s + from_s, abs=0.1)
        page.get_by_role("button", name=f"Suspected voice, {from_s:.1f} to {to_s:.1f} s").click()
        assert page.evaluate("playing.fromS") == pytest.approx((from_s - 1) % seconds)
    page.mouse.click(
        picture["x"] + picture["width"] * (start_s + 2) / take.result.take_seconds, picture["y"] + 9
    )
    assert page.evaluate("playing.fromS") < 2.1


def test_a_dragged_end_and_another_cut_are_made_played_and_undone(open_page, server, checked):
    page, pick = open_page(server.link), track_of(checked, "town").pick
    page.keyboard.press("o")
    picture, handle = (page.locator(name).bounding_box() for name in (".wave.large", ".handle.end"))
    bar_s = 4 * 60 / 128
    x, y = handle["x"] + handle["width"] / 2, handle["y"] + 40
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 1.2 * bar_s / pick.result.take_seconds * picture["width"], y)
    page.mouse.up()
    until_said(page, "again")
    shorter = take_of(checked, "town", pick.name).loop
    assert shorter.report.seconds == pytest.approx(pick.loop.report.seconds - bar_s, abs=0.02)
    until(page, f"playing?.sound && playing.subject.cut.seconds === {shorter.report.seconds}")

    page.keyboard.press("n")
    until(page, "playing?.sound && playing.subject.isAudition")
    assert take_of(checked, "town", pick.name).loop.cut == shorter.cut
    page.keyboard.press("c")
    until(page, "!unanswered")
    assert take_of(checked, "town", pick.name).loop.cut == shorter.alternatives[0].cut
    until(page, "!session.checking.length")
    assert take_of(checked, "town", pick.name).voice

    page.keyboard.press("u")
    page.keyboard.press("u")
    until(page, "!unanswered")
    assert take_of(checked, "town", pick.name).loop_sha256 == pick.loop_sha256
    assert track_of(checked, "town").decision is None


def test_the_page_follows_other_commands_and_warns_before_a_key_empties_a_track(open_page, server, checked):
    page, (first, second) = open_page(server.link), track_of(checked, "town").takes
    with pack_run(checked, "generate"):
        page.locator("#banner", has_text="loopkiln generate").wait_for()
        page.keyboard.press("x")
        until_said(page, "not saved")
    assert run("pick", checked, "town", first.name, "--reject").exit_code == 0
    until(page, f"pack.tracks[0].takes[0].isPick && pack.tracks[0].takes[0].name === {second.name!r}")
    page.keyboard.press("x")
    until_said(page, "leaves the track empty")
    assert track_of(checked, "town").pick
    page.keyboard.press("x")
    page.locator(".attention").get_by_role("link", name="town").wait_for()
    assert not track_of(checked, "town").pick


def test_keys_act_on_the_track_in_view_and_the_tour_resumes(open_page, server, checked):
    run(
        "pick",
        checked,
        "cave",
        "talking.wav",
        "--listened",
        *(f"--waive={name}" for name in take_of(checked, "cave", "talking.wav").failed),
    )
    page = open_page(server.link)
    page.keyboard.press("a")
    until_playing(page, "talking.wav")
    page.keyboard.press("a")
    assert page.evaluate("playing") is None
    page.get_by_role("button", name="Resume tour").click()
    assert page.evaluate("playing.subject.track.id") == "cave"

    page.set_viewport_size({"width": 1000, "height": 260})
    page.keyboard.press("k")
    page.locator("#track-cave").evaluate("(track) => track.scrollIntoView()")
    page.keyboard.press("W")
    assert page.evaluate("playing.subject.track.id") == "cave"
