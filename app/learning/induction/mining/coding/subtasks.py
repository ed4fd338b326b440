"""Group one project's commands by their sub-task, and gather what is known of each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from app.learning.induction.drafts import MAX_SOURCES
from app.learning.induction.mining.coding.calls import (
    MIN_SESSIONS,
    MIN_SESSIONS_FOR_DETAIL,
    Call,
    Head,
    by_head,
    read_calls,
    sessions_of,
)
from app.learning.induction.mining.coding.fixes import find_findings, find_fixes, find_settings
from app.learning.induction.mining.coding.forms import Form, find_forms
from app.learning.induction.mining.coding.order import Order, usual_order
from app.learning.induction.mining.coding.sessions import CodingSession
from app.learning.induction.mining.coding.vocabulary import (
    CHECK,
    CHECKS,
    CONTAINERS,
    FORGES,
    INSTALL,
    INTERPRETER,
    LAUNCHERS,
    LINT,
    MERGE,
    RELEASE,
    Purpose,
    program_of,
)
from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.words import word_set

MAX_SUBTASKS = 12
MAX_COMMANDS = 12
MAX_FORMS = 5
# An order is the usual one if this share of the sessions that did the sub-task kept to it. Checks
# are often run singly, so a lower share is enough for an order of checks.
_USUAL_SHARE = 1 / 2
_USUAL_SHARE_OF_CHECKS = 1 / 5
# A check gets a skill of its own once it has this many forms and facts.
_ENOUGH_TO_SAY = 4
# A program of unknown purpose may have been needed only by a few similar tasks, so it must be seen
# in more sessions than other commands.
_SESSIONS_FOR_A_TOOL = 5
_VERBOSITY = ("-v", "-vv", "--verbose", "-q", "--quiet")
# Every project on a forge uses these in the same way.
_PLAIN_FORGE_WORDS = word_set(
    "gh glab pr mr issue repo view diff list create checkout --base --body --head --json "
    "--name-only --repo --title"
)


class Command(NamedTuple):
    head: Head
    calls: list[Call]
    # The commonest first.
    forms: list[Form]


@dataclass(frozen=True)
class Subtask:
    purpose: Purpose
    # The calls of the newest sessions that did the sub-task, which are the evidence for its skill.
    calls: list[Call]
    commands: list[Command]
    order: Order | None
    steps: list[Form]
    fixes: list[Fact]
    findings: list[Fact]

    @property
    def all_calls(self) -> list[Call]:
        """Its own calls, and the calls of other sub-tasks that are steps in its order."""
        return [*self.calls, *chain(*self.order.kept_by.values())] if self.order else self.calls

    @property
    def size(self) -> int:
        forms = sum(len(command.forms) for command in self.commands)
        return forms + sum(len(fact.episodes) > 1 for fact in (*self.fixes, *self.findings))


def find_subtasks(sessions: Sequence[CodingSession]) -> list[Subtask]:
    """One project's sub-tasks, starting with those that the most sessions did."""
    project = _Project(read_calls(sessions))
    groups: defaultdict[Purpose, list[Call]] = defaultdict(list)
    for call in project.calls:
        groups[call.purpose or _unknown_purpose(call.head)].append(call)
    found = [
        subtask
        for purpose, calls in groups.items()
        if purpose not in CHECKS and (subtask := project.subtask(purpose, calls))
    ]
    found = [*project.checks(groups), *found]
    return sorted(found, key=lambda each: -len(sessions_of(each.calls)))[:MAX_SUBTASKS]


