"""What tests need from outside: programs and the shared audio. With LOOPKILN_NO_SKIPS set, a lack fails."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from tests.firefox import running_firefox  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure(config):
    config.addinivalue_line("markers", "engine: runs Godot, Firefox or Ren'Py; `make test` leaves it out")


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("LOOPKILN_NO_SKIPS") else pytest.skip)(f"{names[0]} is not installed")
    return found


@pytest.fixture(scope="session")
def ffmpeg():
    return program("ffmpeg")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared recordings are not beside this checkout")
    return SHARED


@contextmanager
def running_chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def browser():
    with running_chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """One tab of a headless Firefox, shared by all tests, since starting it takes seconds."""
    programs = program("firefox-esr", "firefox"), program("pulseaudio")
    with running_firefox(*programs, tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def few_frames(monkeypatch):
    """The real frame rate is tested with the previews, and costs 1.5 s a track."""
    monkeypatch.setattr("release.previews.pieces.FRAMES_PER_S", 1)
