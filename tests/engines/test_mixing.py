"""What Godot, Chromium and Firefox mix from an export and from an unzipped release, against the files."""

import shutil
from functools import cache

import numpy as np
import pytest

from tests.conftest import running_chromium
from tests.engines.comparing import BAR_LINE_S, SAME, error, found, frames
from tests.engines.game_pack import read_track, unzipped_release
from tests.engines.players import (
    PROJECT,
    RATE,
    mixed_by_browser,
    mixed_by_godot,
    mixed_from_stream,
    run_godot,
)
from tests.packs import run

pytestmark = pytest.mark.engine

# Each source is made once, by one process.
CASES = [
    pytest.param((source, engine), id=f"{source}-{engine}", marks=pytest.mark.xdist_group(source))
    for source in ("export", "release")
    for engine in ("godot", "chromium", "firefox")
]
REPEATS = 20
FADE_OUT_S, CROSSFADE_S, DUCKED = 0.25, 2, 0.3


@cache
def make_project(source, game_pack):
    """A Godot project with the music in its folder `music`, and beside it a web `site` with the same."""
    root = game_pack.with_name(source)
    pack, game = shutil.copytree(game_pack, root / "pack"), root / "game"
    game.mkdir()
    (game / "project.godot").write_text(PROJECT)
    if source == "export":
        assert run("export", pack, game / "music", "--jobs", 1).exit_code == 0
        shutil.copytree(game / "music", root / "site" / "music")
        assert run("export", pack, root / "site" / "music", "--engine", "web").exit_code == 0
    else:
        shutil.copytree(unzipped_release(pack, game / "music", "--no-preview"), root / "site" / "music")
    before = {path.name for path in game.rglob("*")}
    run_godot(game, "--headless", "--import")
    assert {path.name for path in (game / "music").iterdir()} - before == {"music.gd.uid"}
    return game


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def project(case, game_pack):
    return make_project(case[0], game_pack)


@pytest.fixture(scope="module")
def tracks(project):
    found = {name: read_track(project / "music", name) for name in ("town", "battle", "cave", "win")}
    return found | {"calm": read_track(project / "music", "town", "calm")}


def scenes(tracks):
    """Each is its calls, of which the last stops the music."""
    town, battle = tracks["town"], tracks["battle"]
    second_round_s = town.intro_s + town.loop_s
    return {
        "repeats": [
            (0, "setIntensity", 0.5),
            (0, "play", "town"),
            (second_round_s + REPEATS * town.loop_s + 1, "stop"),
        ],
        "change": [
            (0, "play", "town"),
            (at := second_round_s + 0.4 * town.bar_s, "play", "battle"),
            (at + 4, "stop"),
        ],
        "change in the intro": [
            (0, "play", "town"),
            (at := town.intro_s - 1.6 * town.bar_s, "play", "battle"),
            (at + 4, "stop"),
        ],
        "called off": [
            (0, "play", "battle"),
            (1.1 * battle.bar_s, "play", "town"),
            (1.4 * battle.bar_s, "play", "battle"),
            (2.1 * battle.bar_s, "finish"),
            (2.4 * battle.bar_s, "play", "battle"),
            (7, "stop"),
        ],
        "no pulse": [(0, "play", "cave"), (2, "play", "battle"), (6, "stop")],
        "ending": [
            (0, "play", "town"),
            (1, "finish"),
            (second_round_s + len(town.ending) / RATE + 2, "stop"),
        ],
        "no ending": [(0, "play", "battle"), (1.4 * battle.bar_s, "finish"), (7, "stop")],
        "stinger": [(0, "play", "battle"), (1, "stinger", "win"), (7, "stop")],
        "intensity": [(0, "play", "town"), (1, "setIntensity", 0), (5, "stop")],
    }


@pytest.fixture(scope="module")
def mixed(request, case, project, tracks):
    """What was mixed in each scene, from its first sample to a second after the call to stop."""
    calls, spans, at = [], {}, 0
    for name, scene in scenes(tracks).items():
        calls += [(at + seconds, *call) for seconds, *call in scene]
        first = next(tracks[call[2]] for call in scene if call[1] == "play")
        spans[name], at = (at, calls[-1][0] + 1, first), calls[-1][0] + 1.5
        calls.append((at - 0.3, "setIntensity", 1))
    calls.append((at, "stop"))
    if case[1] == "godot":
        whole = mixed_by_godot(project, calls)
    elif case[1] == "firefox":
        whole = mixed_by_browser(request.getfixturevalue("firefox"), project.parent / "site", calls)
    else:
        with running_chromium() as browser:
            whole = mixed_by_browser(browser.new_page(), project.parent / "site", calls)
    return {
        name: whole[found(whole, first.played(1)[:RATE], start_s + 0.15) : frames(end_s)]
        for name, (start_s, end_s, first) in spans.items()
    }


