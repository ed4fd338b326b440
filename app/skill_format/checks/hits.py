"""What the rules share: the text they read and the hits they report."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

REDACTED = "[REDACTED]"


@dataclass(frozen=True, slots=True)
class Hit:
    rule: str
    blocking: bool
    start: int
    end: int
    message: str


class OutOfTimeError(Exception):
    pass


class Budget:
    """Limits one scan's processor time. The rules are linear, but 50 MiB of near misses is slow."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._deadline = time.thread_time() + seconds
        self._steps = 0

    def spend(self) -> None:
        self._steps += 1
        if self._steps % 256 == 0 and time.thread_time() > self._deadline:
            raise OutOfTimeError


def lowered(text: str) -> str:
    """Lowers the case and keeps every offset. Only the dotted capital I would become longer."""
    return text.replace("\u0130", "i").lower()


def starts_of(text: str, words: Iterable[str]) -> Iterator[int]:
    """Where any of the words starts. `str.find` is many times quicker than a regex alternation."""
    for word in words:
        position = text.find(word)
        while position >= 0:
            yield position
            position = text.find(word, position + len(word))


def matches_at(
    text: str, words: Iterable[str], pattern: re.Pattern[str], budget: Budget
) -> Iterator[re.Match[str]]:
    """The pattern's matches that begin with one of the words. Those of one word never overlap."""
    for word in words:
        position = text.find(word)
        while position >= 0:
            budget.spend()
            if match := pattern.match(text, position):
                yield match
            position = text.find(word, max(match.end() if match else 0, position + len(word)))


def line_around(text: str, start: int, end: int, reach: int) -> tuple[int, int]:
    """The bounds of the line that holds a span, at most `reach` characters to either side."""
    left = max(0, start - reach)
    right = text.find("\n", end, end + reach)
    return max(left, text.rfind("\n", left, start) + 1), end + reach if right < 0 else right


def masked(text: str, secrets: list[Hit], start: int, end: int) -> str:
    parts: list[str] = []
    for secret in secrets:
        if secret.end > start and secret.start < end:
            if secret.start >= start or not parts:
                parts += [text[start : secret.start], REDACTED]
            start = secret.end
    return "".join(parts) + text[start:end]
