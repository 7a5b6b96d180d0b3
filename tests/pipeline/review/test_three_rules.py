"""In a real browser: a decision is about the loop last heard, trying is not deciding, and undo works."""

import signal

import pytest

from pipeline.runtime.run import pack_run
from tests.packs import run, take_clip, write_take
from tests.pipeline.review.watching import (
    history_of,
    take_of,
    track_of,
    until,
    until_heard,
    until_playing,
    until_said,
)

BAR_S = 4 * 60 / 128
PHONE = {"viewport": {"width": 390, "height": 480}, "has_touch": True, "is_mobile": True}


def middle_of(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, handle, bars):
    (x, y), width = middle_of(page, f".handle.{handle}"), page.locator(".wave.large").bounding_box()["width"]
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(
        x + bars * BAR_S / page.evaluate("subjectOf({ id: currentId }).loop.takeSeconds") * width, y
    )
    page.mouse.up()


def span_played(page):
    until(page, "playing?.sound && !rows.get(currentId).wanted && !rows.get(currentId).isMoving")
    return page.evaluate("spanOf(playing.subject.loop)")


def test_slips_of_the_hand_decide_once_and_about_what_was_heard(open_page, server, checked):
    page, (first, second) = open_page(server.link), track_of(checked, "town").takes
    page.set_viewport_size({"width": 1000, "height": 300})
    page.keyboard.press("j")
    until_heard(page)
    page.locator("#track-cave").evaluate("(track) => track.scrollIntoView()")
    for _ in range(3):
        page.keyboard.press("x")
    until_playing(page, second.name)
    assert (history_of(checked, "town"), history_of(checked, "cave")) == ([f"rejected {first.name}"], [])

    until_heard(page)
    page.keyboard.press("x")
    page.keyboard.press("x")
    until_said(page, "leaves the track empty")
    page.keyboard.press("u")
    until_said(page, "Undone")
    page.keyboard.press("o")
    page.keyboard.press("w")
    until_heard(page)
    page.get_by_role("button", name="Reject").dblclick(delay=150)
    until_playing(page, second.name)
    assert history_of(checked, "town") == [f"rejected {first.name}"]
    assert "not saved" not in page.locator("#dock").inner_text()


def test_a_change_elsewhere_stops_the_sound_and_each_tab_undoes_its_own(open_page, server, checked):
    page, other, (first, second) = (
        *(open_page(server.link) for _ in range(2)),
        track_of(checked, "town").takes,
    )
    page.keyboard.press("j")
    until_heard(page)
    with pack_run(checked, "generate"):
        until_said(page, "loopkiln generate", "#banner")
        page.keyboard.press("x")
        until_said(page, "not saved")
    until_heard(page)
    run("pick", checked, "town", first.name, "--reject")
    page.keyboard.press("x")
    until_said(page, f"rejected {first.name}, elsewhere", "#changed")
    assert (page.evaluate("playing"), take_of(checked, "town", second.name).rejected) == (None, False)

    page.keyboard.press("h")
    until_heard(page, "approve")
    page.keyboard.press("y")
    page.wait_for_timeout(600)
    page.keyboard.press("y")
    until_said(other, f"approved {second.name}, elsewhere")
    other.keyboard.press("u")
    until_said(other, "Nothing that was decided in this tab")
    page.reload()
    page.keyboard.press("u")
    until_said(other, "undone elsewhere")
    assert history_of(checked, "town") == [f"rejected {first.name}"]


def test_a_voice_is_kept_only_once_it_has_been_heard(open_page, server, checked):
    page, take = open_page(server.link), take_of(checked, "cave", "talking.wav")
    page.get_by_role("link", name="cave").click()
    page.get_by_role("button", name="talking.wav").click()
    until_heard(page, "approve")
    keep = page.get_by_role("button", name="Keep anyway")
    keep.click()
    until_said(page, "Listen first: suspected voice")
    assert history_of(checked, "cave") == []
    until_heard(page, "keep")
    assert page.evaluate("playing.sound.at()") > take.voice.details["times_s"][0][1] - 0.2
    keep.click()
    until_said(page, "kept talking.wav")
    assert "voice" in track_of(checked, "cave").pick.waived


def test_moves_add_up_in_a_draft_that_is_stored_only_when_confirmed(open_page, server, checked):
    run("pick", checked, "town", "a.wav", "--start", 4, "--bars", 10)
    page, stored = open_page(server.link), (checked / "picks.json").read_bytes()
    page.keyboard.press("o")
    page.keyboard.press("w")
    start_s, end_s = span_played(page)
    drag(page, "start", 1.2)
    drag(page, "end", -0.8)
    assert span_played(page) == pytest.approx([start_s + BAR_S, end_s - BAR_S], abs=0.06)
    page.locator(".handle.whole").press("ArrowLeft")
    assert (played := span_played(page)) == pytest.approx([start_s, end_s - 2 * BAR_S], abs=0.06)
    assert "Draft, not saved" in page.locator("#track-town").inner_text()
    assert (checked / "picks.json").read_bytes() == stored

    until_heard(page)
    page.get_by_role("button", name="Use this cut").click()
    until(page, "!saving && !subjectOf({ id: 'town' }).isDraft")
    cut = take_of(checked, "town", "a.wav").loop.cut
    assert [cut.start_frame / 24_000, cut.end_frame / 24_000] == pytest.approx(played)
    until(page, "!session.checking.length")
    assert take_of(checked, "town", "a.wav").voice

    write_take(checked / "takes" / "town" / "new.wav", take_clip(seed=2))
    page.get_by_role("button", name="new.wav").click()
    until_playing(page, "new.wav")
    assert not take_of(checked, "town", "new.wav").loop


def test_on_a_phone_the_first_tap_plays_and_a_scroll_cuts_nothing(open_page, server, checked):
    page = open_page(server.link, **PHONE)
    page.locator("#toggle").tap()
    until_heard(page)
    page.locator("#track-town .more").tap()
    page.locator(".handle.end").evaluate("(handle) => handle.scrollIntoView({ block: 'center' })")
    (x, y), top = middle_of(page, ".handle.end"), page.evaluate("scrollY")
    devtools = page.context.new_cdp_session(page)

    def swipe(right, down):
        for kind, share in (("touchStart", 0), *(("touchMove", n / 5) for n in range(1, 6))):
            point = {"x": x + right * share, "y": y + down * share}
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(-24, 0)
    until(page, "playing?.subject.isDraft")
    page.evaluate("playWrap(showTake({ id: 'town' }, null))")
    swipe(-30, -120)
    until(page, f"scrollY > {top + 50}")
    assert page.evaluate("[rows.get('town').wanted, rows.get('town').draft]") == [None, None]
    assert not (checked / "picks.json").exists()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="a process cannot be paused here")
def test_a_server_that_hangs_does_not_look_like_a_save(open_page, command):
    page = open_page(command.link)
    page.keyboard.press("j")
    until_heard(page, "approve")
    command.send_signal(signal.SIGSTOP)
    page.keyboard.press("y")
    until_said(page, "Not saved yet", "#banner")
    assert "Approved" not in page.locator("#track-town").inner_text()
    command.send_signal(signal.SIGCONT)
    until_said(page, "approved")
    until(page, "!document.querySelector('#banner').textContent")
