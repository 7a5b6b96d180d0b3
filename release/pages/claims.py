"""Compares the seller's words with the measurements. It reads English only, and by patterns.

Patterns cannot tell what a sentence is about, so a wrong figure is false only in a clause that says nothing
else: "50 loops" is, and "I tried 50 loops" is merely doubtful.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from release.facts import values_of
from release.licences import CC0
from release.manifest import Manifest
from release.pages.amounts import AT_LEAST, AT_MOST, NEAR, amounts, plain_english
from release.pages.named_values import unmeasured_values
from support.english import counted, duration, listed, span

PIECE = r"(?:loop|track|song|tune|piece|theme|cue|bgm)"
MUSIC = rf"(?:{PIECE}s?|music|audio|soundtrack)"
FORMAT = r"(?:mp3|flac|m4a|aiff|wav|ogg)"
TIME = r"s(?:ec(?:ond)?s?)?|min(?:ute)?s?|h(?:ou)?rs?"
# A number before one of these counts something else: "8-bit loops", "16 bar loops".
MEASURES = (
    r"(?:bit|bpm|bar|beat|sec|second|min|minute|hour|day|year|khz|hz|lufs|db|chord|note|channel|player|way"
    r"|time|s|d|k|of|to|and|or|for|the|with|in|on|at|that|which|between|from|into)s?"
)
ADJECTIVES = rf"(?:(?:(?!{MEASURES}\b)[a-z]+(?:-[a-z]+)*|\d+(?:-[a-z]+| ?bit|s)),? ){{0,4}}?"
# All that a clause may hold beside its figures, and still be plainly about this pack.
PACK_WORDS = (
    rf"{MUSIC}|{FORMAT}s?|{TIME}|{AT_LEAST}|{AT_MOST}|{NEAR}|an?|the|this|it|all|each|every|one|is|are|has"
    r"|comes?|contains?|include[sd]?|features?|you|get|in|at|of|to|as|and|with|pack|bundle|collection|files?"
    r"|formats?|stereo|game|for games|original|total|long|length|duration|running|(?:run)?time|runs?|lasts?"
    r"|tempo|loudness|mastered|normali[sz]ed|true|peaks?|sample|rate|khz|bit|used|was|generated"
)
# A sentence with one of these may be about another pack, the work on this one, or what it lacks.
ELSEWHERE = re.compile(
    r"\b(?:not|no|never|other|another|more|next|coming|soon|planned|will|previous|also|(?:full|paid|pro) "
    r"(?:version|pack|edition)|tried|kept|out of|from|if|convert\w*|previews?)\b(?! than)|n't|\?"
)
# These numbers name something, and count nothing.
NUMBERED = re.compile(
    r"(?:#|\b(?:vol|volume|part|pt|version|chapter|level|world|stage|act|track|godot|unreal|unity)\.? ?)\d+"
    r"|\b(?:19|20)\d\ds?\b|\b\d0s(?! each| long)\b"
)
# As in "Loops: 50".
COUNT_AS_FIELD = re.compile(rf"\b(?:number of )?({PIECE})(?:s| count) ?[:|] ?(\d+)(?= ?(?:$|[.,;|]))")
SEAMLESS = r"(?:seam|gap|click)[ -]?(?:less|free)(?:ly)?"
SEAMLESS_LOOPS = (
    rf"{SEAMLESS}[ -]{ADJECTIVES}(?:{MUSIC}|loop\w+)|(?:loop|repeat|wrap)\w* (?:are |is |all )*{SEAMLESS}"
    r"|(?:perfect|flawless)ly[ -]loop\w+|loops? (?:perfect|flawless)ly(?! (?:suit|fit|match))"
)
BY_HAND = r"(?:hand|human)[ -]?(?:made|crafted|composed|played)|(?:composed|made) by (?:hand|a human|humans)"
NO_AI = r"(?:no|non|not|zero|without)[ -](?:(?:made with|use of|using|any|generative) )*ai|ai[ -]free"
NOT_THE_MUSIC = (
    r"art\w*|covers?|graphics?|images?|pictures?|text|prompts?|feel\w*|sounding|games?(?! music)|worlds?"
    r"|levels?|points|edits?|cuts?|list|selection|train\w*"
)
MATCHED = r"normali[sz]ed|(?:loudness|level|volume)[ -]matched|(?:same|equal) (?:loudness|volume)"
NO_VOICES = r"(?:no|without) (?:vocals?|voices?)|(?:vocal|voice)[ -]free|(?:all|fully|purely) instrumental"
PLENTY = rf"(?<!\d )(?:hours|dozens|hundreds) of {ADJECTIVES}{MUSIC}"
# 8-bit and 16-bit are styles of game music, so a depth is a claim only where it cannot be one.
BIT_DEPTH = r"24[ -]?bit|\d\d[ -]?bit(?= (?:float|pcm|wav|flac))"
MOST_IN_A_CLAUSE = 20


@dataclass(frozen=True)
class Claims:
    """The phrases that the measurements do not bear out, each with the truth. `false` ones stop a release."""

    false: tuple[str, ...]
    doubtful: tuple[str, ...]


@dataclass(frozen=True)
class Clause:
    """A part of a sentence, in `plain_english`. One that `is_hedged` may not be about this pack."""

    text: str
    is_hedged: bool

    def says_only(self, words: str, pattern: str = "$") -> bool:
        """Whether it holds nothing but these words, this pattern, and the words that any pack would use."""
        rest = re.sub(rf"{pattern}|(?<![a-z])(?:{PACK_WORDS})\b", " ", self.text.replace(words, " "))
        return not (self.is_hedged or re.search("[a-z]", rest))

    def said(self, pattern: str) -> list[str]:
        """Returns each match that is not denied."""
        return re.findall(rf"(?<!not )(?<!non-)(?<!no )(?<!never )(?<!n't )\b(?:{pattern})\b", self.text)


Finding = tuple[str, str, bool]
"""The words that make a claim, the truth, and whether the words are unmistakably false."""


def judge_claims(manifest: Manifest, names: Iterable[str] = ()) -> Claims:
    """Reads all the seller's texts. A number in one of the `names`, such as "47 Ronin", counts nothing."""
    about = manifest.about
    spared = tuple(n for n in map(plain_english, names) if re.fullmatch(rf"\d+ (?!.*\b{PIECE})\D+", n))
    texts = [("the title", about.title.replace(":", ","), manifest)]
    texts += [("the description", about.description, manifest), *(("a tag", t, manifest) for t in about.tags)]
    for track in manifest.tracks:
        alone = replace(manifest, tracks=(track,))
        own = {"description": track.description, "title": track.title, "genre": track.genre_and_mood or ""}
        texts += [(f"the {part} of {track.id}", text, alone) for part, text in own.items()]
    lines = dict.fromkeys(unmeasured_values(manifest), True)
    for place, text, subject in texts:
        # A title or a genre is a name: "Eleven Minutes" claims nothing, and "Seamless Night" only may.
        clauses, is_name = list(_clauses(text)), place.startswith(("the title of", "the genre of"))
        judges = (_figures, _promises) if is_name else (_lengths, _figures, _promises)
        found = [*_counts(clauses, manifest, spared)] if subject is manifest else []
        found += [finding for clause in clauses for judge in judges for finding in judge(clause, subject)]
        for words, truth, is_false in found:
            lines[f'{place} says "{words}", but {truth}'] = is_false and not is_name
    return Claims(*(tuple(line for line in lines if lines[line] is kind) for kind in (True, False)))


