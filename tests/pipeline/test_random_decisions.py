"""Seeded runs of copies, renames, deletions, decisions and releases, on the real records and no audio.

A take is a few bytes, and its loop is made up: it passes, and has its fixed cut or else a usual one.
"""

import random
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from cutter.records import Cut
from pipeline.pack.folder import Pack
from pipeline.pack.picks_file import record_release, write_picks
from pipeline.pack.settings.config import PackConfig, Track
from pipeline.pack.state import rank
from pipeline.pack.survey import survey
from pipeline.review.pick import PickRequest, decide, undo
from support.errors import LoopkilnError


def with_loop(take):
    cut = take.fixed_cut or Cut(0, 1000)
    loop = SimpleNamespace(cut=cut, standing=int(take.sha256[:2], 16), report=SimpleNamespace(checks={}))
    result = SimpleNamespace(loop=loop, loop_sha256=f"{take.sha256} {cut}", choices=None, error=None)
    return replace(take, result=result, voices_allowed=True)


def audio_of(track):
    return track.pick and (track.pick.sha256, track.pick.loop.cut)


class Owner:
    """Works on a pack, and knows each track by its title, which never changes."""

    def __init__(self, root, seed):
        self.root, self.dice, self.serial = root, random.Random(seed), count()
        self.ids, self.sold, self.numbers, self.has_removed = {}, {}, {}, False
        for _ in range(3):
            self.add_track()

    def look(self):
        """What any command does first."""
        tracks = tuple(Track(track_id, title=title) for title, track_id in self.ids.items())
        state = survey(Pack(self.root, PackConfig(track=tracks)))
        write_picks(state.pack, state.picks)
        tracks = (replace(t, takes=tuple(sorted(map(with_loop, t.takes), key=rank))) for t in state.tracks)
        return replace(state, tracks=tuple(tracks))

    def folder(self, title=None):
        return self.root / "takes" / self.ids[title or self.dice.choice(list(self.ids))]

    def any_take(self):
        return self.dice.choice(sorted(self.root.glob("takes/*/*")))

    def new_name(self):
        return f"n{next(self.serial)}"

    def add_track(self):
        self.ids[title := self.new_name()] = self.new_name()
        self.folder(title).mkdir(parents=True)
        self.add_take(title)
        # With a removed track's take, a new track would rightly count as that one renamed.
        if not self.has_removed:
            shutil.copy(self.any_take(), self.folder(title) / "copy.wav")

    def add_take(self, title=None):
        (self.folder(title) / f"{self.new_name()}.wav").write_bytes(self.dice.randbytes(8))

    def copy_take(self):
        shutil.copy(self.any_take(), self.folder() / f"{self.new_name()}.wav")

    def rename_take(self):
        (take := self.any_take()).rename(take.with_stem(self.new_name()))

    def delete_take(self):
        if len(list((take := self.any_take()).parent.iterdir())) > 1:
            take.unlink()

    def rename_track(self):
        old = self.folder(title := self.dice.choice(list(self.ids)))
        self.ids[title] = self.new_name()
        old.rename(self.folder(title))

    def remove_track(self):
        if len(self.ids) > 2:
            shutil.rmtree(self.folder(title := self.dice.choice(list(self.ids))))
            del self.ids[title]
            self.has_removed = True

    def decide(self):
        track = self.dice.choice((state := self.look()).tracks)
        take, cut = self.dice.choice(track.takes), Cut(self.dice.randrange(3), 900)
        asked = [{}, {"cut": cut}, {"reject": True}, {"listened": True}, {"auto": True}, {"recut": True}]
        write_picks(state.pack, picks := decide(state, track, PickRequest(take, **self.dice.choice(asked))))
        if picks != state.picks and self.dice.random() < 0.3:
            write_picks(state.pack, undo(self.look(), track))
            assert self.look().picks == state.picks
        else:
            self.sold.pop(track.track.title, None)

    def undo(self):
        track = self.dice.choice((state := self.look()).tracks)
        with suppress(LoopkilnError):
            write_picks(state.pack, undo(state, track))
            self.sold.pop(track.track.title, None)

    def release(self):
        state = self.look()
        fresh, released = count(state.picks.last_number + 1), []
        for track in (track for track in state.tracks if track.pick):
            number, title = track.pin.number if track.pin else next(fresh), track.track.title
            assert self.numbers.setdefault(title, number) == number
            self.sold[title] = sha256, cut = audio_of(track)
            loop = SimpleNamespace(chosen_by="rule", voices_allowed=True, waived=(), listened=False)
            facts = {"take_sha256": sha256, "cut": cut, "audio": (sha256, cut), "cut_loop": loop, "files": ()}
            names = {"id": track.track.id, "number": number, "stem": f"{number:02}_a", "since": 1}
            released.append(SimpleNamespace(**facts, **names, main=SimpleNamespace(gain_db=0.0)))
        manifest = SimpleNamespace(tracks=released, version=state.picks.version + 1, own_limits={})
        record_release(state, manifest if released else None, {})
        assert len(set(self.numbers.values())) == len(self.numbers)

    def assert_buyers_keep_their_audio(self):
        for track in self.look().tracks:
            if sold := self.sold.get(track.track.title):
                is_there = any(take.sha256 == sold[0] for take in track.takes)
                assert audio_of(track) == (sold if is_there else None)


@pytest.mark.parametrize("seed", range(6))
def test_released_audio_changes_only_with_a_decision_about_its_own_track(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    owner = Owner(tmp_path, seed)
    steps = [owner.add_track, owner.remove_track, owner.rename_track, owner.add_take, owner.rename_take]
    steps += [
        owner.undo,
        *[owner.copy_take, owner.delete_take, owner.decide, owner.decide, owner.release] * 2,
    ]
    for _ in range(50):
        owner.dice.choice(steps)()
        owner.assert_buyers_keep_their_audio()
    assert owner.numbers
