"""Parsing the JSON and YAML of evals and their results, and taking plain values from it."""

import json
import math
import re
from typing import Any

import yaml

from app.settings import KIB, MIB
from app.skill_format.decoding import decode
from app.skill_format.evals.model import Unreadable
from app.text import clean_text

MAX_BYTES = MIB
# Parsing YAML is about a hundred times slower than parsing JSON, so YAML has a lower limit.
MAX_YAML_BYTES = 256 * KIB
_MAX_ALIASES = 24
# YAML can give a number that is too long for Python to print.
_MAX_BITS = 1000
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


class _Loader(yaml.SafeLoader):
    """Limits aliases, since a few dozen that refer to each other can expand to gigabytes."""

    aliases = 0

    def fetch_alias(self) -> None:
        self.aliases += 1
        if self.aliases > _MAX_ALIASES:
            raise Unreadable(f"it has more than {_MAX_ALIASES} YAML aliases")
        super().fetch_alias()


def read_text(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it is over {MAX_BYTES // MIB} MiB")
    text = content.decode() if content.isascii() and b"\0" not in content else decode(content).text
    return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))


def parse(path: str, text: str) -> Any:
    if not text.strip():
        raise Unreadable("it is empty")
    if path.lower().endswith(".jsonl"):
        lines = enumerate(text.split("\n"))
        return [_parse_json(line, above) for above, line in lines if line.strip()]
    return _parse_json(text) if path.lower().endswith(".json") else parse_yaml(text)


def parse_yaml(text: str) -> Any:
    if len(text) > MAX_YAML_BYTES:
        raise Unreadable(f"it is over {MAX_YAML_BYTES // KIB} KiB of YAML; use JSON")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"line {line} is not valid YAML") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise Unreadable("it is not valid YAML") from None


def split_frontmatter(text: str) -> tuple[dict[str, Any], str]:
    found = _FRONTMATTER.match(text)
    return (as_fields(parse_yaml(found[1])), text[found.end() :]) if found else ({}, text)


def as_fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_number(value: object) -> float | None:
    """None unless it is a number that could be a count, a time or a weight."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 2**31 and math.isfinite(value) else None


def as_text(value: object) -> str:
    """A list or an object gives a line for each of its plain values."""
    if isinstance(value, dict):
        return "\n".join(f"{_plain(key)}: {_plain(item)}" for key, item in value.items())
    return "\n".join(filter(None, map(_plain, as_list(value))))


def first_of(fields: dict[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "", [])), None)


def _plain(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        return ""
    return "" if value is None or isinstance(value, list | dict) else clean_text(str(value)).strip()


def _parse_json(text: str, lines_above: int = 0) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + lines_above}, column {error.colno}"
        raise Unreadable(f"it is not valid JSON at {place} ({error.msg})") from None
    except (ValueError, RecursionError):
        raise Unreadable("its JSON is nested too deeply, or has too long a number") from None
