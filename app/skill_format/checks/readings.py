"""The ways in which an agent or a shell might read one file."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from app.skill_format.checks.unpacking import is_archive
from app.skill_format.decoding import decode, looks_binary
from app.skill_format.files import SKILL_MD, File

_FRONTMATTER = re.compile(r"---.*?\n---", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(e)|[nt_\\])")
_JOINED_LINE = re.compile(r"\\\r?\n *+(\S*+)")
_TEXT_SUFFIXES = (".md", ".txt", ".py", ".sh", ".js", ".ts", ".json", ".yaml", ".yml", ".html")
_ANY_STRINGS = re.compile(rb"[\t\n -~]++")
_LONG_STRINGS = re.compile(rb"[\t\n -~]{16,}+")
_MAX_UNREADABLE_IN_TEXT = 8


def readings_of(file: File) -> Iterator[tuple[str, bool]]:
    """Yields each reading, and whether it is text. Only text is checked for hidden characters."""
    text = decode(file.content).text
    is_utf8 = text.encode() == file.content.removeprefix(BOM_UTF8)
    # The few bytes of a small archive can pass for UTF-16.
    is_binary = is_archive(file.content) or _is_binary(text, is_utf8)
    is_text = file.path.lower().endswith(_TEXT_SUFFIXES) or not is_binary
    if is_text or is_utf8:
        yield text, is_text
    # A shell reads a file's ASCII bytes whatever its encoding seems to be, so the checks do too.
    if not is_utf8:
        strings = _ANY_STRINGS if is_text else _LONG_STRINGS
        yield b" ".join(strings.findall(file.content)).decode(), False
    if file.path == SKILL_MD and (front := _FRONTMATTER.match(text)) and "\\" in front[0]:
        yield _ESCAPE.sub(_unescaped, _JOINED_LINE.sub("\\1\n", front[0])), True


def _is_binary(text: str, is_utf8: bool) -> bool:
    return looks_binary(text) or (not is_utf8 and text.count("\ufffd") > _MAX_UNREADABLE_IN_TEXT)


def _unescaped(escape: re.Match[str]) -> str:
    """What YAML makes of an escape, except that no line is added."""
    if escape[4]:
        return "\x1b"
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)).replace("\n", " ") if code else " "
