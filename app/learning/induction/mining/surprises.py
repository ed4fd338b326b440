"""What a list of tools would not tell about a call: its errors, preconditions and values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact, masked_error
from app.learning.induction.mining.moves import Failure, Move
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.words import has_digit, listing, name_words, words

MAX_ERRORS = 5
# Facts about a tool are read from this many of the newest episodes that used it.
_EPISODES_READ = 1000
_MAX_FIXES = 3
# A field's value is a precondition only if it is this unlikely to have been the same by chance.
MAX_CHANCE = 0.02
MAX_CHOICES = 4
_CHOICE = re.compile(r"[a-z][a-z_ -]{0,39}")

# An earlier call, a later one, and the argument in which both named one record.
_Pair = tuple[str, str, str]


class _Use(NamedTuple):
    trace: Trace
    move: Move


class Tools:
    """What the episodes show about each tool."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        # The episodes that called each tool, or tried to. The newest come first.
        self.users: dict[str, list[Trace]] = {}
        # The episodes that met each error, from whichever tool.
        self._met: defaultdict[str, list[Trace]] = defaultdict(list)
        for trace in reversed(traces):
            for error in {masked_error(failure.error) for failure in trace.episode.failures}:
                if len(self._met[error]) < _EPISODES_READ:
                    self._met[error].append(trace)
            for name in {call.name for call in trace.episode.calls}:
                if len(self.users.setdefault(name, [])) < _EPISODES_READ:
                    self.users[name].append(trace)
        self._clashes = _find_clashes(traces)

    def facts(self, tools: Sequence[str]) -> Iterator[Fact]:
        """Facts about the tools of a routine, which are in call order. The last is the goal."""
        for tool in dict.fromkeys(tools):
            if tool == tools[-1]:
                yield from (fact for _, fact in _preconditions(tool, self.users))
                yield from self._clashes.get(tool, ())
                yield from self._choices(tool)
            yield from self.errors(tool)

    def is_surprising(self, tool: str) -> bool:
        """Whether runs show more than a tool's name and the choices in its schema tell."""
        needed = {word for value, _ in _preconditions(tool, self.users) for word in words(value)}
        is_named = needed.issubset(name_words(tool))
        return not is_named or tool in self._clashes or any(self.errors(tool))

    def errors(self, tool: str) -> Iterator[Fact]:
        met: defaultdict[str, dict[int, tuple[Trace, Failure]]] = defaultdict(dict)
        for trace in self.users[tool]:
            for failure in trace.episode.failures:
                if failure.name == tool:
                    met[masked_error(failure.error)][trace.episode.id] = trace, failure
        for error in sorted(met, key=lambda error: -len(met[error]))[:MAX_ERRORS]:
            # Masking misses a name or a passphrase in plain words, so one person's error stays out.
            if are_unrelated(trace.task for trace in self._met[error]):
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
            if len(shared) == len(users):
                choices = listing([f"`{value}`" for value in sorted(users)], "or")
                yield Fact(f"`{key}` of `{tool}` was always {choices}.", "", _episodes(uses))
            elif usual := [value for value in shared if len(users[value]) > len(uses) / 2]:
                yield Fact(f"`{key}` of `{tool}` was usually `{usual[0]}`.", "", _episodes(uses))


def _preconditions(tool: str, users: Mapping[str, Sequence[Trace]]) -> Iterator[tuple[str, Fact]]:
    """Finds likely preconditions of a tool, such as an order's status, each with its value.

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
            yield value or "", Fact(claim, "", _episodes(uses))


def _find_clashes(traces: Sequence[Trace]) -> dict[str, list[Fact]]:
    """Two calls on one record that worked in one order, and only failed in the other."""
    worked: defaultdict[_Pair, set[int]] = defaultdict(set)
    failed: defaultdict[_Pair, set[int]] = defaultdict(set)
    for trace in traces:
        # A call with only an id is taken for a lookup, which changes nothing.
        changes: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for call in sorted(trace.episode.calls, key=lambda call: call.position):
            has_worked = isinstance(call, Move)
            is_change = len(call.arguments) > 1 and not (isinstance(call, Move) and call.page)
            for key, value in _ids(call) if is_change else ():
                for first in changes[key, value] - {call.name}:
                    (worked if has_worked else failed)[first, call.name, key].add(trace.episode.id)
                if has_worked:
                    changes[key, value].add(call.name)
    clashes = defaultdict(list)
    for (first, second, key), ids in sorted(failed.items()):
        if (first, second, key) not in worked and (others := worked.get((second, first, key))):
            who = "the one run" if len(ids) == 1 else "the runs"
            claim = (
                f"If one `{key}` needs both, call `{second}` before `{first}`. That order worked, "
                f"and `{second}` failed in {who} that tried the other."
            )
            fact = Fact(claim, "", frozenset(ids | others))
            clashes[first].append(fact)
            clashes[second].append(fact)
    return clashes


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
        for key, _ in _ids(move)
        if len(move.arguments) == 1 and use.move.arguments.get(key) == move.arguments[key]
    }


def _ids(call: Move | Failure) -> list[tuple[str, str]]:
    """The arguments whose values look like a record's id."""
    texts = ((key, str(value)) for key, value in call.arguments.items())
    return [(key, text) for key, text in texts if has_digit(text) or text.isupper()]


def _uses(tool: str, traces: Sequence[Trace]) -> list[_Use]:
    return [_Use(t, move) for t in traces for move in t.episode.moves if move.name == tool]


def _episodes(uses: Sequence[_Use]) -> frozenset[int]:
    return frozenset(use.trace.episode.id for use in uses)
