"""Melodies and chords played through General MIDI soundfonts by the `fluidsynth` program."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
import soundfile
import soxr

from audio.clip import Samples
from checks.voice.pieces import RATE
from training.melody import SOUND_S, STEPS_PER_S, level_curve, pitch_curve, random_notes

STEPS = SOUND_S * STEPS_PER_S
SLOT_STEPS = STEPS + 10
BEND_SEMITONES = 12
VOLUME, EXPRESSION, ALL_SOUND_OFF = 7, 11, 120
SET_BEND_RANGE = ((101, 0), (100, 0), (6, BEND_SEMITONES))

CHOIRS = (52, 53)
# Reeds, bowed strings, brass, pipes, leads and the shanai: what is most often taken for a voice.
SOLOISTS = (21, 22, 29, 30, 40, 40, 40, 41, 42, 42, 56, 57, 59, 60, *range(64, 84), 109, 110, 110, 111)
PADS = (16, 19, 20, 44, 48, 49, 50, 51, 61, 62, 88, 89, 90, 92, 93, 95)
PLUCKED = (24, 25, 26, 27, 35, 46, 104, 105, 106, 107)


@dataclass(frozen=True)
class Part:
    """What one General MIDI instrument is to play.

    `chord` is semitones above the melody. `unsteadiness` of 0 plays the notes as a keyboard would.
    """

    program: int
    centre: int
    note_s: float
    chord: tuple[int, ...] = (0,)
    unsteadiness: float = 0


def render(rng: np.random.Generator, soundfont: Path, parts: Sequence[Part]) -> list[Samples]:
    """Renders one sound of `SOUND_S` for each part."""
    track = mido.MidiTrack(_control(*setting) for setting in SET_BEND_RANGE)
    for part in parts:
        now = 0
        for step, message in sorted(_events(rng, part), key=lambda event: event[0]):
            track.append(message.copy(time=step - now))
            now = step
    with tempfile.TemporaryDirectory() as folder:
        midi, wave = Path(folder, "parts.mid"), Path(folder, "parts.wav")
        mido.MidiFile(tracks=[track], ticks_per_beat=STEPS_PER_S // 2).save(midi)
        options = ["-niq", "-R0", "-C0", "-r", str(2 * RATE), "-O", "float", "-F", str(wave)]
        subprocess.run(["fluidsynth", *options, soundfont, midi], check=True, capture_output=True)
        sound = soxr.resample(soundfile.read(wave, dtype="float32")[0].mean(axis=1), 2 * RATE, RATE)
    step = RATE // STEPS_PER_S
    return [sound[index * SLOT_STEPS * step :][: STEPS * step] for index in range(len(parts))]


def _events(rng: np.random.Generator, part: Part) -> list[tuple[int, mido.Message]]:
    notes = random_notes(rng, STEPS, part.centre, part.note_s)
    pitch = pitch_curve(rng, notes, STEPS, part.unsteadiness)
    level = level_curve(rng, notes, STEPS)
    events = [(0, mido.Message("program_change", program=part.program)), (0, mido.Message("pitchwheel"))]
    events.append((0, _control(EXPRESSION, 110)))
    slurs, key, slurred = rng.random() < 0.5 and part.unsteadiness > 0, 0, False
    for note, following in zip(notes, [*notes[1:], None], strict=True):
        if not slurred:
            key = round(note.pitch)
            events += [(note.first, mido.Message("note_on", note=key + up, velocity=96)) for up in part.chord]
        for step in range(note.first, note.end) if part.unsteadiness else ():
            bend = np.clip((pitch[step] - key) / BEND_SEMITONES, -1, 1)
            events.append((step, mido.Message("pitchwheel", pitch=round(8191 * bend))))
            events.append((step, _control(EXPRESSION, min(127, round(100 * np.sqrt(level[step]))))))
        slurred = bool(slurs and following and following.tied and abs(following.pitch - key) < 6)
        if not slurred:
            events += [(note.end, mido.Message("note_off", note=key + up)) for up in part.chord]
    return [*events, (STEPS, _control(ALL_SOUND_OFF, 0)), (SLOT_STEPS, _control(VOLUME, 100))]


def _control(number: int, value: int) -> mido.Message:
    return mido.Message("control_change", control=number, value=value)
