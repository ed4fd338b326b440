"""Secrets in JSON values, such as a tool's arguments, where a key names its value."""

import re
from collections.abc import Iterator
from typing import Any

from app.skill_format.redaction.names import Holds, held_by
from app.skill_format.redaction.values import is_secret

# A path of keys and indexes.
Place = tuple[str | int, ...]

_NAMING_KEYS = ("name", "key", "header", "parameterkey", "field", "variable", "label")
_VALUE_KEYS = re.compile(r"(?:parameter)?value|default|current|new|old|plain(?:text)?|data")
_DESCRIBING_KEYS = re.compile(
    r"(?:.*[_-])?(?:id|name|user(?:name)?|login|email|type|kind|method|scheme|provider|ur[il]|host"
    r"|port|domain|path|region|scopes?|description|title|label|format|pattern|expires|at|version)"
)


def secrets_in_json(
    value: Any, holds: Holds | None = None, place: Place = ()
) -> Iterator[tuple[Place, str]]:
    if isinstance(value, dict):
        names = (v for k, v in value.items() if k.lower() in _NAMING_KEYS and isinstance(v, str))
        # `{"name": "Cookies", "value": "chocolate"}` is not an HTTP header.
        named = next(filter(None, (held_by(name) for name in names if name != "Cookies")), None)
        for key, item in value.items():
            inner = held_by(key) or _inherited(key.lower(), named, holds, place)
            yield from secrets_in_json(item, inner, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from secrets_in_json(item, holds, (*place, index))
    elif holds and type(value) in (str, int) and is_secret(holds, _without_scheme(str(value))):
        yield place, _without_scheme(str(value))


def _inherited(key: str, named: Holds | None, outer: Holds | None, place: Place) -> Holds | None:
    if _VALUE_KEYS.fullmatch(key):
        return named or outer
    if outer is None or _DESCRIBING_KEYS.fullmatch(key[-60:]):
        return None
    # Every value under `cookies` is a secret, whatever its name. Under `auth` and the like there
    # are settings too, so only a value that looks like a key counts.
    return outer if "cookie" in str(place[-1]).lower() else Holds.MAYBE_KEY


def _without_scheme(value: str) -> str:
    return re.sub(r"^(?:Bearer|Basic|Token) ", "", value)
