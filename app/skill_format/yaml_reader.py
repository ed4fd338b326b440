"""Reading YAML with every scalar as text, and noting what other parsers would read differently.

Served frontmatter must mean the same to ordinary parsers and to `skills-ref`, whose strictyaml
takes only a small subset of YAML. Anything outside that subset is recorded as an entry's `flaw`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import yaml

from app.errors import Invalid
from app.skill_format.files import SKILL_MD
from app.text import quoted


class Plain(str):
    """A scalar typed without quotes, which some parsers read as a number, a date or a boolean."""


class Block(str):
    """A scalar typed after `|` or `>`."""


Value: TypeAlias = str | list["Value"] | dict[str, "Value"]

# Characters that YAML forbids, or that only some of its versions take as line breaks.
AWKWARD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# libyaml refuses those characters, so they are shifted into a private-use plane while it parses,
# and shifted back in the values.
_PRIVATE_PLANE = 0x100000
_STAND_IN = re.compile(r"[\U00100000-\U0010009f\U00102028\U00102029\U0010feff\U0010fffe\U0010ffff]")
_COMMENT = re.compile(r"#.*")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class UnreadableError(Exception):
    """The text is not a YAML mapping, or YAML would read it as its author did not mean."""


@dataclass
class Entry:
    """One top-level key. Unless it is `changed` or has a `flaw`, its `source` is served."""

    key: str
    value: Value
    line: int = 1
    source: str = ""
    comments: list[str] = field(default_factory=list)
    flaw: str | None = None
    changed: bool = False
    inline_collection: bool = False
    column: int = 0
    child_column: int | None = None


@dataclass
class Reader:
    """Reads the pieces of one frontmatter."""

    max_nesting: int
    anchors: set[str] = field(default_factory=set)

    def entries(self, text: str, first_line: int) -> list[Entry]:
        try:
            return _EventReader(self, text, first_line).entries()
        except yaml.YAMLError as error:
            # libyaml reads ahead, so it can reach its own nesting limit before we have counted to
            # ours.
            mark = getattr(error, "problem_mark", None)
            if mark and getattr(error, "problem", "") == "exceeded maximum nesting depth":
                raise self.too_deep(first_line + mark.line) from None
            raise UnreadableError from error

    def too_deep(self, line: int) -> Invalid:
        return Invalid(
            "nesting_too_deep",
            f"{SKILL_MD}, line {line}: the frontmatter nests deeper than the limit of "
            f"{self.max_nesting} levels (SKILLYARD_MAX_NESTING). Flatten it.",
        )


def _column(event: Any) -> int:
    return int(event.start_mark.column)


class _EventReader:
    def __init__(self, reader: Reader, text: str, first_line: int) -> None:
        self.reader = reader
        self.text = text
        self.first_line = first_line
        masked, self.masked = AWKWARD.subn(lambda m: chr(_PRIVATE_PLANE + ord(m[0])), text)
        self.events: Iterator[Any] = yaml.parse(masked, _LOADER)
        self.entry = Entry("", "")
        self.position = 0
        self.misread = False

    def entries(self) -> list[Entry]:
        next(self.events)
        if isinstance(document := next(self.events), yaml.StreamEndEvent):
            return []
        root = next(self.events)
        if document.explicit or not isinstance(root, yaml.MappingStartEvent):
            raise UnreadableError
        entries: list[Entry] = []
        starts: list[int] = []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            start = event.start_mark.index - event.start_mark.column if entries else 0
            self._gap(start)
            self.entry = entry = Entry("", "", self.first_line + event.start_mark.line)
            entry.column = _column(root)
            self._properties(root)
            entry.key = self._key(event, root, 1)
            first = next(self.events)
            if isinstance(first, yaml.CollectionStartEvent):
                entry.inline_collection = bool(first.flow_style)
            if isinstance(first, yaml.MappingStartEvent):
                entry.child_column = _column(first)
            entry.value = self._value(first, root, 1)
            entries.append(entry)
            starts.append(start)
        self._gap(len(self.text))
        ended = next(self.events).explicit
        if self.misread or ended or not isinstance(next(self.events), yaml.StreamEndEvent):
            raise UnreadableError
        for entry, start, end in zip(entries, starts, [*starts[1:], None], strict=False):
            entry.source = self.text[start:end]
            if "---" in entry.source:
                entry.flaw = "holds ---, which some readers take as the end of the frontmatter"
            elif self.masked and AWKWARD.search(entry.source):
                entry.flaw = "holds a control character"
        return entries

    def _value(self, event: Any, parent: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in self.reader.anchors:
                raise Invalid(
                    "yaml_alias",
                    f"{SKILL_MD}, line {self._line(event)}: the YAML alias "
                    f"{quoted(f'*{event.anchor}')} is not expanded. Write the value out in full, "
                    "or put it in quotes if it is text.",
                )
            self.misread = True
            return ""
        self._properties(event)
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event, parent)
        if depth >= self.reader.max_nesting:
            raise self.reader.too_deep(self._line(event))
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(event, depth + 1)
        items = []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            items.append(self._value(item, event, depth + 1))
        return items

    def _mapping(self, start: Any, depth: int) -> Value:
        mapping: dict[str, Value] = {}
        columns = set()
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key = self._key(event, start, depth)
            first = next(self.events)
            if isinstance(first, yaml.MappingStartEvent):
                columns.add(_column(first))
            if key in mapping:
                self._flaw(f"repeats the key {quoted(key)}, whose last value was kept")
            mapping[key] = self._value(first, start, depth)
        if len(columns) > 1:
            self._flaw("is indented unevenly")
        return mapping

    def _key(self, event: Any, parent: Any, depth: int) -> str:
        key = self._value(event, parent, depth)
        if not isinstance(key, str) or key[:1] in ("", "\x1b"):
            self.misread = True
            return ""
        return key

    def _scalar(self, event: Any, parent: Any) -> str:
        start, end = event.start_mark, event.end_mark
        self._gap(start.index)
        self.position = max(self.position, end.index)
        text: str = event.value
        if self.masked:
            text = _STAND_IN.sub(lambda m: chr(ord(m[0]) - _PRIVATE_PLANE), text)
        if event.style in ("|", ">"):
            header, _, content = self.text[start.index : end.index].partition("\n")
            outdented = start.column <= _column(parent)
            if (
                outdented
                or "\t" in header
                or "#" in header.split()[0]
                or (content and not content.strip())
            ):
                self._flaw("has a block of text that YAML parsers disagree on")
            return Block(text)
        if not event.style:
            if text in ("=", "<<") or "\t" in self.text[start.index : end.index]:
                self._flaw("has a tab or a symbol that needs quotes")
            return Plain(text)
        if end.line > start.line:
            margin = " " * (parent.start_mark.column + 1)
            lines = self.text[start.index : end.index].split("\n")[1:]
            if any(line and not line.startswith(margin) for line in lines):
                self._flaw("continues on a line that is not indented")
        return text

    def _properties(self, event: Any) -> None:
        if getattr(event, "flow_style", False):
            self._flaw("uses YAML's [...] or {...} style")
        if event.anchor:
            self.reader.anchors.add(event.anchor)
            self._flaw("has a YAML anchor")
        if event.tag:
            self._flaw("has a YAML tag")
        # A value that starts with `&more` or `!important` is far more often a sentence than a YAML
        # anchor or tag.
        marked = event.anchor or (event.tag and event.tag != "tag:yaml.org,2002:str")
        if marked and isinstance(event, yaml.ScalarEvent):
            self.misread = True

    def _gap(self, end: int) -> None:
        """Look at what lies between two scalars: punctuation, white space and comments."""
        gap = self.text[self.position : end]
        if "#" in gap:
            self.entry.comments += _COMMENT.findall(gap)
            if gap[0] == "#" and self.position and self.text[self.position - 1] != "\n":
                self._flaw("has a comment with no space before it")
            gap = _COMMENT.sub("", gap)
        if "\t" in gap or "?" in gap:
            self._flaw("is laid out with tabs" if "\t" in gap else "has an explicit YAML key")
        self.position = max(self.position, end)

    def _flaw(self, flaw: str) -> None:
        self.entry.flaw = self.entry.flaw or flaw

    def _line(self, event: Any) -> int:
        return self.first_line + int(event.start_mark.line)
