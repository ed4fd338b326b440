"""Reading the arguments of `skillyard search` without Typer.

Typer loads pydantic to parse arguments, which would double the time of a search. It still handles
`--help` and every mistake.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from skillyard.cli.shared import EPISODE_VARIABLE

_TEXT = r"(?s)\s*\S.*"
_COUNT = r"[1-9][0-9]{0,8}"
_SHARE = r"[01]|[01]?\.[0-9]+"
# Each option's parameter, the form of the values that are read here, and their type.
_OPTIONS: dict[str, tuple[str, str, Callable[[str], object]]] = {
    "-n": ("namespace", _TEXT, str),
    "--namespace": ("namespace", _TEXT, str),
    "--limit": ("limit", _COUNT, int),
    "--min-confidence": ("min_confidence", _SHARE, float),
    "--subtask": ("subtask", _TEXT, str),
    "--kind": ("kind", _TEXT, str),
    "--granularity": ("granularity", _TEXT, str),
    "--max-tokens": ("max_tokens", _COUNT, int),
    "--min-utility": ("min_utility", _SHARE, float),
    "--project": ("project", _TEXT, str),
    "--episode": ("episode", _TEXT, str),
}
_FLAGS = {"--explain": "explain", "--json": "as_json"}


def read_arguments(arguments: Sequence[str]) -> dict[str, Any] | None:
    """The parameters of `search`, or None if Typer must read them."""
    given: dict[str, Any] = {"task": [], "episode": os.environ.get(EPISODE_VARIABLE) or None}
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if word == "--":
            given["task"] += words
        elif word == "-" or not word.startswith("-"):
            given["task"].append(word)
        elif word in _FLAGS:
            given[_FLAGS[word]] = True
        elif option in _OPTIONS:
            name, form, kind = _OPTIONS[option]
            if not re.fullmatch(form, value := value if equals else next(words, "")):
                return None
            given[name] = [*given.get(name, []), value] if name == "subtask" else kind(value)
        else:
            return None
    return given if given["task"] else None
