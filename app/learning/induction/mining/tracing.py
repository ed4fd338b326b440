"""Split each move into a shape, which other tasks can share, and the values in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.moves import MARKER, TOKEN, Episode, Move, is_command
from app.learning.induction.mining.shapes import HOLE, KINDS, Act, Shape, Slot, Trace
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.words import (
    PREPOSITIONS,
    VERBS,
    content_words,
    has_digit,
    names_a_person,
    word_set,
)

# Arguments that point at something, as opposed to those that carry data.
LOCATORS = word_set("label selector element locator target xpath css field button link menu url")

_NUMBERED = re.compile(r"[^\W_]*\d(?:[^\W_]|[.,:/](?=\d))*")
_HOST = re.compile(r"https?://[^/]*")
_LONGEST_LOOP = 3
# A command's word names a thing if the observation showed it in more than this share of its uses.
_SHARE_IN_VIEW = 1 / 4
# Unrelated users of a term are sought among this many, which bounds the work for each term.
_TASKS_KEPT = 30


@dataclass(slots=True)
class _Usage:
    """How a label, or a word of a command, is used across the episodes."""

    # In the order of their first use.
    tasks: dict[Task, None] = field(default_factory=dict)
    uses: int = 0
    from_task: int = 0
    in_view: int = 0
    # Whether a tool's result ever had it as a field's value, which makes it data.
    is_data: bool = False

    def is_vocabulary(self, *, is_keyword: bool = False) -> bool:
        """Whether the term belongs to the tool or site, and is not one task's own value.

        Unrelated tasks must use it, and at most half of its uses may come from the task's text. A
        keyword, such as `--force` or "Save", names no person, so any two tasks are enough for it.
        """
        if self.from_task > self.uses / 2:
            return False
        if self.is_data:
            return are_unrelated(self.tasks, UNRELATED_TASKS)
        return len(self.tasks) > 1 if is_keyword else are_unrelated(self.tasks)


def trace_episodes(episodes: Sequence[Episode], tasks: Sequence[Task]) -> list[Trace]:
    shaper = _Shaper(episodes, tasks)
    return [
        Trace(episode, task, _fold_loops(_without_asides([*map(shaper.act, episode.moves)])))
        for episode, task in zip(episodes, tasks, strict=True)
    ]


class _Shaper:
    def __init__(self, episodes: Sequence[Episode], tasks: Sequence[Task]) -> None:
        self._locators = _find_locators(episodes)
        self._usage: defaultdict[tuple[str, str], _Usage] = defaultdict(_Usage)
        self._shapes: dict[Shape, Shape] = {}
        for episode, task in zip(episodes, tasks, strict=True):
            for move in episode.moves:
                for scope, term in self._terms(move):
                    usage = self._usage[scope, term]
                    if len(usage.tasks) < _TASKS_KEPT:
                        usage.tasks[task] = None
                    usage.is_data |= term in move.origins and bool(move.origins[term].path)
                    usage.uses += 1
                    usage.from_task += _names(task, term)
                    usage.in_view += term in move.in_view

    def act(self, move: Move) -> Act:
        fixed = []
        values: dict[Slot, Any] = {}
        for key, value in move.arguments.items():
            if not isinstance(value, str):
                values[Slot(key, None)] = value
                continue
            if is_command(key):
                template, fillers = self._command(value)
            elif key in KINDS and self._is_a_kind(move, key, value):
                template, fillers = value, []
            elif (move.name, key) in self._locators:
                template, fillers = self._label(key, value)
            else:
                values[Slot(key, None)] = value
                continue
            fixed.append((key, template))
            values |= {Slot(key, hole): filler for hole, filler in enumerate(fillers)}
        shape = Shape(move.name, tuple(sorted(fixed)))
        return Act(self._shapes.setdefault(shape, shape), values, move)

    def _terms(self, move: Move) -> Iterator[tuple[str, str]]:
        for key, value in move.arguments.items():
            if isinstance(value, str) and is_command(key):
                tokens = TOKEN.findall(value)
                yield from ((tokens[0], token) for token in tokens[1:])
            elif isinstance(value, str) and key in KINDS:
                yield key, value
            elif isinstance(value, str) and (move.name, key) in self._locators:
                yield key, _numbers_out(value)

    def _is_a_kind(self, move: Move, key: str, value: str) -> bool:
        """An element's role or a verb is nobody's own, but a tool's `action` may be any text."""
        is_element = key == "role" and not LOCATORS.isdisjoint(move.arguments)
        return is_element or value in VERBS or are_unrelated(self._usage[key, value].tasks)

    def _label(self, key: str, label: str) -> tuple[str, list[str]]:
        template = _numbers_out(label)
        is_letter = len(label) == 1 and label.isascii() and label.isalpha()
        is_value = is_letter or names_a_person(label)
        is_keyword = VERBS.issuperset(content_words(template))
        is_vocabulary = self._usage[key, template].is_vocabulary(is_keyword=is_keyword)
        if not label or (is_vocabulary and not is_value):
            # Letters mixed with digits are a generated id, whatever stands beside them.
            numbers = _NUMBERED.findall(label, _host_length(label))
            if not numbers or (content_words(template) and not any(map(_is_code, numbers))):
                return template, numbers
        return HOLE, [label]

    def _command(self, command: str) -> tuple[str, list[str]]:
        """Keywords stay. Things that the task or the surroundings name become holes."""
        tokens = list(TOKEN.finditer(command))
        spans: list[tuple[int, int]] = []
        for token in tokens[1:]:
            usage = self._usage[tokens[0][0], token[0]]
            quoted = command[token.start() - 1] in "\"'["
            is_thing = usage.in_view / usage.uses > _SHARE_IN_VIEW and not quoted
            if token[0] in PREPOSITIONS and token[0] != "of":
                continue
            is_personal = has_digit(token[0]) or names_a_person(token[0])
            is_keyword = not quoted and (token[0].startswith("-") or token[0] in VERBS)
            if not is_thing and not is_personal and usage.is_vocabulary(is_keyword=is_keyword):
                spans += [secret.span() for secret in MARKER.finditer(command, *token.span())]
                continue
            joins = spans and command[spans[-1][1] : token.start()].isspace()
            spans.append((spans.pop()[0] if joins else token.start(), token.end()))
        template = command
        for start, end in reversed(spans):
            template = template[:start] + HOLE + template[end:]
        return template, [command[start:end] for start, end in spans]


