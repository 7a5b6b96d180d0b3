"""Makes a version's previews on every core: first each track's sound, then the files that join them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pipeline.runtime.workers import Workers
from release.manifest import Manifest
from release.pages.documents import reel_timestamps
from release.previews import layout
from release.previews.layout import Material, TrackSound


def make_previews(
    manifest: Manifest, shop: Path, own_cover: bytes | None, workers: Workers, released: Path | None = None
) -> list[Path]:
    """From the files in `shop`, or in the zips of the `released` folder. None are made after a stop."""
    (folder := shop / "previews").mkdir()
    sounds = [
        TrackSound(
            track,
            released / manifest.zips[layout.previewed_file(track).format].name if released else shop,
            folder,
        )
        for track in manifest.tracks
    ]
    list(workers.map("Previews", _prepare, sounds))
    if workers.stop.reason:
        return []
    write = partial(_write, Material(manifest, sounds, own_cover))
    # The video takes longest, so it starts first.
    paths = [folder / name for name in (layout.VIDEO_NAME, layout.REEL_NAME, layout.PLAYER_NAME)]
    list(workers.map("Reel, video and player", write, paths))
    (timestamps := folder / layout.TIMESTAMPS_NAME).write_bytes(reel_timestamps(manifest).encode())
    return [] if workers.stop.reason else [*paths, timestamps]


def _prepare(sound: TrackSound) -> None:
    """The encoders are imported only where they run."""
    from release.previews.sound import prepare

    prepare(sound)


def _write(material: Material, path: Path) -> None:
    from release.previews.player import write_player
    from release.previews.reel import write_reel, write_video

    writers: dict[str, Callable[[Path, Material], None]] = {
        layout.VIDEO_NAME: write_video,
        layout.REEL_NAME: write_reel,
        layout.PLAYER_NAME: write_player,
    }
    writers[path.name](path, material)
