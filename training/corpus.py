"""Turns the recordings into banks of music, speech, singing, humming, choirs and solo instruments."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator
from scipy import signal

from audio.clip import Samples
from checks.voice.pieces import PIECE_FRAMES, RATE, levelled
from training import sampler, singer, sources
from training.banks import Banks, Sounds, kept_banks
from training.gather import MIN_TRACK_BYTES, gathered, read_mono, tracks
from training.labellers import Labellers
from training.melody import SOUND_S
from training.opinions import sorted_stretches

SOUND_FRAMES = SOUND_S * RATE
TRACK_S = 48
LOOP_S = 36
CHORDS = ((0, 7, 12, 16), (0, 7, 15), (0, 3, 7), (0, 4, 7, 12), (0, 12), (0, 7))


def corpus(work: Path) -> Banks:
    """Returns every bank, making those that the work folder lacks."""

    def step(make: Callable[..., Sounds], *earlier: Banks) -> Banks:
        rng = np.random.default_rng(list(make.__name__.encode()))
        banks = kept_banks(work / "banks" / f"{make.__name__}.npz", make(rng, work, *earlier))
        for name, sounds in banks.items():
            print(
                f"{name}: {len(sounds)} sounds, {sum(map(len, sounds)) / RATE / 60:.0f} minutes", flush=True
            )
        return banks

    banks = step(speech) | step(singing) | step(brief_voices) | step(stems) | step(strung_notes)
    banks |= step(soundfonts)
    return banks | step(vocoded, banks) | step(effects) | step(music) | step(threshold_music)


def music(_: Generator, work: Path) -> Sounds:
    """Yields stretches of game music, sorted by what the labellers find in them."""
    label = Labellers(work)
    for path in (path for soundtrack in sources.MUSIC for path in tracks(work, soundtrack)):
        if len(track := read_mono(path, TRACK_S)) > SOUND_FRAMES:
            yield from sorted_stretches(track, label(track))


def threshold_music(_: Generator, work: Path) -> Sounds:
    """Yields loop-long stretches in which neither labeller finds a voice, for the thresholds alone."""
    label = Labellers(work)
    for path in (path for soundtrack in sources.THRESHOLD_MUSIC for path in tracks(work, soundtrack)):
        track = read_mono(path, 2 * LOOP_S + 1)
        frames = min(len(track), LOOP_S * RATE)
        stretches = track[: len(track) // frames * frames].reshape(-1, frames)
        yield from (("threshold_music", stretch) for stretch in stretches if label(stretch).neither_hears)


def effects(rng: Generator, work: Path) -> Sounds:
    """Yields noises and glides. Without them, whatever is not a tune is taken for quiet speech."""
    label, noises = Labellers(work), []
    paths = [path for recordings in sources.EFFECTS for path in gathered(work, recordings)]
    for path in (paths[index] for index in rng.permutation(len(paths))[:500]):
        with suppress(av.FFmpegError, IndexError, ValueError):
            if path.stat().st_size < MIN_TRACK_BYTES and label(np.resize(_trimmed(path), 2 * RATE)).is_clear:
                noises.append(_trimmed(path))
    yield from (("noises", _strung(rng, noises)) for _ in range(400))
    yield from (("glides", _strung(rng, [_glide(rng) for _ in range(3)])) for _ in range(250))


def speech(rng: Generator, work: Path) -> Sounds:
    """Yields files of one folder, so mostly of one speaker, trimmed and joined."""
    for recordings, count in sources.SPEECH.items():
        paths = gathered(work, recordings)
        folders = sorted({path.parent for path in paths})
        for index in range(count):
            folder, parts = folders[index % len(folders)], list[Samples]()
            choices = [path for path in paths if path.parent == folder]
            while sum(map(len, parts)) < SOUND_FRAMES:
                with suppress(av.FFmpegError):
                    parts.append(_trimmed(choices[rng.integers(len(choices))]))
                parts.append(np.zeros(rng.integers(RATE // 4), np.float32))
            yield "speech", np.concatenate(parts)[:SOUND_FRAMES]


def singing(rng: Generator, work: Path) -> Sounds:
    """Yields real soloists, choristers and choirs."""
    yield from (("chanters", read_mono(path, 12)) for path in gathered(work, sources.CHANTERS))
    yield from (("soloists", read_mono(path)) for path in gathered(work, sources.SOLOISTS))
    yield from (("other_choirs", read_mono(path)) for path in gathered(work, sources.CHOIRS))
    for pack in sources.POP_PHRASES:
        yield from (("pop", _trimmed(path)) for path in gathered(work, pack))
    parts = [levelled(read_mono(path)) for path in gathered(work, sources.CHORISTERS)]
    choir = np.stack([part[: min(map(len, parts))] for part in parts])
    for first in range(0, choir.shape[1] - SOUND_FRAMES, SOUND_FRAMES):
        stretch = choir[:, first : first + SOUND_FRAMES]
        singers = stretch[stretch.std(axis=1) > 0.5 * choir.std()]
        yield from (("choristers", part) for part in singers)
        for _ in range(12 if len(singers) > 3 else 0):
            yield "choir", (rng.random(len(singers), np.float32) ** 2) @ singers


def brief_voices(rng: Generator, work: Path) -> Sounds:
    """Yields shouts, whispers and short phrases: up to 150 from each source, each followed by a pause."""
    for bank, packs in sources.BRIEF_VOICES.items():
        for paths in (gathered(work, pack) for pack in packs):
            for index in rng.permutation(len(paths))[:150]:
                yield bank, np.pad(_trimmed(paths[index]), (0, int(rng.uniform(0.25, 1.5) * RATE)))


def stems(_: Generator, work: Path) -> Sounds:
    """Yields the stretches in which a stem sounds: voices, and the same songs' instruments."""
    for path in gathered(work, sources.STEMS):
        if "VOX" in path.name:
            bank, stem = "backing_stems" if "BGVOX" in path.name else "lead_stems", read_mono(path)
        else:
            bank, stem = "other_stems", read_mono(path, TRACK_S / 2)
        stretches = stem[: len(stem) // PIECE_FRAMES * PIECE_FRAMES].reshape(-1, PIECE_FRAMES)
        levels = stretches.std(axis=1)
        yield from ((bank, stretch) for stretch in stretches[levels > 0.3 * levels.max()])


def strung_notes(rng: Generator, work: Path) -> Sounds:
    """Strings notes into melodies and chords. Instruments are spliced too, so a splice is no sign."""
    for bank, instruments, count, most_lines in (
        ("sung_notes", sources.SUNG_NOTES, 60, 1),
        ("hummed_notes", sources.HUMMED_NOTES, 60, 1),
        ("choir_notes", sources.CHOIR_NOTES, 150, 4),
        ("played_notes", sources.PLAYED_NOTES, 40, 1),
        ("played_notes", sources.PLAYED_NOTES, 12, 4),
    ):
        for recordings in instruments:
            notes = [_trimmed(path) for path in gathered(work, recordings)]
            for index in range(count):
                yield bank, np.sum([_strung(rng, notes) for _ in range(1 + index % most_lines)], axis=0)


def soundfonts(rng: Generator, work: Path) -> Sounds:
    """Yields melodies and chords on General MIDI instruments and choirs."""
    for recordings in sources.SOUNDFONTS:
        for bank, parts in (
            ("solos", _solos(rng, sampler.SOLOISTS, 120) + _solos(rng, sampler.PLUCKED, 20)),
            ("pads", _chords(rng, sampler.PADS, 60)),
            ("sampled_choirs", _chords(rng, sampler.CHOIRS, 40) + _solos(rng, sampler.CHOIRS, 12)),
        ):
            yield from ((bank, sound) for sound in sampler.render(rng, gathered(work, recordings)[0], parts))


def vocoded(rng: Generator, _: Path, banks: Banks) -> Sounds:
    """Yields vocoded songs, long vowels, hums and choirs, from speakers and from every bank of singers."""

    def timbres(bank: str, seconds: int, step: int) -> list[singer.Timbre]:
        analysed = (
            singer.analyse(sound[: seconds * RATE].astype(np.float32)) for sound in banks[bank][::step]
        )
        return [timbre for timbre in analysed if timbre.pitch_hz.astype(bool).mean() > 0.3]

    speakers = [speaker for speaker in timbres("speech", 4, 10) if len(speaker.nuclei) >= 4]
    for index, speaker in enumerate(speakers):
        yield "vocoded_songs", singer.sing(rng, speaker, "words" if index % 2 else "vowels", SOUND_S)
        yield "vocoded_hums", singer.sing(rng, speaker, "hum", SOUND_S)
    for __ in range(len(speakers) // 6):
        members = [speakers[number] for number in rng.integers(len(speakers), size=rng.integers(3, 7))]
        yield "vocoded_choirs", singer.choir(rng, members, SOUND_S)
    singers = timbres("chanters", 4, 3) + timbres("soloists", 4, 2) + timbres("choristers", 4, 4)
    singers = [timbre for timbre in singers + timbres("pop", 3, 6) if timbre.nuclei]
    for index, timbre in enumerate(singers):
        if index % 2:
            yield "transposed", singer.transposed(rng, timbre, SOUND_S)
        yield "long_vowels", singer.sing(rng, timbre, "long_vowels" if index % 4 else "hum", SOUND_S)
    for __ in range(len(singers) // 6):
        members = [singers[number] for number in rng.integers(len(singers), size=rng.integers(3, 6))]
        yield "vocoded_choirs", singer.choir(rng, members, SOUND_S)
    for timbre in timbres("solos", 2, 4) + timbres("played_notes", 2, 6):
        yield "vocoded_solos", singer.play(rng, timbre, SOUND_S)


@cache
def _trimmed(path: Path) -> Samples:
    sound = read_mono(path)
    loud = np.flatnonzero(np.abs(sound) > 0.04 * np.abs(sound).max())
    return levelled(sound[max(0, loud[0] - RATE // 30) : loud[-1] + RATE // 20])


def _strung(rng: Generator, notes: list[Samples]) -> Samples:
    line, first, pace_s = np.zeros(2 * SOUND_FRAMES, np.float32), 0, rng.uniform(0.5, 2.5)
    fade = RATE // 15
    while first < SOUND_FRAMES:
        note = notes[rng.integers(len(notes))][: round(rng.uniform(0.6, 1.6) * pace_s * RATE)]
        since = np.arange(len(note))
        line[first : first + len(note)] += note * np.minimum(1, np.minimum(since, since[::-1]) / fade)
        first += max(fade, len(note) - fade)
    return line[:SOUND_FRAMES]


def _glide(rng: Generator) -> Samples:
    """Makes a synthesiser's tone or hiss, through a filter that sweeps, sliding and wobbling in pitch."""
    times_s = np.arange(round(rng.uniform(0.2, 3) * RATE)) / RATE
    octaves, peak_octaves = (
        np.linspace(rng.normal(0, spread), rng.normal(0, spread), len(times_s))
        + rng.choice([0, 0.3 * spread]) * np.sin(times_s * rng.uniform(3, 50))
        for spread in (rng.choice([0, 0.2, 1]), 1)
    )
    cycles = np.cumsum(np.exp(rng.uniform(np.log(60), np.log(1500))) * 2**octaves) / RATE
    wave = (cycles % 1, cycles % 1 < 0.3, np.sin(2 * np.pi * cycles), rng.random(len(cycles)))[
        rng.integers(4)
    ]
    hertz, steps_s, spectra = signal.stft(wave - wave.mean(), RATE)
    peaks_hz = 1000 * 2 ** np.interp(steps_s, times_s, peak_octaves)
    gains = 1 / (1 + (rng.uniform(1, 6) * np.log2((hertz[:, None] + 1) / peaks_hz)) ** 2)
    return levelled(signal.istft(spectra * gains)[1].astype(np.float32))


def _solos(rng: Generator, programs: tuple[int, ...], count: int) -> list[sampler.Part]:
    return [
        sampler.Part(
            int(rng.choice(programs)),
            int(rng.integers(50, 78)),
            rng.uniform(0.2, 1.1),
            unsteadiness=rng.choice([0, 0.2, 0.4, 0.7]),
        )
        for _ in range(count)
    ]


def _chords(rng: Generator, programs: tuple[int, ...], count: int) -> list[sampler.Part]:
    return [
        sampler.Part(
            int(rng.choice(programs)), int(rng.integers(46, 66)), rng.uniform(0.7, 3), CHORDS[index % 6]
        )
        for index in range(count)
    ]
