"""Fetching and caching the models, against a hub that the tests serve on loopback."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from checks.voice import detectors, models
from support.errors import LoopkilnError


@pytest.fixture(scope="module")
def published():
    models.ensure_models()
    return models.published_folder()


@pytest.fixture
def cache(published, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPKILN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(models.FOLDER_VARIABLE, raising=False)
    return tmp_path / "cache"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves `hub.files`, which starts empty, and lists what was asked for in `hub.asked`.

    It hangs up after `hub.cut_at` bytes of a file that is asked for from its start.
    """

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            content = Path(self.translate_path(self.path)).read_bytes()
            first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
            server.asked.append((Path(self.path).name, first))
            self.send_response(206 if first else 200)
            self.send_header("Content-Length", len(content) - first)
            self.end_headers()
            self.wfile.write(content[first : None if first and server.cut_at else server.cut_at])

        def end_headers(self):
            self.send_header("X-Repo-Commit", models.REVISION)
            self.send_header("ETag", '"tag"')
            super().end_headers()

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "hub"))
    server.asked, server.cut_at = [], None
    monkeypatch.setattr("time.sleep", lambda _: None)
    server.files = tmp_path / "hub" / models.REPOSITORY / "resolve" / models.REVISION
    server.files.mkdir(parents=True)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_two_callers_after_a_kill_share_one_download_which_resumes_when_cut(published, cache, hub):
    shutil.copytree(published, hub.files, dirs_exist_ok=True)
    (cache / "converting" / "plain").mkdir(parents=True)
    hub.cut_at = 100_000_000
    progress = []
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(models.ensure_models, [lambda *step: progress.append(step)] * 2))
    models.ensure_models()
    assert [(name, first > 0) for name, first in hub.asked] == [
        ("tokenizer.json", False),
        ("model.safetensors", False),
        ("model.safetensors", True),
    ]
    size = (published / "model.safetensors").stat().st_size
    assert progress[-1][1:] == (size, size)
    assert (models.converted_folder() / "plain" / "model.bin").is_file()
    assert not list(cache.rglob("*.incomplete"))


def test_progress_never_goes_back_though_the_hub_makes_two_bars(published, cache, monkeypatch):
    def download(_, name, local_dir, tqdm_class, **__):
        written, received = tqdm_class(total=100), tqdm_class(total=100)
        for bar, count in ((received, 60), (written, 20), (received, 70), (written, 80)):
            bar.update(count)
            received.total += 50
        local_dir.mkdir(parents=True, exist_ok=True)
        shutil.copy(published / name, local_dir)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    progress = []
    models.published_folder(lambda _, *step: progress.append(step))
    assert progress[:4] == [(60, 100), (60, 100), (100, 100), (100, 100)]


def test_a_connection_that_is_cut_again_and_again_is_called_that(cache, hub):
    (hub.files / "tokenizer.json").write_bytes(b"{}")
    hub.cut_at = 0
    with pytest.raises(LoopkilnError, match="closed connection"):
        models.ensure_models()


def test_no_network_says_what_to_download_and_where_to_put_it(cache, hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(LoopkilnError, match="refused") as raised:
        models.ensure_models()
    for needed in ("model.safetensors", "huggingface.co/openai/whisper-tiny", str(cache / "whisper-tiny")):
        assert needed in str(raised.value)
    assert not models.converted_folder().exists()


def test_a_refused_download_gives_the_status(cache, hub):
    with pytest.raises(LoopkilnError, match="404"):
        models.ensure_models()


def test_a_damaged_download_is_not_kept(cache, hub):
    (hub.files / "tokenizer.json").write_text("<html>Sign in to this network</html>", encoding="utf-8")
    with pytest.raises(LoopkilnError, match="arrived damaged"):
        models.ensure_models()
    assert not list((cache / "whisper-tiny").glob("*.json"))


def test_a_named_folder_needs_no_network(published, cache, hub, monkeypatch):
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(published))
    models.ensure_models()
    assert models.converted_folder().is_dir()
    assert hub.asked == []


def test_a_named_folder_with_other_files_is_refused_and_left_alone(cache, tmp_path, monkeypatch):
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(LoopkilnError, match=r"no tokenizer\.json"):
        models.ensure_models()
    (tmp_path / "tokenizer.json").write_bytes(b"{}")
    with pytest.raises(LoopkilnError, match="is not Whisper tiny's"):
        models.ensure_models()
    assert (tmp_path / "tokenizer.json").read_bytes() == b"{}"


def test_a_cache_that_cannot_be_written_is_a_clear_error(cache):
    cache.write_bytes(b"a file, where a folder should be")
    with pytest.raises(LoopkilnError, match="LOOPKILN_CACHE"):
        models.ensure_models()


@pytest.mark.parametrize("load", [detectors._plain_whisper, detectors._tuned_whisper])
def test_a_damaged_cache_says_what_to_delete(cache, load):
    (models.converted_folder() / "plain").mkdir(parents=True)
    with pytest.raises(LoopkilnError, match="Delete"):
        load.__wrapped__()