def _clauses(markdown: str) -> Iterator[Clause]:
    text = re.sub(r"\{\w+\}|\]\([^)\s]*\)|https?://\S+", " something ", markdown)
    text = re.sub(r"(?<=[a-z,])[ \t]*\n[ \t]*(?=[a-z]|\d+ )", " ", re.sub(r"[*_`\[]", " ", text))
    lead = ""
    for line in filter(None, map(plain_english, text.splitlines())):
        line = COUNT_AS_FIELD.sub(r"\2 \1s", line)
        for sentence in re.split(r"[.!](?: |$)|(?<=\?) ", NUMBERED.sub("something", line)):
            is_hedged = bool(ELSEWHERE.search(f"{lead} {sentence}"))
            # A comma between adjectives parts nothing: "12 dark, slow loops".
            sentence = re.sub(rf"\d {ADJECTIVES}{PIECE}s\b", lambda f: f[0].replace(",", ""), sentence)
            yield from (Clause(part.strip(), is_hedged) for part in re.split(r", | - |[;()|]", sentence))
        lead = line if line.startswith("#") or line.endswith(":") else lead


def _counts(clauses: list[Clause], manifest: Manifest, spared: tuple[str, ...]) -> Iterator[Finding]:
    """Judges counts of tracks. A smaller one may be of a part, as in "3 battle themes", unless it is bare."""
    total, loops = len(manifest.tracks), sum(bool(track.main.loop) for track in manifest.tracks)
    truth = f"the release has {counted(loops, 'loop')}{f' in {total} tracks' if loops < total else ''}"
    # "A 4-track recorder" counts nothing.
    unit = rf"(?<=[ -]){ADJECTIVES}{PIECE}(?:s|(?= (?:pack|bundle|collection|album)))"
    counts = [(clause, amount) for clause in clauses for amount in amounts(clause.text, unit)]
    counts = [(clause, amount) for clause, amount in counts if not amount.words.startswith(spared)]
    is_itemised = any(amount.covers(total) or amount.covers(loops) for _, amount in counts)
    is_itemised |= sum(amount.value for _, amount in counts) in (total, loops)
    for clause, amount in counts:
        is_bare = Clause(amount.unit, False).says_only(" ")
        if amount.low > total:
            # "12 loops for towns" still says that there are twelve.
            is_false = clause.says_only(amount.words, r"(?<=  )(?:for|of|with|that|to) .*")
            name = " ".join(amount.words.split()[:2])
            hint = f'. If "{name}" is a name, put it in allowed_words' * (is_false and not is_bare)
            yield amount.words, truth + hint, is_false
        elif not is_itemised:
            yield amount.words, truth, len(counts) == 1 and is_bare and clause.says_only(amount.words)


