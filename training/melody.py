"""Random melodies as a performer would bend them. Voices and instruments play the same ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

Contour = NDArray[np.float64]

SOUND_S = 6
STEPS_PER_S = 100
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


@dataclass(frozen=True)
class Note:
    """One note of a melody. `first` and `end` count 10 ms steps; `pitch` is a MIDI number."""

    first: int
    end: int
    pitch: float
    tied: bool


def random_notes(rng: np.random.Generator, steps: int, centre: float, note_s: float) -> list[Note]:
    """Makes a melody in a random mode round the MIDI pitch `centre`, with notes of about `note_s`."""
    notes: list[Note] = []
    at, degree, tied = int(rng.integers(20)), int(rng.integers(-2, 3)), False
    mode = int(rng.integers(7))
    while at < steps - 15:
        length = max(
            12, round(note_s * STEPS_PER_S * rng.choice([0.5, 1, 1, 1, 2, 3]) * rng.uniform(0.9, 1.1))
        )
        degree = int(np.clip(degree + rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3]), -4, 5))
        semitones = 12 * ((degree + mode) // 7) + SCALE[(degree + mode) % 7] - SCALE[mode]
        notes.append(Note(at, min(at + length, steps), centre + semitones, tied))
        tied = rng.random() > 0.15
        at += length + (0 if tied else int(rng.integers(10, 50)))
    return notes


def wander(rng: np.random.Generator, steps: int, smoothing_steps: float) -> Contour:
    """Returns smooth noise with a deviation of about 1."""
    noise = ndimage.gaussian_filter1d(rng.normal(size=steps), smoothing_steps, mode="wrap")
    return np.asarray(noise * np.sqrt(2 * np.sqrt(np.pi) * smoothing_steps))


def pitch_curve(rng: np.random.Generator, notes: list[Note], steps: int, unsteadiness: float = 1) -> Contour:
    """Returns the MIDI pitch at each step: glides that overshoot, scoops, late vibrato, drift and flutter."""
    target, age = np.full(steps, float(notes[0].pitch)), np.zeros(steps)
    scoop = rng.uniform(0, 2.5) * unsteadiness
    for previous, note in zip([notes[0], *notes], notes, strict=False):
        target[note.first if note.tied else min(previous.end + 3, note.first) :] = note.pitch + rng.normal(
            0, 0.12
        )
        age[note.first :] = np.arange(steps - note.first)
        if not note.tied or rng.random() < 0.4:
            target[note.first :] -= scoop * rng.random() * np.exp(-age[note.first :] / rng.uniform(3, 10))
    speed, damping = rng.uniform(25, 70), rng.uniform(0.5, 1)
    glide = signal.bilinear([speed**2], [1, 2 * damping * speed, speed**2], STEPS_PER_S)
    glided = target[0] + signal.lfilter(*glide, target - target[0])
    cycles = np.cumsum(rng.uniform(4.6, 6.8) * (1 + 0.06 * wander(rng, steps, 15))) / STEPS_PER_S
    depth = (
        rng.choice([0.03, 0.1, 0.25, 0.45, 0.9]) * rng.uniform(0.7, 1.3) * (1 + 0.25 * wander(rng, steps, 20))
    )
    onset = ndimage.gaussian_filter1d(np.minimum(1, age / rng.uniform(5, 60)), 3)
    drift = sum(
        rng.uniform(0.3, 1.3) * size * wander(rng, steps, s) for size, s in ((0.15, 25), (0.09, 4), (0.05, 1))
    )
    return np.asarray(glided + depth * onset * np.sin(2 * np.pi * cycles) + unsteadiness * drift)


def level_curve(rng: np.random.Generator, notes: list[Note], steps: int) -> Contour:
    """Returns the amplitude at each step: phrases that swell, with a dip between notes."""
    level, dip = np.zeros(steps), rng.uniform(0, 1) ** 2
    for note in notes:
        level[note.first : note.end] = rng.uniform(0.6, 1)
        level[note.first : note.first + 5] *= 1 - dip
    swell_db = rng.uniform(1, 3) * wander(rng, steps, 25) + rng.uniform(0.2, 0.9) * wander(rng, steps, 2)
    return np.asarray(ndimage.gaussian_filter1d(level, rng.uniform(1.5, 5)) * 10 ** (swell_db / 20))
