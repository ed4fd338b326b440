"""A SKILL.md as its frontmatter and its body, which can be changed and put together again."""

import re
from dataclasses import dataclass, field

from app.skill_format.model import Notice
from app.skill_format.yaml_reader import Entry, Value
from app.skill_format.yaml_writer import write_comment, write_entry

VALID_CLOSING = re.compile(r"^--- *+(?:\r?\n|\Z)", re.MULTILINE)
_BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")


@dataclass
class Document:
    entries: list[Entry]
    after: str
    """Everything after the closing fence."""
    newline: str = "\n"
    closing: str = "---\n"
    notices: list[Notice] = field(default_factory=list)

    def find(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def get(self, key: str) -> Value | None:
        entry = self.find(key)
        return entry.value if entry else None

    def put(self, key: str, value: Value) -> None:
        if entry := self.find(key):
            entry.value, entry.changed = value, True
        else:
            position = {"name": 0, "description": 1}.get(key, len(self.entries))
            self.entries.insert(position, Entry(key, value, changed=True))

    def note(self, code: str, message: str) -> None:
        self.notices.append(Notice(code, message))

    @property
    def body(self) -> str:
        return _body(self.after, self.newline)

    def render(self) -> bytes:
        """The file, with only its changed and flawed entries written anew."""
        indented = any(entry.column for entry in self.entries)
        kept = [e for e in self.entries if not (e.changed or e.flaw or indented)]
        # The reference validator wants the keys of all nested mappings to start in one column.
        column = next((entry.child_column for entry in kept if entry.child_column), 2)
        kept_ids = {id(entry) for entry in kept if entry.child_column in (None, column)}
        parts = ["---\n"]
        for entry in self.entries:
            if id(entry) in kept_ids:
                parts.append(entry.source)
            else:
                lines = [
                    *write_entry(entry.key, entry.value, column),
                    *map(write_comment, entry.comments),
                ]
                parts += [line + "\n" for line in lines]
        return ("".join(parts).replace("\n", self.newline) + self.closing + self.after).encode()


def read_body(skill_md: bytes) -> str:
    """The body of a served SKILL.md."""
    text = skill_md.decode()
    closing = VALID_CLOSING.search(text, 3)
    return _body(text[closing.end() :] if closing else text, newline_of(text))


def after_blank_lines(text: str) -> int:
    match = _BLANK_LINES.match(text)
    return match.end() if match else 0


def _body(after: str, newline: str) -> str:
    # Line endings are converted only if the whole file uses CRLF, so that a body that was sent as
    # JSON comes back exactly.
    return after.replace(newline, "\n").removeprefix("\n")


def newline_of(text: str) -> str:
    end = text.find("\n", after_blank_lines(text))
    return "\r\n" if text.endswith("\r\n", 0, end + 1) else "\n"
