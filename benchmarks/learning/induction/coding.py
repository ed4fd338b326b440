"""Induce from a project's earlier coding sessions, and measure on its later ones.

Commands are read here with a few patterns, so that the measure shares no code with induction.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path

from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from benchmarks.learning.induction import datasets
from benchmarks.learning.induction.driving import Namespace
from benchmarks.support.data import Row
from benchmarks.support.harness import Server, print_table

# Programs that an agent uses in the same way in any project.
_EVERYDAY = """
    awk basename cat cd chmod cp cut date diff dirname do done du echo elif else env export fi file
    find for git grep head if jq ln ls mkdir mv nl perl printf ps pwd readlink rg rm sed set sleep
    sort stat tail tee test then touch tr tree true uniq wc which while xargs xxd
"""
_NOT_A_COMMAND = re.compile(r"""<<-? ?['"]?(\w+).*?\n\1|"[^"]*"|'[^']*'|\$\([^)]*\)|\\\n""", re.S)
_PREFIX = re.compile(r"[\s({]*(?:(?:env|time|do|then|\w+=\S*)(?:\s+|$))*")
_PROGRAM = re.compile(r"[\w.~/-]*[a-z][\w.~/-]*")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
_SEARCHES: dict[str, dict[str, float]] = {
    "In the top 5, with no cut-off": {"min_confidence": 0},
    "First, with no cut-off": {"min_confidence": 0, "limit": 1},
    "Past the cut-off, in the hook's top 2": {"limit": 2},
    # The most used skill is raised to just past the cut-off, so a slightly higher one undoes that.
    "The same, by its own confidence": {
        "limit": 2,
        "min_confidence": DEFAULT_MIN_CONFIDENCE + 0.02,
    },
}


def report(server: Server, data: Path) -> None:
    """All projects share one namespace, as a team's do."""
    namespace = Namespace(server.connect(), "coding")
    namespace.create()
    sets = [datasets.load_sessions(data, name) for name in datasets.SESSIONS]
    for dataset in sets:
        namespace.send(dataset.train)
    namespace.induce()
    projects = {run["id"]: run["project"] for dataset in sets for run in dataset.train}
    skills = [
        skill | {"projects": {projects[source["episode"]] for source in namespace.sources(skill)}}
        for skill in namespace.skills()
    ]
    for dataset in sets:
        own = {run["project"] for run in dataset.train}
        print(f"\n## {dataset.name}: {len(dataset.train)} sessions, then {len(dataset.test)}")
        rows = [
            ["Skills", sum(not own.isdisjoint(skill["projects"]) for skill in skills)],
            *_command_rows(dataset.test, skills),
            *_search_rows(namespace, dataset.test, skills),
        ]
        print_table(["Measure", "Value"], rows)
    print(f"\nVersions made by running again: {len(namespace.induce()['versions'])}")


def _command_rows(sessions: Sequence[Row], skills: Sequence[Row]) -> list[list[object]]:
    """A command counts once in each session that used it."""
    used = [(run, command) for run in sessions for command in _commands(run["steps"])]
    missed = Counter(command for run, command in used if not _holders(skills, run, {command}))
    return [
        ["Later commands that a skill holds", _share(len(used) - missed.total(), len(used))],
        ["The commonest that none holds", ", ".join(each for each, _ in missed.most_common(5))],
    ]


def _search_rows(
    namespace: Namespace, sessions: Sequence[Row], skills: Sequence[Row]
) -> Iterator[list[object]]:
    turns = [
        (run["project"], steps[0]["observation"][:2000], _holders(skills, run, _commands(steps)))
        for run in sessions
        for steps in (list(turn) for _, turn in groupby(run["steps"], lambda s: s["subtask"]))
        if steps[0].get("observation")
    ]
    using = [turn for turn in turns if turn[2]]
    for label, options in _SEARCHES.items():
        hits = sum(
            not used.isdisjoint(namespace.search(prompt, project=project, **options))
            for project, prompt, used in using
        )
        yield [f"A skill that the turn used: {label.lower()}", _share(hits, len(using))]
    hits = sum(not used.isdisjoint(namespace.search(prompt)) for _, prompt, used in using)
    yield ["The same in the top 5, without naming the project", _share(hits, len(using))]

    idle = [(project, prompt) for project, prompt, used in turns if not used]
    offers = sum(bool(namespace.search(prompt, project=project)) for project, prompt in idle)
    yield ["Turns that used none and are offered one", _share(offers, len(idle))]
    projects = {skill["name"]: skill["projects"] for skill in skills}
    strays = sum(
        any(project not in projects[name] for name in found)
        for project, prompt, _ in turns
        for found in [namespace.search(prompt, project=project, min_confidence=0)]
    )
    yield ["Turns that get another project's skill", _share(strays, len(turns))]


def _holders(skills: Sequence[Row], run: Row, commands: set[str]) -> set[str]:
    return {
        skill["name"]
        for skill in skills
        if run["project"] in skill["projects"]
        for span in re.findall(r"`([^`\n]+)`", skill["body"])
        if not commands.isdisjoint(_commands_in(span))
    }


def _commands(steps: Sequence[Row]) -> set[str]:
    lines = (step["action"]["arguments"].get("command", "") for step in steps)
    return {command for line in lines for command in _commands_in(line)}


def _commands_in(line: str) -> Iterator[str]:
    """Each program with up to two subcommands, and without what it is piped into."""
    for part in re.split(r"&&|\|\||;|\n", _NOT_A_COMMAND.sub(" _ ", line)):
        program, *rest = _PREFIX.sub("", part.partition("|")[0], count=1).split() or [""]
        if _PROGRAM.fullmatch(program) and program not in _EVERYDAY.split():
            yield " ".join([program, *takewhile(_SUBCOMMAND.fullmatch, rest[:2])])


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part} of {whole})" if whole else "none to count"
