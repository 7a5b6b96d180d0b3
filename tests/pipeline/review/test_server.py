"""What the server admits, what it does with decisions, and how it shares the pack."""

import http.client
import socket
import threading
import time
from urllib.parse import urlsplit

import pytest

from pipeline.pack.folder import Pack
from pipeline.pack.ledger import Ledger
from pipeline.review.server import review_app
from pipeline.review.session import Session
from pipeline.runtime.run import brief_write, running_in
from tests.packs import run, take_clip, write_take
from tests.pipeline.released import files_under
from tests.pipeline.review.watching import take_of, track_of


class Sitting:
    """The page's side of a session, with no browser."""

    def __init__(self, root):
        self.session = Session(Pack.open(root))
        self.client = review_app(self.session, "secret").test_client()

    def state(self):
        return self.client.get("/secret/state").json

    def track(self, track_id):
        return next(track for track in self.state()["pack"]["tracks"] if track["id"] == track_id)

    def request(self, verb, track_id, name=None, draft=None):
        track = self.track(track_id)
        request = {"verb": verb, "track": track_id, "seen": track["seen"]}
        if take := draft or next((take for take in track["takes"] if take["name"] == name), None):
            told = "".join(offer["outcome"] for offer in take["offers"] if offer["verb"] == verb)
            request |= {"take": name, "loop": take["loop"]["key"], "told": told}
        return request

    def post(self, request):
        return self.client.post(f"/secret/{'try' if request['verb'] == 'try' else 'decide'}", json=request)

    def decide(self, *what, **more):
        return self.post(self.request(*what) | more).status_code

    def draft(self, track_id, name, **wanted):
        return self.post(self.request("try", track_id, name) | wanted).json["draft"]


def test_only_the_link_is_answered_and_only_with_what_the_page_uses(command, checked):
    link, pick = urlsplit(command.link), track_of(checked, "town").pick

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", link.port)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    loop = f"loops/town/{pick.files.loop.name}?v={pick.loop_sha256}"
    assert link.hostname == "127.0.0.1"
    for path in ("", "state", loop):
        assert status(link.path + path) == 200
        assert status(link.path + path, Host="localhost:9", Origin="http://localhost:9") == 200
        for wrong in ("/", "/guess/", link.path[:-2] + "/", "/%C3%A9/"):
            assert status(wrong + path) == 403
        for host in ("example.com", "127.0.0.1.example.com", f"localhost.example.com:{link.port}"):
            assert status(link.path + path, Host=host) == 403
    for origin in ("http://example.com", "null", "http://127.0.0.1:9"):
        assert status(link.path + "decide", "POST", Origin=origin) == 403
    assert status(link.path + "decide", "POST") == 400
    unused = ("pack.toml", "takes/town/a.wav", "loops/hashes.json", "loops/../pack.toml", "whole/town/none")
    for path in (*unused, loop.replace("loop.wav", "result.json"), loop[:-1]):
        assert status(link.path + path) == 404
    command.terminate()
    assert command.wait() == 0


