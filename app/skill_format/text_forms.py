"""How a text file was saved: its encoding and its line endings, which a patch does not show."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass

from app.skill_format.decoding import decode, text_for_review
from app.skill_format.model import Notice

_ENDINGS = {"\n": "LF (Unix)", "\r\n": "CRLF (Windows)", "\r": "CR (old Mac)"}


@dataclass(frozen=True)
class SavedText:
    text: str
    encoding: str
    ending: str | None
    """That of most of its lines. None if no line has one."""
    is_mixed: bool

    @classmethod
    def read(cls, data: bytes) -> "SavedText":
        text = text_for_review(data)
        lines, windows = text.count("\n"), text.count("\r\n")
        if not lines and "\r" in text:
            return cls(text.replace("\r", "\n"), _encoding_of(data), "\r", is_mixed=False)
        ending = None if not lines else "\r\n" if 2 * windows > lines else "\n"
        return cls(text, _encoding_of(data), ending, is_mixed=0 < windows < lines)

    def with_endings_of(self, new: "SavedText") -> str:
        """The text to compare `new` with, so that a conversion does not bury the real changes.

        A line of `new` that ends unlike the rest still differs, since that can change what a
        shell runs.
        """
        if new.ending is None or (new.ending == self.ending and new.is_mixed):
            return self.text
        unix = self.text.replace("\r\n", "\n")
        return unix.replace("\n", "\r\n") if new.ending == "\r\n" else unix


def changes_of_form(old: SavedText, new: SavedText) -> Iterator[Notice]:
    if old.encoding != new.encoding:
        yield Notice("encoding", f"Its encoding changes from {old.encoding} to {new.encoding}.")
    if old.ending and new.ending and (old.ending != new.ending or old.is_mixed > new.is_mixed):
        before = "a mix" if old.is_mixed else _ENDINGS[old.ending]
        yield Notice(
            "line_endings",
            f"Its line endings change from {before} to {_ENDINGS[new.ending]}. "
            "Lines that differ in nothing else are left out.",
        )
    if new.is_mixed:
        yield Notice("mixed_line_endings", "Some of its lines end in LF, and others in CRLF.")
    if old.text and new.text and old.text.endswith("\n") != new.text.endswith("\n"):
        verb = "gains" if new.text.endswith("\n") else "loses"
        yield Notice("final_newline", f"It {verb} the newline at its end.")


def _encoding_of(data: bytes) -> str:
    if data.startswith(BOM_UTF8):
        return "UTF-8 with a byte order mark"
    is_plain = b"\0" not in data and data.decode(errors="ignore").encode() == data
    return "UTF-8" if is_plain else decode(data).encoding.upper()
