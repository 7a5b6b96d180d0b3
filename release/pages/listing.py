"""Every word of the listing and the README. Each statement is read from the manifest alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from checks.table import CHECKS
from delivery.roles import ROLES
from release.manifest import Manifest, ReleasedTrack
from release.origin import OWN_WORK, Origin
from release.pages.figures import Figures
from release.pages.markup import Block, Heading, Paragraph, Points, Table
from release.pages.named_values import with_values
from support.english import listed, quoted

# Past this many, the listing counts tracks and leaves their names to the measurements.
MOST_NAMED = 2
# For a release that was made before manifests held this sentence.
FIRST_VOICE_LIMIT = "The voice check can miss singing, choirs and quiet voices."
PARTS = {"with_intro": "Intros", "intro": "Intros", "ending": "Endings"}
FILE_GUIDE = {
    "with_intro": "plays the intro once, then loops between the points stored in it.",
    "intro": "plays once, and leads straight into the loop.",
    "split_loop": "is the loop again, to queue after the intro.",
    "ending": "plays once, in place of the next repeat.",
}


def store_page(figures: Figures) -> list[Block]:
    """The listing of a release's manifest, or the README of a zip's."""
    manifest, about = figures.manifest, figures.manifest.about
    page: list[Block] = [Heading(about.title, 1)]
    if about.description:
        from release.pages.prose import prose

        page.append(prose(about.description, partial(with_values, figures=figures)))
    page += [
        Paragraph(f"{tagline(figures)}{f', from {about.author}' if about.author else ''}."),
        Heading("What you get"),
        Points([*_music(figures), *_files(figures)]),
        Heading("Tracks"),
        _track_table(figures),
        Heading("In your engine"),
        Points([*_engines(figures), *([] if manifest.zips else _file_guide(figures))]),
    ]
    if manifest.changes:
        page += [Heading(f"New in version {figures('version')}"), Paragraph(" ".join(manifest.changes))]
    return [
        *page,
        Heading("Licence"),
        *licence_terms(manifest),
        Heading("How it was made"),
        Paragraph(" ".join(origins(figures))),
        Paragraph(" ".join(_checked(figures))),
    ]


def tagline(figures: Figures) -> str:
    kinds = {"loop": "music loop", "stinger": "stinger"}
    counts = [
        figures.counted("files count", noun, role=role)
        for role, noun in kinds.items()
        if figures.count("files", role=role)
    ]
    return f"{listed(counts)} for games, {figures.duration()} in all"


def licence_terms(manifest: Manifest) -> list[Block]:
    about, terms = manifest.about, manifest.about.terms
    if not about.license:
        return [Paragraph(f"The publisher's own: see {about.licence_name}.")]
    if not terms.needs_credit:
        return [Paragraph(f"{terms.name}. {terms.terms}", terms.url)]
    maker = f" by {about.author}" if about.author else ""
    return [
        Paragraph(f"{terms.name}. {terms.terms}"),
        Paragraph(f'Credit: Music from "{about.title}"{maker}, {terms.name},', terms.url),
    ]


def origins(figures: Figures) -> list[str]:
    """A sentence for each way in which tracks were made."""
    groups: dict[Origin, list[ReleasedTrack]] = {}
    for track in figures.manifest.tracks:
        made, family, licence = track.origin.made, track.origin.model_family, track.origin.model_licence
        groups.setdefault(Origin(made, None, family, licence, declared=track.origin.declared), []).append(
            track
        )
    sentences = []
    for way, tracks in groups.items():
        # Where the licence is known, the other files are only that model's own parts.
        names = (name for t in tracks for name in t.origin.weights_files[: 1 if way.model_licence else None])
        were = "was" if len(tracks) in (1, len(figures.manifest.tracks)) else "were"
        sentences.append(origin_sentence(_named(figures, tracks), were, replace(way, weights=tuple(names))))
    return sentences


def origin_sentence(subject: str, were: str, origin: Origin) -> str:
    opening = f"{subject[0].upper()}{subject[1:]} {were}"
    if origin.declared:
        how = (
            "made without AI, as their own work"
            if origin.declared == OWN_WORK
            else f"generated with AI, by {origin.declared}"
        )
        return f"The publisher states that {subject} {were} {how}."
    if origin.made == "synthesised":
        return f"{opening} synthesised by loopkiln's demo synthesiser, with no AI model."
    if origin.made == "unknown":
        return f"{opening} cut from audio that does not record its origin."
    files = ", ".join(origin.weights_files)
    model = (
        f"{origin.model_family} ({files})" if origin.model_family and files else origin.model_family or files
    )
    licence = f"The model's licence is {origin.model_licence or 'unknown'}."
    if len(origin.weights_files) > 1 and not origin.model_licence:
        licence = "No licence is known for these weights together."
    return f"{opening} generated with AI{f', by {model}' if model else ''}. {licence}"


def told_of_waiver(title: str, checks: Iterable[str]) -> str:
    return f"{_did_not_pass(title, checks)}; the publisher listened, and kept it."


def told_of_failure(track: ReleasedTrack) -> str:
    if set(track.failed) <= set(track.cut_loop.waived):
        return told_of_waiver(track.title, track.failed)
    return f"{_did_not_pass(track.title, track.failed)}; it was released before that was found."


def listening(figures: Figures) -> str:
    """Someone may have listened and recorded nothing, so it never says that nobody has."""
    if figures.count("listened"):
        return f"The publisher listened to {figures.share('listened')}"
    return "No listening is on record"


def check_words(check: str) -> str:
    return CHECKS[check].words if check in CHECKS else check


def _did_not_pass(title: str, checks: Iterable[str]) -> str:
    return f'"{title}" did not pass the check for {listed(map(check_words, sorted(checks)))}'


def _named(figures: Figures, tracks: Sequence[ReleasedTrack]) -> str:
    if len(tracks) > MOST_NAMED or len(tracks) == len(figures.manifest.tracks):
        return figures.share_of(tracks)
    return quoted(track.title for track in tracks)


def _music(figures: Figures) -> list[tuple[str, str]]:
    points = []
    if loops := figures.count("files", role="loop"):
        details = f"{figures.span('seconds', role='loop')} seconds long"
        if barred := figures.count("bars"):
            some = "" if barred == loops else f"{figures('bars count')} of them "
            details += f", {some}cut to whole bars at {figures.span('bar_bpm')} BPM"
        points.append((f"{figures.counted('files count', 'loop', role='loop')},", f"{details}."))
    parts = {
        words: "every loop" if count == loops else figures.counted("files count", "loop", role=role)
        for role, words in PARTS.items()
        if (count := figures.count("files", role=role))
    }
    points += [(words, f"for {which}.") for words, which in parts.items()]
    if figures.count("files", role="stinger"):
        stingers = figures.counted("files count", "stinger", role="stinger")
        points.append(
            (
                f"{stingers},",
                f"{figures.span('seconds', role='stinger', digits=1)} seconds long, to play once.",
            )
        )
    return points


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


def _track_table(figures: Figures) -> Table:
    manifest = figures.manifest

    def comes_with(track: ReleasedTrack) -> str:
        roles = {file.role.removeprefix("with_") for file in track.files}
        return ", ".join(role for role in ("stinger", "intro", "ending") if role in roles)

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
    return Table([list(shown), *zip(*shown.values(), strict=True)])


def _engines(figures: Figures) -> list[tuple[str, str]]:
    formats, points = figures.manifest.formats, []
    if not figures.count("files", role="loop"):
        return [("Any engine:", "play each file once.")]
    if "ogg" in formats:
        points += [
            ("Godot 4:", "copy each OGG with its .import file."),
            ("RPG Maker MV/MZ:", "drop the OGGs into audio/bgm."),
        ]
    elif "wav" in formats:
        points.append(("Godot 4:", "it reads the WAVs' loop points."))
    others = "Unity, Unreal and others:" if points else "Any engine that reads these files:"
    has_intros = figures.count("files", role="with_intro")
    return [*points, (others, f"switch looping on{', using the files with no intro' if has_intros else ''}.")]


def _file_guide(figures: Figures) -> list[tuple[str, str]]:
    held = {role: words for role, words in FILE_GUIDE.items() if figures.count("files", role=role)}
    return [
        *((f"NAME{ROLES[role].suffix}", words) for role, words in held.items()),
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
        sentences.append(
            f"{_named(figures, failed).capitalize()} failed a check; the measurements say which."
        )
    else:
        sentences += map(told_of_failure, failed)
    if voiced:
        sentences.append(f"Voices may be heard in {_named(figures, voiced)}.")
    if len(voiced) < len(tracks):
        sentences.append(figures.retold("voice_limit", manifest.voice_check_limit) or FIRST_VOICE_LIMIT)
    account = "each zip holds the measurements" if manifest.zips else "MEASUREMENTS.txt has the full account"
    return [*sentences, f"{listening(figures)}, and likeness to existing music was not checked; {account}."]
