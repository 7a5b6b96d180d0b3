"""A score of WAVs with stems, and with more tracks than Godot has clips. Its sounds are seeded noise."""

import numpy as np
import pytest
import soundfile

from audio.records import Pulse, Span
from delivery.engines import engines
from delivery.engines.score import ScoreFile, ScoreTrack
from delivery.roles import LOOP, MIX, WITH_INTRO, suffix_of
from tests.engines.comparing import BAR_LINE_S, SAME, error, found
from tests.engines.players import PROJECT, RATE, mixed_by_browser, mixed_by_godot, run_godot

pytestmark = pytest.mark.engine

TRACKS, FRAMES, INTRO_FRAMES = 65, 40_001, 9_001
BARS = Pulse(288, 4, 4)
SOUNDS = dict(
    zip(("first", "drums", "rest"), np.random.default_rng(0).uniform(-0.3, 0.3, (3, 49_002)), strict=True)
)
SOUNDS[MIX] = SOUNDS["drums"] + SOUNDS["rest"]
# The last track's first frame, with the first track's bars before it.
CHANGE_S = 5 * FRAMES / RATE
CALLS = [
    (0, "play", "t0"),
    (CHANGE_S - 0.5, "play", "last"),
    (CHANGE_S + 4, "setStem", "drums", 0.25),
    (13, "stop"),
]


def played(layer):
    return np.concatenate([SOUNDS[layer], *[SOUNDS[layer][INTRO_FRAMES:]] * 10])


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large") / "game" / "music"
    folder.mkdir(parents=True)

    def file(track, role, layer, samples):
        name, loop = f"{track}{suffix_of(role, layer)}.wav", Span(len(samples) - FRAMES, len(samples))
        soundfile.write(folder / name, samples, RATE)
        return ScoreFile(name, role, layer, len(samples), RATE, loop)

    first = file("first", LOOP, MIX, SOUNDS["first"][:FRAMES])
    layers = tuple(file("last", WITH_INTRO, layer, SOUNDS[layer]) for layer in (MIX, "drums", "rest"))
    score = [ScoreTrack(f"t{number}", "", (first,), bars=BARS) for number in range(TRACKS - 1)]
    for engine in ("godot", "web"):
        for name, text in engines()[engine].set_up([*score, ScoreTrack("last", "", layers)]).items():
            (folder / name).write_text(text, encoding="utf-8")
    (folder.parent / "project.godot").write_text(PROJECT)
    return folder.parent


@pytest.mark.parametrize("engine", ["godot", "firefox"])
def test_wavs_repeat_to_the_frame_and_stems_are_mixed(game, engine, request):
    if engine == "godot":
        run_godot(game, "--headless", "--import")
        heard = mixed_by_godot(game, CALLS)
    else:
        heard = mixed_by_browser(request.getfixturevalue("firefox"), game, CALLS)
    first = np.tile(SOUNDS["first"][:FRAMES], 4)
    heard = heard[found(heard, first[:FRAMES], 0.1) :]
    assert error(heard, first) < SAME
    start = found(heard, SOUNDS[MIX], CHANGE_S)
    assert start / RATE == pytest.approx(CHANGE_S, abs=BAR_LINE_S)
    assert error(heard[start:], played(MIX), 0.3, 3.5) < SAME
    assert error(heard[start:], played("rest") + 0.25 * played("drums"), 6, 8) < SAME
