"""Writes the notes of a piece: eight-bar phrases over a chord progression, with a new tune in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

StyleName = Literal["chiptune", "folk", "battle", "piano", "ambient"]

MAJOR = (0, 2, 4, 5, 7, 9, 11)
MINOR = (0, 2, 3, 5, 7, 8, 10)
# Scale degrees, one chord a bar.
PROGRESSIONS = ((0, 5, 3, 4, 0, 2, 3, 4), (0, 3, 0, 4, 5, 3, 4, 0), (0, 4, 5, 3, 0, 5, 3, 4))
# The beats that carry a kick and a snare, by the number of beats in a bar.
DRUM_PATTERNS = {2: ((0,), (1,)), 3: ((0,), (1, 2)), 4: ((0, 2), (1, 3)), 6: ((0,), (3,))}


@dataclass(frozen=True)
class Piece:
    """What to compose. `bpm` counts the beats of `beats_per_bar`, so eighth notes in 6/8. `tonic` 0 is C."""

    style: StyleName = "folk"
    bpm: float = 110
    beats_per_bar: int = 4
    tonic: int = 0
    minor: bool = False
    seed: int = 0

    def pitch(self, degree: int, octave: int) -> int:
        """The MIDI number of a degree of the scale, where 0 is the tonic."""
        scale = MINOR if self.minor else MAJOR
        return 12 * (octave + 1 + degree // 7) + (self.tonic + 5) % 12 - 5 + scale[degree % 7]


@dataclass(frozen=True)
class Event:
    """One note, or a drum hit, which has no pitch. `pan` runs from -1 (left) to 1."""

    instrument: str
    beat: float
    beats: float
    pitch: int | None
    level: float
    pan: float = 0.0


@dataclass(frozen=True)
class Band:
    """The instruments that play a style."""

    lead: str
    figure: str
    bass: str
    chords: str | None
    drum_level: float


BANDS = {
    "chiptune": Band("square", "square", "triangle", None, 0.7),
    "folk": Band("bell", "pluck", "bass", "strings", 0.35),
    "battle": Band("saw", "pluck", "saw", "strings", 1.0),
    "piano": Band("keys", "keys", "keys", None, 0.0),
}


def compose(piece: Piece, bars: int) -> list[Event]:
    """Writes so many bars of a piece. The same piece always gives the same notes."""
    rng = np.random.default_rng(piece.seed)
    if piece.style == "ambient":
        return list(_drifting_pads(piece, bars * piece.beats_per_bar, rng))
    progression = PROGRESSIONS[int(rng.integers(len(PROGRESSIONS)))]
    theme_seed = int(rng.integers(1 << 30))
    events: list[Event] = []
    for bar in range(bars):
        chord = progression[bar % len(progression)]
        # Each phrase opens on the theme and answers it differently.
        tune = np.random.default_rng([theme_seed, bar % 8]) if bar % 8 < 4 else rng
        events += _accompaniment(piece, bar, chord)
        events += _melody(piece, bar, chord, tune)
    return events


def _accompaniment(piece: Piece, bar: int, chord: int) -> Iterator[Event]:
    band, length = BANDS[piece.style], piece.beats_per_bar
    first = bar * length
    kicks, snares = DRUM_PATTERNS[length]
    step = 1.0 if length == 6 else 0.5
    for beat in kicks:
        root = piece.pitch(chord + (4 if beat else 0), 2)
        yield Event(band.bass, first + beat, 0.9 * length / len(kicks), root, 0.35 if beat else 0.5)
    for index in range(round(length / step)):
        pitch = piece.pitch(chord + (0, 2, 4, 7, 4, 2, 4, 2)[index], 3)
        yield Event(band.figure, first + index * step, 0.9 * step, pitch, 0.12 if index % 2 else 0.17, -0.4)
        if band.drum_level:
            yield Event("hat", first + index * step, 0, None, band.drum_level * 0.5, 0.3)
    if band.chords:
        for third in (0, 2, 4):
            yield Event(band.chords, first, length, piece.pitch(chord + third, 4), 0.06, (third - 2) / 3)
    if band.drum_level:
        yield from (Event("kick", first + beat, 0, None, band.drum_level * 0.7) for beat in kicks)
        yield from (Event("snare", first + beat, 0, None, band.drum_level * 0.5) for beat in snares)


def _melody(piece: Piece, bar: int, chord: int, rng: np.random.Generator) -> Iterator[Event]:
    length = piece.beats_per_bar
    beat, degree = 0.0, chord + int(rng.choice((0, 2, 4)))
    while beat < length:
        room = 3 - beat % 3 if length == 6 else length - beat
        beats = min(float(rng.choice((1, 2, 3) if length == 6 else (0.5, 0.5, 1, 1, 2))), room)
        pitch = piece.pitch(degree, 5 if chord < 3 else 4)
        yield Event(BANDS[piece.style].lead, bar * length + beat, 0.9 * beats, pitch, 0.2, 0.25)
        beat, degree = beat + beats, degree + int(rng.choice((-2, -1, -1, 1, 1, 2)))


def _drifting_pads(piece: Piece, beats: int, rng: np.random.Generator) -> Iterator[Event]:
    """Long notes that overlap at random moments, so that there is no pulse to find."""
    per_second = piece.bpm / 60
    for degrees, octave in (((0,), 2), ((0, 4), 3), ((2, 4), 3), ((0, 1, 2), 4), ((2, 4, 5), 4)):
        beat = -rng.uniform(0, 2) * per_second
        while beat < beats:
            length = int(rng.integers(5, 11)) * per_second
            pitch = piece.pitch(int(rng.choice(degrees)), octave)
            yield Event("pad", beat, length, pitch, 0.2, rng.uniform(-0.7, 0.7))
            beat += length + rng.uniform(0.2, 0.9) * per_second