def _lengths(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    # "48-hour game jams" gives no length.
    if not clause.said(rf"{MUSIC}|each|long|length|total|(?:run)?time|duration"):
        return
    tracks = values_of("seconds", manifest)
    loops = [track.main.measured.seconds for track in manifest.tracks if track.main.loop] or tracks
    truth = f"the length is {span(loops, 1)} s each, {duration(sum(tracks))} in all"
    is_of_each = clause.said(rf"each|every|\d+[ -](?:{TIME}) {PIECE}s")
    any_one = [] if clause.said(rf"total|in all|of {ADJECTIVES}{MUSIC}") else tracks
    enough, lengths = (all, loops) if is_of_each else (any, [sum(loops), sum(tracks), *any_one])
    for amount in islice(amounts(clause.text, TIME), MOST_IN_A_CLAUSE):
        unit_s = {"s": 1, "m": 60, "h": 3600}[amount.unit[0]]
        if not enough(amount.covers(length / unit_s) for length in lengths):
            # "2 minutes of boss music" may be a part, but "2 hours of boss music" cannot be.
            kind = rf"of {ADJECTIVES}{MUSIC}" if amount.low * unit_s > sum(tracks) else "$"
            yield amount.words, truth, clause.says_only(amount.words, kind)


def _figures(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    """Judges loudness, peaks, tempos, sample rates, bit depths and formats."""
    levels = [round(lufs, 1) for lufs in values_of("lufs", manifest, format="all")]
    peak = round(max(file.measured.true_peak_dbtp for file in manifest.files), 1)
    tempos, rates = values_of("bpm", manifest), values_of("khz", manifest)
    depths, is_of_each = values_of("bits", manifest, format="all"), bool(clause.said("all|each|every"))
    found: list[Finding] = []
    for amount in amounts(clause.text, r"(?:db ?)?l[uk]fs", negative=True):
        if not all(fits := list(map(amount.covers, levels))):
            is_sure = is_of_each or not any(fits)
            found.append((amount.words, f"the loudness is {span(levels, 1)} LUFS", is_sure))
    for amount in amounts(clause.text, r"db ?tp", negative=True):
        found += [(amount.words, f"the highest true peak is {peak} dBTP", True)] * (peak > amount.value)
    for amount in amounts(clause.text, "bpm"):
        enough = all if amount.is_range or is_of_each else any
        if not tempos:
            found.append((amount.words, "no steady pulse was measured", False))
        elif not enough(map(amount.covers, tempos)):
            # Musicians may count the same music at half or double speed.
            may_fit = enough(any(amount.covers(bpm * times) for times in (0.5, 1, 2)) for bpm in tempos)
            found.append((amount.words, f"the measured tempo is {span(tempos)} BPM", not may_fit))
    wrong = [amount.words for amount in amounts(clause.text, "khz") if not all(map(amount.covers, rates))]
    wrong += [words for words in clause.said(BIT_DEPTH) if int(words[:2]) not in depths]
    wrong += [words for words in clause.said(f"{FORMAT}s?") if words.rstrip("s") not in manifest.formats]
    files = f"the files are {listed(name.upper() for name in manifest.formats)}, at {rates[0]:g} kHz"
    found += [(words, files + (f" and {span(depths)}-bit" if depths else ""), True) for words in wrong]
    return ((words, truth, is_sure and clause.says_only(words)) for words, truth, is_sure in found)


def _promises(clause: Clause, manifest: Manifest) -> Iterator[Finding]:
    """Judges the claims that hold no figure."""
    tracks, levels, terms = manifest.tracks, values_of("lufs", manifest), manifest.about.terms
    if unapproved := sum(bool(track.main.loop) and not track.cut_loop.listened for track in tracks):
        truth = (
            f"only an ear can tell, and {counted(unapproved, 'wrap')} still need{'s' * (unapproved == 1)} "
            "approving: use `loopkiln review`, or `loopkiln pick` with --listened"
        )
        plain = clause.said(SEAMLESS_LOOPS)
        for words in plain or clause.said(rf"{SEAMLESS}|(?:perfect|flawless)[ -]loop\w*"):
            yield words, truth, bool(plain) or clause.says_only(words)
    by_ai = sum(track.origin.is_ai for track in tracks)
    by_program = by_ai + sum(track.origin.made == "synthesised" for track in tracks)
    for pattern, against in ((NO_AI, by_ai), (BY_HAND, by_program)):
        for words in clause.said(pattern) if against else ():
            # In a mixed pack the words may be about the other tracks.
            is_of_all = against == len(tracks) and not clause.said(NOT_THE_MUSIC)
            truth = f"{counted(against, 'track')} came from {'AI' if by_ai else 'a program'}"
            yield words, truth, is_of_all or Clause(clause.text, False).says_only(words)
    voiced = [track.id for track in tracks if track.cut_loop.voices_allowed or "voice" in track.failed]
    is_unknown = not (by_ai or all(track.origin.is_known for track in tracks))
    licence = f"the licence is {terms.name}"
    doubts = [
        (f"{NO_AI}|{BY_HAND}", is_unknown, 'no origin is on record: declare it with origin = "own work"'),
        (MATCHED, max(levels) - min(levels) > 1, f"the loudness is {span(levels, 1)} LUFS"),
        (NO_VOICES, voiced, f"voices are allowed or were suspected in {', '.join(voiced)}"),
        (r"cc-?0|public[ -]domain", manifest.about.license != CC0, licence),
        (r"no (?:credit|attribution)", terms.needs_credit, licence),
        (r"cc[ -]?by|credit (?:is )?required", terms.terms and not terms.needs_credit, licence),
        (PLENTY, True, f"the release has {counted(len(tracks), 'track')}"),
    ]
    for pattern, applies, truth in doubts:
        yield from ((words, truth, False) for words in clause.said(pattern) if applies)