def test_a_port_in_use_gets_one_line(checked):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("review", checked, "--no-open", "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "cannot listen on port" in result.stderr


def test_every_decision_is_undone_in_turn_after_a_restart(checked):
    sitting, (first, second) = Sitting(checked), track_of(checked, "town").takes
    before = []
    for verb, take in [("approve", first), ("pick", second), ("auto", second), ("reject", first)]:
        before.append(sitting.track("town"))
        assert sitting.decide(verb, "town", take.name) == 200
    run("pick", checked, "cave", "talking.wav", "--reject")
    sitting = Sitting(checked)
    for track in reversed(before):
        assert sitting.decide("undo", "town") == 200
        assert sitting.track("town") == track
    assert take_of(checked, "cave", "talking.wav").rejected
    assert sitting.decide("undo", "town") == 409


def test_a_request_is_refused_unless_the_track_is_as_it_was_shown(checked):
    sitting, (first, second) = Sitting(checked), track_of(checked, "town").takes
    assert sitting.decide("approve", "cave", "talking.wav") == 409
    assert sitting.decide("pick", "cave", "talking.wav") == 409
    assert sitting.decide("keep", "cave", "talking.wav", told="") == 409
    assert sitting.decide("try", "town", first.name, span=[9, 3]) == 409
    assert sitting.decide("try", "town", first.name, span=[900, 990]) == 409
    assert not (checked / "picks.json").exists()

    assert sitting.decide("approve", "town", first.name) == 200
    overtaken = [sitting.request("undo", "town"), sitting.request("reject", "town", second.name)]
    run("pick", checked, "town", "--auto")
    overtaken.append(sitting.request("approve", "town", first.name))
    write_take(first.path, take_clip(seed=2))
    stored = (checked / "picks.json").read_bytes()
    assert [sitting.post(request).status_code for request in overtaken] == [409] * 3
    assert (checked / "picks.json").read_bytes() == stored


def test_a_draft_is_checked_and_stored_only_when_it_is_confirmed(checked):
    sitting, pick = Sitting(checked), track_of(checked, "town").pick
    assert sitting.decide("approve", "town", pick.name) == 200
    before, bars_s = files_under(checked), pick.loop.bar_starts_s
    other = sitting.draft("town", pick.name, otherCut=0)["loop"]["cut"]
    assert other["startS"] == pick.loop.alternatives[0].cut.start_frame / 24_000
    start_s = pick.loop.cut.start_frame / 24_000 + bars_s[2] - bars_s[1]
    draft = sitting.draft("town", pick.name, span=[start_s, start_s + pick.loop.report.seconds])
    assert ["wrap_click", "pass"] in [check[:2] for check in draft["loop"]["checks"]]
    played = sitting.client.get(f"/secret/{draft['loop']['body'][0]}").data
    assert files_under(checked) == before

    request = sitting.request("pick", "town", pick.name, draft)
    assert "Your approval of the present loop does not pass to it" in request["told"]
    assert sitting.post(request).status_code == 200
    assert pick.files.loop.read_bytes() == played
    assert (
        take_of(checked, "town", pick.name).fixed_cut.start_frame / 24_000 == draft["loop"]["cut"]["startS"]
    )
    assert sitting.decide("undo", "town") == 200
    assert take_of(checked, "town", pick.name).listened


def test_a_fault_that_no_cut_mends_is_told_apart(checked):
    takes = {take["name"]: take for take in Sitting(checked).track("cave")["takes"]}
    one_sided, talking = takes["-off #1 <b>.wav"], takes["talking.wav"]
    assert ("No other cut can mend" in one_sided["trouble"], one_sided["loop"]["otherCuts"]) == (True, [])
    assert "Try another cut" in talking["trouble"]
    assert [offer["verb"] for offer in talking["offers"]] == ["keep", "reject"]


def test_more_takes_are_asked_for_and_unasked(checked):
    config = checked / "pack.toml"
    config.write_text(config.read_text().replace('id = "town"', 'id = "town"\ngenre = "folk"'))
    sitting, to_make = Sitting(checked), lambda: Ledger(Pack.open(checked)).summary().to_make
    before = to_make()
    assert f"{before + 4} takes" in sitting.track("town")["more"]
    assert (sitting.decide("more", "town"), to_make()) == (200, before + 4)
    assert (sitting.decide("undo", "town"), to_make()) == (200, before)
    assert sitting.decide("more", "cave") == 409


def test_a_mistake_in_pack_toml_just_after_a_decision_is_shown_until_it_is_mended(checked):
    config = checked / "pack.toml"
    good, sitting = config.read_text(), Sitting(checked)
    assert sitting.decide("approve", "town", track_of(checked, "town").pick.name) == 200
    config.write_text(good + "[[")
    with sitting.session:
        pass
    assert "pack.toml" in sitting.state()["session"]["trouble"]
    config.write_text(good)
    assert sitting.state()["session"]["trouble"] is None


def test_the_link_of_an_earlier_run_gets_words(checked):
    answer = Sitting(checked).client.get("/earlier/")
    assert (answer.status_code, answer.mimetype, "new link" in answer.text) == (403, "text/plain", True)


@pytest.mark.parametrize("left_by_a_crash", ["", "`loopkiln check`"])
def test_another_command_waits_out_a_brief_write(checked, left_by_a_crash):
    (checked / ".lock-holder").write_text(left_by_a_crash)
    holding = threading.Event()

    def write():
        with brief_write(checked):
            holding.set()
            time.sleep(1)

    threading.Thread(target=write).start()
    holding.wait()
    assert running_in(checked) is None
    assert run("pick", checked, "town", "--auto").exit_code == 0