def test_an_intro_plays_once_and_the_layers_repeat_to_the_frame(mixed, tracks):
    blend = (tracks["town"].played(REPEATS + 1) + tracks["calm"].played(REPEATS + 1)) / 2
    assert error(mixed["repeats"], blend) < SAME


@pytest.mark.parametrize("scene", ["change", "change in the intro"])
def test_a_change_comes_on_the_next_bar_line(mixed, tracks, scene):
    town, battle = tracks["town"], tracks["battle"].loop[: 2 * RATE]
    line_s = town.intro_s + (town.loop_s + town.bar_s if scene == "change" else -town.bar_s)
    start = found(mixed[scene], battle, line_s)
    assert start / RATE == pytest.approx(line_s, abs=BAR_LINE_S)
    assert error(mixed[scene], town.played(), to_s=line_s - BAR_LINE_S) < SAME
    assert error(mixed[scene][start:], battle, from_s=FADE_OUT_S + BAR_LINE_S) < SAME


def test_a_change_or_an_end_that_is_called_off_leaves_no_trace(mixed, tracks):
    assert error(mixed["called off"], tracks["battle"].played(), to_s=6.5) < SAME


def test_music_with_no_pulse_is_crossfaded_at_once(mixed, tracks):
    cave, battle, heard = tracks["cave"].loop, tracks["battle"].loop[: 3 * RATE], mixed["no pulse"]
    start = found(heard, battle, 2)
    rise = np.minimum(np.arange(len(battle)) / frames(CROSSFADE_S), 1)
    assert error(heard[start:], rise * battle + (1 - rise) * cave[start : start + len(battle)]) < 0.005


def test_the_ending_takes_the_place_of_the_next_repeat_with_no_click(mixed, tracks):
    town, heard = tracks["town"], mixed["ending"]
    wrap = len(town.played(1))
    start = found(heard, town.ending[:RATE], wrap / RATE)
    assert abs(start - wrap) < frames(BAR_LINE_S)
    assert error(heard[start:], np.pad(town.ending, (0, RATE)), from_s=0.02) < SAME
    joined, near = np.concatenate([town.played(1), town.ending]), slice(wrap - 1000, wrap + 1000)
    assert np.abs(np.diff(heard[near], 2)).max() < 1.2 * np.abs(np.diff(joined[near], 2)).max()


def test_a_track_with_no_ending_fades_out_from_its_next_bar(mixed, tracks):
    battle = tracks["battle"]
    fall = np.clip(1 - (np.arange(6 * RATE) / RATE - 2 * battle.bar_s) / CROSSFADE_S, 0, 1)
    assert error(mixed["no ending"], fall * battle.loop[: len(fall)]) < 0.005


def test_a_stinger_plays_over_ducked_music_which_then_comes_back(mixed, tracks):
    battle, win, heard = tracks["battle"].loop, tracks["win"].loop, mixed["stinger"]
    start = found(heard, win, 1)
    assert error(heard[start:], win + DUCKED * battle[start : start + len(win)], 0.5, 2) < 2 * SAME
    assert error(heard, battle, 5, 6.5) < SAME


def test_the_intensity_moves_to_the_calm_layer(mixed, tracks):
    town, calm = tracks["town"].played(), tracks["calm"].played()
    assert error(mixed["intensity"], town, to_s=0.7) < SAME
    assert error(mixed["intensity"], calm, 3, 4.5) < SAME < 0.02 < error(town, calm, 3, 4.5)


def test_stop_is_followed_by_silence(mixed):
    assert not any(heard[-RATE // 4 :].any() for heard in mixed.values())


@pytest.mark.xdist_group("export")
def test_godots_own_player_changes_clips_on_the_bar_and_ends(game_pack):
    """music.tres with no music.gd. Godot times a change from a position that it has read ahead."""
    project = make_project("export", game_pack)
    town, battle = (read_track(project / "music", name) for name in ("town", "battle"))
    last_s = 2 * battle.bar_s + len(town.played(1)) / RATE + 2
    switches = [(0, "battle"), (1.4 * battle.bar_s, "town"), (5, "town ending"), (last_s, "win")]
    heard = mixed_from_stream(project, "music/music.tres", switches)
    start = found(heard, town.played()[: 3 * RATE], 2 * battle.bar_s)
    assert start / RATE == pytest.approx(2 * battle.bar_s, abs=BAR_LINE_S)
    wrap_s = (start + len(town.played(1))) / RATE
    assert found(heard, town.ending[:RATE], wrap_s) / RATE == pytest.approx(wrap_s, abs=BAR_LINE_S)
