"""The wording of the measurements: every file's figures and checks, and how the takes were chosen."""

from collections.abc import Collection
from functools import partial

from release.manifest import AudioFile, ReleasedTrack
from release.pages.disclosures import check_words, listening, origins, told_of_failure, told_of_waiver
from release.pages.figures import Figures
from release.pages.markup import heading, page, paragraph, table
from support.english import listed, quoted

COUNTED_APART = {
    "rejected": "Set aside by the publisher",
    "stale": "Made from earlier prompts",
    "deleted": "Deleted",
    "unchecked": "Never checked, since another take had already won",
}


def buyers_are_told(title: str, *, waived: Collection[str] = (), against_the_rule: bool = False) -> list[str]:
    """Returns the sentences that a decision about a track would add to the pages."""
    waiver = [told_of_waiver(title, waived)] if waived else []
    return waiver + [_told_of_picks([title])] * against_the_rule


def measurements_page(figures: Figures) -> str:
    """Returns the page as Markdown."""
    manifest = figures.manifest
    return page(
        heading(f"{manifest.about.title}: measurements", 1),
        paragraph(
            f"This is version {figures('version')}. manifest.json holds every figure here and each check's "
            "value, and the command loopkiln verify measures the files again."
        ),
        heading("Files"),
        paragraph("Each finished file was decoded and measured. Its level was set by one constant gain."),
        _file_table(figures),
        heading("Checks"),
        *_checks(figures),
        heading("Voices"),
        paragraph(_voices(figures)),
        heading("What was not checked"),
        paragraph(
            "No check can tell whether the music is good, or whether it resembles existing music. A key is "
            "an estimate, given only where the audio bears it out. These files were not tried in any engine.",
            listening(figures),
        ),
        heading("Origin"),
        *map(paragraph, origins(figures, in_full=True)),
        heading("How the takes were chosen"),
        paragraph(*_choosing(figures)),
    )


def _file_table(figures: Figures) -> str:
    def row(track: ReleasedTrack, file: AudioFile) -> list[str]:
        shown = partial(figures, track=track.number, format=file.format, role=file.role, layer=file.layer)
        has_bars = track.bar_pulse and file.loop
        levels = [shown(fact, digits=1) for fact in ("lufs", "true_peak", "gain_db")]
        return [file.name, shown("seconds", digits=3), shown("bars") if has_bars else "-", *levels]

    rows = [row(track, file) for track in figures.manifest.tracks for file in track.files]
    return table([["File", "Seconds", "Bars", "LUFS", "Peak, dBTP", "Gain, dB"], *rows])


def _checks(figures: Figures) -> list[str]:
    manifest = figures.manifest
    in_files = dict.fromkeys(name for file in manifest.files for name in file.measured.checks)
    as_cut = dict.fromkeys(n for track in manifest.tracks for n in track.cut_loop.checks if n not in in_files)

    def row(name: str, run_on: str, **scope: str) -> list[str]:
        counts = [figures("files count", check=name, verdict=v, **scope) for v in ("pass", "fail", "none")]
        return [f"{check_words(name)} ({name})", run_on, *counts]

    blocks = [
        table(
            [
                ["Checked for", "In", "Passed", "Failed", "Not run"],
                *(row(name, "files", format="all", role="all", layer="*") for name in in_files),
                *(row(name, "cuts") for name in as_cut),
            ]
        ),
        paragraph(
            "Cuts were checked before encoding. A check is not run where it does not apply, as with the beat "
            "of music that has no pulse, nor on a file that was released before the check existed."
        ),
        *(paragraph(told_of_failure(track)) for track in manifest.tracks if track.failed),
    ]
    if limits := [f"{name} = {figures('own_limit', of=name)}" for name in manifest.own_limits]:
        blocks.append(paragraph(f"The publisher changed the usual limits, to {listed(limits)}."))
    return blocks


def _voices(figures: Figures) -> str:
    manifest, tracks, sentences = figures.manifest, figures.manifest.tracks, []
    if figures.count("files", check="voice"):
        where = figures.share("files", check="voice").replace("every", "any")
        sentences.append(f"Automatic detectors found no voice in {where}, as cut and before encoding.")
    if allowed := [track.title for track in tracks if track.cut_loop.voices_allowed]:
        sentences.append(f"Voices are allowed in {quoted(allowed)}, and may be heard there.")
    if len(allowed) < len(tracks):
        sentences.append(figures.retold("voice_test", manifest.cut_loop_voice_statement))
    return " ".join(sentences)


def _choosing(figures: Figures) -> list[str]:
    manifest, selection = figures.manifest, figures.manifest.selection
    sentences = [
        f"Of {figures.counted('takes_made', 'take')} made, "
        f"{figures('takes_passed')} passed the file and wrap checks.",
        *(
            f"{words}, and not counted as passed or failed: {figures.counted(f'takes_{name}', 'take')}."
            for name, words in COUNTED_APART.items()
            if getattr(selection, f"takes_{name}")
        ),
        f"The pick followed a rule fixed beforehand. {selection.rule}",
    ]
    if chosen := [track.title for track in manifest.tracks if track.cut_loop.chosen_by == "publisher"]:
        sentences.append(_told_of_picks(chosen))
    if manifest.version > 1:
        sentences.append("A released loop stays, even if a later take scores higher.")
    return sentences


def _told_of_picks(titles: list[str]) -> str:
    return f"The publisher, not the rule, chose the take for {quoted(titles)}."
