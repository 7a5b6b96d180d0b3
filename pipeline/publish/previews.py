"""Makes a version's previews on every core: first each track's sound, then the files that join them."""

import operator
from functools import partial
from pathlib import Path

from pipeline.publish.outcome import refuse_if_stopped
from pipeline.runtime.workers import Elsewhere, Workers
from release.manifest import Manifest
from release.pages.documents import reel_timestamps
from release.previews import layout
from release.previews.layout import Material, TrackSound

# The video takes longest, so it starts first.
WRITERS = {
    layout.VIDEO_NAME: "release.previews.reel:write_video",
    layout.REEL_NAME: "release.previews.reel:write_reel",
    layout.PLAYER_NAME: "release.previews.player:write_player",
}


def make_previews(
    manifest: Manifest, shop: Path, own_cover: bytes | None, workers: Workers, released: Path | None = None
) -> list[Path]:
    """Makes the previews from the files in `shop`, or in the zips of the `released` folder."""
    (folder := shop / "previews").mkdir()
    sounds = [
        TrackSound(
            track,
            released / manifest.zips[layout.previewed_file(track).format].name if released else shop,
            folder,
        )
        for track in manifest.tracks
    ]
    list(workers.map("Previews", Elsewhere("release.previews.sound:prepare"), sounds))
    refuse_if_stopped(workers)
    material = Material(manifest, sounds, own_cover)
    jobs = [partial(Elsewhere(writer), folder / name, material) for name, writer in WRITERS.items()]
    list(workers.map("Reel, video and player", operator.call, jobs))
    refuse_if_stopped(workers)
    (folder / layout.TIMESTAMPS_NAME).write_bytes(reel_timestamps(manifest).encode())
    return [folder / name for name in layout.PREVIEW_NAMES]
