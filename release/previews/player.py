"""The page that plays every loop on repeat. It holds all that it needs, and fetches nothing."""

import base64
import io
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from delivery.engines import web
from delivery.engines.score import template
from delivery.roles import CALM, ENDING
from release.artwork.cover import cover_picture, look_of
from release.artwork.lettering import SERIF
from release.facts import figure
from release.pages.disclosures import origins
from release.pages.documents import written_out
from release.pages.engine_files import score_track
from release.pages.figures import Figures
from release.pages.listing import tagline
from release.previews.layout import OVERRUN_S, Material, TrackSound, previewed_files

WAVE_BARS = 80


def write_player(path: Path, material: Material) -> None:
    """Writes the preview page, with its cover and sounds inside it."""
    manifest, cover = material.manifest, io.BytesIO()
    figures, look = Figures(manifest), look_of(manifest.about)
    cover_picture(manifest, material.own_cover).save(cover, "JPEG", quality=88, subsampling=0)
    previewed = [replace(track, files=tuple(previewed_files(track))) for track in manifest.tracks]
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
        score=web.described([score_track(track, track.stem) for track in previewed]),
        module=template(web.MODULE_NAME),
        has_calm=any(file.layer == CALM for file in manifest.files),
        terms_html=material.terms_html,
        ENDING=ENDING,
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _row(sound: TrackSound, material: Material) -> dict[str, object]:
    track, files = sound.track, previewed_files(sound.track)
    file = files[0]

    def shown(fact: str) -> str:
        return figure(f"{fact} track={track.number}", material.manifest)

    facts = [
        f"{shown('seconds')} s",
        track.pulse and f"{shown('bpm')} BPM",
        file.loop.start_frame and "with intro" if file.loop else "plays once",
        any(other.layer == CALM for other in files) and "calm layer",
    ]
    levels = [int(track.outline[bar * len(track.outline) // WAVE_BARS], 16) for bar in range(WAVE_BARS)]
    return {
        "track": track,
        "facts": " · ".join(map(str, filter(None, facts))),
        "loops": bool(file.loop),
        "has_ending": any(other.role == ENDING for other in files),
        "seconds": (file.loop.frames if file.loop else file.measured.frames) / file.measured.rate,
        "wave": "".join(f"M{bar}.5 {15 - level}v{2 * level + 6}" for bar, level in enumerate(levels)),
        "wave_bars": WAVE_BARS,
        "sounds": [(other, _base64(sound.mp3(other).read_bytes())) for other in files],
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
