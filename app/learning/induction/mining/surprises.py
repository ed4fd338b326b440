"""What a list of tools would not tell about a call: its errors, preconditions and values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact, masked_error
from app.learning.induction.mining.moves import Failure, Move, first_leaf
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.words import content_words, has_digit, listing

MAX_ERRORS = 4
_MAX_FIXES = 3
# A field's value is a precondition only if it is this unlikely to have been the same by chance.
MAX_CHANCE = 0.02
MAX_CHOICES = 4
# Only this many words of an argument are treated as a possible name. Later words are prose, such as
# a summary, which may well repeat an error's words.
_NAME_WORDS = 3
_CHOICE = re.compile(r"[a-z][a-z_ -]{0,39}")


class _Use(NamedTuple):
    trace: Trace
    move: Move


def find_tool_facts(tools: Sequence[str], users: Mapping[str, Sequence[Trace]]) -> Iterator[Fact]:
    """Facts about the tools of a routine. `tools` is in call order, and the last is the goal."""
    for tool in dict.fromkeys(tools):
        if tool == tools[-1]:
            yield from _preconditions(tool, users)
            yield from _choices(tool, users[tool])
        yield from find_errors(tool, users[tool])


def find_errors(tool: str, traces: Sequence[Trace]) -> Iterator[Fact]:
    met: defaultdict[str, dict[int, tuple[Trace, Failure]]] = defaultdict(dict)
    for trace in traces:
        for failure in trace.episode.failures:
            if failure.name == tool:
                met[masked_error(failure.error)][trace.episode.id] = trace, failure
    for error in sorted(met, key=lambda error: -len(met[error]))[:MAX_ERRORS]:
        if _is_the_tools_own(error, [trace for trace, _ in met[error].values()]):
            claim = f'`{tool}` can fail with "{error}".'
            fixes = Counter(filter(None, (_fix(*each) for each in met[error].values())))
            if fixes.total() > 1:
                ways = sorted(fix for fix, _ in fixes.most_common(_MAX_FIXES))
                claim += f" Some runs got past that by {', and some by '.join(ways)}."
            yield Fact(claim, "", frozenset(met[error]))


def _preconditions(tool: str, users: Mapping[str, Sequence[Trace]]) -> Iterator[Fact]:
    """Finds likely preconditions of a tool, such as an order's status being "pending".

    A field counts if an earlier lookup showed the same value whenever the tool worked, and lookups
    in general show other values too often for that to be chance.
    """
    uses = _uses(tool, users[tool])
    shown: defaultdict[tuple[str, str, str], list[tuple[_Use, str]]] = defaultdict(list)
    for use in uses:
        for key, look in _last_looks(use).items():
            for field, value in look.fields.items():
                shown[look.name, key, field].append((use, value))
    for (looker, key, field), seen in shown.items():
        values, tasks = {value for _, value in seen}, {use.trace.task for use, _ in seen}
        if len(values) > 1 or len(seen) < len(uses) or not are_unrelated(tasks, UNRELATED_TASKS):
            continue
        anywhere = [use.move.fields.get(field) for use in _uses(looker, users[looker])]
        if (anywhere.count(value := values.pop()) / len(anywhere)) ** len(tasks) <= MAX_CHANCE:
            claim = (
                f"Check that `{looker}` shows `{field}` as `{value}`. "
                f"It did for that `{key}` whenever `{tool}` worked."
            )
            yield Fact(claim, "", _episodes(uses))


def _choices(tool: str, traces: Sequence[Trace]) -> Iterator[Fact]:
    """An argument that only ever took a few plain words."""
    uses = _uses(tool, traces)
    for key in dict.fromkeys(key for use in uses for key in use.move.arguments):
        users = defaultdict(list)
        for use in uses:
            users[str(use.move.arguments.get(key))].append(use.trace.task)
        is_closed = all(map(_CHOICE.fullmatch, users)) and 1 < len(users) <= MAX_CHOICES
        if is_closed and all(are_unrelated(tasks, UNRELATED_TASKS) for tasks in users.values()):
            choices = listing([f"`{value}`" for value in sorted(users)], "or")
            yield Fact(f"`{key}` of `{tool}` was always {choices}.", "", _episodes(uses))
        elif is_closed:
            usual = max(users, key=lambda value: len(users[value]))
            if len(users[usual]) > len(uses) / 2 and are_unrelated(users[usual], UNRELATED_TASKS):
                yield Fact(f"`{key}` of `{tool}` was usually `{usual}`.", "", _episodes(uses))


def _is_the_tools_own(error: str, traces: Sequence[Trace]) -> bool:
    """Whether several tasks met the error, and its text cannot hold one person's values."""
    if are_unrelated(trace.task for trace in traces):
        return True
    calls = (call for trace in traces for call in trace.episode.calls)
    given = {
        word
        for call in calls
        for value in call.arguments.values()
        for word in content_words(first_leaf(value))[:_NAME_WORDS]
    }
    return len({trace.task for trace in traces}) > 1 and given.isdisjoint(content_words(error))


def _fix(trace: Trace, failure: Failure) -> str | None:
    """The next call, if it is the same tool or one with a like name.

    A run that failed its task shows no fix, since its way past the error may be why it failed.
    """
    after = (move for move in trace.episode.moves if move.position > failure.position)
    if (move := next(after, None)) is None or trace.episode.success is False:
        return None
    if move.name != failure.name:
        is_alike = move.name.split("_")[:2] == failure.name.split("_")[:2]
        return f"calling `{move.name}` instead" if is_alike else None
    changed = [f"`{k}`" for k, value in move.arguments.items() if failure.arguments.get(k) != value]
    return f"calling it again with a change to {listing(changed)}" if changed else None


def _last_looks(use: _Use) -> dict[str, Move]:
    """For each id among its arguments, the last earlier call about that id alone."""
    return {
        key: move
        for move in use.trace.episode.moves
        if move.position < use.move.position and move.name != use.move.name
        for key, value in move.arguments.items()
        if len(move.arguments) == 1 and use.move.arguments.get(key) == value
        if has_digit(str(value)) or str(value).isupper()
    }


def _uses(tool: str, traces: Sequence[Trace]) -> list[_Use]:
    return [_Use(t, move) for t in traces for move in t.episode.moves if move.name == tool]


def _episodes(uses: Sequence[_Use]) -> frozenset[int]:
    return frozenset(use.trace.episode.id for use in uses)
