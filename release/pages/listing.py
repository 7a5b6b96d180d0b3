"""The wording of the listing and of each zip's README. Every statement is read from the manifest."""

from collections.abc import Callable
from functools import partial

from delivery.roles import LOOP, ROLES, STINGER, WITH_INTRO
from release.manifest import Manifest, ReleasedTrack
from release.pages.convert import as_safe_markdown
from release.pages.disclosures import MOST_NAMED, listening, named, told_of_failure
from release.pages.disclosures import origins as origins
from release.pages.figures import Figures
from release.pages.markup import heading, page, paragraph, points, table
from release.pages.named_values import with_values
from support.english import listed

# For a release that was made before manifests present this sentence.
FIRST_VOICE_LIMIT = "The voice check can miss singing, choirs and quiet voices."


def store_page(figures: Figures) -> str:
    """Returns the listing of a release's manifest, or the README of a zip's, without its title."""
    manifest, about = figures.manifest, figures.manifest.about
    return page(
        as_safe_markdown(about.description, partial(with_values, figures=figures)),
        paragraph(f"{tagline(figures)}{f', from {about.author}' if about.author else ''}."),
        heading("What you get"),
        points([*_music(figures), *_files(figures)]),
        heading("Tracks"),
        _track_table(figures),
        heading("In your engine"),
        points([*_engines(figures), *([] if manifest.zips else _file_guide(figures))]),
        heading(f"New in version {figures('version')}") if manifest.changes else "",
        paragraph(*manifest.changes),
        heading("Licence"),
        *licence_terms(manifest),
        heading("How it was made"),
        paragraph(*origins(figures)),
        paragraph(*_checked(figures)),
    )


def tagline(figures: Figures) -> str:
    """Says in a line how much music the release holds."""
    kinds = {LOOP: "music loop", STINGER: ROLES[STINGER].words}
    counts = [
        figures.counted("files count", noun, role=role)
        for role, noun in kinds.items()
        if figures.count("files", role=role)
    ]
    return f"{listed(counts)} for games, {figures.duration()} in all"


def licence_terms(manifest: Manifest) -> list[str]:
    """Returns the paragraphs that name the licence and sum it up."""
    about, terms = manifest.about, manifest.about.terms
    if not about.license:
        return [paragraph(f"The publisher's own: see {about.licence_name}.")]
    if not terms.needs_credit:
        return [paragraph(f"{terms.name}. {terms.terms}", link=terms.url)]
    maker = f" by {about.author}" if about.author else ""
    return [
        paragraph(f"{terms.name}. {terms.terms}"),
        paragraph(f'Credit: Music from "{about.title}"{maker}, {terms.name},', link=terms.url),
    ]


def _music(figures: Figures) -> list[tuple[str, str]]:
    items = []
    if loops := figures.count("files", role=LOOP):
        details = f"{figures.span('seconds', role=LOOP)} seconds long"
        if barred := figures.count("bars"):
            some = "" if barred == loops else f"{figures('bars count')} of them "
            details += f", {some}cut to whole bars at {figures.span('bar_bpm')} BPM"
        items.append((f"{figures.counted('files count', 'loop', role=LOOP)},", f"{details}."))
    parts = {
        f"{row.part.capitalize()}s": "every loop"
        if count == loops
        else figures.counted("files count", "loop", role=role)
        for role, row in ROLES.items()
        if row.part and (count := figures.count("files", role=role))
    }
    items += [(words, f"for {which}.") for words, which in parts.items()]
    if figures.count("files", role=STINGER):
        stingers = figures.counted("files count", ROLES[STINGER].words, role=STINGER)
        items.append(
            (
                f"{stingers},",
                f"{figures.span('seconds', role=STINGER, digits=1)} seconds long, to play once.",
            )
        )
    return items


