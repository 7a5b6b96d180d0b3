"""The demo's pack: synthesised takes with a generator's faults. The real pipeline does the rest."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile

from audio.synth.render import Faults, synthesise_take
from audio.synth.score import Piece, StyleName
from calibration.controls import mix_voice, speech_clip
from delivery.roles import STINGER
from pipeline.pack.create import write_config
from pipeline.pack.folder import CONFIG_NAME, Pack
from pipeline.pack.settings.config import Track
from pipeline.pack.take_tags import SYNTHESISED_COMMENT
from pipeline.runtime.workers import Workers
from release.about import About
from support.errors import LoopkilnError
from support.files import write_atomically

FIRST_LINE = "# Made by `loopkiln demo`.\n"
TAKE_SECONDS = 60
STINGER_SECONDS = 5
VOICE_AT_S = (16, 30, 44)
ABOUT = About(
    title="Kiln Sampler",
    description="A handful of small tunes for trying loopkiln out.",
    tags=("music", "loops", "chiptune"),
    license="CC0-1.0",
)


@dataclass(frozen=True)
class DemoTrack:
    """One of the demo's tracks, and how the synthesiser is to play it."""

    track: Track
    style: StyleName
    tonic: int


TRACKS = (
    DemoTrack(Track("menu", "Lantern Waltz", bpm=108, key="F major", metre="3/4"), "piano", 5),
    DemoTrack(Track("town", "Market Morning", bpm=104, key="G major", metre="4/4"), "folk", 7),
    DemoTrack(
        Track(
            "battle",
            "Crossed Blades",
            bpm=144,
            key="E minor",
            metre="4/4",
            intro=True,
            ending=True,
            calm=True,
        ),
        "battle",
        4,
    ),
    DemoTrack(Track("arcade", "Extra Life", bpm=132, key="C major", metre="4/4"), "chiptune", 0),
    DemoTrack(Track("cave", "Still Water", key="D minor"), "ambient", 2),
    DemoTrack(Track("victory", "Victory", bpm=132, key="C major", kind=STINGER), "chiptune", 0),
)
# For each take of a track: its tempo over the prompted one, and its other faults.
TAKES = (
    (1.021, Faults(lead_in_s=0.4, intro_s=5, fade_s=6)),
    (0.987, Faults(lead_in_s=0.9, intro_s=3, fade_s=4, drift=0.006)),
)
TAKE_WITH_A_VOICE = ("town", 0)


def open_demo_pack(root: Path) -> Pack:
    """Makes the pack, or takes up an earlier demo's. Any other folder with files in it is refused."""
    config = root / CONFIG_NAME
    if not root.exists() or not any(root.iterdir()):
        write_config(root, ABOUT, [demo.track for demo in TRACKS], FIRST_LINE)
    elif not (config.is_file() and FIRST_LINE.strip().encode() in config.read_bytes()):
        raise LoopkilnError(f"{root} holds other files: name a new folder for the demo")
    return Pack.open(root)


def write_takes(pack: Pack, workers: Workers) -> None:
    """Synthesises the takes that the demo's pack still lacks."""
    wanted = [
        (demo, index, pack.takes_of(demo.track.id) / f"take_{index + 1}.flac")
        for demo in TRACKS
        for index in range(len(TAKES))
    ]
    list(workers.map("Synthesising takes", _write_take, [job for job in wanted if not job[2].exists()]))


def _write_take(job: tuple[DemoTrack, int, Path]) -> None:
    demo, index, path = job
    track, (tempo, faults) = demo.track, TAKES[index]
    minor = "minor" in (track.key or "")
    piece = Piece(
        demo.style, (track.bpm or 60) * tempo, track.hints.beats_per_bar or 4, demo.tonic, minor, index
    )
    if track.is_stinger:
        clip = synthesise_take(piece, STINGER_SECONDS, replace(faults, intro_s=0, fade_s=1.5)).clip
    else:
        clip = synthesise_take(piece, TAKE_SECONDS, faults).clip
    if (track.id, index) == TAKE_WITH_A_VOICE:
        for at_s in VOICE_AT_S:
            clip = mix_voice(clip, speech_clip(), at_s)
    flac = io.BytesIO()
    with soundfile.SoundFile(flac, "w", clip.rate, clip.channels, "PCM_16", format="FLAC") as file:
        file.comment = SYNTHESISED_COMMENT
        file.write(clip.with_gain(-6).samples.T)
    write_atomically(path, flac.getvalue())
