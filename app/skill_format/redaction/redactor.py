"""Applying every rule to the texts that belong together."""

import re
from collections.abc import Iterable
from typing import Any

from app.skill_format.checks.hits import REDACTED, lowered
from app.skill_format.checks.normalising import plain_form
from app.skill_format.redaction.assigned import find_assigned
from app.skill_format.redaction.columns import find_in_columns
from app.skill_format.redaction.echoes import Echoes
from app.skill_format.redaction.formats import find_formats
from app.skill_format.redaction.logins import find_logins
from app.skill_format.redaction.private_keys import find_private_keys
from app.skill_format.redaction.prose import find_stated
from app.skill_format.redaction.structured import Place, secrets_in_json
from app.skill_format.redaction.values import Span
from app.text import clean_text

_RULES = (find_formats, find_private_keys, find_assigned, find_in_columns, find_logins, find_stated)
_JSON_KEY = re.compile(r"""(\\*["']) ?: ?$""")


def redact_text(text: str) -> str:
    """Free text as it may be stored: without control characters, and without secrets."""
    return Redactor().text(text)


class Redactor:
    """A secret that it finds in one text is also taken out of those that it is given later.

    To cover the earlier ones too, `read` them all first. `fingerprints` carries what it knows over
    to another redactor with the same salt. `only_echoes` skips the rules, which is far quicker for
    text that they have been over already.
    """

    def __init__(
        self, salt: str = "", fingerprints: Iterable[bytes] = (), *, only_echoes: bool = False
    ) -> None:
        self._only_echoes = only_echoes
        self._echoes = Echoes(salt, fingerprints)
        # A step's observation is often the result before it, so texts repeat.
        self._found: dict[str, tuple[str, list[Span]]] = {}

    @property
    def fingerprints(self) -> set[bytes]:
        return self._echoes.fingerprints

    @property
    def portable_fingerprints(self) -> set[bytes]:
        return self._echoes.portable_fingerprints

    def know(self, secret: str) -> None:
        self._echoes.add(clean_text(secret))

    def read(self, value: Any) -> None:
        """Learn the secrets in a text or a JSON value."""
        self.read_names(value)
        self._read_strings(value)

    def read_names(self, value: Any) -> None:
        """Learn only the secrets that a JSON value's keys reveal."""
        for _, secret in secrets_in_json(value):
            self.know(secret)

    def text(self, text: str) -> str:
        text, spans = self._find(text)
        return _masked(text, [*spans, *self._echoes.find(text)])

    def json(self, value: Any) -> Any:
        return self._rebuilt(value, (), {place for place, _ in secrets_in_json(value)})

    def _read_strings(self, value: Any) -> None:
        if isinstance(value, str):
            self._find(value)
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self._read_strings(item)

    def _rebuilt(self, value: Any, place: Place, secret: set[Place]) -> Any:
        if isinstance(value, dict):
            return {self.text(k): self._rebuilt(v, (*place, k), secret) for k, v in value.items()}
        if isinstance(value, list):
            return [self._rebuilt(item, (*place, at), secret) for at, item in enumerate(value)]
        if place in secret:
            return REDACTED
        if type(value) is int and value > 99_999 and self.text(str(value)) != str(value):
            return REDACTED
        return self.text(value) if isinstance(value, str) else value

    def _find(self, given: str) -> tuple[str, list[Span]]:
        if self._only_echoes:
            return given, []
        if given not in self._found:
            text, spans = self._found[given] = _secrets_in(clean_text(given))
            for secret in {text[start:end] for start, end in spans}:
                self._echoes.add(secret)
        return self._found[given]


def _secrets_in(text: str) -> tuple[str, list[Span]]:
    """The text stays as it was typed, unless a secret shows only in its plain form."""
    spans = _spans(text)
    if (plain := plain_form(text)) != text and _spans(plain_form(_masked(text, spans))):
        return plain, _spans(plain)
    return text, spans


def _spans(text: str) -> list[Span]:
    lower = lowered(text)
    return [span for rule in _RULES for span in rule(text, lower)]


def _masked(text: str, spans: list[Span]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            # The marker that replaces a number in JSON is quoted, so that the JSON stays valid.
            key = _JSON_KEY.search(text, max(0, start - 8), start)
            quote = key[1] if key and text[start:end].isdigit() else ""
            parts += [text[done:start], quote, REDACTED, quote]
        done = max(done, end)
    return "".join(parts) + text[done:]
