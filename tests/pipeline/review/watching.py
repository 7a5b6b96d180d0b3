"""What the tests ask of the pack and of the page."""

import time

import numpy as np

from audio.containers.decode import decode
from pipeline.pack.folder import Pack
from pipeline.pack.survey import survey


def track_of(root, track_id):
    return survey(Pack.open(root)).track(track_id)


def take_of(root, track_id, name):
    return next(take for take in track_of(root, track_id).takes if take.name == name)


def until(page, condition):
    """Playwright's own wait evaluates text, which the server's content policy forbids."""
    deadline = time.monotonic() + 30
    while not page.evaluate(condition):
        assert time.monotonic() < deadline, condition
        page.wait_for_timeout(50)


def until_playing(page, name):
    until(page, f"playing?.sound && playing.subject.take.name === {name!r}")


def until_heard(page):
    until(page, "playing && heard.has(playing.subject.cut.key)")


def left_channel(path):
    return decode(path).clip.samples[0]


def error_of_recording(page, expected):
    """The largest difference between `expected` and the stretch of the page's output that starts like it."""
    recorded = np.array(page.evaluate("recorded"), np.float32)
    size = len(recorded) + len(expected)
    likeness = np.fft.irfft(np.fft.rfft(recorded, size) * np.fft.rfft(expected, size).conj(), size)
    first = int(likeness.argmax())
    return np.abs(recorded[first : first + len(expected)] - expected).max()
