"""What each game engine needs beside the audio files. An engine is a module here that has an `ENGINE`."""

import importlib
import pkgutil

from delivery.engines.score import Engine


def engines() -> dict[str, Engine]:
    """Returns every engine, by the name of its module."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    return {name: module.ENGINE for name, module in modules.items() if hasattr(module, "ENGINE")}
