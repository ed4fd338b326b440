"""JSON values whose strings may hold `{variable}`. `{{` and `}}` are literal braces."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from app.text import quoted

NAME = r"[^\W\d][\w-]*"
_TOKEN = re.compile(rf"\{{\{{|\}}\}}|\{{({NAME})\}}|[{{}}]")


def escape(value: Any) -> Any:
    """The template that stands for exactly this value."""
    return map_strings(value, lambda text: text.replace("{", "{{").replace("}", "}}"))


def placeholders(template: Any) -> list[str]:
    """Every use of a variable, in order. Any other undoubled brace raises ValueError."""
    names = []
    for text in strings_in(template):
        for token in _TOKEN.finditer(text):
            if token[1]:
                names.append(token[1])
            elif len(token[0]) == 1:
                raise ValueError(
                    f"{quoted(text)} has a lone {token[0]!r}. Write a variable as {{name}}, and "
                    "a literal brace as {{ or }}"
                )
    return names


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Put templates in place of variables. A string that is one variable takes its value's type."""

    def fill_one(text: str) -> Any:
        whole = _TOKEN.fullmatch(text)
        return values[whole[1]] if whole and whole[1] in values else fill_text(text, values)

    return map_strings(template, fill_one)


def fill_text(text: str, values: Mapping[str, Any]) -> str:
    return _TOKEN.sub(lambda m: _as_text(values[m[1]]) if m[1] in values else m[0], text)


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    """Applies `change` to every string in a JSON value, apart from the keys."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _as_json_template(value)


def _as_json_template(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json_template, value)) + "]"
    if isinstance(value, dict):
        pairs = (
            f"{_as_json_template(escape(k))}: {_as_json_template(v)}" for k, v in value.items()
        )
        return "{{" + ", ".join(pairs) + "}}"
    return json.dumps(value, ensure_ascii=False)