def _without_asides(acts: list[Act]) -> list[Act]:
    """Drops the acts that a later agent could not repeat, or would not need.

    An element without a label cannot be found again. If the agent turned to one after a timeout,
    its role is noted on the act that timed out. A call with no target that leaves a web page
    unchanged, such as a calculation, is not part of the routine.
    """
    for act, following in pairwise(acts):
        is_stuck = act.move.timed_out and act.move.page == act.move.next_page
        if is_stuck and following.shape.label == "" and not following.values:
            act.stand_in = following.shape.role
    return [
        act
        for act in acts
        if act.shape.label != "" or act.values
        if not (act.move.page and act.move.page == act.move.next_page and gesture_of(act) == "call")
    ]


def _numbers_out(label: str) -> str:
    host = _host_length(label)
    return label[:host] + _NUMBERED.sub(HOLE, label[host:])


def _host_length(label: str) -> int:
    return host.end() if (host := _HOST.match(label)) else 0


def _is_code(number: str) -> bool:
    return any(map(str.isalpha, number))


def _names(task: Task, term: str) -> bool:
    return not task.values.isdisjoint(content_words(term))


def _find_locators(episodes: Sequence[Episode]) -> set[tuple[str, str]]:
    """The arguments that point at something: those in `LOCATORS`, and those mostly read off a page.

    Each use votes, and a value that was not on the page counts twice against.
    """
    balance: defaultdict[tuple[str, str], int] = defaultdict(int)
    for move in (move for episode in episodes for move in episode.moves):
        for key, value in move.arguments.items():
            read_off = value in move.in_view and value not in move.origins and not has_digit(value)
            balance[move.name, key] += 2 if key in LOCATORS else 1 if read_off else -2
    return {argument for argument, votes in balance.items() if votes > 1}


def _fold_loops(acts: list[Act]) -> list[Act]:
    """Of a stretch that is repeated, for a better result or for each item, keep the last round."""
    folded: list[Act] = []
    for act in acts:
        folded.append(act)
        for length in range(1, min(_LONGEST_LOOP, len(folded) // 2) + 1):
            pairs = list(zip(folded[-2 * length : -length], folded[-length:], strict=True))
            if all(_repeats(*pair) for pair in pairs):
                for earlier, later in pairs:
                    later.rounds = [*earlier.rounds[-20:], *later.rounds, earlier.move.position]
                del folded[-2 * length : -length]
                break
    return folded


def _repeats(earlier: Act, later: Act) -> bool:
    if earlier.shape != later.shape or earlier.move.subtask != later.move.subtask:
        return False
    return not later.shape.is_open or earlier.values == later.values
