"""Writing the small part of YAML that every parser reads alike."""

import json
import re
from collections.abc import Iterator

from app.skill_format.yaml_reader import AWKWARD, Plain, Value

_NEEDS_QUOTES = re.compile(r"""\A[-?:,\[\]{}#&*!|>'"%@`=<\s]|[:\s]\Z|: | #|[\t\n]|---|\A\.\.\.""")
# What YAML 1.1 or 1.2 reads as something other than text.
_TYPED = re.compile(
    r"""~ | null | true | false | yes | no | on | off | [-+]?\.inf | \.nan
    | [-+]? (?: 0x[0-9a-f_]++ | 0o[0-7_]++ | 0b[01_]++ )
    | [-+]? (?: \d[\d_]*+ (?::[0-5]?\d)*+ (?:\.[\d_]*+)? | \.[\d_]++ ) (?:e[-+]?\d++)?
    | \d{4}-\d\d?-\d\d? (?: [t\ ]++ \d\d?:\d\d:\d\d [-+:.\dz\ ]*+ )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_JSON_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d{0,14})", re.ASCII)
_SECOND_DASH = re.compile(r"(?<=-)-(?=-)")


def reads_as_text(value: Value) -> bool:
    """Whether every parser gives a string for this value, as it was typed."""
    if isinstance(value, Plain):
        return bool(value) and not _TYPED.fullmatch(value)
    return isinstance(value, str)


def write_entry(key: str, value: Value, indent: int = 2) -> Iterator[str]:
    """The lines of `key: value`, with its children indented by `indent`."""
    if isinstance(value, str) or not value:
        yield f"{_scalar(key)}: {_scalar(value) if isinstance(value, str) else ''}".rstrip(" ")
    else:
        yield f"{_scalar(key)}:"
        yield from (" " * indent + line for line in _collection(value))


def write_comment(comment: str) -> str:
    return AWKWARD.sub(" ", comment).replace("---", "===")


def double_quoted(text: str) -> str:
    escaped = AWKWARD.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False))
    # skills-ref ends the frontmatter at the first three dashes, wherever they are.
    return _SECOND_DASH.sub(r"\\x2d", escaped)


def as_json(value: Value) -> str:
    """Booleans and integers keep their type; `1.10` and dates stay the text that was typed."""
    if isinstance(value, dict):
        pairs = (f"{as_json(str(key))}: {as_json(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if isinstance(value, Plain) and _JSON_LITERAL.fullmatch(value):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def _collection(value: list[Value] | dict[str, Value]) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from write_entry(key, item)
        return
    for item in value:
        if isinstance(item, str) or not item:
            yield f"- {_scalar(item) if isinstance(item, str) else ''}".rstrip(" ")
        else:
            for number, line in enumerate(_collection(item)):
                yield ("  " if number else "- ") + line


def _scalar(text: str) -> str:
    if not text or _TYPED.fullmatch(text):
        # Quotes would turn `user-invocable: false` into a string, which an agent may treat
        # differently. So a value that was typed without quotes stays without.
        return text if isinstance(text, Plain) else f'"{text}"'
    if _NEEDS_QUOTES.search(text) or AWKWARD.search(text):
        escaped = double_quoted(text)
        if '"' in text and escaped[1:-1] == text.replace('"', '\\"'):
            return "'" + text.replace("'", "''") + "'"
        return escaped
    return text
