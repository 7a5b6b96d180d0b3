"""The set-up for Web Audio: `music.js`, and the `music.json` that it reads."""

import json
from collections.abc import Iterable

from delivery.engines.score import Engine, Score, ScoreFile, template
from delivery.formats import FORMATS

MODULE_NAME = "music.js"


def described(score: Score) -> dict[str, object]:
    """Returns what music.json holds. Times are in seconds."""

    def by_layer(files: Iterable[ScoreFile]) -> dict[str, str]:
        return {file.layer or "mix": file.name for file in files}

    tracks = {
        track.id: {
            "title": track.title,
            "layers": by_layer(track.played),
            "ending": by_layer(track.ending) or None,
            "loop": track.loop_s and {"start": track.loop_s[0], "end": track.loop_s[1]},
            "bar": track.bar_s,
        }
        for track in score
    }
    return {"rate": score[0].files[0].rate, "tracks": tracks}


def _set_up(score: Score) -> dict[str, str]:
    return {MODULE_NAME: template(MODULE_NAME), "music.json": json.dumps(described(score), indent=2) + "\n"}


ENGINE = Engine(
    "package.json",
    tuple(FORMATS),
    _set_up,
    'import {{ loadMusic }} from music.js, and call (await loadMusic()).play("{id}")',
)
