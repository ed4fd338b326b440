"""Putting sent values back into a rendered form, so that no template has to do it.

Only the controls that a person can see are filled. Hidden fields keep their fresh values, unless
they are marked `data-kept`. Passwords are never filled.
"""

import re
from collections.abc import Sequence
from html import escape, unescape
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

Attributes = dict[str, str | None]


def refill(page: str, action: str, fields: Sequence[tuple[str, str]]) -> str | None:
    """None if no form on the page posts to the path `action`."""
    filler = _Filler(page, action, fields)
    filler.feed(page)
    if not filler.found:
        return None
    for (start, end), text in sorted(filler.edits.items(), reverse=True):
        page = page[:start] + text + page[end:]
    return page


class _Filler(HTMLParser):
    def __init__(self, page: str, action: str, fields: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.found = False
        # The new text for each span of the page.
        self.edits: dict[tuple[int, int], str] = {}
        self._page = page
        self._action = unquote(action)
        self._fields = fields
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", page))]
        self._is_in_form = False
        self._select: str | None = None
        self._details: list[tuple[tuple[int, int], Attributes]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        span = (start, start + len(self.get_starttag_text() or ""))
        if tag == "details":
            self._details.append((span, attributes))
        elif tag == "form":
            self._enter_form(attributes)
        elif self._is_in_form:
            self._fill(tag, span, attributes)

    def handle_endtag(self, tag: str) -> None:
        if tag == "details":
            self._details.pop()
        elif tag == "select":
            self._select = None
        elif tag == "form":
            self._is_in_form = False

    def _enter_form(self, attributes: Attributes) -> None:
        path = unquote(urlsplit(attributes.get("action") or "").path)
        self._is_in_form = attributes.get("method") == "post" and path == self._action
        if self._is_in_form:
            self.found = True
            for span, folded in self._details:
                self.edits[span] = _tag("details", folded, open=True)

    def _fill(self, tag: str, span: tuple[int, int], attributes: Attributes) -> None:
        name = self._select if tag == "option" else attributes.get("name")
        # A blank field is not among those sent.
        sent = [value for key, value in self._fields if key == name] or [""]
        kind, end = attributes.get("type"), span[1]
        if name is None or kind == "password":
            return
        if tag == "select":
            self._select = name
        elif tag == "option":
            value = attributes.get("value", unescape(self._page[end : self._next_tag(end)]))
            self.edits[span] = _tag(tag, attributes, selected=value in sent)
        elif tag == "textarea":
            # Browsers drop a first newline, so one is added.
            self.edits[end, self._next_tag(end)] = "\n" + escape(sent[0])
        elif kind in ("checkbox", "radio"):
            self.edits[span] = _tag(tag, attributes, checked=attributes.get("value", "on") in sent)
        elif tag == "input" and (kind != "hidden" or "data-kept" in attributes):
            self.edits[span] = _tag(tag, attributes | {"value": sent[0]})

    def _next_tag(self, position: int) -> int:
        return self._page.index("<", position)


def _tag(name: str, attributes: Attributes, **flags: bool) -> str:
    kept = {key: value for key, value in attributes.items() if key not in flags}
    written = [key if value is None else f'{key}="{escape(value)}"' for key, value in kept.items()]
    return f"<{' '.join([name, *written, *(flag for flag, is_set in flags.items() if is_set)])}>"
