"""Rewriting an episode's texts so that only allowed terms remain, and the rest are named variables.

Nothing here tries to recognise personal data. All that is not syntax is a value, and a value is
withheld unless `allows` vouches for it. Shapes such as that of an email only choose a name.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from app.episodes.recall_index.elements import RawAction
from app.episodes.steps import as_text
from app.episodes.talk import is_talk
from app.episodes.terms import Term, as_document
from app.skill_format import REDACTED
from app.text import clean_text

_COMMAND_ARGUMENTS = frozenset({"command", "cmd", "script", "sql", "action"})
_JOINING_WORD = re.compile(
    r"a|an|the|and|or|of|to|in|on|at|by|for|from|with|into|onto|up|down|off|out|over|under|back"
)
_FLAG = re.compile(r"--[a-z]+(?:-[a-z]+)*|-[a-zA-Z]{1,3}")
_VERB = re.compile(
    r"\s*+(?:[A-Za-z_][A-Za-z_.]*+(?=[(\[])|(?:[a-z]++(?:[_-][a-z]++)*+\d?|[A-Z]++)(?![^\s:]))"
)
_TOOL_NAME = re.compile(r"[\w.:-]+")
_ARGUMENT_NAME = re.compile(r"-{0,2}[A-Za-z_][A-Za-z_-]{0,63}\d?|\d")
_TOKEN = re.compile(
    r"""(?<!\w)(?P<quote>["'])(?P<quoted>(?:\\.|(?!(?P=quote)).){0,2000}+)(?P=quote)"""
    r"""|[^\s"'`()\[\]{},;|&<>=]*[^\s"'`()\[\]{},;|&<>=.:?!]"""
    r"""|[.:?!]+""",
    re.DOTALL,
)
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)
_NUMBERED = re.compile(r"(?<![\w@#.+-])[\w@#.+-]*[\d@](?:[\w@.+-]*\w)?")
_SHAPES = {
    "email": re.compile(r"[^\s@]+@[^\s@]+"),
    "url": re.compile(r"\w+://\S+"),
    "number": re.compile(r"[-+$]?\d[\d.,]*"),
    "date": re.compile(r"\d{1,4}[-/]\d\d?[-/]\d{1,4}\S*"),
    "path": re.compile(r"[^\s/\\]*[/\\]\S*|[\w-]+\.[a-z]{1,4}"),
    "id": re.compile(r"[^\s\d]*\d\S*"),
    "value": re.compile(r"\S*"),
}
# An action with more words than this and no leading verb is taken for a chat message.
_MAX_UNVERBED_WORDS = 12
# These bound the work for one action. What lies past them is withheld.
_MAX_CHARACTERS = 4000
_MAX_ITEMS = 50
_MAX_DEPTH = 8


class Mask:
    """Shows an episode's texts unchanged. It is used only where a namespace shares verbatim."""

    def action(self, action: RawAction, element_id: str | None = None) -> RawAction:
        """`element_id` is the number of an element on a page. It is not private, so it is shown."""
        return action

    def element(self, line: str) -> str:
        return line

    def task(self, text: str) -> str:
        return text

    def result(self, text: str, action: RawAction) -> str | None:
        """What came of `action`. None if nothing of it may be shown."""
        return text


class ValueMask(Mask):
    def __init__(self, allows: Callable[[Term], bool]) -> None:
        self._allows = allows

    def action(self, action: RawAction, element_id: str | None = None) -> RawAction:
        rewriter = _Rewriter(self._allows, element_id)
        if isinstance(action, str):
            return rewriter.command(action)
        name = action["name"]
        return {
            "name": name if _TOOL_NAME.fullmatch(name) else rewriter.command(name),
            "arguments": rewriter.arguments(action["arguments"]),
        }

    def element(self, line: str) -> str:
        return _Rewriter(self._allows).command(line)

    def task(self, text: str) -> str:
        return _Rewriter(self._allows).words(text)

    def result(self, text: str, action: RawAction) -> str | None:
        if is_talk(action):
            # The result of speaking is the user's next chat message, which is never shared.
            return None
        rewriter = _Rewriter(self._allows)
        if (document := as_document(text)) is None:
            return rewriter.sentences(text)
        masked = rewriter.data(document, "")
        return None if isinstance(masked, str) else clean_text(as_text(masked) or "")


