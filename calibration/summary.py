"""Puts the control test's results, which are keyed by track title, into a table and into sentences."""

from collections.abc import Mapping

from calibration.records import LEVELS_LU, Judge, LoopCalibration, VoiceKind

Results = Mapping[str, LoopCalibration]

VOICE_CHECK_LIMIT = (
    "The voice check is automatic: it catches most speech, shouts, solo singing and choirs, "
    "but humming, long steady notes and quiet voices often get past it."
)
# From `python -m bench.voice`, as docs/voices.md has it.
REAL_SINGING = (
    "In a separate test on other music, with real recordings as loud as the music, the detectors caught "
    "solo singing in 47 of 48 mixes, choirs in 32 of 36, one long note in 14 of 24 and humming in 9 of 24."
)

KIND_NAMES: dict[VoiceKind, str] = {
    "speech": "speech",
    "brief": "one second of speech",
    "own": "own recordings",
}
JUDGE_NAMES: dict[Judge, str] = {"silero": "Silero", "whisper": "Whisper", "together": "together"}
TABLE_HEADS = ("Track", "Control", *JUDGE_NAMES.values())


def table_rows(results: Results) -> list[tuple[str, ...]]:
    """Returns rows of track, control and a cell for each judge.

    For each track they give the quietest level at which each kind was caught, and then the unmixed loop.
    """
    rows: list[tuple[str, ...]] = []
    for title, result in results.items():
        for kind in tested_kinds({title: result}):
            levels = (result.quietest_lu(kind, judge) for judge in JUDGE_NAMES)
            rows.append((title, KIND_NAMES[kind], *("missed" if lu is None else f"{lu} LU" for lu in levels)))
        flags = ("flagged" if result.unmixed_flagged(judge) else "clear" for judge in JUDGE_NAMES)
        rows.append((title, "nothing added", *flags))
    return rows


def tested_kinds(results: Results) -> list[VoiceKind]:
    """Lists the kinds of voice that were mixed into any of the loops."""
    return [kind for kind in KIND_NAMES if any(result.of_kind(kind) for result in results.values())]


def loops_caught(
    results: Results, kind: VoiceKind, level_lu: int, judge: Judge = "together"
) -> tuple[int, int]:
    """Counts the loops in which every control of the kind was caught at the level, and those tried."""
    levels = [result.quietest_lu(kind, judge) for result in results.values() if result.of_kind(kind)]
    return sum(level is not None and level <= level_lu for level in levels), len(levels)


def voice_statement(results: Results) -> str:
    """Gives an account of the control test in plain text, and then what real recordings say of singing."""
    tested = {title: result for title, result in results.items() if result.controls}
    if not tested:
        return "The voice detectors were not tested on these loops."
    sentences = [
        "To test the voice detectors, synthetic speech (text-to-speech) "
        f"was mixed into {'the loop' if len(tested) == 1 else f'{len(tested)} loops'}."
    ]
    sentences += [_kind_sentence(tested, kind) for kind in tested_kinds(tested)]
    if len(tested) > 1:
        weakest = max(tested, key=lambda title: _deafness(tested[title]))
        level = tested[weakest].quietest_lu("speech")
        speech = "was not always caught" if level is None else f"was caught {_level_words(level)}"
        limit = " and no lower" if level is not None and level > LEVELS_LU[-1] else ""
        sentences.append(f'The weakest track is "{weakest}", where speech {speech}{limit}.')
    else:
        sentences.append(f'The weakest track is the only one tested, "{next(iter(tested))}".')
    flagged = [title for title, result in results.items() if result.unmixed_flagged()]
    if flagged:
        sentences.append(f"With nothing added, the detectors suspect a voice in {_quoted(flagged)}.")
    else:
        sentences.append("With nothing added, no loop was flagged.")
    if untested := [title for title in results if title not in tested]:
        sentences.append(f"No control could be tested in {_quoted(untested)}.")
    return " ".join([*sentences, REAL_SINGING, "Quieter voices, and voices unlike these, can go unnoticed."])


def _kind_sentence(results: Results, kind: VoiceKind) -> str:
    """Says down to which level the kind was caught in every loop, and how it fared one level lower."""
    subject = "The maker's own set of voice recordings" if kind == "own" else KIND_NAMES[kind].capitalize()
    counts = {level: loops_caught(results, kind, level) for level in LEVELS_LU}
    first = min((level for level, (caught, tried) in counts.items() if caught == tried), default=LEVELS_LU[0])
    if not counts[first][0]:
        found = {one.quietest_lu["together"] for result in results.values() for one in result.of_kind(kind)}
        how = "not" if found == {None} else "only partly"
        return f"{subject} was {how} caught, even {_level_words(first)}."
    parts = [
        f"{_level_words(level)} in {caught} of {tried} loop{'s' * (tried > 1)}"
        for level, (caught, tried) in counts.items()
        if level <= first
    ]
    return f"{subject} was caught {', and '.join(parts[:2])}."


def _deafness(result: LoopCalibration) -> tuple[int, int]:
    """Ranks a loop by how soon its first speaker is lost, and then by how soon all of them are."""
    caught = [control.quietest_lu["together"] for control in result.of_kind("speech")]
    levels = [-LEVELS_LU[1] if level is None else level for level in caught]
    return max(levels), sum(levels)


def _level_words(level_lu: int) -> str:
    return f"{-level_lu} dB under the music" if level_lu else "as loud as the music"


def _quoted(titles: list[str]) -> str:
    return ", ".join(f'"{title}"' for title in titles)
