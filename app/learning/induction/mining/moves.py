"""Reduce an episode to its useful moves, and note where each value came from.

Observations and results are not kept, so memory does not grow with their size.
"""

import json
import re
import sys
import zlib
from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from app.episodes.recall_index.entries import TakenStep
from app.episodes.recall_index.states import leaves
from app.episodes.relatedness import Subject, read_subject
from app.episodes.steps import Step
from app.episodes.terms import as_document
from app.learning.induction.mining.cleaning import (
    error_of,
    has_timed_out,
    is_talk,
    useful_positions,
)
from app.learning.induction.mining.words import has_digit, mentions
from app.skill_format import REDACTED

# An action that is a plain string is treated as a call with one argument of this name.
TEXT = ""
MAX_VALUE = 300
MARKER = re.compile(re.escape(REDACTED))
TOKEN = re.compile(rf"{MARKER.pattern}|"
                   r"""(?<=")[^"]+(?="(?:\W|$))|(?<=\[)[^\]]+(?=\])|(?<=\W')[^']+(?='(?:\W|$))"""
                   r"""|[^\s"'()\[\],=]+""")  # fmt: skip

_MAX_TASK = 2000
_MAX_TEXT = 50_000
_MAX_ARGUMENTS = 24
_RESULTS_SEARCHED = 12
# To find which person or record an episode was about, this many of its first steps are read, and
# this many characters of each text.
_SUBJECT_STEPS = 30
_SUBJECT_TEXT = 4000
_TITLE = re.compile(r"^(?:Title: *|RootWebArea ['\"])([^\n'\"]{1,200})", re.MULTILINE)
_TITLE_PARTS = re.compile(r" [·/|\u2013\u2014-] ")
_HOST = re.compile(r"https?://([^/\s'\"]+)")
_PAGE = re.compile(
    r"""^(?:URL: *|RootWebArea .*url=')https?://[^/\s]+(/[^\s?#'"]*)(?:\?([^\s#'"]*))?""",
    re.MULTILINE,
)
_BASE64_SEGMENT = re.compile(r"(?<=/)[A-Za-z0-9+]{12,}={0,2}(?=/|$)")
_PLAIN_WORDS = re.compile(r"[a-zA-Z_ -]{1,30}")
_HOST_OR_FRAGMENT = re.compile(r"""https?://[^/\s'"]+|#\w+=[^\s'"]*""")


class Origin(NamedTuple):
    # The position of the step whose result held the value, or None for the user's own words.
    position: int | None
    # Its place in that result, if that is JSON.
    path: str | None = None
    # Where it first appeared, if an earlier result held it too.
    first: "Origin | None" = None


class Site(NamedTuple):
    host: str
    # The last part of a page's title, which is most often the site's name.
    name: str


@dataclass(frozen=True, slots=True)
class Move:
    position: int
    # Empty if the action is a plain string.
    name: str
    arguments: dict[str, Any]
    subtask: str | None
    # The part of the task that its sub-task answers, if the agent was shown one.
    request: str | None
    origins: dict[str, Origin]
    # The values, and the words of commands, that were in the agent's observation.
    in_view: tuple[str, ...]
    site: Site | None
    # The paths of the web pages before and after it.
    page: str | None
    next_page: str | None
    # The parameters in the next page's address, as names and values.
    next_query: tuple[tuple[str, str], ...]
    # The first parts of those pages' titles, such as "Orders".
    heading: str | None
    next_heading: str | None
    timed_out: bool
    # The plain words at the top of its result, such as a status, if that is JSON.
    fields: dict[str, str]


class Failure(NamedTuple):
    position: int
    name: str
    arguments: dict[str, Any]
    error: str


@dataclass(frozen=True, slots=True)
class Episode:
    id: int
    task: str
    success: bool | None
    # A checksum of the first observation.
    opening: int
    moves: list[Move]
    failures: list[Failure]
    subject: Subject

    @property
    def calls(self) -> list[Move | Failure]:
        return [*self.moves, *self.failures]


def read_episode(id: int, task: str, success: bool | None, steps: Sequence[Step]) -> Episode:
    useful = set(useful_positions(steps))
    said = task[:_MAX_TEXT].lower()
    results: list[tuple[int, str]] = []
    failures = []
    moves = []
    subtask = request = None
    for position, step in enumerate(steps):
        name, arguments = _call(step)
        if step.subtask and step.subtask != subtask:
            subtask, seen = step.subtask, (step.observation or "").strip()
            request = seen[:_MAX_TASK] if seen and seen in task else None
        if position in useful:
            view = (step.state or step.observation or "")[:_MAX_TEXT]
            site, view = _site(view[:1000]), view.lower()
            following = steps[position + 1] if position + 1 < len(steps) else None
            values = set(_values(arguments))
            origins = {value: _trace(value, said, results) for value in values}
            moves.append(
                Move(
                    position,
                    name,
                    arguments,
                    subtask,
                    request,
                    origins={value: origin for value, origin in origins.items() if origin},
                    in_view=tuple(value for value in values if mentions(view, value.lower())),
                    site=site,
                    page=_page(step),
                    next_page=_page(following) if following else None,
                    next_query=_query(following) if following else (),
                    heading=_heading(step),
                    next_heading=_heading(following) if following else None,
                    timed_out=has_timed_out(step),
                    fields=_plain_fields(step.result or ""),
                )
            )
            if step.result:
                results = [(position, step.result[:_MAX_TEXT]), *results[: _RESULTS_SEARCHED - 1]]
        elif is_talk(step):
            said = f"{said[-_MAX_TEXT:]}\n{(step.result or '')[:_MAX_TASK].lower()}"
        elif name and (error := error_of(step)):
            failures.append(Failure(position, name, arguments, error[:MAX_VALUE]))
    opening = (steps[0].observation or "") if steps else ""
    subject = read_subject(task[:_MAX_TASK], [*map(_without_sites, steps[:_SUBJECT_STEPS])])
    checksum = zlib.crc32(opening.encode())
    return Episode(id, task[:_MAX_TASK], success, checksum, moves, failures, subject)


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def first_leaf(value: Any) -> str:
    """The first plain value in a list or an object, by which the whole is traced to its origin."""
    while isinstance(value, dict | list) and value:
        value = next(iter(value.values() if isinstance(value, dict) else value))
    return text_of(value)


