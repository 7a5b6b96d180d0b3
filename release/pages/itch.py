"""The wording of itch.md: what the seller pastes into itch.io's form, and what to upload."""

from release.generators import GENERATORS, generator_named_in
from release.manifest import Manifest
from release.names import slug
from release.pages.figures import Figures
from release.pages.listing import tagline
from release.pages.markup import heading, page, paragraph, points, table, verbatim
from release.previews import layout
from support.english import quoted

MOST_TAGS = 10
USUAL_TAGS = ("music", "soundtrack", "loops")
DRAFT = "This is a draft. When it is right, run loopkiln release without --draft, and publish that version."
HOW_TO_LINK = (
    "Once the video or the player is online, put its address in pack.toml as the pack's listen_url, and "
    "release again. The listing then opens with that link. That makes no new version."
)
PREVIEW_USES = {
    layout.VIDEO_NAME: "goes on YouTube. Give its link as the page's video, too.",
    layout.TIMESTAMPS_NAME: "is that video's description, with its chapters.",
    layout.PLAYER_NAME: "plays every loop on repeat, and needs no other file. Put it on your site, or on a "
    "second, free itch.io page whose kind is HTML. Keep the pack's own page Downloadable, since an HTML "
    "project can take only donations.",
    layout.REEL_NAME: "is the video's sound alone, for an audio site.",
    layout.SQUARE_NAME: "is the cover for sites that want a square one.",
}


def itch_form(figures: Figures) -> str:
    """Returns the page as Markdown."""
    manifest, about = figures.manifest, figures.manifest.about
    tags, licence = about.tags or USUAL_TAGS, about.terms
    to_paste = {
        "Title": about.title,
        "Short description": tagline(figures),
        "Tags": ", ".join(tags[:MOST_TAGS]),
    }
    form = [
        ("Field", "What to choose"),
        ("Classification", "Game assets"),
        ("Kind of project", "Downloadable"),
        ("Description", "Switch the editor to HTML, and paste listing.html"),
        ("Cover image", about.cover or "cover.png"),
        ("Asset licence", licence.name if licence.url else "None of those listed: the terms are your own"),
        ("AI disclosure: sound", _ai_disclosure(manifest)),
        ("AI disclosure: graphics", "Yours to answer for your cover" if about.cover else "No"),
    ]
    return page(
        heading("Publishing on itch.io", 1),
        paragraph(DRAFT if manifest.is_draft else ""),
        paragraph(
            "This file is for you, not for buyers. So is the manifest.json beside it, which holds any "
            "prompts and seeds. loopkiln has uploaded nothing."
        ),
        *map(paragraph, rights_warnings(manifest)),
        heading("Give buyers something to hear"),
        *_previews(manifest),
        heading("Make the page"),
        *(f"{paragraph(f'{field}:')}\n\n{verbatim(value)}" for field, value in to_paste.items()),
        paragraph(f"There is no room for {', '.join(tags[MOST_TAGS:])}." if tags[MOST_TAGS:] else ""),
        table(form),
        _origin_question(manifest),
        paragraph(
            "itch.io requires the AI disclosure on asset pages. It may also drop a page from browse and "
            "search if it is mostly generated, with little human work, so do not count on being found there."
        ),
        *([] if manifest.is_draft else _uploads(figures)),
    )


def rights_warnings(manifest: Manifest) -> list[str]:
    """Returns a warning for each generator whose terms may not let the seller offer its music."""
    titles: dict[str, list[str]] = {}
    for track in manifest.tracks:
        if name := generator_named_in(track.origin.declared or track.origin.model_family or ""):
            titles.setdefault(name, []).append(track.title)
    return [
        f"{warning.format(name=name)}. Before you publish {quoted(titles[name])}, read the terms under which "
        "you made it: they must let you give buyers this pack's licence."
        for name, (_, warning) in GENERATORS.items()
        if warning and name in titles
    ]


def _ai_disclosure(manifest: Manifest) -> str:
    origins = [track.origin for track in manifest.tracks]
    if any(origin.is_ai for origin in origins):
        return "Yes: it holds music made with generative AI"
    if not all(origin.is_known for origin in origins):
        return "Yours to answer: was any of this music made with generative AI?"
    if any(origin.declared for origin in origins):
        return "No: by your own statement"
    return "No: the music was synthesised with no AI model"


def _origin_question(manifest: Manifest) -> str:
    if not (titles := [track.title for track in manifest.tracks if not track.origin.is_known]):
        return ""
    subject = "this music" if len(titles) == len(manifest.tracks) else quoted(titles)
    return paragraph(
        f"How did you make {subject}? The files do not say, and many generators leave no mark. To put "
        'your answer on the page, write origin = "model: NAME" or origin = "own work" in pack.toml, for '
        "the pack or a track, and release again."
    )


def _previews(manifest: Manifest) -> list[str]:
    names = {file.name for file in manifest.extras}
    if not (made := [(name, use) for name, use in PREVIEW_USES.items() if name in names]):
        return [paragraph("There are no previews. Release again without --no-preview to get them.")]
    return [
        points(made),
        paragraph("" if manifest.about.listen_url else HOW_TO_LINK),
        paragraph(
            "Anyone can save what a page plays. The video and the MP3 hold only excerpts, and the player's "
            f"whole loops are at a lower quality than the pack: at most {layout.PLAYER_KBPS} kbit/s."
        ),
    ]


def _uploads(figures: Figures) -> list[str]:
    about, zips = figures.manifest.about, figures.manifest.zips
    project = about.itch_project or f"YOUR_NAME/{slug(about.title, 'loops').replace('_', '-')}"
    pushes = [
        f"butler push {zips[kind].name} {project}:{kind} --userversion {figures('version')}" for kind in zips
    ]
    terms = f"The listing cannot show {about.licence_name}. Upload it too, marked as a free demo, so that "
    terms += "buyers can read it first."
    return [
        heading("Upload the zips"),
        points((zips[kind].name, f"{figures('zip_megabytes', format=kind, digits=1)} MB") for kind in zips),
        paragraph("Add them on the page, or run this in their folder:"),
        verbatim("\n".join(pushes)),
        paragraph("" if about.license or figures.manifest.licence_text else terms),
    ]
