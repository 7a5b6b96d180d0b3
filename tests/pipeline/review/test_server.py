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
from tests.pipeline.review.watching import take_of, track_of


class Sitting:
    """The page's side of a session, with no browser."""

    def __init__(self, root):
        self.client = review_app(Session(Pack.open(root)), "secret").test_client()

    def state(self):
        return self.client.get("/secret/state").json

    def request(self, verb, track_id, name):
        track = next(track for track in self.state()["pack"]["tracks"] if track["id"] == track_id)
        take = next(take for take in track["takes"] if take["name"] == name)
        told = "".join(offer["outcome"] for offer in take["offers"] if offer["verb"] == verb)
        hashes = {"takeSha256": take["sha256"], "loopSha256": take["loop"]["sha256"]}
        return {"verb": verb, "track": track_id, "take": name, "told": told} | hashes

    def post(self, path, body=None):
        response = self.client.post(f"/secret/{path}", json=body)
        return response.status_code, response.json["said"]

    def decide(self, *what, **more):
        return self.post("decide", self.request(*what) | more)[0]


def test_only_the_link_is_answered_and_only_with_what_the_page_uses(server, checked):
    link, pick = urlsplit(server.link), track_of(checked, "town").pick

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", link.port)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    loop = f"loops/town/{pick.files.loop.name}?v={pick.loop_sha256[:16]}"
    assert link.hostname == "127.0.0.1"
    for path in ("", "state", loop):
        assert status(link.path + path) == 200
        assert status(link.path + path, Host="localhost:9", Origin="http://localhost:9") == 200
        for wrong in ("/", "/guess/", link.path[:-2] + "/", "/%C3%A9/"):
            assert status(wrong + path) == 403
        for host in ("example.com", "127.0.0.1.example.com", f"localhost.example.com:{link.port}"):
            assert status(link.path + path, Host=host) == 403
    for origin in ("http://example.com", "null", "http://127.0.0.1:9"):
        assert status(link.path + "undo", "POST", Origin=origin) == 403
    assert status(link.path + "decide", "POST") == 400
    unused = ("pack.toml", "takes/town/a.wav", "loops/hashes.json", "loops/../pack.toml", "cuts/none.wav")
    for path in (*unused, loop.replace("loop.wav", "result.json"), loop[:-1]):
        assert status(link.path + path) == 404
    server.terminate()
    assert server.wait() == 0


def test_a_port_in_use_gets_one_line(checked):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("review", checked, "--no-open", "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "cannot listen on port" in result.stderr


def test_undo_goes_back_step_by_step_and_keeps_what_another_command_decided(checked):
    sitting, (first, second) = Sitting(checked), track_of(checked, "town").takes
    steps = [("approve", first), ("pick", second), ("auto", second), ("reject", first)]
    before = []
    for verb, take in steps:
        before.append(sitting.state()["pack"]["tracks"][0])
        assert sitting.decide(verb, "town", take.name) == 200
    run("pick", checked, "cave", "talking.wav", "--reject")
    for track in reversed(before):
        assert sitting.post("undo")[0] == 200
        assert sitting.state()["pack"]["tracks"][0] == track
    assert take_of(checked, "cave", "talking.wav").rejected
    assert sitting.post("undo") == (409, "there is nothing to undo.")


def test_undo_does_not_overrule_a_later_decision_about_the_same_track(checked):
    sitting = Sitting(checked)
    assert sitting.decide("keep", "cave", "talking.wav") == 200
    assert "voice" in track_of(checked, "cave").pick.waived
    run("pick", checked, "cave", "talking.wav", "--reject")
    stored = (checked / "picks.json").read_bytes()
    assert sitting.post("undo")[0] == 409
    assert (checked / "picks.json").read_bytes() == stored


def test_a_decision_is_refused_unless_it_is_about_what_was_shown(checked):
    sitting, pick = Sitting(checked), track_of(checked, "town").pick
    assert sitting.decide("approve", "cave", "talking.wav") == 409
    assert sitting.decide("keep", "cave", "talking.wav", told="") == 409
    assert sitting.decide("cut", "town", pick.name, startS=9, endS=3) == 409
    assert sitting.decide("cut", "town", pick.name, startS=900, endS=990) == 409
    approval = sitting.request("approve", "town", pick.name)
    write_take(pick.path, take_clip(seed=2))
    assert sitting.post("decide", approval)[0] == 409
    assert not (checked / "picks.json").exists()


def test_more_takes_are_asked_for_and_unasked(checked):
    config = checked / "pack.toml"
    config.write_text(config.read_text().replace('id = "town"', 'id = "town"\ngenre = "folk"'))
    sitting, to_make = Sitting(checked), lambda: Ledger(Pack.open(checked)).summary().to_make
    before = to_make()
    assert sitting.decide("more", "town", "a.wav") == 200
    assert to_make() == before + 4 == sitting.state()["pack"]["tracks"][0]["more"]
    assert sitting.post("undo")[0] == 200
    assert to_make() == before
    assert sitting.decide("more", "cave", "talking.wav") == 409


def test_a_mistake_in_pack_toml_is_shown_until_it_is_mended(checked):
    sitting, config = Sitting(checked), checked / "pack.toml"
    good = config.read_text()
    config.write_text(good + "[[")
    assert "pack.toml" in sitting.state()["session"]["trouble"]
    config.write_text(good)
    assert sitting.state()["session"]["trouble"] is None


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
