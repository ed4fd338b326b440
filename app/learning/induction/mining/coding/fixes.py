"""What went wrong with a command in several sessions, and what made it work."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, starmap

from app.learning.induction.mining.coding.calls import (
    MIN_SESSIONS,
    MIN_SESSIONS_FOR_DETAIL,
    Call,
    is_shared,
    sessions_of,
)
from app.learning.induction.mining.coding.forms import Form
from app.learning.induction.mining.coding.sessions import CodingSession
from app.learning.induction.mining.coding.vocabulary import LINT, TEST
from app.learning.induction.mining.facts import Fact, masked_error
from app.learning.induction.mining.words import GAP, words

MAX_FINDINGS = 10
# A fix is sought among this many of the commands that follow a failure.
_LOOK_AHEAD = 4
_MIN_MESSAGE_WORDS = 4
_MAX_GAPS = 2
_LOCATION = r"\s*\S+\.\w+(?::\d+:\d+:?|:\d+:|\(\d+,\d+\):) (?:error: )?"
_FINDINGS = [
    re.compile(pattern)
    for pattern in (
        # golangci-lint, mypy
        _LOCATION + r"(?P<said>.*)[(\[](?P<rule>[a-z][\w/-]+)[)\]]",
        # Ruff, flake8, tsc
        rf"(?:{_LOCATION})?(?:error )?(?P<rule>[A-Z]{{1,4}}\d{{3,4}}):? (?:\[\*\] )?(?P<said>.*)",
        # ESLint
        r"\s*\d+:\d+ +(?:error|warning) +(?P<said>.*\S) +(?P<rule>[@a-z][\w/-]+)",
        # Clippy
        r"\s*= note: `(?:-D |#\[\w+\()(?P<rule>clippy::[\w-]+)(?P<said>).*",
    )
]
_DETAILS = re.compile(r"(?<=.{25}): .*")
# These rule names only say that the code is broken, which teaches nothing about the project.
_NO_RULES = ("typecheck", "compile")
# These values of a setting are nobody's own, so one session is enough to quote them.
_SWITCH_VALUES = ("0", "1", "true", "false", "/dev/null")


def find_fixes(
    failures: Sequence[Call], calls: Sequence[Call], forms: Mapping[Call, Form]
) -> Iterator[Fact]:
    """Finds the commands that fixed or replaced a failed command in several sessions.

    An edit may itself have fixed the failure, so only commands before the next edit are considered.
    """
    wanted = set(failures)
    has_worked = {forms[call] for call in calls if call in forms and not call.use.step_failed}
    replaced: defaultdict[tuple[Form, Form], list[Call]] = defaultdict(list)
    remedied: defaultdict[tuple[Form, Form], list[Call]] = defaultdict(list)
    for _, group in groupby(calls, lambda call: (call.session, call.use.turn, call.use.edits)):
        stretch = [call for call in group if call in forms]
        for at, failure in enumerate(stretch):
            if failure not in wanted:
                continue
            later = stretch[at + 1 : at + 1 + _LOOK_AHEAD]
            if failure.use.outcome == "failed" and (remedy := _remedy(failure, later)):
                remedied[forms[failure], forms[remedy]].append(failure)
            elif forms[failure] not in has_worked and (other := _replacement(failure, later)):
                replaced[forms[failure], forms[other]].append(failure)
    for found, ending in ((replaced, "`{}` worked instead"), (remedied, "it passed after `{}`")):
        for (failed, fix), met in found.items():
            if (count := len(sessions_of(met))) >= MIN_SESSIONS_FOR_DETAIL:
                # A step has one exit code, so the fault may lie with another of its commands.
                is_alone = all(call.use.outcome == "failed" for call in met)
                what = f"`{failed.text}`" if is_alone else f"A line with `{failed.text}`"
                claim = f"{what} failed{_shared_message(met, calls)}, and {ending.format(fix.text)}"
                yield Fact(claim, f"{count} sessions", frozenset(c.session.id for c in met))


def find_settings(calls: Sequence[Call]) -> Iterator[Fact]:
    """The environment variables with which a command passed after failing without them."""
    failed: dict[tuple[CodingSession, tuple[str, ...]], Call] = {}
    cures: defaultdict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in calls:
        use, head = call.use, " ".join(call.head)
        if not use.place.settings and use.outcome == "failed":
            failed[call.session, use.words] = call
        elif use.outcome == "passed" and (failure := failed.pop((call.session, use.words), None)):
            settings = " ".join(starmap(_setting, use.place.settings))
            if settings and _is_the_machines_fault(failure):
                cures[head, settings].append(failure)
    for (head, settings), met in cures.items():
        how = _shared_message(met, calls) or " with one error repeated in its output"
        ids = frozenset(call.session.id for call in met)
        claim = f"`{head}` failed{how}, and later passed with `{settings}`"
        yield Fact(claim, f"{len(ids)} session{'s' * (len(ids) > 1)}", ids)


def _setting(name: str, value: str) -> str:
    return f"{name}={value if value in _SWITCH_VALUES else GAP}"


def _messages(failure: Call) -> list[str]:
    return [masked_error(re.sub(f"^{_LOCATION}", "", line)) for line in failure.use.errors]


def _is_the_machines_fault(failure: Call) -> bool:
    """An error that several tests gave alike comes from the machine, and not from one change."""
    lines = Counter(_messages(failure))
    return any(
        count > 1 and len(words(line)) >= _MIN_MESSAGE_WORDS for line, count in lines.items()
    )


def find_findings(linters: Sequence[Call]) -> Iterator[Fact]:
    """The rules that a project's linter enforces show in the messages that recur."""
    met: defaultdict[str, list[tuple[Call, str]]] = defaultdict(list)
    for call in linters:
        for line in call.use.errors:
            found = next(filter(None, (pattern.fullmatch(line) for pattern in _FINDINGS)), None)
            if found and found["rule"] not in _NO_RULES:
                said = _DETAILS.sub("", found["said"].strip(" :"))
                met[found["rule"]].append((call, masked_error(said)))
    counted = {name: {call.session.id for call, _ in met[name]} for name in met}
    for name in sorted(met, key=lambda name: -len(counted[name]))[:MAX_FINDINGS]:
        if len(counted[name]) >= MIN_SESSIONS:
            example = _commonest_shared(met[name], sessions_of(linters))
            claim = f"`{name}`" + (f', such as "{example}"' if example else "")
            yield Fact(claim, f"{len(counted[name])} sessions", frozenset(counted[name]))


