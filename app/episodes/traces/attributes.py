"""Reading values from a span's attributes, which may hold anything."""

from typing import Any

from app.episodes.formats.content import decoded, first
from app.episodes.formats.events import Unreadable
from app.episodes.traces.otlp import Attributes

# This is far above any real count or cost. `app.episodes.totals` has the same limit.
_MAX_NUMBER = 10**12
_MAX_KEY_PARTS = 12


def text(attributes: Attributes, *names: str) -> str | None:
    value = first(attributes, *names)
    return None if value is None else str(value)


def number(attributes: Attributes, *names: str) -> float | None:
    try:
        value = float(first(attributes, *names))
    except (TypeError, ValueError, OverflowError):
        return None
    return value if 0 <= value <= _MAX_NUMBER else None


def json_messages(value: Any) -> list[Any]:
    messages = decoded(value)
    if isinstance(messages, str):
        raise Unreadable("They are not whole JSON. Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT.")
    return messages if isinstance(messages, list) else [] if messages is None else [messages]


def flattened_list(attributes: Attributes, prefix: str) -> list[Any]:
    """The list that keys such as `PREFIX0.message.role` spell out."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, last = key[len(prefix) :].split(".", _MAX_KEY_PARTS)
            node = tree
            for part in path:
                if not isinstance(node.get(part), dict):
                    node[part] = {}
                node = node[part]
            node[last] = value
    return by_index(tree)


def by_index(node: Any) -> list[Any]:
    """The items of a list. Flattened attributes give a list as a dict that is keyed by index."""
    if not isinstance(node, dict):
        return node if isinstance(node, list) else []
    indexes = sorted((len(key), key) for key in node if key.isdecimal())
    return [node[key] for _, key in indexes]
