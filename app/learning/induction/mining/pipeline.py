"""From episodes to drafts: the stages in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.learning.induction.drafts import SkillDraft
from app.learning.induction.mining.candidates import Pattern
from app.learning.induction.mining.composing import compose
from app.learning.induction.mining.library import Library
from app.learning.induction.mining.moves import Episode
from app.learning.induction.mining.routines import choose_routines, pattern_key
from app.learning.induction.mining.rules import find_rules
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.tasks import find_tasks
from app.learning.induction.mining.topics import Topics
from app.learning.induction.mining.tracing import trace_episodes
from app.learning.induction.mining.workflows import write_workflow


@dataclass(frozen=True)
class Precedent:
    """The keys of the skills that have been induced before."""

    kept: frozenset[str] = frozenset()
    # Skills that people have edited or turned down, which a new workflow must not call.
    uncallable: frozenset[str] = frozenset()
    # Withdrawn skills, whose steps must not reappear inside another workflow either.
    withdrawn: frozenset[str] = frozenset()


def induce_library(
    episodes: Sequence[Episode], max_workflows: int, precedent: Precedent | None = None
) -> list[SkillDraft]:
    """Workflows, the most useful first but each after those that it calls; then rules."""
    tasks = find_tasks(episodes)
    traces, topics = trace_episodes(episodes, tasks), Topics(tasks)
    precedent = precedent or Precedent()
    workflows = _workflows(traces, topics, max_workflows, precedent)
    return [*workflows, *find_rules(traces, topics, precedent.kept)]


def _workflows(
    traces: Sequence[Trace], topics: Topics, limit: int, precedent: Precedent
) -> list[SkillDraft]:
    library = Library(traces)
    choose_routines(traces, limit, precedent.kept, precedent.withdrawn, library.admit)
    callees = {
        pattern: entry.plan
        for pattern, entry in library.entries.items()
        if pattern_key(pattern) not in precedent.uncallable
    }
    drafts: dict[Pattern, SkillDraft] = {}

    def write(pattern: Pattern) -> None:
        entry = library.entries[pattern]
        composition = compose(entry.plan, callees)
        for part in composition.parts:
            if part.callee and part.callee.routine.pattern not in drafts:
                write(part.callee.routine.pattern)
        drafts[pattern] = write_workflow(entry, composition, library, topics)

    for pattern in library.entries:
        if pattern not in drafts:
            write(pattern)
    return list(drafts.values())
