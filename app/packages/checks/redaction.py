"""Replacing the credentials in a text by a marker."""

from itertools import chain

from app.packages.checks import credentials
from app.packages.checks.hits import Budget, Hit, lowered
from app.packages.checks.plain import plain_form
from app.text import clean_text

REDACTED = "[REDACTED]"


def redact_text(text: str) -> str:
    """Free text as it may be stored: without control characters, and without secrets."""
    return redact(clean_text(text))


def redact(text: str) -> str:
    """The text with each credential, even a doubtful one, replaced by a marker."""
    plain = plain_form(text)
    secrets = _even_doubtful_secrets(plain)
    if not secrets:
        return text
    if plain != text:
        # Keep the text as it was typed, unless a secret shows only in its plain form.
        typed = masked(text, _even_doubtful_secrets(text), 0, len(text))
        if not _even_doubtful_secrets(plain_form(typed)):
            return typed
    return masked(plain, secrets, 0, len(plain))


def _even_doubtful_secrets(text: str) -> list[Hit]:
    lower, budget = lowered(text), Budget()
    hits = chain(
        credentials.find_credentials(text, lower, budget),
        credentials.find_sample_credentials(text, lower, budget),
    )
    return sorted(hits, key=lambda hit: hit.start)


def masked(text: str, secrets: list[Hit], start: int, end: int) -> str:
    parts: list[str] = []
    for secret in secrets:
        if secret.end > start and secret.start < end:
            if secret.start >= start or not parts:
                parts += [text[start : secret.start], REDACTED]
            start = secret.end
    return "".join(parts) + text[start:end]
