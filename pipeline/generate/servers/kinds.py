"""The kinds of server, and how the one at an address is told. Another kind is its backend, and a row here."""

from collections.abc import Callable

from pipeline.generate.servers.ace_step.backend import AceStep
from pipeline.generate.servers.backend import Backend, WrongAddressError
from pipeline.generate.servers.comfyui.backend import ComfyUI
from pipeline.generate.servers.http import Http
from pipeline.pack.settings.generate import GenerateSettings

KINDS: dict[str, Callable[[Http, GenerateSettings], Backend]] = {"ComfyUI": ComfyUI, "acestep-api": AceStep}


def connect(http: Http, settings: GenerateSettings) -> Backend:
    """Returns the backend for the first kind that the server answers as."""
    faults = {}
    for name, kind in KINDS.items():
        try:
            return kind(http, settings)
        except WrongAddressError as error:
            faults[name] = str(error)
    if len(set(faults.values())) == 1:
        raise WrongAddressError(faults.popitem()[1])
    raise WrongAddressError("it is neither " + " nor ".join(f"{k} ({why})" for k, why in faults.items()))
