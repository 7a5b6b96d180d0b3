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
    while not page.evaluate(f"Boolean({condition})"):
        assert time.monotonic() < deadline, condition
        time.sleep(0.05)


def until_playing(page, name):
    until(page, f"playing?.sound && playing.subject.take.name === {name!r}")


def until_heard(page, verb=""):
    """Waits until enough of the current loop has played for that decision."""
    until(page, f"lastHeard && !saving && !stillToHear(subjectOf({{ id: currentId }}), {verb!r})")


def until_said(page, words, where="#notice"):
    until(page, f"document.querySelector({where!r}).textContent.includes({words!r})")


def history_of(root, track_id):
    return [step.words for step in survey(Pack.open(root)).picks.of(track_id).history]


def left_channel(path):
    return decode(path).clip.samples[0]


def error_of_recording(page, expected):
    """The largest difference between `expected` and the stretch of the page's output that starts like it."""
    # As text, since Playwright takes seconds over a long array.
    recorded = np.array(page.evaluate("recorded.join()").split(","), np.float32)
    size = len(recorded) + len(expected)
    likeness = np.fft.irfft(np.fft.rfft(recorded, size) * np.fft.rfft(expected, size).conj(), size)
    first = int(likeness.argmax())
    return np.abs(recorded[first : first + len(expected)] - expected).max()
