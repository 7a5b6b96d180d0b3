"""The set-up for Godot 4: a sidecar for each file, `music.tres`, and the `music.gd` that plays it."""

import json
from collections.abc import Iterator

from delivery.engines.godot_import import HEADS, SUFFIX, sidecar_text
from delivery.engines.score import Engine, Score, ScoreFile, template

SCRIPT_NAME = "music.gd"
MOST_CLIPS = 63
SILENT_DB = -120.0
# From any clip to any other: on the next bar, to its start, and fading the old one out over a beat.
ON_THE_BAR = 'Vector2i(-1, -1): {"from_time": 2, "to_time": 1, "fade_mode": 2, "fade_beats": 1.0}'
# At the clip's end, with a crossfade of a fiftieth of a beat.
AT_THE_END = '{"from_time": 3, "to_time": 1, "fade_mode": 3, "fade_beats": 0.02}'


def sidecars(score: Score) -> dict[str, str]:
    """Returns the sidecar of each file that Godot can import, by name."""
    return {
        file.name + SUFFIX: sidecar_text(format, file.rate, file.loop, track.bars)
        for track in score
        for file in track.files
        if (format := file.name.rpartition(".")[2]) in HEADS
    }


def _set_up(score: Score) -> dict[str, str]:
    """Tracks that do not fit in music.tres go in music_2.tres, and so on."""
    most = MOST_CLIPS // (2 if any(track.ending for track in score) else 1)
    shares = [score[first : first + most] for first in range(0, len(score), most)]
    names = ["music.tres", *(f"music_{number + 1}.tres" for number in range(1, len(shares))), ""]
    streams = {
        names[n]: "\n".join(_interactive(share, names[n + 1])) + "\n" for n, share in enumerate(shares)
    }
    return sidecars(score) | streams | {SCRIPT_NAME: template(SCRIPT_NAME)}


def _interactive(score: Score, more: str) -> Iterator[str]:
    """The lines of an interactive stream. music.gd reads its metadata."""
    clips = {
        name: files
        for track in score
        for name, files in ((track.id, track.played), (f"{track.id} ending", track.ending))
        if files
    }
    number = {name: index for index, name in enumerate(clips)}
    yield '[gd_resource type="AudioStreamInteractive" format=3]\n'
    for index, files in enumerate(clips.values()):
        for layer, file in enumerate(files):
            yield f'[ext_resource type="AudioStream" path="{file.name}" id="{index}_{layer}"]'
    for index, files in enumerate(clips.values()):
        yield from _synchronized(index, files)
    yield f"\n[resource]\nclip_count = {len(clips)}"
    for name, index in number.items():
        yield f'clip_{index}/name = &{json.dumps(name)}\nclip_{index}/stream = SubResource("{index}")'
    endings = (f"Vector2i({(n := number[t.id])}, {n + 1}): {AT_THE_END},\n" for t in score if t.ending)
    yield f"_transitions = {{\n{''.join(endings)}{ON_THE_BAR}\n}}"
    yield f'metadata/more = "{more}"\nmetadata/tracks = {{'
    for track in score:
        (start_s, end_s), index = track.loop_s or (0.0, 0.0), number[track.id]
        ending = f'SubResource("{index + 1}")' if track.ending else "null"
        facts = {"loop_start_s": start_s, "loop_s": end_s - start_s, "bar_s": track.bar_s or 0.0}
        plain = json.dumps(facts | {"layers": [file.layer for file in track.played]})
        yield f'{json.dumps(track.id)}: {{"music": SubResource("{index}"), "ending": {ending}, {plain[1:]},'
    yield "}"


def _synchronized(clip: int, files: list[ScoreFile]) -> Iterator[str]:
    yield f'\n[sub_resource type="AudioStreamSynchronized" id="{clip}"]\nstream_count = {len(files)}'
    for layer in range(len(files)):
        yield f'stream_{layer}/stream = ExtResource("{clip}_{layer}")'
        yield f"stream_{layer}/volume = {SILENT_DB if layer else 0.0}"


ENGINE = Engine(
    "project.godot",
    tuple(HEADS),
    _set_up,
    'add music.gd under Project Settings > Globals > Autoload, and call Music.play("{id}")',
)
