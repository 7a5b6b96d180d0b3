"""Follows a guide in docs/ as a reader would: it saves each file shown, and types each command."""

import re
import shlex
from pathlib import Path

from tests.packs import run

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"^```(console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(guide):
    """Yields each command's result in the current folder, with the lines that the guide shows under it."""
    for kind, text in BLOCK.findall((DOCS / guide).read_text(encoding="utf-8")):
        if kind == "toml":
            Path(text.partition("\n")[0].removeprefix("# ")).write_text(text, encoding="utf-8")
            continue
        for step in text.split("$ loopkiln ")[1:]:
            command, *shown = step.splitlines()
            yield command, run(*shlex.split(command)), shown


def wording(lines):
    """The lines without their figures, which may differ in a last digit from one CPU to another."""
    return [" ".join(re.sub(r"-?\d[\d.]*", "N", line).split()) for line in lines]
