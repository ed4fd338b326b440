"""Split each use of a command into its head, such as `npm run test`, and its arguments."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from app.learning.induction.mining.coding.sessions import CodingSession, Use
from app.learning.induction.mining.coding.vocabulary import (
    CHECKS,
    FORGES,
    INSTALL,
    INTERPRETER,
    LAUNCHERS,
    START,
    Purpose,
    program_of,
    purpose_of,
)
from app.learning.induction.mining.words import singular, word_set

# A skill, or a value that it quotes, must be seen in at least this many sessions.
MIN_SESSIONS = 3
# A variant of a command, or a fix, must be seen in at least this many sessions.
MIN_SESSIONS_FOR_DETAIL = 2
_MAX_HEAD_WORDS = 7

_PROGRAM = re.compile(r"(?:/(?:usr|opt)/|\./)?\.?\w[\w.+-]*(?:/[\w.+-]+)*")
_SUBCOMMAND = re.compile(r":?[a-z][a-zA-Z0-9_:-]{0,39}")
_MODULE_OR_SCRIPT = re.compile(r"(?:\./)?\w[\w./-]{0,79}")
_FLAG = re.compile(r"(--?[a-zA-Z][\w.-]{0,39}|--|\+[a-z]+)(?:=(.*))?", re.DOTALL)
_NUMBERED_SEGMENT = re.compile(r"([\w-]+)/(\d+|\$\{?\w+\}?)(?=/|$)")
# These take a user or a password with no space after its flag.
_LOGS_IN = re.compile(r"mysql|mariadb|mongo|psql|pg_|redis|sshpass")
_TRIMS_OUTPUT = ("--jq", "-q", "--template")
_ASSIGNMENT = re.compile(r"([A-Z][A-Z_\d]*)=(.*)", re.DOTALL)
# In all common tools, the first set of flags takes no value and the second set takes one. They are
# listed because the sessions may not show that.
_SWITCHES = word_set("-- --write --fix --check")
_WITH_VALUE = word_set("--with --extra --group --filter")
# After a check, only these are subcommands. Any other word is what to check: `cargo test orders`.
_SUBCOMMANDS_OF_CHECKS = word_set("run check lint format fmt fix test build install typecheck ci")

Head = tuple[str, ...]


class Argument(NamedTuple):
    # Empty for an operand.
    flag: str
    # None for a flag that takes no value.
    value: str | None
    joint: str = " "


@dataclass(frozen=True, eq=False)
class Call:
    session: CodingSession
    use: Use
    head: Head
    purpose: Purpose | None
    # In their order. A string is a word of the head.
    parts: list[str | Argument]


def read_calls(sessions: Sequence[CodingSession]) -> list[Call]:
    """The uses of the commands that several of one project's sessions share, in their order."""
    switches = _find_switches(sessions)
    split = [
        (session, use, parts)
        for session in sessions
        for use in session.uses
        if _PROGRAM.fullmatch(use.words[0]) and (parts := _split(use.words, switches))
    ]
    users: defaultdict[Head, set[CodingSession]] = defaultdict(set)
    for session, _, parts in split:
        words = _words(parts)
        for length in range(1, len(words) + 1):
            users[words[:length]].add(session)
    calls = []
    for session, use, parts in split:
        if head := _shared_head(_words(parts), users):
            calls.append(Call(session, use, head, purpose_of(head), list(_cut(parts, len(head)))))
    return calls


def sessions_of(calls: Iterable[Call]) -> set[CodingSession]:
    return {call.session for call in calls}


def by_head(calls: Iterable[Call]) -> dict[Head, list[Call]]:
    heads = defaultdict(list)
    for call in calls:
        heads[call.head].append(call)
    return heads


def is_shared(users: set[CodingSession], among: set[CodingSession]) -> bool:
    """Whether enough sessions use a value for it to count as the project's, and not as personal.

    `users` are the sessions that used the value, and `among` those that ran its command. If several
    people ran the command, at least two of them must have used the value.
    """
    owners, everybody = ({session.owner for session in each} for each in (users, among))
    return len(users) >= MIN_SESSIONS and len(owners) >= min(2, len(everybody))


def _find_switches(sessions: Sequence[CodingSession]) -> set[tuple[str, str]]:
    """The (program, flag) pairs that take no value: the flag came last, or before another flag."""
    return {
        (use.words[0], word)
        for session in sessions
        for use in session.uses
        for word, following in zip_longest(use.words, use.words[1:], fillvalue="-")
        if word.startswith("-") and following.startswith("-")
    }


