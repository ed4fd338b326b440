"""Actions that point at an element of a page by its id, such as `click('12')`."""

import re
from typing import Any

from app.episodes.recall_index.states import ELEMENT_ID, plain

# A string, or {name, arguments}.
RawAction = str | dict[str, Any]

# Arguments that hold what was typed into a field which another argument names.
TYPED = ("value", "text", "content", "input")
# A command's arguments without names go by their positions.
ID_ARGUMENTS = ("bid", "ref", "id", "element_id", "element", "0")

_MAX_ARGUMENTS = 16
_MAX_LINE_CHARACTERS = 200
_COMMAND = re.compile(r"\w+ ?(?:(?P<call>\()|(?=\[))")
# As in `fill('12', value='x')`, and in `type [12] [x]`.
_IN_CALL = re.compile(
    r"""[\s,\[\]{]*+(?:(?P<name>\w++) ?[=:] ?)?\[?"""
    r"""(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([\w.-]+))"""
)
_IN_BRACKETS = re.compile(r"""\s*+\[(?P<name>)['"]?(.*?)['"]?\](?!\S)""")
_ROLE_AND_NAME = re.compile(r"""[^'",]*(['"]).*?\1(?![^,: ])""")
_ATTRIBUTE = re.compile(r" ?\[[\w=-]+\]")


def arguments_of(action: RawAction) -> dict[str, Any]:
    """The arguments of a call or a command. A command's values keep their escapes."""
    if not isinstance(action, str):
        return dict(action["arguments"])
    arguments: dict[str, Any] = {}
    if found := _COMMAND.match(action):
        pattern = _IN_CALL if found["call"] else _IN_BRACKETS
        for position in range(_MAX_ARGUMENTS):
            if not (found := pattern.match(action, found.end())):
                break
            arguments[found["name"] or str(position)] = found[found.lastindex or 0]
    return arguments


def element_id_of(action: RawAction) -> str | None:
    arguments = arguments_of(action)
    given = (str(arguments.get(key)) for key in ID_ARGUMENTS)
    return next((value for value in given if re.fullmatch(ELEMENT_ID, value)), None)


def element_line(element_id: str, page: str) -> str | None:
    """The line of an accessibility tree that has this id."""
    # In JSON, `"field": [12]` is a list and not an element's id, so that form is skipped.
    if not (mark := re.search(rf'\[(?<!":\[)(?<!": \[)(?:ref=)?{re.escape(element_id)}\]', page)):
        return None
    start = page.rfind("\n", 0, mark.start()) + 1
    line = page[start : mark.start() + _MAX_LINE_CHARACTERS].partition("\n")[0]
    return plain(line).strip(" \t\n-:")[:_MAX_LINE_CHARACTERS] or None


def element_name(line: str) -> str:
    """The element's role and label, without its state, such as `checked`."""
    found = _ROLE_AND_NAME.match(line)
    return (found[0] if found else _ATTRIBUTE.sub("", line).split(", ")[0]).lower()
