"""Making users' text safe to store and to print."""

import re
from typing import Annotated

from pydantic import BeforeValidator

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CUT_MARK = "\n[…]\n"


def clean_text(text: str) -> str:
    """Drop what Postgres cannot store and what a terminal would act on."""
    # Most texts have nothing to drop, and this test is several times faster than the patterns.
    if text.replace("\n", "").isprintable():
        return text
    text = _CONTROL.sub("", _TERMINAL_ESCAPE.sub("", text))
    return _LONE_SURROGATE.sub("\ufffd", text)


def cut_to_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def cut_middle(text: str, size: int) -> str:
    """At most `size` bytes, keeping the start and the end."""
    data = text.encode()
    if len(data) <= size:
        return text
    half = (size - len(_CUT_MARK.encode())) // 2
    if half <= 0:
        return ""
    return data[:half].decode(errors="ignore") + _CUT_MARK + data[-half:].decode(errors="ignore")


def clean_if_text(value: object) -> object:
    return clean_text(value) if isinstance(value, str) else value


CleanText = Annotated[str, BeforeValidator(clean_if_text)]


def quoted(text: str, width: int = 80) -> str:
    """Users' text, made short and printable for a message."""
    return repr(text if len(text) <= width else text[:width] + "…")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
