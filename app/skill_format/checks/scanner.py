"""Running every rule over a skill's files, and turning hits into findings."""

import binascii
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from app.skill_format.checks import credentials, hidden_characters
from app.skill_format.checks.download_and_run import find_downloads
from app.skill_format.checks.hits import (
    REDACTED,
    Budget,
    Hit,
    OutOfTimeError,
    line_around,
    lowered,
    masked,
)
from app.skill_format.checks.normalising import plain_form
from app.skill_format.checks.placeholders import looks_random
from app.skill_format.checks.prompt_injection import find_subversion
from app.skill_format.checks.readings import readings_of
from app.skill_format.checks.unpacking import Unpacker
from app.skill_format.files import SKILL_MD, File
from app.skill_format.model import Finding

# Findings are limited for each rule, and blocking ones are counted separately, so that many
# harmless findings cannot crowd out one that blocks.
_MAX_OF_A_KIND = 20
_MAX_SECONDS = 30.0
_EXCERPT_BEFORE, _EXCERPT_LENGTH, _MAX_EXCERPT = 60, 200, 300
_TOKEN = re.compile(r"[\w+/=-]{16,}+", re.ASCII)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{32,}+")
_BASE64_MASK = bytes(
    ord("a") if chr(byte).isascii() and (chr(byte).isalnum() or chr(byte) in "+/") else 0
    for byte in range(256)
)
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u0458\u03bf\u03b9\u03bd\u0131\u2019",
    "aeopcyxisjoivi'",
)
_MIXED_SCRIPTS = re.compile(r"[\u0131\u03b9-\u03bf\u0430-\u0458](?:(?<=[a-z].)|(?=[a-z]))")


def scan(files: Iterable[File]) -> list[Finding]:
    report, unpacker = _Report(), Unpacker()
    for file in unpacker.walk(sorted(files, key=lambda file: (file.path != SKILL_MD, file.path))):
        for text, is_text in readings_of(file):
            report.read(text, file.path, is_text=is_text)
    for path in unpacker.unopened:
        report.give_up(path, "The checks could not unpack this archive. Include its files instead.")
    return report.findings()


def scan_text(text: str, *, file: str) -> list[Finding]:
    report = _Report()
    report.read(text, file, is_text=True)
    return report.findings()


class _Report:
    def __init__(self) -> None:
        self._found: dict[tuple[str, int, str, bool], Finding] = {}
        self._counts: Counter[tuple[str, bool]] = Counter()
        self._budget = Budget(_MAX_SECONDS)

    def read(self, typed: str, file: str, *, is_text: bool) -> None:
        try:
            self._read(typed, file, is_text=is_text)
        except OutOfTimeError:
            self.give_up(
                file, "The checks ran out of time in this file. Shorten it or leave it out."
            )

    def give_up(self, file: str, message: str) -> None:
        if self._has_room(hit := Hit("not_checked", True, 0, 0, message)):
            self._add(hit, file, 1, "")

    def _read(self, typed: str, file: str, *, is_text: bool) -> None:
        text, budget = plain_form(typed), self._budget
        secrets = _secrets(text, budget)
        lines = _Lines(text)
        for hit in chain(secrets, _commands_and_orders(text, budget), _encoded(text, budget)):
            if self._has_room(hit) and self._is_new(hit, file, line := lines.at(hit.start)):
                self._add(hit, file, line, _excerpt(text, hit, secrets))
        if not is_text or text == typed:
            return
        spans = [(lines.at(secret.start), lines.at(secret.end)) for secret in secrets]
        lines = _Lines(typed)
        for hit in hidden_characters.find_hidden(typed):
            budget.spend()
            if self._has_room(hit) and self._is_new(hit, file, line := lines.at(hit.start)):
                # The secrets' positions are in the normalised text and cannot be masked in this
                # one. So on a line with a secret, the excerpt shows only the hidden characters.
                if any(first <= line <= last for first, last in spans):
                    excerpt = hidden_characters.made_visible(typed[hit.start : hit.end][:20])
                else:
                    excerpt = _excerpt(typed, hit, [])
                self._add(hit, file, line, excerpt)

    def findings(self) -> list[Finding]:
        """At most one finding for each rule and line, with the blocking ones first."""
        kept = [
            finding
            for finding in self._found.values()
            if finding.blocking
            or (finding.file, finding.line, finding.rule, True) not in self._found
        ]
        return sorted(kept, key=lambda f: (not f.blocking, f.file, f.line, f.rule))

    def _has_room(self, hit: Hit) -> bool:
        return self._counts[hit.rule, hit.blocking] < _MAX_OF_A_KIND

    def _is_new(self, hit: Hit, file: str, line: int) -> bool:
        return (file, line, hit.rule, hit.blocking) not in self._found

    def _add(self, hit: Hit, file: str, line: int, excerpt: str) -> None:
        self._counts[hit.rule, hit.blocking] += 1
        finding = Finding(hit.rule, hit.blocking, file, line, hit.message, excerpt)
        self._found[file, line, hit.rule, hit.blocking] = finding


class _Lines:
    """Finds line numbers quickly, by counting from the last position that was asked for."""

    def __init__(self, text: str) -> None:
        self._text, self._position, self._line = text, 0, 1

    def at(self, position: int) -> int:
        self._line += self._text.count("\n", self._position, position)
        self._line -= self._text.count("\n", position, self._position)
        self._position = position
        return self._line


def _commands_and_orders(text: str, budget: Budget) -> Iterator[Hit]:
    lower = lowered(text)
    yield from find_downloads(lower, budget)
    yield from find_subversion(lower.replace("\u2019", "'"), budget)
    if not lower.isascii() and _MIXED_SCRIPTS.search(lower):
        yield from find_subversion(lower.translate(_LOOK_ALIKES), budget)


def _secrets(text: str, budget: Budget) -> list[Hit]:
    return sorted(
        credentials.find_credentials(text, lowered(text), budget), key=lambda hit: hit.start
    )


def _encoded(text: str, budget: Budget) -> Iterator[Hit]:
    """Hits in base64 that decodes to text, reported on the base64 itself."""
    if b"a" * 32 not in text.encode("ascii", "replace").translate(_BASE64_MASK):
        return
    for match in _BASE64.finditer(text):
        budget.spend()
        with suppress(ValueError):
            inner = binascii.a2b_base64(match[0] + "==").decode("ascii")
            for hit in chain(_secrets(inner, budget), _commands_and_orders(inner, budget)):
                message = f"Encoded in base64: {hit.message}"
                yield replace(hit, start=match.start(), end=match.end(), message=message)


def _excerpt(text: str, hit: Hit, secrets: list[Hit]) -> str:
    start, _ = line_around(text, hit.start, hit.start, _EXCERPT_BEFORE)
    _, end = line_around(text, hit.start, hit.start, _EXCERPT_LENGTH)
    shown = masked(text, secrets, start, end).strip(" \t\r")
    return hidden_characters.made_visible(_TOKEN.sub(_unless_generated, shown))[:_MAX_EXCERPT]


def _unless_generated(token: re.Match[str]) -> str:
    """Masks a random-looking token in an excerpt, since it may be a secret in an unknown format."""
    in_url = "/" in token[0] and token.string.endswith((".", ":"), 0, token.start())
    parts = token[0].split("/") if in_url else [token[0]]
    return "/".join(REDACTED if looks_random(part) else part for part in parts)
