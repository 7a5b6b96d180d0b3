"""Small releases of synthesised loops, made with no pack."""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path

import soundfile

from audio.records import Hints
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from checks.table import Limits
from checks.verdict import Check
from cutter.records import Cut
from release.about import About
from release.assembly.track import make_track
from release.assembly.track_job import TrackJob
from release.assembly.version import assemble, workshop
from release.facts import filled_in
from release.manifest import CutLoop, Manifest, PlannedTrack, Selection
from release.origin import Origin
from release.versions import decode_manifest
from support.files import sha256_of, write_atomically
from support.stored import encode_stored

FORMAT_1 = Path(__file__).parent / "format_1"
ABOUT = About("Lantern Roads", "Ash & Ember", "Warm music for small towns.", ("folk", "rpg"), "CC-BY-4.0")
PIECES = {
    "town": (Piece("folk", 120, 4, 0), 8),
    "battle": (Piece("chiptune", 150, 4, 9, minor=True), 8),
    "cave": (Piece("ambient", 80, 4, 2, minor=True), 4),
}


@cache
def loop_of(name, rate=48_000):
    return synthesise_loop(*PIECES[name], rate)


def job_for(name, folder, number=1, loop=None, bpm=None, **changes):
    """The take, which is the whole loop, goes in `folder`."""
    piece, loop, take, wav = PIECES[name][0], loop or loop_of(name), folder / f"{name}.wav", io.BytesIO()
    soundfile.write(wav, loop.samples.T, loop.rate, "DOUBLE", format="W64")
    write_atomically(take, wav.getvalue(), durable=False)
    track = PlannedTrack(
        id=name,
        title=name.title(),
        take_sha256=sha256_of(take),
        cut=Cut(0, loop.frames),
        since=1,
        origin=Origin("synthesised"),
        cut_loop=CutLoop("1" * 64, {"voice": Check("pass", 0.1, 0.5)}),
        hints=Hints(bpm or piece.bpm, piece.beats_per_bar),
    )
    return replace(TrackJob(track, take, number, ABOUT.tags_for(track.title), Limits()), **changes)


def make_release(releases):
    with workshop(releases) as shop:
        keys = {"town": "C major", "battle": "Eb major"}
        jobs = [job_for(n, shop / "takes", i, expected_key=keys.get(n)) for i, n in enumerate(PIECES, 1)]
        tracks = [make_track(shop, job) for job in jobs]
        assert not [track for track in tracks if isinstance(track, str)]
        manifest = Manifest(
            about=ABOUT,
            selection=Selection(9, 5, 0, "The best wrap wins."),
            cut_loop_voice_statement="Synthetic speech was caught.",
            tracks=tuple(tracks),
        )
        assemble(decode_manifest(encode_stored(manifest), "new"), shop, {})
    return releases / "v1"


def texts_of(documents, manifest):
    return {name: filled_in(text, manifest) for name, text in documents(manifest).items()}
