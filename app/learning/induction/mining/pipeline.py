"""From episodes to drafts: the stages in order."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from app.learning.induction.drafts import SkillDraft
from app.learning.induction.mining.candidates import Pattern
from app.learning.induction.mining.composing import compose
from app.learning.induction.mining.moves import Episode
from app.learning.induction.mining.plans import Plan, plan_routine, shared_text
from app.learning.induction.mining.routines import find_routines, pattern_key
from app.learning.induction.mining.rules import find_rules
from app.learning.induction.mining.shapes import Shape, Trace
from app.learning.induction.mining.tasks import find_tasks
from app.learning.induction.mining.titles import find_titles
from app.learning.induction.mining.topics import Topics
from app.learning.induction.mining.tracing import trace_episodes
from app.learning.induction.mining.variable_names import name_variables
from app.learning.induction.mining.wording import phrase_of
from app.learning.induction.mining.words import content_words, has_digit, name_words, slug
from app.learning.induction.mining.workflows import site_of, write_workflow

_MAX_TITLE = 80


@dataclass(frozen=True)
class Precedent:
    """The keys of the skills that have been induced before."""

    kept: frozenset[str] = frozenset()
    # Those that people have edited or turned down.
    uncallable: frozenset[str] = frozenset()
    # Those whose steps must not come back inside another workflow either.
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
    plans = {
        routine.pattern: plan_routine(routine)
        for routine in find_routines(traces, limit, precedent.kept, precedent.withdrawn)
    }
    for plan in plans.values():
        name_variables(plan)
    callees = {p: plan for p, plan in plans.items() if pattern_key(p) not in precedent.uncallable}
    rarity = _rarity(traces)
    drafts: dict[Pattern, SkillDraft] = {}

    def write(pattern: Pattern) -> None:
        plan = plans[pattern]
        composition = compose(plan, callees)
        for part in composition.parts:
            if part.callee and part.callee.routine.pattern not in drafts:
                write(part.callee.routine.pattern)
        phrases = [phrase_of(step) for step in plan.steps]
        options = [*_own_title(plan), *find_titles(phrases, rarity)]
        names = _names(options, site_of(plan))
        drafts[pattern] = write_workflow(plan, composition, phrases, options[0], names, topics)

    for pattern in plans:
        if pattern not in drafts:
            write(pattern)
    return list(drafts.values())


def _own_title(plan: Plan) -> list[str]:
    """What the agents called this sub-task, if they agree and the routine is all of it."""
    marks = []
    for occurrence in plan.sample:
        mark = occurrence.acts[0].move.subtask
        size = sum(act.move.subtask == mark for act in occurrence.trace.acts)
        marks.append(mark if size == len(occurrence.acts) else None)
    mark = shared_text(plan, marks) or ""
    is_title = mark and len(mark) <= _MAX_TITLE and not has_digit(mark) and content_words(mark)
    return [" ".join(name_words(mark))] if is_title else []


def _names(titles: list[str], site: str | None) -> list[str]:
    """A short title, such as "search", needs its site to mean anything."""
    placed = [f"{title} on {site}" if site else title for title in titles]
    first = placed[0] if len(titles[0].split()) < 3 else titles[0]
    return list(dict.fromkeys(map(slug, [first, *titles[1:], *placed])))


def _rarity(traces: Sequence[Trace]) -> dict[Shape, float]:
    uses = Counter(act.shape for trace in traces for act in trace.acts)
    total = uses.total()
    return {shape: math.log(1 + total / count) for shape, count in uses.items()}
