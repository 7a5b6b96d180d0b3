"""Finds a pack's released versions on disk, and reads their manifests in every format."""

from pathlib import Path
from typing import Any

import msgspec

from release.about import About
from release.manifest import FORMAT, MANIFEST_NAME, Manifest
from support.stored import decode_stored


def version_folders(releases: Path) -> dict[int, Path]:
    """Returns the folders `v1`, `v2` and so on by number, oldest first."""
    found = (path for path in releases.glob("v[1-9]*") if path.name[1:].isdecimal())
    return dict(sorted((int(path.name[1:]), path) for path in found))


def released_manifest(folder: Path) -> Manifest | None:
    """Returns a version's own manifest, or None if it is lost or a zip's was unpacked over it."""
    manifest = read_manifest(folder) if (folder / MANIFEST_NAME).exists() else None
    return manifest if manifest and manifest.zips else None


def history(releases: Path) -> dict[Path, Manifest]:
    """Returns each version's manifest by its folder, newest first."""
    folders = reversed(version_folders(releases).values())
    return {folder: manifest for folder in folders if (manifest := released_manifest(folder))}


def read_manifest(folder: Path) -> Manifest:
    """Reads the manifest in a folder."""
    return decode_manifest((folder / MANIFEST_NAME).read_bytes(), folder / MANIFEST_NAME)


def decode_manifest(data: bytes, where: object) -> Manifest:
    """Reads a manifest of any format. `where` names it in an error."""
    return decode_stored(data, where, {1: _from_format_1, 2: _as_it_is, FORMAT: _as_it_is})


def _as_it_is(fields: dict[str, Any]) -> Manifest:
    """Format 3 only adds fields to format 2."""
    return msgspec.convert(fields, Manifest)


def _from_format_1(old: dict[str, Any]) -> Manifest:
    try:
        said, in_zip = old["about"], not old["zips"]
        own = {"license_file": said["own_licence"], "cover": said["own_cover"]}
        names = {field: file["name"] for field, file in own.items() if file}
        about = msgspec.convert(said | names | {"license": said["licence"]}, About)
        sidecars = [f"{track['stem']}.ogg.import" for track in old["tracks"] if "ogg" in track["files"]]
        zip_texts = ["README.txt", *["LICENSE.txt"] * bool(about.license), *sidecars]
        new = {
            "about": msgspec.to_builtins(about),
            "own_files": list(filter(None, own.values())),
            "own_limits": {name: old["limits"][name] for name in old["selection"]["own_limits"]},
            "extras": list(filter(None, [own["license_file"] if in_zip else old["cover"]])),
            "texts": dict.fromkeys(zip_texts if in_zip else ["listing.md", "listing.html", "itch.md"]),
            "tracks": [_track_from_format_1(track, about, old["version"]) for track in old["tracks"]],
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it does not have the fields of format 1: {error}") from error
    return msgspec.convert(old | new, Manifest)


def _track_from_format_1(old: dict[str, Any], about: About, version: int) -> dict[str, Any]:
    files = [
        file | {"format": name, "role": "loop", "analysis": 1, "loop": _whole(file["measured"]["frames"])}
        for name, file in sorted(old["files"].items(), reverse=True)
    ]
    tags = msgspec.to_builtins(about.tags_for(old["title"]))
    source = {"take_sha256": old["source"]["take_sha256"], "cut": old["source"]}
    return old | source | {"since": version, "tags": tags, "files": files}


def _whole(frames: int) -> dict[str, int]:
    return {"start_frame": 0, "end_frame": frames}
