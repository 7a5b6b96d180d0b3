"""The blocks that pages are built from, as Markdown. Every string given here is text, and is escaped."""

import html
import re
from collections.abc import Iterable, Sequence

from audio.containers.label import one_line


def page(*blocks: str) -> str:
    """Joins the blocks that are not empty into a page."""
    return "\n\n".join(filter(None, blocks)) + "\n"


def heading(text: str, level: int = 2) -> str:
    """Returns a heading."""
    return f"{'#' * level} {_line(text)}"


def paragraph(*sentences: str, link: str = "") -> str:
    """Returns a paragraph of the sentences that are not empty, which may end in a link."""
    return unlisted(_line(" ".join(filter(None, sentences)))) + (f" <{link}>" if link else "")


def points(items: Iterable[tuple[str, str]]) -> str:
    """Returns a list in which each item is a few bold words and the rest."""
    return "\n".join(f"- **{_line(lead)}** {_line(rest)}".rstrip() for lead, rest in items)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Returns a table, whose head is the first row."""
    return table_of_markdown([list(map(_line, row)) for row in rows])


def table_of_markdown(rows: Sequence[Sequence[str]]) -> str:
    """Returns a table of cells that are escaped already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def verbatim(text: str) -> str:
    """Returns a block that reads the same in an editor as when rendered, so that it can be copied."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def escaped(text: str) -> str:
    """Escapes all that Markdown would act on. An underscore between letters is safe, as in file names."""
    marked = r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])"
    return html.escape(re.sub(marked, r"\\\g<0>", text), quote=False).replace(" &amp; ", " & ")


def unlisted(markdown: str) -> str:
    """Escapes any line's start that would be taken for a list or a rule."""
    return re.sub(r"(?m)^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])", r"\1\\\2", markdown)


def _line(text: str) -> str:
    return escaped(one_line(text))
