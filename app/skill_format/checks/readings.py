"""The ways in which an agent or a shell might read one file."""

import re
from collections.abc import Iterator

from app.skill_format.decoding import decode, looks_binary
from app.skill_format.model import SKILL_MD, File

_FRONTMATTER = re.compile(r"---.*?\n---", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(e)|[nt_\\])")
_JOINED_LINE = re.compile(r"\\\r?\n *+(\S*+)")
_TEXT_SUFFIXES = (".md", ".txt", ".py", ".sh", ".js", ".ts", ".json", ".yaml", ".yml", ".html")
_STRINGS = re.compile(rb"[\t\n -~]{16,}+")


def readings_of(file: File) -> Iterator[tuple[str, bool]]:
    """Each reading, and whether it is text, where hidden characters are out of place."""
    text, encoding = decode(file.content)
    is_text = file.path.lower().endswith(_TEXT_SUFFIXES) or not _is_binary(text, encoding)
    if is_text or encoding == "UTF-8":
        yield text, is_text
    # A few bytes at the top must not be enough to hide a script from the checks.
    if encoding in ("UTF-16", "UTF-32") or not (is_text or encoding == "UTF-8"):
        yield b" ".join(_STRINGS.findall(file.content)).decode(), False
    if file.path == SKILL_MD and (front := _FRONTMATTER.match(text)) and "\\" in front[0]:
        yield _ESCAPE.sub(_unescaped, _JOINED_LINE.sub("\\1\n", front[0])), True


def _is_binary(text: str, encoding: str) -> bool:
    return looks_binary(text) or (encoding != "UTF-8" and text.count("\ufffd") > 8)


def _unescaped(escape: re.Match[str]) -> str:
    """What YAML makes of an escape, except that no line is added."""
    if escape[4]:
        return "\x1b"
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)).replace("\n", " ") if code else " "
