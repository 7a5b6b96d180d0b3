"""The files that a track can have in each format. Another file is its row here.

A file has a role, which says what stretch of the music it holds, and a layer, which says whose sound.
A piece is a stretch that is rendered by itself, and is named after the role that holds just that.
Manifests store these names, so they keep their spelling.
"""

from collections.abc import Callable
from dataclasses import dataclass

from delivery.settings import Delivery

LOOP = "loop"
WITH_INTRO = "with_intro"
SPLIT_LOOP = "split_loop"
INTRO = "intro"
ENDING = "ending"
STINGER = "stinger"
FULL = "full"

# Any other layer is a stem, and has the stem's name.
MIX = ""
CALM = "calm"
# The stem that holds what the others lack of the mix.
REST = "rest"

Pieces = tuple[str, ...]


@dataclass(frozen=True)
class Role:
    """One kind of file: its `pieces` end to end, under a name that ends in `suffix`.

    For a buyer, `part` is what the file adds to the plain loop, and `guide` says how to play it.
    """

    pieces: Pieces
    suffix: str
    words: str
    is_asked: Callable[[Delivery], bool]
    part: str = ""
    guide: str = ""


# Those that loop come first, since the others are checked against them.
ROLES = {
    LOOP: Role((LOOP,), "", "loop", lambda _: True),
    WITH_INTRO: Role(
        (INTRO, LOOP),
        "_with_intro",
        "loop with its intro",
        lambda asked: asked.split if asked.intro is None else asked.intro,
        "intro",
        "plays the intro once, then loops between the points stored in it.",
    ),
    SPLIT_LOOP: Role(
        (LOOP,),
        "_loop",
        "loop",
        lambda asked: asked.split,
        "",
        "is the loop again, to queue after the intro.",
    ),
    INTRO: Role(
        (INTRO,),
        "_intro",
        "intro",
        lambda asked: asked.split and asked.intro is not False,
        "intro",
        "plays once, and leads straight into the loop.",
    ),
    ENDING: Role(
        (ENDING,),
        "_ending",
        "ending",
        lambda asked: asked.split if asked.ending is None else asked.ending,
        "ending",
        "plays once, in place of the next repeat.",
    ),
    FULL: Role(
        (FULL,),
        "_full",
        "full track",
        lambda asked: asked.full,
        "full track",
        "is the whole track, with its own opening and ending. It plays once.",
    ),
    STINGER: Role((STINGER,), "", "stinger", lambda _: True),
}


def roles_of(delivery: Delivery, *, is_stinger: bool = False) -> list[str]:
    """Lists the roles that the settings ask for. The first stands for the track."""
    return [
        name for name, role in ROLES.items() if role.is_asked(delivery) and (name == STINGER) == is_stinger
    ]


def parts_of(delivery: Delivery) -> Pieces:
    """Lists the pieces that a looping track's files need beside the loop."""
    return tuple(sorted({piece for name in roles_of(delivery) for piece in ROLES[name].pieces} - {LOOP}))


def suffix_of(role: str, layer: str = MIX) -> str:
    """Gives what follows the track's name in a file's name, such as `_calm_intro`."""
    return f"_{layer}" * bool(layer) + ROLES[role].suffix


def words_for(role: str, layer: str = MIX) -> str:
    """Names a file in a sentence, such as "intro" or "calm intro"."""
    return f"{layer} {ROLES[role].words}".lstrip()
