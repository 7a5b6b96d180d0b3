"""The files that a track can have in each format. Another file is its row here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from delivery.settings import Delivery

Piece = Literal["intro", "loop", "ending", "stinger"]
Pieces = tuple[Piece, ...]


@dataclass(frozen=True)
class Role:
    """The file is its `pieces` end to end, and its name ends in `suffix`."""

    pieces: Pieces
    suffix: str
    words: str
    is_asked: Callable[[Delivery], bool]


# Those that loop come first, since the others are checked against them.
ROLES = {
    "loop": Role(("loop",), "", "loop", lambda _: True),
    "with_intro": Role(
        ("intro", "loop"), "_with_intro", "loop with its intro", lambda asked: bool(asked.intro)
    ),
    "split_loop": Role(("loop",), "_loop", "loop", lambda asked: asked.split),
    "intro": Role(("intro",), "_intro", "intro", lambda asked: asked.split and asked.intro is not False),
    "ending": Role(
        ("ending",), "_ending", "ending", lambda asked: asked.split if asked.ending is None else asked.ending
    ),
    "stinger": Role(("stinger",), "", "stinger", lambda _: True),
}


def roles_of(delivery: Delivery, *, is_stinger: bool = False) -> list[str]:
    """Those that are asked for. The first stands for the track."""
    return [
        name
        for name, role in ROLES.items()
        if role.is_asked(delivery) and ("stinger" in role.pieces) == is_stinger
    ]


def pieces_of(delivery: Delivery) -> set[Piece]:
    """What a looping track's files are made of."""
    return {piece for name in roles_of(delivery) for piece in ROLES[name].pieces}