class _Rewriter:
    """Masks one text or action. Within it, a variable always stands for the same value."""

    def __init__(self, allows: Callable[[Term], bool], element_id: str | None = None) -> None:
        self._allows = allows
        self._element_id = element_id
        self._variables: dict[str, dict[str, str]] = {}

    def arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Argument names and booleans belong to the tool's interface, so they are always shown."""
        masked: dict[str, Any] = {}
        for name, value in list(arguments.items())[:_MAX_ITEMS]:
            if not _ARGUMENT_NAME.fullmatch(name):
                masked |= self._fields({name: value}, 0)
            elif isinstance(value, bool):
                masked[name] = value
            elif isinstance(value, str) and name in _COMMAND_ARGUMENTS:
                masked[name] = self.command(value)
            else:
                masked[name] = self.data(value, name)
        return masked

    def data(self, value: Any, field: str, depth: int = 0, name: str = "") -> Any:
        """Masks a JSON value. A withheld value becomes `{name}`, or by default `{field}`."""
        if not value and not isinstance(value, int | float):
            return value
        withheld = "{" + (re.sub(r"\W+", "_", name or field).strip("_") or "value") + "}"
        if depth > _MAX_DEPTH:
            return withheld
        if isinstance(value, dict):
            masked = self._fields(value, depth)
            return withheld if masked == {"{key}": "{value}"} else masked
        if isinstance(value, list):
            items = [self.data(item, field, depth + 1, name) for item in value[:_MAX_ITEMS]]
            # Items that differed only in what was withheld say the same thing, so one is enough.
            return items if items == value else _without_repeats(items)
        text = value if isinstance(value, str) else json.dumps(value)
        return value if self._shows(Term("value", text, field)) else withheld

    def command(self, text: str) -> str:
        verb = found[0] if (found := _VERB.match(text)) else ""
        rest = text[len(verb) :]
        is_message = is_talk(verb) if verb else len(text.split()) > _MAX_UNVERBED_WORDS
        if is_message and rest.strip(" ()[]"):
            return f"{verb} {{message}}".strip()
        return verb + self.words(rest)

    def words(self, text: str) -> str:
        """Two allowed words can make a name that is not allowed, so pairs are checked too."""
        parts: list[tuple[str, bool]] = []
        end, previous = 0, None
        for token in _TOKEN.finditer(text, 0, _MAX_CHARACTERS):
            gap, end = text[end : token.start()], token.end()
            if quote := token["quote"]:
                shown = self._shows(Term("sentence", token["quoted"]))
                parts += [(gap + quote, True), (token["quoted"], shown), (quote, True)]
                previous = None
            elif _is_syntax(token[0], text[end : end + 1]):
                parts.append((gap + token[0], True))
                previous = None
            else:
                shown = self._shows(Term("word", token[0]))
                if previous and gap.isspace():
                    paired = self._shows(Term("word", f"{previous} {token[0]}"))
                    shown &= paired or not parts[-1][1]
                parts += [(gap, True), (token[0], shown)]
                previous = token[0]
        tail = text[end:] if len(text) <= _MAX_CHARACTERS else "…"
        return self._joined(parts) + tail

    def sentences(self, text: str) -> str | None:
        """Common words can add up to a private fact, so a sentence is shown whole or not at all."""
        masked = _SENTENCE.sub(lambda found: self._sentence(found[0]), text)
        masked = re.sub(r"\{text\}(?:\s+\{text\})+", "{text}", masked)
        return None if masked.strip() in ("", "{text}") else masked

    def _sentence(self, sentence: str) -> str:
        if self._shows(Term("sentence", sentence)):
            return sentence
        wording = _NUMBERED.sub("0", sentence)
        if wording == sentence or not self._allows(Term("sentence", wording)):
            return "{text}"
        return _NUMBERED.sub(lambda found: self.words(found[0]), sentence)

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Any]:
        """JSON can be keyed by names or ids, so keys are checked as values are."""
        masked = {}
        for key, value in list(fields.items())[:_MAX_ITEMS]:
            if self._shows(Term("key", key)):
                masked[key] = self.data(value, key, depth + 1)
            else:
                masked["{key}"] = self.data(value, key, depth + 1, "value")
        return masked

    def _shows(self, term: Term) -> bool:
        if term.text in (self._element_id, REDACTED, REDACTED.strip("[]")):
            return True
        return len(term.text) <= _MAX_CHARACTERS and self._allows(term)

    def _joined(self, parts: list[tuple[str, bool]]) -> str:
        """Withheld words in a row become one variable."""
        merged: list[tuple[str, bool]] = []
        for text, shown in parts:
            if not shown and len(merged) > 1 and merged[-1][0] == " " and not merged[-2][1]:
                merged[-2:] = [(f"{merged[-2][0]} {text}", False)]
            else:
                merged.append((text, shown))
        return "".join(text if shown else self._variable(text) for text, shown in merged)

    def _variable(self, value: str) -> str:
        shapes = (name for name, shape in _SHAPES.items() if shape.fullmatch(value[:200]))
        name = next(shapes, "text")
        taken = self._variables.setdefault(name, {})
        return taken.setdefault(value, f"{{{name}_{len(taken) + 1}}}" if taken else f"{{{name}}}")


def _is_syntax(word: str, following: str) -> bool:
    is_name = following == "=" and _ARGUMENT_NAME.fullmatch(word)
    return bool(is_name or _JOINING_WORD.fullmatch(word) or _FLAG.fullmatch(word))


def _without_repeats(items: list[Any]) -> list[Any]:
    return [item for at, item in enumerate(items) if item not in items[:at]]