def _remedy(failure: Call, later: Sequence[Call]) -> Call | None:
    """The single command that ran between a failure and a passing rerun of the failed command."""
    if len(later) < 2 or later[0].head == failure.head or later[0].purpose in (TEST, LINT):
        return None
    is_again = (later[1].use.words, later[1].use.place) == (failure.use.words, failure.use.place)
    return later[0] if is_again and later[1].use.outcome == "passed" else None


def _replacement(failure: Call, later: Sequence[Call]) -> Call | None:
    def is_alike(call: Call) -> bool:
        if failure.head[0] == call.head[0]:
            return call.head == failure.head
        is_blamed = failure.use.outcome == "failed"
        return is_blamed and call.purpose is not None and call.purpose is failure.purpose

    return next((call for call in later if is_alike(call) and call.use.outcome == "passed"), None)


def _shared_message(failures: Sequence[Call], calls: Sequence[Call]) -> str:
    """A line that every one of the failures has.

    Masking misses a name or a passphrase in plain words, so a line must be shared as a value must.
    """
    everybody = sessions_of(call for call in calls if call.head == failures[0].head)
    if not is_shared(sessions_of(failures), everybody):
        return ""
    first, *others = map(_messages, failures)
    shared = (line for line in first if all(line in lines for lines in others))
    message = next((line for line in shared if len(words(line)) >= _MIN_MESSAGE_WORDS - 1), None)
    return f' with "{message}"' if message else ""


def _commonest_shared(
    messages: Sequence[tuple[Call, str]], among: set[CodingSession]
) -> str | None:
    """The commonest message that several sessions saw, ignoring short or heavily masked ones."""
    users = defaultdict(set)
    for call, message in messages:
        if len(words(message)) >= _MIN_MESSAGE_WORDS and message.count(GAP) <= _MAX_GAPS:
            users[message].add(call.session)
    shared = (message for message in users if is_shared(users[message], among))
    return max(shared, key=lambda message: len(users[message]), default=None)
