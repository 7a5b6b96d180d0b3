"""Render MIDI music as takes whose every beat is known, with a generator's faults added.

    python -m bench.judges.known_grid MIDI_DIR OUT_DIR [--seed N] [--count N] [--soundfont FILE]

Each take opens on a short silence, part-way through a bar, and ends in a fade and silence.
A third hold the prompted tempo, a third sit up to 2% off it, and a third also drift.
One in four has its drums removed. OUT_DIR/truth.json holds the beat times.

Needs numpy, soundfile, mido, and Debian's fluidsynth and fluid-soundfont-gm.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
import soundfile

RATE = 48_000
SECONDS = 70
DRUM_CHANNEL = 9
SOUNDFONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"


@dataclass
class Score:
    name: str
    bpm: int
    beats_per_bar: int
    events: list[tuple[float, mido.Message]]  # position in beats

    @property
    def downbeat(self) -> int:
        """The file's beat on which the music's bars begin. Some files open with a spare beat of silence."""
        notes = [(at, m) for at, m in self.events if m.type == "note_on" and m.velocity]
        pitches = np.zeros((int(notes[-1][0]) + 2, 12))
        for at, message in notes:
            pitches[int(at + 0.06), message.note % 12] += message.channel != DRUM_CHANNEL
        change = np.zeros(self.beats_per_bar)
        for beat in range(2, len(pitches) - 2):
            before, after = pitches[beat - 2 : beat].sum(axis=0), pitches[beat : beat + 2].sum(axis=0)
            if before.any() and after.any():
                alike = before @ after / np.linalg.norm(before) / np.linalg.norm(after)
                change[beat % self.beats_per_bar] += 1 - alike
        first = round(notes[0][0]) % self.beats_per_bar
        return first if change.argmax() == first and change[first] > 2 * change[0] else 0


def read_score(path: Path) -> Score | None:
    """The piece, if it is quantised and keeps one tempo and a 3/4 or 4/4 metre."""
    try:
        midi = mido.MidiFile(path, clip=True)
    except (OSError, EOFError, mido.KeySignatureError):
        return None
    tick, tempos, metres, events = 0, set(), set(), []
    for message in mido.merge_tracks(midi.tracks):
        tick += message.time
        if message.type == "set_tempo":
            tempos.add(round(mido.tempo2bpm(message.tempo)))
        elif message.type == "time_signature":
            metres.add((message.numerator, message.denominator))
        elif not message.is_meta and message.type != "sysex":
            events.append((tick / midi.ticks_per_beat, message))
    onsets = np.array([at for at, m in events if m.type == "note_on" and m.velocity])
    quantised = np.mean(np.abs(onsets * 12 - np.round(onsets * 12)) < 0.12) > 0.85
    metres = metres or {(4, 4)}
    if len(tempos) != 1 or metres not in ({(3, 4)}, {(4, 4)}) or not quantised:
        return None
    bpm = tempos.pop()
    if not 60 <= bpm <= 185 or onsets[-1] * 60 / bpm < SECONDS + 10:
        return None
    return Score(path.stem, bpm, metres.pop()[0], events)


def beat_times(bpm: float, drift: float, lead_in: float) -> np.ndarray:
    """Seconds at which each beat falls, the tempo moving by `drift` over the take."""
    count = int(SECONDS * bpm / 60) + 8
    periods = 60 / (bpm * (1 + drift * np.linspace(-0.5, 0.5, count)))
    return lead_in + np.concatenate([[0], np.cumsum(periods)])


def render(
    score: Score, first_beat: int, times: np.ndarray, drums: bool, font: str = SOUNDFONT
) -> np.ndarray:
    track, now = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=1_000_000)]), 0
    for at, message in score.events:
        beat = at - first_beat
        if beat >= len(times) - 1:
            break
        if message.type == "note_on" and (beat < 0 or (message.channel == DRUM_CHANNEL and not drums)):
            continue
        tick = round(np.interp(beat, np.arange(len(times)), times, left=0) * 10_000)
        track.append(message.copy(time=tick - now))
        now = tick
    track.extend(mido.Message("control_change", channel=c, control=120, time=1000) for c in range(16))
    with tempfile.TemporaryDirectory() as scratch:
        mido.MidiFile(ticks_per_beat=10_000, tracks=[track]).save(f"{scratch}/a.mid")
        command = ["fluidsynth", "-niq", "-r", str(RATE), "-O", "float", "-F", f"{scratch}/a.wav"]
        subprocess.run([*command, font, f"{scratch}/a.mid"], check=True, capture_output=True)
        audio = soundfile.read(f"{scratch}/a.wav", dtype="float32")[0][: SECONDS * RATE]
    fade = np.interp(np.arange(len(audio)) / RATE, [SECONDS - 6, SECONDS - 2], [1, 0])
    return (audio * fade[:, None] * 0.9 / np.abs(audio).max()).astype("float32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("midi_dir", type=Path)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--soundfont", default=SOUNDFONT)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    scores = [s for p in sorted(args.midi_dir.rglob("*.mid")) if (s := read_score(p))]
    args.out_dir.mkdir(parents=True, exist_ok=True)
    truth = {}
    for index in range(args.count):
        score, drums = scores[index % len(scores)], index % 4 != 3
        tempo = ("exact", "off", "drifting")[index % 3]
        bpm = score.bpm * (1 if tempo == "exact" else 1 + rng.uniform(-0.02, 0.02))
        drift = rng.uniform(-0.015, 0.015) if tempo == "drifting" else 0
        spare_beats = int(score.events[-1][0] - (SECONDS + 5) * bpm / 60)
        first_beat = int(rng.integers(0, max(spare_beats, 1)))
        times = beat_times(bpm, drift, lead_in=rng.uniform(0, 1.2))
        audio, name = render(score, first_beat, times, drums, args.soundfont), f"take_{index:02}.ogg"
        with soundfile.SoundFile(args.out_dir / name, "w", RATE, 2, compression_level=0.7) as out:
            for block in np.array_split(audio, SECONDS):
                out.write(block)
        truth[name] = {
            "piece": score.name,
            "prompted_bpm": score.bpm,
            "beats_per_bar": score.beats_per_bar,
            "tempo": tempo,
            "drums": drums,
            "first_downbeat": (score.downbeat - first_beat) % score.beats_per_bar,
            "beats": np.round(times, 4).tolist(),
        }
    lines = (f"{json.dumps(name)}: {json.dumps(take)}" for name, take in truth.items())
    (args.out_dir / "truth.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
