"""Holds the seller's words to the measurements. It reads English only, and by patterns.

Patterns cannot tell what a sentence is about, so a figure is false only in a clause that says nothing else:
"50 loops" is, and "I tried 50 loops" is merely doubtful.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from release.facts import values_of
from release.manifest import Manifest
from release.pages.amounts import Amount, amounts, plain_english
from support.english import counted, duration, listed, span

PIECE = r"(?:loop|track|song|tune|piece|theme|cue|bgm)"
MUSIC = rf"(?:{PIECE}s?|music|audio|soundtrack)"
# A number before one of these counts something else: "8-bit loops", "16 bar loops".
MEASURES = (
    r"(?:bit|bpm|bar|beat|sec|second|min|minute|hour|day|year|khz|hz|lufs|db|chord|note|channel|player|way"
    r"|time|s|d|k|of|to|and|or|for|the|with|in|on|at|that|which|between|from|into)s?"
)
ADJECTIVES = rf"(?:(?:(?!{MEASURES}\b)[a-z]+(?:-[a-z]+)*|\d+(?:-[a-z]+| ?bit|s)),? ){{0,4}}?"
TIME = r"s(?:ec(?:ond)?s?)?|min(?:ute)?s?|h(?:ou)?rs?"
MOST_IN_A_CLAUSE = 20
SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
# All that a clause may hold beside its figures, and still be plainly about this pack.
PACK_WORD = re.compile(
    rf"{MUSIC}|an?|the|this|it|all|each|every|is|are|has|comes?|contains?|includes?|included|features?|you|get"
    r"|in|at|of|to|as|and|with|pack|bundle|collection|files?|formats?|wavs?|oggs?|stereo|game|original|total"
    r"|long|length|duration|running|(?:run)?time|runs?|lasts?|tempo|loudness|mastered|normali[sz]ed"
    r"|true|peaks?|sample|rate"
)
# A sentence with one of these may be about another pack, the work on this one, or what it lacks.
ELSEWHERE = re.compile(
    r"\b(?:not|no|never|other|another|more|next|coming|soon|planned|will|previous|also|(?:full|paid|pro) "
    r"(?:version|pack|edition)|tried|kept|out of|from|if|convert\w*|previews?)\b(?! than)|n't|\?"
)
NUMBERED = re.compile(
    r"(?:#|\b(?:vol|volume|part|pt|version|chapter|level|world|stage|act|godot|unreal|unity)\.? ?)\d+"
    r"|\b(?:19|20)\d\d\b"
)
SEAMLESS = r"(?:seam|gap|click)[ -]?(?:less|free)(?:ly)?"
NOT_DENIED = r"(?<!not )(?<!non-)(?<!no )(?<!never )(?<!n't )\b"
BY_HAND = r"(?:hand|human)[ -]?(?:made|crafted|composed|played)|(?:composed|made) by (?:hand|a human|humans)"
NO_AI = r"(?:no|non|not|zero|without)[ -](?:(?:made with|use of|using|any|generative) )*ai|ai[ -]free"
NOT_THE_MUSIC = re.compile(
    r"\b(?:art\w*|covers?|graphics?|images?|pictures?|text|prompts?|feel\w*|sounding|games?(?! music)|worlds?"
    r"|levels?|points|edits?|cuts?|list|selection|train\w*)\b"
)


@dataclass(frozen=True)
class Claims:
    """A line for each, with the truth. `false` ones stop a release; `doubtful` ones are only listed."""

    false: tuple[str, ...]
    doubtful: tuple[str, ...]


@dataclass(frozen=True)
class Clause:
    """In `plain_english`. One that `is_hedged` may not be about this pack."""

    text: str
    is_hedged: bool

    def says_only(self, *phrases: str) -> bool:
        rest = self.text
        for phrase in phrases:
            rest = rest.replace(phrase, " ")
        return not self.is_hedged and all(map(PACK_WORD.fullmatch, re.findall(r"[a-z]+", rest)))

    def said(self, pattern: str) -> list[str]:
        return re.findall(rf"{NOT_DENIED}(?:{pattern})\b", self.text)


Finding = tuple[str, str, bool]
"""The words that make a claim, the truth, and whether the words are unmistakably false."""


def judge_claims(manifest: Manifest, names: Iterable[str] = ()) -> Claims:
    """A number in one of the `names`, such as "47 Ronin", counts nothing."""
    about = manifest.about
    texts = [("the title", about.title.replace(":", ",")), ("the description", about.description)]
    texts += [("a tag", tag) for tag in about.tags]
    spared = [name for name in map(plain_english, names) if re.fullmatch(rf"\d+ (?!.*\b{PIECE})\D+", name)]
    found = [
        (place, finding)
        for place, text in texts
        for finding in (*_counts(list(_clauses(text)), manifest, spared), *_findings(text, manifest))
    ]
    for track in manifest.tracks:
        alone = replace(manifest, tracks=(track,))
        found += [(f"the description of {track.id}", one) for one in _findings(track.description, alone)]
        # A title is a name: "Eleven Minutes" claims nothing, and "Seamless Night" only may.
        found += [
            (f"the title of {track.id}", (words, truth, False))
            for clause in _clauses(track.title)
            for words, truth, _ in (*_wraps(clause, alone), *_tempos(clause, alone))
        ]
    lines = {f'{place} says "{words}", but {truth}': is_false for place, (words, truth, is_false) in found}
    return Claims(*(tuple(line for line in lines if lines[line] is kind) for kind in (True, False)))


def _findings(text: str, manifest: Manifest) -> Iterator[Finding]:
    for clause in _clauses(text):
        for judge in (_lengths, _levels, _tempos, _formats, _wraps, _origin, _other_promises):
            yield from judge(clause, manifest)


def _clauses(markdown: str) -> Iterator[Clause]:
    text = re.sub(r"\{\w+\}|\]\([^)\s]*\)|https?://\S+", " something ", markdown)
    text = re.sub(r"(?<=[a-z,])[ \t]*\n[ \t]*(?=[a-z]|\d+ )", " ", re.sub(r"[*_`\[]", " ", text))
    lead = ""
    for line in filter(None, map(plain_english, text.splitlines())):
        line = re.sub(
            rf"\b(?:number of )?({PIECE})(?:s| count) ?[:|] ?(\d+)(?= ?(?:$|[.,;|]))", r"\2 \1s", line
        )
        for sentence in re.split(r"[.!](?: |$)|(?<=\?) ", NUMBERED.sub("something", line)):
            is_hedged = bool(ELSEWHERE.search(f"{lead} {sentence}"))
            # A comma between adjectives parts nothing: "12 dark, slow loops".
            sentence = re.sub(rf"\d {ADJECTIVES}{PIECE}s\b", lambda f: f[0].replace(",", ""), sentence)
            yield from (Clause(part.strip(), is_hedged) for part in re.split(r", | - |[;()|]", sentence))
        lead = line if line.startswith("#") or line.endswith(":") else lead


def _counts(clauses: list[Clause], manifest: Manifest, spared: list[str]) -> Iterator[Finding]:
    """A smaller count may be of a part, unless it stands alone: "3 battle themes", but "3 loops"."""
    total, loops = len(manifest.tracks), len(values_of("files", manifest, role="loop"))
    truth = f"the release has {counted(loops, 'loop')}{f' in {total} tracks' if loops < total else ''}"
    # "A 4-track recorder" counts nothing.
    unit = rf"(?<=[ -]){ADJECTIVES}{PIECE}(?:s|(?= (?:pack|bundle|collection|album)))"
    counts = [(clause, amount) for clause in clauses for amount in amounts(clause.text, unit)]
    counts = [(clause, amount) for clause, amount in counts if not amount.words.startswith(tuple(spared))]
    is_itemised = any(a.covers(total) or a.covers(loops) for _, a in counts)
    is_itemised |= sum(amount.value for _, amount in counts) in (total, loops)
    for clause, amount in counts:
        # "12 loops for towns" still says that there are twelve.
        opening = replace(clause, text=re.split(r" (?:for|of|with|that|to) ", clause.text + " ")[0])
        if amount.low > total:
            is_plain = (opening if amount.words in opening.text else clause).says_only(amount.words)
            opening_words = " ".join(amount.words.split()[:2])
            may_be_name = (
                is_plain and amount.words[0].isdigit() and not PACK_WORD.fullmatch(amount.unit.split()[0])
            )
            hint = f'. If "{opening_words}" is a name, put it in allowed_words' if may_be_name else ""
            yield amount.words, truth + hint, is_plain
        elif not is_itemised:
            is_whole = len(counts) == 1 and all(map(PACK_WORD.fullmatch, amount.unit.split()))
            yield amount.words, truth, is_whole and clause.says_only(amount.words, "for games")


def _lengths(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    seconds = values_of("seconds", manifest, role="loop") or values_of("seconds", manifest)
    every_track = values_of("seconds", manifest)
    truth = f"the length is {span(seconds, 1)} s each, {duration(sum(every_track))} in all"
    is_of_each = bool(clause.said(rf"each|every|\d+[ -](?:{TIME}) {PIECE}s"))
    is_of_all = bool(clause.said(rf"total|in all|of {ADJECTIVES}{MUSIC}")) and not is_of_each
    # "48-hour game jams" gives no length.
    if not clause.said(rf"{MUSIC}|each|long|length|total|(?:run)?time|duration"):
        return
    for amount in islice(amounts(clause.text, TIME), MOST_IN_A_CLAUSE):
        unit = SECONDS_IN[amount.unit[0]]
        fits_total = not is_of_each and any(amount.covers(sum(s) / unit) for s in (seconds, every_track))
        fits_each = [amount.covers(length / unit) for length in (seconds if is_of_each else every_track)]
        if fits_total or (not is_of_all and (all if is_of_each else any)(fits_each)):
            continue
        if _is_decade(amount, clause):
            continue
        # "2 minutes of boss music" may be a part, but "2 hours of boss music" cannot be.
        kinds = clause.said(rf"of {ADJECTIVES}{MUSIC}") if amount.low * unit > sum(every_track) else []
        counts = clause.said(rf"\d+ {PIECE}s")
        yield amount.words, truth, clause.says_only(amount.words, *kinds, *counts)


def _is_decade(amount: Amount, clause: Clause) -> bool:
    """As in "80s loops"."""
    return bool(re.search(r"\d0s$", amount.words)) and not clause.said("each|long")


def _levels(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    levels = values_of("lufs", manifest, format="all")
    for amount in amounts(clause.text, r"(?:db ?)?l[uk]fs", negative=True):
        if not all(fits := [amount.covers(round(lufs, 1)) for lufs in levels]):
            is_false = not any(fits) or bool(clause.said("all|each|every"))
            yield amount.words, _loudness(manifest), is_false and clause.says_only(amount.words)
    peak = max(values_of("true_peak", manifest, format="all", role="all"))
    for amount in amounts(clause.text, r"db ?tp", negative=True):
        if round(peak, 1) > amount.value:
            yield amount.words, f"the highest true peak is {peak:.1f} dBTP", clause.says_only(amount.words)


def _tempos(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    tempos = values_of("bpm", manifest)
    truth = f"the measured tempo is {span(tempos)} BPM" if tempos else "no steady pulse was measured"
    for amount in amounts(clause.text, "bpm"):
        enough = all if amount.is_range or clause.said("all|each|every") else any
        if not (tempos and enough(map(amount.covers, tempos))):
            # Musicians may count the same music at half or double speed.
            may_fit = enough(any(amount.covers(bpm * times) for times in (0.5, 1, 2)) for bpm in tempos)
            yield amount.words, truth, bool(tempos) and not may_fit and clause.says_only(amount.words)


def _formats(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    """8-bit and 16-bit are styles of game music, so a depth is a claim only where it cannot be one."""
    rates, depths = values_of("khz", manifest), values_of("bits", manifest, format="all")
    told = {amount.words: all(map(amount.covers, rates)) for amount in amounts(clause.text, "khz")}
    for words in clause.said(r"24[ -]?bit|\d+[ -]?bit(?= (?:float|pcm|wav|flac))"):
        told[words] = int(re.split(r"\D", words)[0]) in depths
    for words in clause.said(r"(?:mp3|flac|m4a|aiff|wav|ogg)s?"):
        told[words] = words.removesuffix("s") in manifest.formats
    truth = f"the files are {listed(name.upper() for name in manifest.formats)}, at {rates[0]:g} kHz"
    truth += f" and {span(depths)}-bit" if depths else ""
    yield from ((words, truth, clause.says_only(*told)) for words, holds in told.items() if not holds)


def _wraps(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    if not (unheard := sum(bool(t.main.loop) and not t.cut_loop.listened for t in manifest.tracks)):
        return
    truth = (
        f"only an ear can tell, and {counted(unheard, 'wrap')} still {'needs' if unheard == 1 else 'need'} "
        "approving: use `loopkiln review`, or `loopkiln pick` with --listened"
    )
    plain = clause.said(
        rf"{SEAMLESS}[ -]{ADJECTIVES}(?:{MUSIC}|loop\w+)|(?:loop|repeat|wrap)\w* (?:are |is |all )*{SEAMLESS}"
        r"|(?:perfect|flawless)ly[ -]loop\w+|loops? (?:perfect|flawless)ly(?! (?:suit|fit|match))"
    )
    for words in plain or clause.said(rf"{SEAMLESS}|(?:perfect|flawless)[ -]loop\w*"):
        yield words, truth, bool(plain) or clause.says_only(words)


def _origin(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    origins = [track.origin for track in manifest.tracks]
    by_ai = sum(origin.is_ai for origin in origins)
    by_program = by_ai + sum(origin.made == "synthesised" for origin in origins)
    for pattern, against, maker in (
        (NO_AI, by_ai, "AI"),
        (BY_HAND, by_program, "AI" if by_ai else "a program"),
    ):
        for words in clause.said(pattern):
            if against:
                # In a mixed pack the words may be about the other tracks.
                is_bare = replace(clause, is_hedged=False).says_only(words, "used", "was", "generated")
                is_false = is_bare or (against == len(origins) and not NOT_THE_MUSIC.search(clause.text))
                yield words, f"{counted(against, 'track')} came from {maker}", is_false
            elif not all(origin.is_known for origin in origins):
                yield words, 'no origin is on record: declare it with origin = "own work"', False


def _other_promises(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    levels = values_of("lufs", manifest)
    voiced = [
        track.id for track in manifest.tracks if track.cut_loop.voices_allowed or "voice" in track.failed
    ]
    licence = f"the licence is {manifest.about.terms.name}"
    promises = [
        (
            r"normali[sz]ed|(?:loudness|level|volume)[ -]matched|(?:same|equal) (?:loudness|volume)",
            max(levels) - min(levels) > 1,
            _loudness(manifest),
        ),
        (
            r"(?:no|without) (?:vocals?|voices?)|(?:vocal|voice)[ -]free|(?:all|fully|purely) instrumental",
            bool(voiced),
            f"voices are allowed or were suspected in {', '.join(voiced)}",
        ),
        (r"cc-?0|public[ -]domain|no (?:credit|attribution)", manifest.about.terms.needs_credit, licence),
        (r"cc[ -]?by|credit (?:is )?required", manifest.about.license == "CC0-1.0", licence),
        (
            rf"(?<![\d] )(?:hours|dozens|hundreds) of {ADJECTIVES}{MUSIC}",
            True,
            f"the release has {counted(len(levels), 'track')}",
        ),
    ]
    for pattern, is_in_doubt, truth in promises:
        yield from ((words, truth, False) for words in clause.said(pattern) if is_in_doubt)


def _loudness(manifest: Manifest) -> str:
    return f"the loudness is {span(values_of('lufs', manifest, format='all'), 1)} LUFS"
