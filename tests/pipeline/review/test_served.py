"""Listening, in a real browser and through the real server."""

import numpy as np
import pytest

from audio.clip import Clip
from calibration.controls import mix_voice, speech_clip
from delivery.roles import CALM, ENDING, LOOP, MIX
from tests.packs import run, take_clip, write_take
from tests.pipeline.review.watching import (
    error_of_recording,
    left_channel,
    take_of,
    track_of,
    until,
    until_heard,
    until_playing,
    until_said,
)

NOTE_STARTS = """() => {
  const { start } = AudioBufferSourceNode.prototype;
  window.starts = [];
  AudioBufferSourceNode.prototype.start = function (at, from) {
    starts.push(at - from);
    start.call(this, at, from);
  };
}"""


def test_the_output_across_the_wrap_is_the_loop_and_only_then_is_it_approved(open_page, command, checked):
    page, pick = open_page(command.link, record=True), track_of(checked, "town").pick
    page.keyboard.press("y")
    until_said(page, "Listen first: the wrap")
    until_heard(page, "approve")
    assert not track_of(checked, "town").pick.listened
    loop = left_channel(pick.files.loop)
    assert error_of_recording(page, np.r_[loop[-48_000:], loop[:12_000]]) < 1e-4
    assert error_of_recording(page, np.r_[loop[-48_000:], 0, loop[:12_000]]) > 1e-3
    assert pick.name in page.locator("#transport").inner_text()

    page.keyboard.press("Y")
    until_said(page, f"approved {pick.name}")
    command.kill()
    assert track_of(checked, "town").pick.listened
    page.locator("#banner", has_text="has stopped").wait_for()


def test_the_intro_ending_calm_layer_and_a_change_of_track_play_as_in_a_game(open_page, server, checked):
    write_take(
        checked / "takes" / "gate" / "a.wav", mix_voice(take_clip(), speech_clip(), 22.5, 3).with_gain(-6)
    )
    with (checked / "pack.toml").open("a") as config:
        config.write('[[track]]\nid = "gate"\nbpm = 128\nintro = true\nending = true\ncalm = true\n')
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
    assert 20 < page.evaluate("playing.subject.loop.cut.startS + playing.fromS") < 24

    page.evaluate("recorded = []")
    page.keyboard.press("e")
    until_said(page, "ending", "#now-detail")
    until(page, "!playing || playing.sound.at() > playing.subject.loop.cut.seconds + 0.8")
    ending = left_channel(files.beside_the_loop[ENDING, MIX])
    assert error_of_recording(page, np.r_[left_channel(files.loop)[-24_000:], ending[:12_000]]) < 1e-4

    page.get_by_role("slider", name="Intensity").fill("0.25")
    page.evaluate("recorded = []")
    page.keyboard.press("w")
    until(page, "playing?.sound?.at() > playing.subject.loop.cut.seconds - 1")
    blend = 0.25 * left_channel(files.loop) + 0.75 * left_channel(files.beside_the_loop[LOOP, CALM])
    assert error_of_recording(page, blend[-60_000:-36_000]) < 1e-4
    page.keyboard.press("Escape")

    page.evaluate(NOTE_STARTS)
    page.keyboard.press("t")
    until(page, "currentId === 'town' && playing?.sound")
    old_s, _, new_s = page.evaluate("starts")
    bars = (new_s - old_s) / (len(left_channel(files.loop)) / 24_000 / 8)
    assert bars > 0
    assert bars == pytest.approx(round(bars), abs=0.01 / 1.875)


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
    until_said(page, "Listen first")
    until(page, "heard.size && !playing")
    approve.click()
    until_said(page, "approved")
    assert track_of(checked, "win").pick.listened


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
        page.get_by_role("button", name=f"Suspected voice, in {len(spans)} places").click()
        assert page.evaluate("playing.fromS") == pytest.approx((from_s - 1.5) % seconds)
        until_said(page, f"{from_s:.1f} to {to_s:.1f} s")
    for take_s, is_outside in ((start_s + 2, False), (take.result.take_seconds - 2, True)):
        page.mouse.click(
            picture["x"] + picture["width"] * take_s / take.result.take_seconds, picture["y"] + 9
        )
        until(page, "playing?.sound")
        played = page.evaluate("[Boolean(playing.isWholeTake), playing.fromS]")
        assert played == [is_outside, pytest.approx(take_s if is_outside else 2, abs=0.1)]


def test_the_tour_resumes_where_it_was_paused(open_page, server, checked):
    waivers = (f"--waive={name}" for name in take_of(checked, "cave", "talking.wav").failed)
    run("pick", checked, "cave", "talking.wav", "--listened", *waivers)
    page = open_page(server.link)
    page.keyboard.press("a")
    until_playing(page, "talking.wav")
    page.keyboard.press("a")
    assert page.evaluate("playing") is None
    page.get_by_role("button", name="Resume tour").click()
    assert page.evaluate("playing.subject.track.id") == "cave"