def _split(words: Sequence[str], switches: set[tuple[str, str]]) -> list[str | Argument]:
    """Splits a command into arguments and, as strings, the words that could belong to its head.

    The result is empty for inline code, such as `python -c ...`.
    """
    parts: list[str | Argument] = [words[0]]
    rest, is_open = list(reversed(words[1:])), True
    while rest:
        word, head = rest.pop(), _words(parts)
        runs_code = INTERPRETER.fullmatch(program_of(head[-1])) is not None
        if assignment := _ASSIGNMENT.fullmatch(word):
            parts.append(Argument(assignment[1], assignment[2], "="))
        elif not (flag := _FLAG.fullmatch(word)):
            name = _as_head_word(word, head, runs_code=runs_code) if is_open else None
            is_open = name is not None
            parts.append(name or Argument("", word))
        elif runs_code and word in ("-c", "-e", "-p", "-r", "--eval"):
            return []
        elif _LOGS_IN.match(program_of(words[0])) and re.match(r"-[puUh]\w", word):
            parts.append(Argument(word[:2], word[2:], ""))
        elif flag[2] is not None:
            parts.append(Argument(flag[1], flag[2], "="))
        else:
            is_switch = (words[0], word) in switches or word in _SWITCHES or word[0] == "+"
            may_lead_on = is_open and rest and word not in _WITH_VALUE
            leads_on = may_lead_on and (runs_code or _gives_purpose(head, rest[-1]))
            parts.append(Argument(word, None if is_switch or leads_on or not rest else rest.pop()))
        is_open &= word != "--"
    if INTERPRETER.fullmatch(program_of(_words(parts)[-1])):
        return []
    return [part for part in parts if not (words[0] in FORGES and part[0] in _TRIMS_OUTPUT)]


def _as_head_word(word: str, head: Head, *, runs_code: bool) -> str | None:
    takes_operands = head[0] == "git" or (head[-1] in INSTALL.signs and purpose_of(head) is INSTALL)
    if len(head) == _MAX_HEAD_WORDS or (takes_operands and len(head) > 1):
        return None
    is_tool = head[0] not in FORGES and program_of(head[-1]) not in LAUNCHERS
    is_complete = is_tool and purpose_of(head[-1:]) in (*CHECKS, START)
    if is_complete and word not in _SUBCOMMANDS_OF_CHECKS:
        return None
    if head[0] in FORGES and head[1:] == ("api",):
        endpoint = _NUMBERED_SEGMENT.sub(_named_segment, word.partition("?")[0])
        return endpoint if re.fullmatch(r"(?:[\w./-]|\{[a-z_]+\}){1,150}", endpoint) else None
    return word if (_MODULE_OR_SCRIPT if runs_code else _SUBCOMMAND).fullmatch(word) else None


def _named_segment(found: re.Match[str]) -> str:
    if found[1] == "repos":
        return found[0]
    kind = "number" if found[1] in ("pulls", "issues") else "id"
    return f"{found[1]}/{{{singular(found[1]).replace('pull', 'pr').replace('-', '_')}_{kind}}}"


def _gives_purpose(head: Head, word: str) -> bool:
    """Whether `word` is what a launcher runs, and so is not the value of the flag before it.

    An example is `pytest` in `uv run --frozen pytest`.
    """
    is_word = _SUBCOMMAND.fullmatch(word) is not None
    return is_word and head[-1] in LAUNCHERS and purpose_of([word]) is not None


def _words(parts: Iterable[str | Argument]) -> Head:
    return tuple(part for part in parts if isinstance(part, str))


def _shared_head(words: Head, users: dict[Head, set[CodingSession]]) -> Head:
    """The words that sessions share. Empty if they share only a launcher, such as `npm run`."""
    length = 0
    for end in range(1, len(words) + 1):
        head, before = words[:end], words[: end - 1]
        needs_more = not before or before[-1] in LAUNCHERS or INTERPRETER.fullmatch(before[-1])
        is_named = needs_more or head[0] in (*FORGES, "git") or purpose_of(head[-1:])
        if is_named and len(users[head]) < MIN_SESSIONS_FOR_DETAIL:
            return () if needs_more or head[0] in FORGES else before
        if not is_named and not is_shared(users[head], users[before]):
            break
        length = end
    return words[:length]


def _cut(parts: list[str | Argument], head_length: int) -> Iterator[str | Argument]:
    for part in parts:
        head_length -= isinstance(part, str)
        yield Argument("", part) if isinstance(part, str) and head_length < 0 else part
