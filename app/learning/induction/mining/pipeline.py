"""From episodes to drafts: the stages in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.learning.induction.drafts import SkillDraft
from app.learning.induction.mining.candidates import Pattern
from app.learning.induction.mining.composing import compose
from app.learning.induction.mining.library import Library
from app.learning.induction.mining.moves import Episode
from app.learning.induction.mining.pitfalls import find_pitfalls
from app.learning.induction.mining.routines import choose_routines, pattern_key
from app.learning.induction.mining.rules import find_rules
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
    """Workflows, the most useful first but each after those that it calls; then the rest."""
    tasks = find_tasks(episodes)
    traces, topics = trace_episodes(episodes, tasks), Topics(tasks)
    precedent = precedent or Precedent()
    library = Library(traces, precedent.withdrawn)
    choose_routines(traces, max_workflows, precedent.kept, precedent.withdrawn, library.admit)
    entries = [each for entry in library.entries.values() for each in (entry, *entry.variants)]
    pitfalls = find_pitfalls(library.tools, {p.shape.name for e in entries for p in e.phrases})
    workflows = _workflows(library, topics, precedent)
    return [*workflows, *pitfalls, *find_rules(traces, topics, precedent.kept)]


def _workflows(library: Library, topics: Topics, precedent: Precedent) -> list[SkillDraft]:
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
