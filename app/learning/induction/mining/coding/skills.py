"""Write each project's sub-tasks up as skills."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from app.episodes.projects import is_same_project
from app.learning.induction.drafts import MAX_SOURCES, Source, fingerprint
from app.learning.induction.mining.coding.calls import sessions_of
from app.learning.induction.mining.coding.forms import find_examples
from app.learning.induction.mining.coding.order import kept_by
from app.learning.induction.mining.coding.sessions import CodingSession
from app.learning.induction.mining.coding.subtasks import Command, Subtask, find_subtasks
from app.learning.induction.mining.words import GAP, listing, slug
from app.learning.induction.mining.workflow_draft import WorkflowDraft, section
from app.skill_format.workflows import placeholders

# A project's most used skill is offered for any change to it, if this share of sessions used it.
STANDING_SHARE = 1 / 3
_COMMANDS_IN_DESCRIPTION = 3
_MAX_DESCRIBED_COMMAND = 80
_MAX_LABEL = 24


def induce_ways_of_working(sessions: Sequence[CodingSession]) -> list[WorkflowDraft]:
    """Drafts for every project's sub-tasks, those with the most sessions first."""
    drafts = []
    for project, own in _by_project(sessions).items():
        for rank, subtask in enumerate(find_subtasks(own)):
            # A subtask keeps only its newest `MAX_SOURCES` sessions. In a project with more, its
            # share is therefore taken among the sessions since the oldest one that it kept.
            first = subtask.calls[0].session
            recent = len(own) - own.index(first) if len(own) > MAX_SOURCES else len(own)
            is_standing = rank == 0 and len(sessions_of(subtask.calls)) >= STANDING_SHARE * recent
            drafts.append(_write(project, subtask, is_standing=is_standing))
    return sorted(drafts, key=lambda draft: -draft.support)


def _by_project(sessions: Sequence[CodingSession]) -> dict[str | None, list[CodingSession]]:
    """A session that knows only its folder's name joins the one repository of that name."""
    known = {session.project for session in sessions if session.project}
    repositories = {}
    for name in known:
        same = [other for other in known if "/" in other and is_same_project(name, other)]
        repositories[name] = same[0] if len(same) == 1 else name
    projects = defaultdict(list)
    for session in sessions:
        projects[session.project and repositories[session.project]].append(session)
    return projects


def _write(project: str | None, subtask: Subtask, *, is_standing: bool) -> WorkflowDraft:
    sessions, steps = sessions_of(subtask.calls), [form.text for form in subtask.steps]
    forms = [form.text for command in subtask.commands for form in command.forms]
    sections = [
        "Procedure: " + " → ".join(f"`{step}`" for step in steps),
        _how_usual(subtask),
        section("Commands", [_command_lines(command) for command in subtask.commands]),
        section("Variables", list(_variable_lines(subtask, [*forms, *steps]))),
        section("When it fails", [fact.text for fact in subtask.fixes]),
        section("Lint rules that several sessions broke", [fact.text for fact in subtask.findings]),
        f"Induced from {len(sessions)} coding sessions{f' in {project}' if project else ''}. "
        "Counts are lower bounds.",
    ]
    return WorkflowDraft(
        key=fingerprint([project, subtask.purpose.title]),
        names=_names(project, subtask.purpose.title),
        description=_description(project, subtask),
        body="\n\n".join(filter(None, sections)) + "\n",
        kind="workflow",
        variables=[{"name": name, "source": "task"} for name in _variables(steps)],
        steps=[{"action": step} for step in steps],
        claims=sorted([*forms, *(fact.claim for fact in (*subtask.fixes, *subtask.findings))]),
        sources=list(_sources(subtask)),
        support=len(sessions),
        traits=frozenset(fingerprint([project, command.head]) for command in subtask.commands),
        project=project,
        is_standing=is_standing and project is not None,
    )


def _names(project: str | None, title: str) -> list[str]:
    if project is None:
        return [slug(title), slug(f"{title} in any project")]
    parts = project.split("/")
    labels = (" ".join(parts[-length:]) for length in range(1, len(parts) + 1))
    first = slug(parts[-1])[:_MAX_LABEL]
    return list(dict.fromkeys(slug(f"{title} in {label}") for label in (first, *labels)))


def _description(project: str | None, subtask: Subtask) -> str:
    if subtask.order:
        named = [form.text for form in subtask.steps]
    else:
        named = [command.forms[0].text for command in subtask.commands][:_COMMANDS_IN_DESCRIPTION]
    short = [f"`{text}`" for text in named if len(text) <= _MAX_DESCRIBED_COMMAND]
    is_told = len(short) == len(named) and "{" not in "".join(short)
    how = ", then ".join(short) if subtask.order else listing(short, "or")
    place = f" in the project {re.sub(r'^[^/]+/(?=.+/)', '', project)}" if project else ""
    if "`" in subtask.purpose.goal or not is_told:
        return f"{subtask.purpose.goal}{place}. Use it {subtask.purpose.occasion}."
    return f"{subtask.purpose.goal}{place}, with {how}. Use it {subtask.purpose.occasion}."


def _how_usual(subtask: Subtask) -> str:
    if subtask.order is None:
        return ""
    kept, total = len(subtask.order.kept_by), len(sessions_of(subtask.calls))
    text = f"{kept} of {total} sessions ran these in this order, in some form, within one turn."
    for first, second in pairwise(subtask.order.heads):
        if (swapped := len(kept_by([second, first], subtask.calls))) > kept:
            pair = f"`{' '.join(second)}` before `{' '.join(first)}`"
            return f"{text} The order is not strict: {swapped} had a turn with {pair}."
    return text


def _variables(forms: list[str]) -> list[str]:
    return list(dict.fromkeys(placeholders(forms)))


def _variable_lines(subtask: Subtask, forms: list[str]) -> Iterator[str]:
    examples = find_examples(subtask.all_calls)
    for name in _variables(forms):
        values = [f"`{value}`" for value in examples.get(name, [])]
        if values and not name.endswith("file"):
            kind = "a list with items" if name == "fields" else "a value"
            yield f"`{{{name}}}`: {kind} such as {listing(values, 'or')}"
        elif name == "fields":
            yield "`{fields}`: the names of the fields that you need, separated by commas"


def _command_lines(command: Command) -> str:
    first, *others = (f"`{form.text}`" for form in command.forms)
    head, count = f"`{_label(command)}`", len(sessions_of(command.calls))
    if first != head:
        return "\n  - ".join([f"{head} ({count} sessions), as in:", first, *others])
    return "\n  - ".join([f"{head} ({count} sessions){', also as:' if others else ''}", *others])


def _label(command: Command) -> str:
    """The command's head, with a gap where flags stand between its words: `python … pytest`."""
    text = " ".join(f" {form.text} " for form in command.forms)
    pairs = pairwise(command.head)
    return command.head[0] + "".join(
        f" {word}" if f" {before} {word} " in text else f" {GAP} {word}" for before, word in pairs
    )


def _sources(subtask: Subtask) -> Iterator[Source]:
    positions = defaultdict(list)
    for call in subtask.all_calls:
        positions[call.session.id].append(call.use.position)
    for id, own in reversed(positions.items()):
        yield Source(id, min(own), max(own))
