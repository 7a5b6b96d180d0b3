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
from release.previews.layout import chapters


def zip_documents(manifest: Manifest) -> dict[str, Text]:
    """Returns the texts of one zip's manifest. The seller's own licence file is not among them."""
    figures = Figures(manifest)
    documents = {
        "README.txt": as_text(page(heading(manifest.about.title, 1), store_page(figures))),
        "MEASUREMENTS.txt": as_text(measurements_page(figures)),
    }
    if manifest.about.license:
        documents[manifest.about.licence_name] = _licence_notice(manifest)
    documents |= engine_files(figures)
    return {name: figures.tied(text) for name, text in documents.items()}


def listing_documents(manifest: Manifest) -> dict[str, Text]:
    """Returns the texts that lie beside the zips."""
    figures = Figures(manifest)
    listing = store_page(figures)
    # itch.io shows the title itself, above the description.
    pages = {
        "listing.md": f"{heading(manifest.about.title, 1)}\n\n{listing}",
        "listing.html": as_html(listing),
        "itch.md": itch_form(figures),
        "measurements.md": measurements_page(figures),
    }
    return {name: figures.tied(text) for name, text in pages.items()}


def reel_timestamps(manifest: Manifest) -> str:
    """Returns a description for the video, with its chapters."""
    figures = Figures(manifest)
    times = [
        f"{f'{s // 3600}:{s // 60 % 60:02}' if s >= 3600 else s // 60}:{s % 60:02} {one_line(title)}"
        for s, title in chapters(manifest.tracks).items()
    ]
    lines = [
        f"{one_line(manifest.about.title)}: {tagline(figures)}.",
        "Each loop is played across its loop point.",
        *["", *times, ""],
        f"Licence: {manifest.about.terms.name}.",
        one_line(" ".join(origins(figures))),
    ]
    return written_out("\n".join(lines) + "\n", figures)


def written_out(text: str, figures: Figures) -> str:
    """Fills in a text's figures at once, for a preview, which the manifest knows only by its hash."""
    return filled_in(figures.tied(text), figures.manifest)


def _licence_notice(manifest: Manifest) -> str:
    about, licence = manifest.about, manifest.about.terms
    blocks = [
        heading(about.title, 1),
        paragraph(licence.grant.format(owner=about.author or "the publisher")),
        licence_terms(manifest),
    ]
    if licence.url:
        summary = "That is a summary. The files come as they are, with no warranty. The binding terms are at"
        blocks += [
            paragraph(summary, link=f"{licence.url}legalcode"),
            paragraph(f"SPDX-License-Identifier: {about.license}"),
        ]
    return as_text(page(*blocks))
