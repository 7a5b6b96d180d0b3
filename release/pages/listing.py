"""The wording of the listing and of each zip's README. Every statement is read from the manifest."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from delivery.roles import CALM, FULL, LOOP, MIX, ROLES, STINGER, WITH_INTRO
from release.manifest import Manifest, ReleasedTrack
from release.pages.convert import as_safe_markdown
from release.pages.disclosures import checked, named, origins, with_article
from release.pages.figures import Figures
from release.pages.markup import heading, page, paragraph, points, table
from release.pages.named_values import with_values
from support.english import listed

SELLERS_WORDS = "In the publisher's words"
CALM_WORDS = "a filtered version of the same audio, with softer percussion and treble, not a new arrangement"
Point = tuple[str, str]


def store_page(figures: Figures) -> str:
    """Returns the listing of a release's manifest, or the README of a zip's, without its title."""
    manifest, about = figures.manifest, figures.manifest.about
    return page(
        paragraph("Listen to the music:", link=about.listen_url) if about.listen_url else "",
        as_safe_markdown(about.description, partial(with_values, figures=figures)),
        paragraph(f"{tagline(figures)}{f', from {about.author}' if about.author else ''}."),
        heading("What you get"),
        points([*_music(figures), *_layers(figures), *_files(figures)]),
        heading("Tracks"),
        *_tracks(figures),
        heading("In your engine"),
        points([*_engines(figures), *([] if manifest.zips else _file_guide(manifest))]),
        heading(f"New in version {figures('version')}") if manifest.changes else "",
        paragraph(*manifest.changes),
        heading("Licence"),
        licence_terms(manifest),
        heading("How it was made"),
        paragraph(*origins(figures)),
        paragraph(*checked(figures)),
    )


def tagline(figures: Figures) -> str:
    """Says in a line how much music the release holds."""
    counts = [
        figures.counted("files count", noun, role=role)
        for role, noun in ((LOOP, "music loop"), (STINGER, ROLES[STINGER].words))
        if figures.count("files", role=role)
    ]
    return f"{listed(counts)} for games, {figures.duration()} in all"


def licence_terms(manifest: Manifest) -> str:
    """Returns the paragraphs that name the licence and give its terms."""
    about, licence = manifest.about, manifest.about.terms
    if not about.license:
        text, name = manifest.licence_text, about.licence_name
        # In plain text, a blank line or an item of a list starts a paragraph.
        plain = page(*map(paragraph, re.split(r"\n\s*\n|\n(?=\s*(?:[-*•]|\w{1,3}[.)]) )", text)))
        opening = paragraph(f"The publisher's own terms apply. They are in {name}{':' if text else '.'}")
        return page(opening, as_safe_markdown(text, str) if name.endswith(".md") else plain).strip()
    maker = f" by {about.author}" if about.author else ""
    credit = paragraph(f'Credit: Music from "{about.title}"{maker}, {licence.name},', link=licence.url)
    return page(
        paragraph(f"{licence.name}.", licence.terms[0], link="" if licence.needs_credit else licence.url),
        *map(paragraph, licence.terms[1:]),
        credit if licence.needs_credit else "",
    ).strip()


def _music(figures: Figures) -> Iterator[Point]:
    tracks = figures.manifest.tracks
    if loops := figures.count("files", role=LOOP):
        details = f"{figures.span('seconds', role=LOOP)} seconds long"
        if barred := figures.count("bars"):
            some = "" if barred == loops else f"{figures('bars count')} of them "
            details += f", {some}cut to whole bars at {figures.span('bar_bpm')} BPM"
        yield f"{figures.counted('files count', 'loop', role=LOOP)},", f"{details}."
    for part, role in {row.part: name for name, row in ROLES.items()}.items():
        if having := [track for track in tracks if part in track.added_parts]:
            details = f"for {_which(figures, having)}"
            if role == FULL:
                details += f": {figures.span('seconds', role=FULL)} seconds, with its own opening and ending"
            yield with_article(part).capitalize(), f"{details}."
    if figures.count("files", role=STINGER):
        details = f"{figures.span('seconds', role=STINGER, digits=1)} seconds long, to play once."
        for track in (track for track in tracks if track.cut.semitones):
            shift = figures.counted("semitones", "semitone", track=track.number)
            details += (
                f' "{track.title}" was transposed {"up" if track.cut.semitones > 0 else "down"} {shift}.'
            )
        yield f"{figures.counted('files count', ROLES[STINGER].words, role=STINGER)},", details


def _layers(figures: Figures) -> Iterator[Point]:
    tracks = figures.manifest.tracks
    if calm := [track for track in tracks if CALM in track.layers]:
        yield "A calm layer", f"for {_which(figures, calm)}, to fade to and from. It is {CALM_WORDS}."
    groups: dict[tuple[str, ...], list[ReleasedTrack]] = {}
    for track in tracks:
        groups.setdefault(tuple(name for name in track.layers if name != CALM), []).append(track)
    for stems, having in groups.items():
        if stems:
            yield "Stems", f"for {_which(figures, having)}: {listed(stems)}."


def _which(figures: Figures, tracks: list[ReleasedTrack]) -> str:
    is_every_loop = tracks[1:] and tracks == [track for track in figures.manifest.tracks if track.main.loop]
    return "every loop" if is_every_loop else named(figures, tracks)


def _files(figures: Figures) -> Iterator[Point]:
    manifest, formats = figures.manifest, []
    for name in manifest.formats:
        depth = f"{figures.span('bits', format=name)}-bit " if figures.count("bits", format=name) else ""
        size = f" ({figures('zip_megabytes', format=name, digits=1)} MB)" if manifest.zips else ""
        formats.append(f"{depth}{name.upper()}{size}")
    layouts = sorted({"mono" if file.measured.channels == 1 else "stereo" for file in manifest.files})
    yield f"{listed(formats)},", f"{figures.khz()} kHz {' or '.join(layouts)}."
    yield "Loudness", f"{figures.loudness()}, with no limiter added."


def _tracks(figures: Figures) -> list[str]:
    """Returns the table of tracks, less any mostly empty column. The seller's words then follow it."""
    manifest = figures.manifest
    columns: dict[str, Callable[[ReleasedTrack], str]] = {
        "File": lambda track: "" if manifest.zips else track.main.name,
        "Track": lambda track: track.title,
        "Length": lambda track: f"{figures('seconds', track=track.number, digits=1)} s",
        "BPM": lambda track: figures("bpm", track=track.number, digits=1) if track.pulse else "",
        "Key (estimated)": lambda track: figures("key", track=track.number) if track.key else "",
        "Comes with": lambda track: ", ".join([*track.added_parts, *track.layers]),
        SELLERS_WORDS: lambda track: " ".join(
            filter(None, [_sentence(track.genre_and_mood), track.description])
        ),
    }
    cells = {head: list(map(cell, manifest.tracks)) for head, cell in columns.items()}
    shown = {head: column for head, column in cells.items() if 2 * column.count("") <= len(column)}
    blocks = [table([list(shown), *zip(*shown.values(), strict=True)])]
    if SELLERS_WORDS not in shown and any(words := cells[SELLERS_WORDS]):
        said = [(f"{title}:", line) for title, line in zip(cells["Track"], words, strict=True) if line]
        blocks += [paragraph(f"{SELLERS_WORDS}:"), points(said)]
    return blocks


