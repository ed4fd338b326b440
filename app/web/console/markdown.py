"""Markdown for review: it runs nothing, loads nothing and leaves nothing out.

An agent reads the source. So whatever a renderer would swallow is shown: HTML, comments, link
targets and titles, link definitions, images' addresses and a code fence's label.
"""

import re
from collections.abc import Iterator, Sequence

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from markupsafe import Markup, escape

from app.web.console.hidden_characters import marked

_MAX_NESTING = 40
_FOLLOWABLE = re.compile(r"https?://[!-~]+", re.IGNORECASE)
_PAIRED = "p blockquote ul ol li em strong s table thead tbody tr th td h2 h3 h4 h5 h6"
_SANITISER = nh3.Cleaner(
    tags={*_PAIRED.split(), "a", "br", "code", "hr", "mark", "pre", "span"},
    attributes={"a": {"href"}, "ol": {"start"}},
    allowed_classes={
        "mark": {"comment", "hidden-text"},
        "span": {"image", "label", "markup", "target"},
        "pre": {"markup"},
    },
    url_schemes={"http", "https"},
    link_rel="noopener noreferrer nofollow",
)


class _Parser(MarkdownIt):
    """Keeps every link as it was written. `_inline` decides which can be followed."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"maxNesting": _MAX_NESTING})
_PARSER.enable(["table", "strikethrough"]).disable(["reference", "entity"])


def render_markdown(source: str) -> Markup:
    tokens = _PARSER.parse(source)
    # The parser silently drops anything nested more deeply, so such a text is shown as source.
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        return Markup("<pre>{}</pre>").format(marked(source))
    return Markup(_SANITISER.clean("".join(_blocks(tokens, re.split(r"\r\n?|\n", source)))))


def _blocks(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[str]:
    columns, row = 0, ""
    for token in tokens:
        if token.type == "inline":
            yield from _inline(token.children or [])
        elif token.type in ("fence", "code_block"):
            label = f'<span class="label">{marked(token.info)}</span>' if token.info else ""
            yield f"<pre>{label}<code>{marked(token.content)}</code></pre>"
        elif token.type == "html_block":
            yield f'<pre class="markup">{marked(token.content)}</pre>'
        elif token.type == "ordered_list_open":
            yield f'<ol start="{escape(token.attrs.get("start", 1))}">'
        elif token.type.startswith("heading"):
            # The page has its own h1.
            yield _tag(token, f"h{min(int(token.tag[1]) + 1, 6)}")
        elif token.type == "tr_open":
            columns, row = 0, lines[token.map[0]] if token.map else ""
            yield "<tr>"
        elif token.type == "tr_close":
            yield f"{_surplus_cells(row, columns)}</tr>"
        elif not token.hidden:
            columns += token.type in ("th_open", "td_open")
            yield _tag(token, token.tag)


def _surplus_cells(row: str, columns: int) -> str:
    """The cells beyond the header's columns, which the parser drops but an agent would read."""
    cells = escapedSplit(row.lstrip(" \t>").removeprefix("|").rstrip())[columns:]
    surplus = "|".join(cells).strip(" |")
    return f"<td>{marked(surplus)}</td>" if surplus else ""


def _inline(tokens: Sequence[Token]) -> Iterator[str]:
    endings = []
    for token in tokens:
        if token.type in ("text", "text_special"):
            yield marked(token.content)
        elif token.type == "code_inline":
            yield f"<code>{marked(token.content)}</code>"
        elif token.type == "html_inline":
            yield f'<span class="markup">{marked(token.content)}</span>'
        elif token.type == "image":
            text = f"Image, not loaded: {token.content} {_target(token, 'src')}"
            yield f'<span class="image">{marked(text)}</span>'
        elif token.type == "link_open":
            href = str(token.attrs["href"])
            is_link = _FOLLOWABLE.fullmatch(href)
            target = f' <span class="target">{marked(_target(token, "href"))}</span>'
            endings.append(("</a>" if is_link else "") + ("" if token.info == "auto" else target))
            yield f'<a href="{escape(href)}">' if is_link else ""
        elif token.type == "link_close":
            yield endings.pop()
        elif token.type == "softbreak":
            yield "\n"
        else:
            yield _tag(token, token.tag)


def _target(token: Token, attribute: str) -> str:
    title = token.attrs.get("title")
    return f"({token.attrs[attribute]} “{title}”)" if title else f"({token.attrs[attribute]})"


def _tag(token: Token, name: str) -> str:
    return f"</{name}>" if token.nesting < 0 else f"<{name}>"
