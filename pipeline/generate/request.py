"""What the command line asks of `generate`."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pipeline.generate.servers.address import DEFAULT_URL, LAUNCHED, Address, parse_address
from support.errors import LoopkilnError


@dataclass(frozen=True)
class GenerationRequest:
    """The options of `generate`, under their own names. No `track_ids` means every track."""

    urls: tuple[str, ...] = field(repr=False)
    token: str = field(repr=False)
    comfy_dir: Path | None
    comfy_python: Path | None
    comfy_args: tuple[str, ...]
    workflow: Path | None
    track_ids: tuple[str, ...]
    more: int | None
    until_pass: int | None
    timeout: float
    job_timeout: float

    def __post_init__(self) -> None:
        if self.more and not self.track_ids:
            raise LoopkilnError("--more needs --track ID")
        if (self.comfy_python or self.comfy_args) and not self.comfy_dir:
            raise LoopkilnError("--comfy-python and --comfy-arg need --comfy-dir")
        if len({address.name for address in self.addresses}) < len(self.addresses):
            raise LoopkilnError("two --url differ only in their login or query")

    @cached_property
    def addresses(self) -> list[Address]:
        """The servers that are running already."""
        urls = self.urls or [DEFAULT_URL] * (not self.comfy_dir)
        return list(dict.fromkeys(parse_address(url, self.token) for url in urls))

    def resume_options(self, *, for_the_pack: bool = False) -> list[str]:
        """Lists the options that reach the same servers again, without secrets. A pack stores no paths."""
        local = [(LAUNCHED, self.comfy_dir, "DIR"), ("--comfy-python", self.comfy_python, "FILE")]
        local += [("--workflow", self.workflow, "FILE")]
        options = [("--url", address.name) for address in self.addresses if self.urls]
        options += [(name, stand_in if for_the_pack else str(path)) for name, path, stand_in in local if path]
        options += [("--comfy-arg", word) for word in self.comfy_args if not for_the_pack]
        options += [("--until-pass", str(self.until_pass))] * bool(self.until_pass)
        return [word for option in options for word in option]