def _sentence(words: str | None) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}." if words else ""


def _engines(figures: Figures) -> Iterator[Point]:
    manifest = figures.manifest
    if not figures.count("files", role=LOOP):
        yield "Any engine:", "play each file once."
        return
    has_ogg, has_wav = (name in manifest.formats for name in ("ogg", "wav"))
    if has_ogg or (has_wav and manifest.has_engine_setup):
        files = "OGG" if has_ogg else "WAV"
        words = f"copy the {files}s in with their .import files, and they loop by themselves."
        if has_ogg and manifest.has_engine_setup:
            words += " Add music.gd as an autoload to play them by name and change track on the bar."
        yield "Godot 4:", words
    elif has_wav:
        yield "Godot 4:", "it reads the WAVs' loop points."
    if has_ogg:
        yield "RPG Maker MV/MZ:", "drop the OGGs into audio/bgm."
    if has_ogg and manifest.has_engine_setup:
        yield "Web games:", "import music.js, which lies beside the OGGs and needs no library."
    others = "Unity, Unreal and others:" if has_ogg or has_wav else "Any engine that reads these files:"
    has_intros = figures.count("files", role=WITH_INTRO)
    yield others, f"switch looping on{', using the files with no intro' if has_intros else ''}."


def _file_guide(manifest: Manifest) -> Iterator[Point]:
    roles, layers = ({getattr(file, what) for file in manifest.files} for what in ("role", "layer"))
    yield from (
        (f"NAME{role.suffix}", role.guide) for name, role in ROLES.items() if role.guide and name in roles
    )
    for layer in sorted(layers - {MIX}):
        yield f"NAME_{layer}", "is a layer with the same length and loop points as NAME: start them together."
    yield "tracks.csv", "lists every file, with its loop points, tempo and key."
