"""Released files in other people's decoders, meters and players."""

import base64
import itertools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audio.clip import Clip
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from cutter.records import Cut
from delivery.formats import FORMATS
from delivery.settings import Delivery
from release.assembly.track import make_track
from release.versions import read_manifest
from tests.conftest import program
from tests.release.making import job_for

PLAY_IN_PYGAME = """
import os, sys, time, pygame
pygame.mixer.init(48000, -16, 2, 4096, allowedchanges=0)
pygame.mixer.music.load(sys.argv[1])
pygame.mixer.music.set_volume(1.0)
pygame.mixer.music.play(-1)
def heard():
    return len(open(os.environ["SDL_DISKAUDIOFILE"], "rb").read().lstrip(b"\\0"))
while heard() < int(sys.argv[2]):
    time.sleep(0.1)
pygame.mixer.quit()
"""
PLAY_IN_WEB_AUDIO = """
async ([files, loopStart, frames]) => {
  const context = new OfflineAudioContext(2, frames, 48000);
  let at = 0;
  for (const file of files) {
    const buffer = await context.decodeAudioData(Uint8Array.from(atob(file), c => c.charCodeAt(0)).buffer);
    const loop = file === files.at(-1);
    const source = new AudioBufferSourceNode(context, {buffer, loop, loopStart, loopEnd: buffer.duration});
    source.connect(context.destination);
    source.start(at);
    at += buffer.duration;
  }
  const left = (await context.startRendering()).getChannelData(0);
  const reader = new FileReader();
  await new Promise(done => { reader.onload = done; reader.readAsDataURL(new Blob([left])); });
  return reader.result.split(",")[1];
}
"""
LOVE_CONF = "function love.conf(t) t.window = false; t.modules.graphics = false end"
PLAY_IN_LOVE = """
function love.load()
  music = love.audio.newSource("loop.%s", "stream")
  music:setLooping(true)
  music:play()
  rounds, last = 0, 0
end
function love.update()
  love.timer.sleep(0.02)
  if music:tell() < last then rounds = rounds + 1 end
  last = music:tell()
  if rounds == 2 and last > 1 then love.event.quit() end
end
"""
QUEUE_IN_LOVE = """
local intro, loop = love.sound.newSoundData("intro.wav"), love.sound.newSoundData("loop.wav")
local music = love.audio.newQueueableSource(48000, loop:getBitDepth(), loop:getChannelCount(), 2)
music:queue(intro)
music:play()
local queued = 0
function love.update()
  love.timer.sleep(0.02)
  if music:getFreeBufferCount() > 0 then music:queue(loop); queued = queued + 1 end
  if queued == 4 then love.event.quit() end
end
"""
PLAY_IN_RENPY = """
label main_menu:
    return
label start:
    %s
    pause %f
    $ renpy.quit()
"""
OPENAL_TO_FILE = """
[general]
drivers = wave
frequency = 48000
channels = stereo
stereo-encoding = panpot
sample-type = float32
dither = false
output-limiter = false
[wave]
file = %s
"""


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    """Resampled, and no multiple of any block size. It is short because some players run in real time."""
    folder = tmp_path_factory.mktemp("short")
    loop = synthesise_loop(Piece("chiptune", 173), 4, 44_100)
    take = Clip(np.concatenate([loop.samples[:, -50_001:], loop.samples], axis=1), loop.rate)
    job = job_for("town", folder, loop=take, bpm=173)
    delivery = Delivery(intro=True, split=True, formats=tuple(FORMATS))
    made = make_track(
        folder, replace(job, track=replace(job.track, cut=Cut(50_001, take.frames), delivery=delivery))
    )
    return {(file.role, file.format): (folder / file.name, file.loop) for file in made.files}


def played(path, loop, rounds):
    samples = soundfile.read(path)[0]
    return np.concatenate([samples[: loop.start_frame], *[samples[loop.start_frame :]] * rounds])


def assert_heard(heard, wanted, tolerance=1e-4):
    start = np.argmax(np.abs(heard[:, 0]) > 0.05) - np.argmax(np.abs(wanted[:, 0]) > 0.05)
    assert np.abs(heard[start : start + len(wanted)] - wanted).max() < tolerance


@pytest.mark.parametrize("role", ["loop", "with_intro"])
@pytest.mark.parametrize("kind", FORMATS)
def test_pygame_plays_three_rounds_with_no_gap_or_added_sample(track, kind, role, tmp_path):
    (path, loop), raw = track[role, kind], tmp_path / "heard.raw"
    wanted = played(path, loop, 3)
    driver = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(raw), "SDL_DISKAUDIODELAY": "5"}
    command = [sys.executable, "-c", PLAY_IN_PYGAME, path, str(4 * (len(wanted) + 4096))]
    subprocess.run(command, env=os.environ | driver, check=True, timeout=120, capture_output=True)
    assert_heard(np.fromfile(raw, "<i2").reshape(-1, 2) / 32768, wanted)


