"""Downloads and converts Whisper tiny once, and keeps it in the user's cache.

The hub's client and the converters are imported only when needed, which saves each later run about 0.4 s.
"""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from checks.voice.version import TUNING
from support.errors import LoopkilnError
from support.files import sha256_of

REPOSITORY = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
SHA256 = {
    "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    "model.safetensors": "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
}
FOLDER_VARIABLE = "LOOPKILN_WHISPER"


def cache_folder() -> Path:
    """Returns the folder in which the models are kept."""
    return Path(os.environ.get("LOOPKILN_CACHE") or user_cache_path("loopkiln", appauthor=False))


def converted_folder() -> Path:
    """Returns the converted models' folder. It appears in one rename, so if it exists it is whole."""
    return cache_folder() / f"whisper-tiny-{sha256_of(TUNING)[:8]}"


def ensure_models(on_progress: Callable[[str, int, int], None] | None = None) -> None:
    """Downloads and converts the models if need be. `on_progress` gets a label, bytes done and in all."""
    converted = converted_folder()
    if converted.is_dir():
        return
    try:
        converted.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(converted.parent / "models.lock"):
            if not converted.is_dir():
                _convert(published_folder(on_progress), converted)
    except OSError as error:
        raise LoopkilnError(
            f"cannot prepare the voice models in {converted.parent}: {error}. "
            "Set LOOPKILN_CACHE to a folder that can be written and has 300 MB free."
        ) from error


def published_folder(on_progress: Callable[[str, int, int], None] | None = None) -> Path:
    """Returns the folder of Whisper's own files, downloading any that it lacks. A user's is only read."""
    named = os.environ.get(FOLDER_VARIABLE)
    folder = Path(named) if named else cache_folder() / "whisper-tiny"
    for name, sha256 in SHA256.items():
        path = folder / name
        if not path.is_file():
            if named:
                raise LoopkilnError(f"{FOLDER_VARIABLE} names a folder with no {name}. {_by_hand(folder)}")
            _download(path, on_progress)
        elif sha256_of(path) != sha256:
            raise LoopkilnError(f"{path} is damaged, or is not Whisper tiny's. {_by_hand(folder)}")
    return folder


def _download(path: Path, on_progress: Callable[[str, int, int], None] | None) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        """A silent bar. The hub may make two, of bytes received and written, and the further counts."""

        furthest = 0

        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings | {"disable": True})  # type: ignore[no-untyped-call]
            self.size = self.total or 0

        def update(self, n: float | None = 1) -> None:
            self.n += n
            Reporter.furthest = max(Reporter.furthest, min(self.n, self.size))
            if on_progress and self.size:
                on_progress(f"Whisper tiny ({path.name})", Reporter.furthest, self.size)

    source: dict[str, Any] = {"revision": REVISION, "endpoint": os.environ.get("HF_ENDPOINT"), "token": False}
    try:
        hf_hub_download(REPOSITORY, path.name, local_dir=path.parent, tqdm_class=Reporter, **source)
    # The hub's client passes on the errors of whichever HTTP library and transfer engine it uses.
    except Exception as error:
        cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise LoopkilnError(
            f"the voice check needs Whisper tiny, whose {path.name} could not be downloaded ({reason}). "
            f"Try again, or: {_by_hand(path.parent)}"
        ) from error
    if sha256_of(path) != SHA256[path.name]:
        path.unlink()
        raise LoopkilnError(f"Whisper tiny's {path.name} arrived damaged. {_by_hand(path.parent)}")


def _by_hand(folder: Path) -> str:
    return (
        f"Download {' and '.join(SHA256)} from https://huggingface.co/{REPOSITORY}/tree/{REVISION} "
        f"into {folder}, or set {FOLDER_VARIABLE} to a folder that holds them."
    )


def _convert(published: Path, converted: Path) -> None:
    from checks.voice.convert import read_weights, write_tuned_network, write_whisper

    partial = converted.with_name("converting")
    shutil.rmtree(partial, ignore_errors=True)
    tokenizer = json.loads((published / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    weights, vocabulary = read_weights(published), sorted(ids, key=ids.get)
    write_whisper(weights, vocabulary, partial / "plain")
    write_tuned_network(weights, TUNING, partial / "tuned.onnx")
    partial.rename(converted)
