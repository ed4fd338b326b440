"""What the chat and embedding endpoints share: their addresses, keys and error messages."""

import json
from collections.abc import Iterable

from app.text import clean_text

_MAX_MESSAGE = 300
# A message that has this many characters in a row in common with an input is quoting it.
_QUOTE_LENGTH = 16


def base_of(url: str, route: str) -> str:
    """Removes `route` if the configured URL includes it. A query, such as Azure's, is kept."""
    path, mark, query = url.partition("?")
    return path.rstrip("/").removesuffix(route) + mark + query


def route_url(url: str, route: str) -> str:
    path, mark, query = base_of(url, route).partition("?")
    return path + route + mark + query


def key_headers(url: str, key: str | None) -> dict[str, str]:
    """Azure's versioned URLs take a key in `api-key`, and an Entra token as a bearer token."""
    if not key:
        return {}
    return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if "?" in url else {})


def error_message(body: bytes) -> str:
    """The message of an error reply, in any provider's form. It may quote the input."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return ""
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        else:
            # Some servers put only the error's type in `error`, beside a `message`.
            names = ("message", "error", "detail", "msg")
            found = next((found[name] for name in names if name in found), None)
    return " ".join(clean_text(found).split()) if isinstance(found, str) else ""


def describe_refusal(status: int, body: bytes, key: str | None, inputs: Iterable[str]) -> str:
    """Describes an error reply, without its message if that quotes an input.

    The description is shown to people who may have no right to read the inputs.
    """
    message = error_message(body)
    message = (message.replace(key, "[the key]") if key else message)[:_MAX_MESSAGE]
    if not message or any(_quotes(message, " ".join(text.split())) for text in inputs):
        return f"it answered {status}"
    return f'it answered {status}: "{message}"'


def _quotes(message: str, text: str) -> bool:
    if len(text) < _QUOTE_LENGTH:
        return len(text) > 3 and text in message
    starts = range(len(message) - _QUOTE_LENGTH + 1)
    return any(message[at : at + _QUOTE_LENGTH] in text for at in starts)