def link_name(value: Any) -> str:
    """A link's label may go on to explain the name: "books — Good reads"."""
    return re.split(" [—-] ", first_leaf(value))[0]


def is_command(argument: str) -> bool:
    return argument in (TEXT, "command", "cmd")


def _without_sites(step: Step) -> TakenStep:
    """The step without its URLs' hosts and fragments.

    Episodes that share an identifier count as related. A host with a port looks like one, so it
    would relate all of a site's episodes to each other.
    """
    action = step.action if isinstance(step.action, str) else step.action.model_dump()
    said = " ".join(value for _, value in leaves(action))
    action, seen, result = (
        _HOST_OR_FRAGMENT.sub("", (text or "")[:_SUBJECT_TEXT])
        for text in (said, step.observation, step.result)
    )
    return TakenStep(action, seen, result=result)


def _site(page: str) -> Site | None:
    if not (title := _TITLE.search(page)):
        return None
    host = _HOST.search(page)
    name = _TITLE_PARTS.split(title[1])[-1].strip()
    return Site(sys.intern(host[1] if host else ""), sys.intern(name))


def _heading(step: Step) -> str | None:
    title = _TITLE.search((step.state or step.observation or "")[:1000])
    return title and sys.intern(_TITLE_PARTS.split(title[1])[0].strip())


def _page(step: Step) -> str | None:
    found = _PAGE.search((step.state or step.observation or "")[:1000])
    return found and sys.intern(found[1][:MAX_VALUE])


def _query(step: Step) -> tuple[tuple[str, str], ...]:
    """Some sites pack the parameters into a segment of the path, in base64."""
    if not (found := _PAGE.search((step.state or step.observation or "")[:1000])):
        return ()
    packed = (each for each in _BASE64_SEGMENT.findall(found[1]) if len(each) % 4 == 0)
    unpacked = (b64decode(each).decode(errors="replace") for each in packed)
    queries = [found[2] or "", *(text for text in unpacked if text.isascii())]
    return tuple(pair for query in queries for pair in parse_qsl(query[:MAX_VALUE]))


def _plain_fields(result: str) -> dict[str, str]:
    document = as_document(result) if len(result) <= _MAX_TEXT else None
    fields = document.items() if isinstance(document, dict) else ()
    return {
        sys.intern(key): sys.intern(value)
        for key, value in islice(fields, _MAX_ARGUMENTS)
        if isinstance(value, str) and _PLAIN_WORDS.fullmatch(value) and _is_field(key)
    }


def _call(step: Step) -> tuple[str, dict[str, Any]]:
    if isinstance(step.action, str):
        return "", {TEXT: _short(step.action.strip())}
    arguments = list(step.action.arguments.items())[:_MAX_ARGUMENTS]
    name = sys.intern(step.action.name[:MAX_VALUE])
    return name, {sys.intern(key[:MAX_VALUE]): _short(value) for key, value in arguments}


def _short(value: Any) -> Any:
    """Cuts a long value, and appends its checksum.

    A long value with digits is never made a constant, so a cut value cannot end up in a skill.
    """
    text = text_of(value)
    if len(text) <= MAX_VALUE:
        return value
    return f"{first_leaf(value)[:MAX_VALUE]} …{zlib.crc32(text.encode())}"


def _values(arguments: dict[str, Any]) -> Iterator[str]:
    for key, value in arguments.items():
        if is_command(key) and isinstance(value, str):
            yield from map(sys.intern, TOKEN.findall(value))
        elif value is not None and not isinstance(value, bool):
            yield first_leaf(value)


def _trace(value: str, said: str, results: list[tuple[int, str]]) -> Origin | None:
    if mentions(said, value.lower()):
        return Origin(None)
    # A single character is in most results by chance.
    holders = [each for each in results if len(value) > 1 and mentions(each[1], value)]
    if not holders:
        return None
    (position, result), (earliest, its_result) = holders[0], holders[-1]
    first = Origin(earliest, _path_in(its_result, value)) if earliest != position else None
    return Origin(position, _path_in(result, value), first)


def _path_in(result: str, value: str) -> str | None:
    if not result.startswith(("{", "[")):
        return None
    try:
        return _find(json.loads(result), value, "$")
    except (ValueError, RecursionError):
        return None


def _find(node: Any, value: str, path: str) -> str | None:
    """A JSONPath, with `*` for the keys that are data themselves."""
    if isinstance(node, list):
        children = [("[*]", child) for child in node]
    elif isinstance(node, dict):
        children = [(f".{key}" if _is_field(key) else ".*", child) for key, child in node.items()]
    else:
        return path if str(node) == value else None
    return next(filter(None, (_find(child, value, path + key) for key, child in children)), None)


def _is_field(key: str) -> bool:
    return key.isidentifier() and not has_digit(key[:-1]) and not key[0].isupper() and len(key) < 40