def test_web_audio_plays_three_rounds_with_no_gap_or_added_sample(track, browser):
    page = browser.new_page()
    for kind, roles in itertools.product(FORMATS, (["loop"], ["with_intro"], ["intro", "split_loop"])):
        *before, (path, loop) = parts = [track[role, kind] for role in roles]
        wanted = np.concatenate([*(soundfile.read(file)[0] for file, _ in before), played(path, loop, 3)])
        files = [base64.b64encode(file.read_bytes()).decode() for file, _ in parts]
        rendered = page.evaluate(PLAY_IN_WEB_AUDIO, [files, loop.start_frame / 48_000, len(wanted)])
        assert np.abs(np.frombuffer(base64.b64decode(rendered), "<f4") - wanted[:, 0]).max() < 1e-4, (
            kind,
            roles,
        )


def heard_in_love(folder, script, files):
    love, heard = program("love"), folder / "heard.wav"
    for name, path in files.items():
        shutil.copy(path, folder / name)
    texts = {"conf.lua": LOVE_CONF, "main.lua": script, "openal.conf": OPENAL_TO_FILE % heard}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    driver = {"SDL_VIDEODRIVER": "dummy", "ALSOFT_CONF": str(folder / "openal.conf")}
    subprocess.run([love, folder], env=os.environ | driver, check=True, timeout=120, capture_output=True)
    return soundfile.read(heard)[0]


@pytest.mark.parametrize("kind", ["wav", "ogg"])
def test_love_plays_the_plain_loop_round_with_no_gap_or_added_sample(track, kind, tmp_path):
    path, loop = track["loop", kind]
    heard = heard_in_love(tmp_path, PLAY_IN_LOVE % kind, {f"loop.{kind}": path})
    assert_heard(heard, played(path, loop, 3)[: 2 * loop.frames + 10_000])


def test_love_queues_the_split_parts_into_the_file_with_an_intro(track, tmp_path):
    files = {"intro.wav": track["intro", "wav"][0], "loop.wav": track["split_loop", "wav"][0]}
    assert_heard(
        heard_in_love(tmp_path, QUEUE_IN_LOVE, files), played(*track["with_intro", "wav"], 2)[:-10_000]
    )


@pytest.mark.engine
def test_renpy_plays_the_line_in_the_manual(track, tmp_path):
    (path, loop), raw, game = track["with_intro", "ogg"], tmp_path / "heard.raw", tmp_path / "game"
    manual = (Path(__file__).parents[2] / "docs" / "engines.md").read_text(encoding="utf-8")
    line, example_s, name = re.search(r'play music "<loop ([\d.]+)>(.+)"', manual).group(0, 1, 2)
    game.mkdir()
    shutil.copy(path, game / name)
    wanted = played(path, loop, 3)[: loop.end_frame + loop.frames + 20_000]
    line = line.replace(example_s, f"{loop.start_frame / 48_000:.6f}")
    (game / "script.rpy").write_text(PLAY_IN_RENPY % (line, len(wanted) / 48_000 + 3), encoding="utf-8")
    driver = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(raw), "HOME": str(tmp_path)}
    command = [program("xvfb-run"), "--auto-servernum", program("renpy"), tmp_path]
    subprocess.run(command, env=os.environ | driver | {"RENPY_RENDERER": "sw"}, check=True, timeout=120)
    # It plays music 3 dB down.
    assert_heard(np.fromfile(raw, "<f4").reshape(-1, 2) * 2**0.5, wanted)


@pytest.mark.parametrize("kind", ["wav", "ogg"])
def test_ffmpeg_agrees_with_the_manifest(unpacked, kind, ffmpeg):
    tracks = read_manifest(unpacked[kind]).tracks
    assert len(tracks) == 3
    for track in tracks:
        path = unpacked[kind] / track.file(kind).name
        command = [ffmpeg, "-nostats", "-i", path, "-af", "ebur128=peak=true", "-f", "null", "-"]
        summary = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
        lufs, peak = (float(re.findall(rf"{name}: +(\S+)", summary)[-1]) for name in ("I", "Peak"))
        assert lufs == pytest.approx(track.main.measured.lufs, abs=0.2)
        assert peak == pytest.approx(track.main.measured.true_peak_dbtp, abs=0.3)
        assert soundfile.info(path).frames == track.main.measured.frames
