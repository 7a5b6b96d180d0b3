"""Makes a version's previews on every core: first the pieces that any track lacks, then the joined files."""

import operator
from functools import partial
from pathlib import Path

from pipeline.publish.outcome import refuse_if_stopped
from pipeline.runtime.workers import Elsewhere, Workers
from release.manifest import Manifest
from release.pages.convert import as_html
from release.pages.documents import reel_timestamps
from release.pages.listing import licence_terms
from release.previews import layout
from release.previews.layout import Material, TrackSound

PIECES_NAME = ".previews"
WRITERS = {
    layout.SQUARE_NAME: "release.previews.square:write_square_cover",
    layout.PLAYER_NAME: "release.previews.player:write_player",
    layout.VIDEO_NAME: "release.previews.reel:write_video",
    layout.REEL_NAME: "release.previews.reel:write_reel",
}


def make_previews(
    manifest: Manifest, source: Path, shop: Path, cache: Path, own_cover: bytes | None, workers: Workers
) -> list[Path]:
    """Writes the previews into `shop`, from the audio in `source` or its zips. Pieces are kept in `cache`."""
    zipped = manifest.zips[manifest.tracks[0].main.format].name if manifest.zips else ""
    sounds = [
        TrackSound(t, source / zipped, cache / PIECES_NAME, manifest.about, own_cover)
        for t in manifest.tracks
    ]
    due = [sound for sound in sounds if not all(piece.exists() for piece in sound.pieces)]
    list(workers.map("Previews", Elsewhere("release.previews.pieces:make_pieces"), due))
    refuse_if_stopped(workers)
    material = Material(manifest, sounds, own_cover, as_html(licence_terms(manifest)))
    jobs = [partial(Elsewhere(writer), shop / name, material) for name, writer in WRITERS.items()]
    list(workers.map("Reel, video and player", operator.call, jobs))
    refuse_if_stopped(workers)
    for unused in {*(cache / PIECES_NAME).iterdir()}.difference(*(sound.pieces for sound in sounds)):
        unused.unlink()
    (shop / layout.TIMESTAMPS_NAME).write_bytes(reel_timestamps(manifest).encode())
    return [shop / name for name in layout.PREVIEW_NAMES]
