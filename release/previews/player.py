"""The page that plays every loop on repeat. It holds all that it needs, and fetches nothing."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from release.artwork.cover import cover_picture, look_of
from release.artwork.lettering import SERIF
from release.facts import figure
from release.pages.documents import written_out
from release.pages.figures import Figures
from release.pages.listing import origins, tagline
from release.previews.layout import OVERRUN_S, Material, TrackSound, previewed_file

WAVE_BARS = 80


def write_player(path: Path, material: Material) -> None:
    """Writes the preview page, with its cover and sounds inside it."""
    manifest, cover = material.manifest, io.BytesIO()
    figures, look = Figures(manifest), look_of(manifest.about)
    cover_picture(manifest, material.own_cover).save(cover, "JPEG", quality=88, subsampling=0)
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("player.html.jinja").generate(
        about=manifest.about,
        tagline=written_out(tagline(figures), figures),
        origins=written_out(" ".join(origins(figures)), figures),
        cover=_base64(cover.getvalue()),
        colours={name: "#{:02x}{:02x}{:02x}".format(*colour) for name, colour in look.colours.items()},
        has_serifs=look.theme.face == SERIF,
        rows=(_row(sound, material) for sound in material.sounds),
        overrun_s=OVERRUN_S,
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _row(sound: TrackSound, material: Material) -> dict[str, object]:
    track, file = sound.track, previewed_file(sound.track)

    def shown(fact: str) -> str:
        return figure(f"{fact} track={track.number}", material.manifest)

    intro_s = file.loop.start_frame / file.measured.rate if file.loop else 0
    facts = [f"{shown('seconds')} s", track.pulse and f"{shown('bpm')} BPM", intro_s and "with intro"]
    levels = [int(track.outline[bar * len(track.outline) // WAVE_BARS], 16) for bar in range(WAVE_BARS)]
    return {
        "track": track,
        "facts": " · ".join(map(str, filter(None, [*facts, not file.loop and "plays once"]))),
        "loops": bool(file.loop),
        "intro_s": intro_s,
        "seconds": (file.loop.frames if file.loop else file.measured.frames) / file.measured.rate,
        "wave": "".join(f"M{bar}.5 {15 - level}v{2 * level + 6}" for bar, level in enumerate(levels)),
        "wave_bars": WAVE_BARS,
        "mp3": _base64(sound.whole.read_bytes()),
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
