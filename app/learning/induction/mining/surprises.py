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
from app.learning.induction.mining.words import (
    content_words,
    has_digit,
    listing,
    name_words,
    word_set,
    words,
)

MAX_ERRORS = 5
# Facts about a tool are read from this many of the newest episodes that used it.
_EPISODES_READ = 1000
_MAX_FIXES = 3
# A field's value is a precondition only if it is this unlikely to have been the same by chance.
MAX_CHANCE = 0.02
MAX_CHOICES = 4
# Only this many words of an argument are treated as a possible name. Later words are prose, such as
# a summary, which may well repeat an error's words.
_NAME_WORDS = 3
_CHOICE = re.compile(r"[a-z][a-z_ -]{0,39}")
# Errors use these words, which tasks seldom do.
_FUNCTION_WORDS = word_set(
    "already cannot either enough found invalid missing neither non nor used"
)


class _Use(NamedTuple):
    trace: Trace
    move: Move


class Tools:
    """What the episodes show about each tool."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        # The episodes that called each tool, or tried to. The newest come first.
        self.users: dict[str, list[Trace]] = {}
        # The words that belong to nobody: those of unrelated tasks, and the tools' own.
        self._common_words: set[str] = set()
        # The episodes that met each error, from whichever tool.
        self._met: defaultdict[str, list[Trace]] = defaultdict(list)
        for trace in reversed(traces):
            for error in {masked_error(failure.error) for failure in trace.episode.failures}:
                if len(self._met[error]) < _EPISODES_READ:
                    self._met[error].append(trace)
            self._common_words |= set(words(trace.task.text)) - trace.task.values
            for name in {call.name for call in trace.episode.calls}:
                if len(self.users.setdefault(name, [])) < _EPISODES_READ:
                    self.users[name].append(trace)
        self._common_words.update(word for name in self.users for word in name_words(name))

    def facts(self, tools: Sequence[str]) -> Iterator[Fact]:
        """Facts about the tools of a routine, which are in call order. The last is the goal."""
        for tool in dict.fromkeys(tools):
            if tool == tools[-1]:
                yield from _preconditions(tool, self.users)
                yield from self._choices(tool)
            yield from self.errors(tool)

    def errors(self, tool: str) -> Iterator[Fact]:
        met: defaultdict[str, dict[int, tuple[Trace, Failure]]] = defaultdict(dict)
        for trace in self.users[tool]:
            for failure in trace.episode.failures:
                if failure.name == tool:
                    met[masked_error(failure.error)][trace.episode.id] = trace, failure
        for error in sorted(met, key=lambda error: -len(met[error]))[:MAX_ERRORS]:
            if self._is_the_tools_own(error):
                claim = f'`{tool}` can fail with "{error}".'
                if fixes := Counter(filter(None, (_fix(*each) for each in met[error].values()))):
                    ways = sorted(fix for fix, _ in fixes.most_common(_MAX_FIXES))
                    who = "Some runs" if fixes.total() > 1 else "One run"
                    claim += f" {who} got past that by {', or by '.join(ways)}."
                yield Fact(claim, "", frozenset(met[error]))

    def _choices(self, tool: str) -> Iterator[Fact]:
        """An argument that only ever took a few plain words."""
        uses = _uses(tool, self.users[tool])
        for key in dict.fromkeys(key for use in uses for key in use.move.arguments):
            users = defaultdict(list)
            for use in uses:
                users[str(use.move.arguments.get(key))].append(use.trace.task)
            if not (all(map(_CHOICE.fullmatch, users)) and 1 < len(users) <= MAX_CHOICES):
                continue
            shared = [value for value in users if are_unrelated(users[value], UNRELATED_TASKS)]
            if shared and all(value in shared or self._is_common(value) for value in users):
                choices = listing([f"`{value}`" for value in sorted(users)], "or")
                yield Fact(f"`{key}` of `{tool}` was always {choices}.", "", _episodes(uses))
            elif usual := [value for value in shared if len(users[value]) > len(uses) / 2]:
                yield Fact(f"`{key}` of `{tool}` was usually `{usual[0]}`.", "", _episodes(uses))

    def _is_the_tools_own(self, error: str) -> bool:
        """Whether the error's text cannot hold one person's values."""
        traces = self._met[error]
        if self._is_common(error) or are_unrelated(trace.task for trace in traces):
            return True
        given = {
            word
            for trace in traces
            for call in trace.episode.calls
            for value in call.arguments.values()
            for word in content_words(first_leaf(value))[:_NAME_WORDS]
        }
        repeats_a_value = (given - self._common_words).intersection(content_words(error))
        return len({trace.task for trace in traces}) > 1 and not repeats_a_value

    def _is_common(self, text: str) -> bool:
        """Whether a text has only common words, and so may be quoted from a single episode."""
        own = set(content_words(text)) - _FUNCTION_WORDS
        return bool(own) and self._common_words.issuperset(own)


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