def _files(figures: Figures) -> list[tuple[str, str]]:
    manifest, formats = figures.manifest, []
    for name in manifest.formats:
        depth = f"{figures.span('bits', format=name)}-bit " if figures.count("bits", format=name) else ""
        size = f" ({figures('zip_megabytes', format=name, digits=1)} MB)" if manifest.zips else ""
        formats.append(f"{depth}{name.upper()}{size}")
    layouts = sorted({"mono" if file.measured.channels == 1 else "stereo" for file in manifest.files})
    return [
        (f"{listed(formats)},", f"{figures.khz()} kHz {' or '.join(layouts)}."),
        ("Loudness", f"{figures.span('lufs', format='all', digits=1)} LUFS, with no limiter added."),
    ]


def _track_table(figures: Figures) -> str:
    manifest = figures.manifest

    def comes_with(track: ReleasedTrack) -> str:
        return ", ".join(dict.fromkeys(ROLES[f.role].part for f in track.files if ROLES[f.role].part))

    columns: dict[str, Callable[[ReleasedTrack], str]] = {
        "File": lambda track: "" if manifest.zips else track.main.name,
        "Track": lambda track: track.title,
        "Length": lambda track: f"{figures('seconds', track=track.number, digits=1)} s",
        "BPM": lambda track: figures("bpm", track=track.number, digits=1) if track.pulse else "",
        "Key (estimated)": lambda track: figures("key", track=track.number) if track.key else "",
        "Parts": comes_with,
        "About": lambda track: track.description,
    }
    cells = {head: list(map(cell, manifest.tracks)) for head, cell in columns.items()}
    shown = {head: column for head, column in cells.items() if any(column)}
    return table([list(shown), *zip(*shown.values(), strict=True)])


def _engines(figures: Figures) -> list[tuple[str, str]]:
    formats, items = figures.manifest.formats, []
    if not figures.count("files", role=LOOP):
        return [("Any engine:", "play each file once.")]
    if "ogg" in formats:
        items += [
            ("Godot 4:", "copy each OGG with its .import file."),
            ("RPG Maker MV/MZ:", "drop the OGGs into audio/bgm."),
        ]
    elif "wav" in formats:
        items.append(("Godot 4:", "it reads the WAVs' loop points."))
    others = "Unity, Unreal and others:" if items else "Any engine that reads these files:"
    has_intros = figures.count("files", role=WITH_INTRO)
    return [*items, (others, f"switch looping on{', using the files with no intro' if has_intros else ''}.")]


def _file_guide(figures: Figures) -> list[tuple[str, str]]:
    present = {
        role: row.guide for role, row in ROLES.items() if row.guide and figures.count("files", role=role)
    }
    return [
        *((f"NAME{ROLES[role].suffix}", words) for role, words in present.items()),
        ("tracks.csv", "lists every file, with its loop points, tempo and key."),
    ]


def _checked(figures: Figures) -> list[str]:
    manifest, tracks = figures.manifest, figures.manifest.tracks
    failed = [track for track in tracks if track.failed]
    voiced = [track for track in tracks if track.cut_loop.voices_allowed]
    checks = "level and loop checks" if all(file.loop for file in manifest.files) else "checks for faults"
    limits = " (some with the publisher's own limits)" if manifest.own_limits else ""
    opening = f"Every file {'went through' if failed else 'passed'} automatic {checks}{limits}"
    if clear := figures.count("files", check="voice"):
        where = "" if clear == len(tracks) else f" in {figures.share('files', check='voice')}"
        opening += f", and no voice was found{where}"
    sentences = [f"{opening}."]
    if len(failed) > MOST_NAMED:
        sentences.append(f"{named(figures, failed).capitalize()} failed a check; the measurements say which.")
    else:
        sentences += map(told_of_failure, failed)
    if voiced:
        sentences.append(f"Voices may be heard in {named(figures, voiced)}.")
    if len(voiced) < len(tracks):
        sentences.append(figures.retold("voice_limit", manifest.voice_check_limit) or FIRST_VOICE_LIMIT)
    account = (
        "Each zip holds the measurements." if manifest.zips else "MEASUREMENTS.txt has the full account."
    )
    return [*sentences, listening(figures), "Likeness to existing music was not checked.", account]
