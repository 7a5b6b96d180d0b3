"""itch.md: what the seller types into itch.io's form, and what to upload."""

from release.manifest import Manifest
from release.names import slug
from release.pages.figures import Figures
from release.pages.listing import tagline
from release.pages.markup import heading, page, paragraph, points, table, verbatim
from release.previews import layout
from support.english import quoted

MOST_TAGS = 10
USUAL_TAGS = ("music", "soundtrack", "loops")


def itch_form(figures: Figures) -> str:
    """Returns the page as Markdown."""
    manifest, about = figures.manifest, figures.manifest.about
    tags = about.tags or USUAL_TAGS
    surplus = f" (no room for {', '.join(tags[MOST_TAGS:])})" if len(tags) > MOST_TAGS else ""
    form = [
        ("Field", "Value"),
        ("Title", about.title),
        ("Short description", tagline(figures)),
        ("Classification", "Game assets"),
        ("Kind of project", "Downloadable"),
        ("Description", "Switch the editor to HTML, and paste listing.html"),
        ("Cover image", about.cover or "cover.png"),
        ("Tags", ", ".join(tags[:MOST_TAGS]) + surplus),
        ("Asset licence", about.terms.name),
        ("AI disclosure: sound", _ai_disclosure(manifest)),
        ("AI disclosure: graphics", "Yours to answer for your cover" if about.cover else "No"),
    ]
    project = about.itch_project or f"YOUR_NAME/{slug(about.title, 'loops').replace('_', '-')}"
    pushes = [
        f"butler push {file.name} {project}:{kind} --userversion {figures('version')}\n"
        for kind, file in manifest.zips.items()
    ]
    sizes = [
        (file.name, f"{figures('zip_megabytes', format=name, digits=1)} MB")
        for name, file in manifest.zips.items()
    ]
    return page(
        heading("Publishing on itch.io", 1),
        paragraph(
            "This file is for you, not for buyers. So is the manifest.json beside it, which holds any "
            "prompts and seeds. loopkiln has uploaded nothing."
        ),
        heading("Make the page"),
        table(form),
        *_origin_question(manifest),
        paragraph(
            "itch.io requires the AI disclosure on asset pages. It may also drop a page from browse and "
            "search if it is mostly generated, with little human work, so do not count on being found there."
        ),
        heading("Give buyers something to hear"),
        *_previews(manifest),
        heading("Upload the zips"),
        points(sizes),
        paragraph("Add them on the page, or run this in their folder:"),
        verbatim("".join(pushes)),
    )


def _ai_disclosure(manifest: Manifest) -> str:
    origins = [track.origin for track in manifest.tracks]
    if any(origin.is_ai for origin in origins):
        return "Yes: it holds music made with generative AI"
    if not all(origin.is_known for origin in origins):
        return "Yours to answer: was any of this music made with generative AI?"
    if any(origin.declared for origin in origins):
        return "No: by your own statement"
    return "No: the music was synthesised with no AI model"


def _origin_question(manifest: Manifest) -> list[str]:
    if not (titles := [track.title for track in manifest.tracks if not track.origin.is_known]):
        return []
    subject = "this music" if len(titles) == len(manifest.tracks) else quoted(titles)
    return [
        paragraph(
            f"How did you make {subject}? The files do not say, and many generators leave no mark. To put "
            'your answer on the page, write origin = "model: NAME" or origin = "own work" in pack.toml, for '
            "the pack or a track, and release again."
        )
    ]


def _previews(manifest: Manifest) -> list[str]:
    uses = {
        layout.VIDEO_NAME: "goes on a video site. Give its link as the page's video.",
        layout.TIMESTAMPS_NAME: "has the timestamps, for that video's description.",
        layout.REEL_NAME: "is the same reel, as sound alone.",
        layout.PLAYER_NAME: "plays every loop on repeat, and needs no other file. Put it on your site, or "
        "set the kind of project to HTML and upload it to be played in the browser.",
    }
    if not (made := [(name, use) for name, use in uses.items() if name in {f.name for f in manifest.extras}]):
        return [paragraph("This version has no previews. The command loopkiln listing makes them.")]
    return [
        points(made),
        paragraph(
            f"Anyone can save what a page plays, so the previews are at a lower quality than the pack: "
            f"at most {layout.REEL_KBPS} kbit/s for the reel's excerpts, and {layout.PLAYER_KBPS} kbit/s for "
            "the whole loops in the page, both with the highest treble cut off."
        ),
    ]
