"""Turns Markdown into HTML, plain text or safe Markdown. Raw HTML and unsafe links stay text."""

import re
import textwrap
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from release.pages.markup import escaped, table_of_markdown, unlisted, verbatim

TEXT_WIDTH = 78
SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
URL_ESCAPES = str.maketrans({"(": "%28", ")": "%29"})
MARKS = {"em": "*", "strong": "**", "s": "~~"}


class _Parser(MarkdownIt):
    """CommonMark with tables and strikethrough, which makes links only of web and mail addresses."""

    def __init__(self) -> None:
        super().__init__("js-default", {"maxNesting": 20})
        # People indent a string in TOML, and mean no code block by it.
        self.disable("code")

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(SAFE_LINK.match(url))


def as_html(markdown: str) -> str:
    """Returns a fragment in ASCII, which survives any editor and clipboard. Figures' stand-ins are left."""
    fragment = (
        _Parser().render(markdown).replace("<table>", '<table cellpadding="4" style="text-align: left">')
    )
    return re.sub(r"[\x80-\U000effff]", lambda found: f"&#{ord(found[0])};", fragment)


def as_text(markdown: str) -> str:
    """Returns plain text in wrapped lines, with tables in columns."""
    return _block(SyntaxTreeNode(_Parser().parse(markdown)), marked=False) + "\n"


def as_safe_markdown(source: str, fill_in: Callable[[str], str]) -> str:
    """Writes the seller's Markdown anew, since stores run raw HTML. `fill_in` edits each run of text."""
    tokens = _Parser().parse(re.sub(r"(?m)^([ \t]*)• ", r"\1- ", source))
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
        for child in token.children or ():
            if child.type == "text":
                child.content = fill_in(child.content)
    return _block(SyntaxTreeNode(tokens), marked=True)


def _block(node: SyntaxTreeNode, marked: bool) -> str:
    """Writes a node as Markdown if `marked`, and otherwise as plain text."""
    match node.type:
        case "paragraph":
            words = _inline(node, marked)
            return unlisted(words) if marked else "\n".join(map(_wrapped, words.split("\n")))
        case "heading":
            words, level = _inline(node, marked).replace("\n", " "), int(node.tag[1])
            rule = "=-"[level > 1] * min(len(words), TEXT_WIDTH)
            return f"{'#' * level} {words}" if marked else f"{words}\n{rule}"
        case "fence":
            return verbatim(node.content) if marked else node.content.rstrip()
        case "hr":
            return "* * *"
        case "bullet_list" | "ordered_list":
            items = []
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                bullet = f"{number}. " if node.type == "ordered_list" else "- "
                items.append(bullet + textwrap.indent(_block(item, marked), " " * len(bullet)).lstrip())
            return "\n".join(items)
        case "table":
            rows = [
                [_inline(cell, marked) for cell in row.children] for row in node.walk() if row.type == "tr"
            ]
            if marked:
                return table_of_markdown(rows)
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    is_tight = node.type == "list_item" and all(c.hidden for c in node.children if c.type == "paragraph")
    inner = ("\n" if is_tight else "\n\n").join(_block(child, marked) for child in node.children)
    return textwrap.indent(inner, "> ", lambda _: True) if node.type == "blockquote" else inner


def _inline(node: SyntaxTreeNode, marked: bool) -> str:
    inner = "".join(_inline(child, marked) for child in node.children)
    match node.type:
        case "text" | "text_special":
            words = node.content.replace("\n", " ")
            return escaped(words) if marked else words
        case "softbreak":
            return " "
        case "hardbreak":
            return "\\\n" if marked else "\n"
        case "code_inline":
            # Markdown dialects differ on where code ends, so HTML is never trusted to it.
            if marked and re.search(r"[<\[|`]", node.content):
                return escaped(node.content)
            return f"`{node.content}`" if marked else node.content
        case "link" | "image":
            url = str(node.attrs.get("href") or node.attrs.get("src"))
            if marked:
                return f"{'!' * (node.type == 'image')}[{inner}]({url.translate(URL_ESCAPES)})"
            return url if inner in url else f"{inner} ({url})"
    mark = MARKS.get(node.type, "") * marked
    return f"{mark}{inner}{mark}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
