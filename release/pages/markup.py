"""One page, as Markdown, HTML or plain text. Every string in it is text, and is escaped here."""

import html
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from audio.containers.label import one_line

TEXT_WIDTH = 78


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    link: str = ""


@dataclass(frozen=True)
class Points:
    """Each is a few bold words and the rest."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """The first row is the head."""

    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Prose:
    """The seller's Markdown, which `release.pages.prose` has made safe in each form."""

    markdown: str
    html: str
    text: str


Block = Heading | Paragraph | Points | Table | Prose


def as_markdown(page: Sequence[Block]) -> str:
    return "\n\n".join(map(_markdown, page)) + "\n"


def as_html(page: Sequence[Block]) -> str:
    """A fragment in ASCII, so that it survives any editor and clipboard. Figures' stand-ins are left."""
    fragment = "\n".join(map(_html, page)) + "\n"
    return re.sub(r"[\x80-\U000effff]", lambda found: f"&#{ord(found[0])};", fragment)


def as_text(page: Sequence[Block]) -> str:
    return "\n\n".join(map(_text, page)) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_md(text)}"
        case Paragraph(text, link):
            return unlisted(_md(text)) + (f" <{link}>" if link else "")
        case Prose():
            return block.markdown
        case Points(items):
            return "\n".join(f"- **{_md(lead)}** {_md(rest)}".rstrip() for lead, rest in items)
        case Table(rows):
            lines = [f"| {' | '.join(map(_md, row))} |" for row in rows]
            return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])


def _md(text: str) -> str:
    return markdown_escaped(one_line(text))


def markdown_escaped(text: str) -> str:
    """An underscore between letters marks nothing, so file names stay readable."""
    marked = r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])"
    return html.escape(re.sub(marked, r"\\\g<0>", text), quote=False)


def unlisted(markdown: str) -> str:
    """So that no line's start is taken for a list or a rule."""
    return re.sub(r"(?m)^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])", r"\1\\\2", markdown)


def _html(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _element(f"h{level}", text)
        case Paragraph(text, link):
            anchor = f' <a href="{html.escape(link)}">{html.escape(link)}</a>' if link else ""
            return f"<p>{_escaped(text)}{anchor}</p>"
        case Prose():
            return block.html
        case Points(items):
            lines = [f"<li>{_element('strong', lead)} {_escaped(rest)}</li>" for lead, rest in items]
            return "\n".join(["<ul>", *lines, "</ul>"])
        case Table(rows):
            lines = [
                f"<tr>{''.join(_element('td' if index else 'th', cell) for cell in row)}</tr>"
                for index, row in enumerate(rows)
            ]
            return "\n".join(['<table cellpadding="4" style="text-align: left">', *lines, "</table>"])


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{_escaped(text)}</{tag}>"


def _escaped(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def _text(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{one_line(text)}\n{'=-'[level > 1] * min(len(text), TEXT_WIDTH)}"
        case Paragraph(text, link):
            return wrapped(f"{text} {link}")
        case Prose():
            return block.text
        case Points(items):
            return "\n".join(wrapped(f"- {lead} {rest}", "  ") for lead, rest in items)
        case Table(rows):
            cells = [[one_line(cell) for cell in row] for row in rows]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        one_line(text), TEXT_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
