"""Writes every text file of a release, by name. Each depends on the manifest alone."""

from audio.containers.label import one_line
from release.facts import filled_in
from release.manifest import Manifest, Text
from release.pages.convert import as_html, as_text
from release.pages.disclosures import origins
from release.pages.engine_files import engine_files
from release.pages.figures import Figures
from release.pages.itch import itch_form
from release.pages.listing import licence_terms, store_page, tagline
from release.pages.markup import heading, page, paragraph
from release.pages.measurements import measurements_page
from release.previews.layout import starts_s

README_NAME = "README.txt"
LISTING_NAME = "listing.md"
FORM_NAME = "itch.md"
GRANTS = {
    "CC0-1.0": "To the extent that the law allows, {owner} waives all copyright and related rights in the "
    "audio files of this pack, under the Creative Commons CC0 1.0 Universal Public Domain Dedication.",
    "CC-BY-4.0": "The audio files of this pack are licensed by {owner} under the Creative Commons "
    "Attribution 4.0 International Public License.",
}


def zip_documents(manifest: Manifest) -> dict[str, Text]:
    """Returns the texts of one zip's manifest. The seller's own licence file is not among them."""
    figures = Figures(manifest)
    documents = {
        README_NAME: as_text(page(heading(manifest.about.title, 1), store_page(figures))),
        "MEASUREMENTS.txt": as_text(measurements_page(figures)),
    }
    if manifest.about.license:
        documents[manifest.about.licence_name] = _licence_notice(manifest, manifest.about.license)
    documents |= engine_files(figures)
    return {name: figures.tied(text) for name, text in documents.items()}


def listing_documents(manifest: Manifest) -> dict[str, Text]:
    """Returns the texts that lie beside the zips."""
    figures = Figures(manifest)
    listing = store_page(figures)
    # itch.io shows the title itself, above the description.
    pages = {
        LISTING_NAME: f"{heading(manifest.about.title, 1)}\n\n{listing}",
        "listing.html": as_html(listing),
        FORM_NAME: itch_form(figures),
        "measurements.md": measurements_page(figures),
    }
    return {name: figures.tied(text) for name, text in pages.items()}


def reel_timestamps(manifest: Manifest) -> str:
    """Returns a description for the video, with a time for each track."""
    figures = Figures(manifest)
    times = [
        f"{f'{s // 3600}:{s // 60 % 60:02}' if s >= 3600 else s // 60}:{s % 60:02} {one_line(track.title)}"
        for track, s in zip(manifest.tracks, starts_s(manifest), strict=True)
    ]
    lines = [
        f"{one_line(manifest.about.title)}: {tagline(figures)}.",
        "Each loop is heard across its loop point, at a lower quality than in the pack.",
        *["", *times, ""],
        one_line(" ".join(origins(figures))),
    ]
    return written_out("\n".join(lines) + "\n", figures)


def written_out(text: str, figures: Figures) -> str:
    """Fills in a text's figures at once, for a preview, which the manifest knows only by its hash."""
    return filled_in(figures.tied(text), figures.manifest)


def _licence_notice(manifest: Manifest, licence_id: str) -> str:
    about = manifest.about
    return as_text(
        page(
            heading(about.title, 1),
            paragraph(GRANTS[licence_id].format(owner=about.author or "the publisher")),
            *licence_terms(manifest),
            paragraph(
                "That is a summary. The files come as they are, with no warranty. The binding terms are at",
                link=f"{about.terms.url}legalcode",
            ),
            paragraph(f"SPDX-License-Identifier: {licence_id}"),
        )
    )