class _Project:
    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self._forms: dict[Call, Form] = {}
        self._heads = by_head(calls)
        for own in self._heads.values():
            self._forms |= find_forms(own)
        self._working = {form for call, form in self._forms.items() if not call.use.step_failed}

    def checks(self, groups: Mapping[Purpose, list[Call]]) -> Iterator[Subtask]:
        """One routine for all checks, and a skill for each check with many forms or facts."""
        alone = [
            subtask
            for purpose in CHECKS
            if purpose is not CHECK and (subtask := self.subtask(purpose, groups.get(purpose, [])))
        ]
        calls = _newest([call for call in self.calls if call.purpose in CHECKS])
        if len(alone) < 2 and CHECK not in groups:
            yield from alone
            return
        large = [subtask for subtask in alone if subtask.size >= _ENOUGH_TO_SAY]
        order = usual_order(
            [call for call in calls if self._is_shown(call)],
            lambda call: call.purpose,
            lambda _: True,
            _USUAL_SHARE_OF_CHECKS * len(sessions_of(calls)),
        )
        if routine := self._gather(CHECK, calls, order, {subtask.purpose for subtask in large}):
            yield routine
        yield from large

    def subtask(self, purpose: Purpose, own: list[Call]) -> Subtask | None:
        own = _newest(own)
        if len(sessions := sessions_of(own)) < MIN_SESSIONS:
            return None
        order = None
        if purpose not in CHECKS:
            order = self._order_around(own, _USUAL_SHARE * len(sessions))
        # Any agent can merge. What it cannot know is what this project runs afterwards.
        if purpose is MERGE and not (order and _merges_then_checks(order.heads)):
            return None
        return self._gather(purpose, own, order, set())

    def _order_around(self, own: list[Call], min_sessions: float) -> Order | None:
        """The usual order of the sub-task's calls and the related calls in the same turns.

        Checks are run in most turns, so they count as related only to a git command or a release.
        """
        turns, mine = {(call.session, call.use.turn) for call in own}, set(own)
        tools = {_tool_of(call.head) for call in own}
        takes_checks = own[0].head[0] == "git" or own[0].purpose is RELEASE

        def is_companion(call: Call) -> bool:
            return takes_checks if call.purpose in CHECKS else _tool_of(call.head) in tools

        calls = [
            call
            for call in self.calls
            if (call.session, call.use.turn) in turns and self._is_shown(call)
            if call in mine or is_companion(call)
        ]
        goal = -1 if not takes_checks or own[0].purpose is RELEASE else 0
        return usual_order(
            calls,
            lambda call: call.purpose if call.purpose in CHECKS else call.head,
            lambda steps: steps[goal] in mine,
            min_sessions,
        )

    def _gather(
        self, purpose: Purpose, calls: list[Call], order: Order | None, told_elsewhere: set[Purpose]
    ) -> Subtask | None:
        commands = []
        for head, own in sorted(by_head(calls).items(), key=lambda item: -_count(item[1])):
            if _count(own) >= MIN_SESSIONS_FOR_DETAIL and (forms := self._best_forms(own)):
                is_brief = own[0].purpose in told_elsewhere
                commands.append(Command(head, own, forms[:1] if is_brief else forms))
        if not any(_count(each.calls) >= MIN_SESSIONS and _teaches(each) for each in commands):
            return None
        steps = commands[0].forms[:1]
        if order:
            steps = [self._best_forms(self._heads[head])[0] for head in order.heads]
        own = [call for call in calls if call.purpose not in told_elsewhere]
        failures = [call for call in own if call.use.step_failed]
        return Subtask(
            purpose,
            calls,
            commands[:MAX_COMMANDS],
            order,
            steps,
            [*find_fixes(failures, self.calls, self._forms), *find_settings(own)],
            list(find_findings([call for call in own if call.purpose is LINT])),
        )

    def _is_shown(self, call: Call) -> bool:
        return call in self._forms and self._forms[call] in self._working

    def _best_forms(self, calls: list[Call]) -> list[Form]:
        """The commonest form, then one for each flag or value that several sessions added."""
        used = dict.fromkeys((self._forms[c], c.session) for c in calls if self._is_shown(c))
        counts = Counter(form for form, _ in used)
        ranked = sorted(counts, key=lambda form: (-counts[form], len(form.features)))
        features = dict.fromkeys(
            (f, session) for form, session in used for f in sorted(form.features)
        )
        kept = ranked[:1]
        for feature, count in Counter(feature for feature, _ in features).most_common():
            is_new = feature not in _VERBOSITY and all(feature not in f.features for f in kept)
            if is_new and count >= MIN_SESSIONS_FOR_DETAIL:
                kept.append(next(form for form in ranked if feature in form.features))
        return kept[:MAX_FORMS]


def _merges_then_checks(heads: Sequence[Head]) -> bool:
    merges = any(head[0] == "git" and head[1] != "fetch" for head in heads)
    return merges and heads[-1][0] != "git"


def _teaches(command: Command) -> bool:
    """False for a command that any agent would try unaided, such as one with only variables."""
    head, purpose = " ".join(command.head), command.calls[0].purpose
    is_the_projects_own = len(command.head) > 1 or "/" in head
    if _is_evident(command):
        return False
    if purpose is None and not is_the_projects_own and _count(command.calls) < _SESSIONS_FOR_A_TOOL:
        return False
    if command.forms[0].text == head:
        return is_the_projects_own or purpose is not None
    if purpose is INSTALL:
        return "{" not in command.forms[0].text
    fixed = (word for form in command.forms for word in form.features if not word.startswith("{"))
    return purpose in CHECKS or not set(fixed) <= set(command.head)


def _is_evident(command: Command) -> bool:
    """Whether it is the plain use of a forge, or installs packages by name with no special flag."""
    parts = [part for call in command.calls for part in call.parts if not isinstance(part, str)]
    flags = {part.flag for part in parts}.difference(_VERBOSITY)
    if command.head[0] in FORGES:
        shown = {word for form in command.forms for word in form.text.split()}
        return _PLAIN_FORGE_WORDS.issuperset([*command.head, *(flags & shown)])
    names_packages = all((part.value or "a")[0].isalpha() for part in parts)
    return command.calls[0].purpose is INSTALL and flags == {""} and names_packages


def _unknown_purpose(head: Head) -> Purpose:
    """Such commands are grouped by their program, or by the script or target that is launched."""
    name = _launched(head)
    command = " ".join(head[: head.index(name) + 1])
    title = f"run {program_of(name).removesuffix('.sh').removesuffix('.py')}"
    return Purpose(title, f"Run `{command}`", f"when a task calls for `{program_of(name)}`")


def _tool_of(head: Head) -> str:
    """The tool by which commands are related. A launcher such as `uv` is too common to count."""
    return head[0] if head[0] in FORGES | CONTAINERS else _launched(head)


def _launched(head: Head) -> str:
    return next((word for word in head if not _only_launches(word)), head[-1])


def _only_launches(word: str) -> bool:
    return program_of(word) in LAUNCHERS or INTERPRETER.fullmatch(program_of(word)) is not None


def _newest(calls: list[Call]) -> list[Call]:
    """A version links only so many episodes, and the newest show how things are done now."""
    kept = set(list(dict.fromkeys(call.session for call in calls))[-MAX_SOURCES:])
    return [call for call in calls if call.session in kept]


def _count(calls: Sequence[Call]) -> int:
    return len(sessions_of(calls))
