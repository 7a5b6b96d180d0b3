"""Another cut of a take, rendered to be heard before it is chosen. Nothing is checked or stored."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from audio.clip import Clip, amplitude_to_db
from audio.containers.decode import decode
from audio.containers.wav import encode_wav
from cutter.records import Cut
from cutter.render import render_loop
from pipeline.pack.state import TakeState

HIGHEST_PEAK_DBFS = -1.0

# The page asks for a take's cuts all at once, and they share one decoding.
_decoding = threading.Lock()


def audition_wav(take: TakeState, cut: Cut) -> bytes:
    """At the gain of the take's own loop, so that the two compare fairly."""
    with _decoding:
        clip = _decoded(take.path, take.sha256)
    loop = render_loop(clip, cut)
    room_db = HIGHEST_PEAK_DBFS - amplitude_to_db(np.abs(loop.samples).max())
    return encode_wav(loop.with_gain(min(room_db, take.loop.gain_db if take.loop else 0)))


@lru_cache(maxsize=1)
def _decoded(path: Path, sha256: str | None) -> Clip:
    return decode(path).clip
