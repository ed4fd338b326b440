"""The routines that become skills: one for each goal, under a name of its own."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from app.learning.induction.mining.candidates import MIN_TASKS, Pattern
from app.learning.induction.mining.occurrences import Occurrence, Routine
from app.learning.induction.mining.pages import (
    fixed_heading,
    headings_of,
    name_page_kinds,
    name_sites,
    section_of,
    site_of,
)
from app.learning.induction.mining.plans import USUALLY, Plan, plan_routine, shared_text
from app.learning.induction.mining.routines import contains
from app.learning.induction.mining.sequels import NextStep, find_next_steps
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.surprises import Tools
from app.learning.induction.mining.titles import find_titles
from app.learning.induction.mining.variable_names import name_choices, name_variables
from app.learning.induction.mining.wording import Phrase, phrase_of
from app.learning.induction.mining.words import content_words, has_digit, name_words, slug
from app.learning.induction.mining.worth import Judge, is_a_chain

MAX_VARIANTS = 2
_MAX_TITLE = 80


@dataclass(frozen=True)
class Entry:
    plan: Plan
    phrases: list[Phrase]
    title: str
    site: str | None
    # The title of the page on which it starts. Empty if that is not known.
    start_heading: str
    # The steps of the form that it opens, if every run went on to send that.
    form: list[Phrase]
    # Other routines that reach the same goal.
    variants: list["Entry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return slug(f"{self.title} on {self.site}" if self.site else self.title)


class Library:
    def __init__(self, traces: Sequence[Trace], withdrawn: frozenset[str] = frozenset()) -> None:
        self.entries: dict[Pattern, Entry] = {}
        self.tools = Tools(traces)
        self.page_kinds = name_page_kinds(traces)
        self.nouns = name_choices(traces)
        self._withdrawn = withdrawn
        self._by_name: dict[str, Entry] = {}
        uses = Counter(act.shape for trace in traces for act in trace.acts)
        self._rarity = {shape: math.log(1 + uses.total() / count) for shape, count in uses.items()}
        self._judge, self._sites = Judge(traces), name_sites(traces)

    def admit(self, routine: Routine) -> bool:
        """False if it is not worth having, or if it only joins an earlier routine as a variant."""
        plan = plan_routine(routine)
        name_variables(plan, self.nouns)
        own_title = _own_title(plan)
        if not own_title and not self._is_worth_having(plan):
            return False
        phrases = [phrase_of(step) for step in plan.steps]
        site, headings = site_of(plan, self._sites), headings_of(plan)
        form = self._form_of(plan)
        titles = find_titles(
            [*_with_list_title(plan, phrases), *form], self._rarity, section_of(plan), headings
        )
        options = [
            Entry(plan, phrases, title, site, headings[0], form)
            for title in ([own_title] if own_title else titles)
        ]
        if options and (menu := self._menu_of(plan)) and len(menu.variants) < MAX_VARIANTS:
            menu.variants.append(options[0])
            return False
        first = self._by_name.get(options[0].name) if options else None
        is_on_screen = any(phrase.gesture != "call" for phrase in phrases)
        if first and is_on_screen and _is_a_shortcut(options[0], first):
            options[0].variants.extend([first, *first.variants][:MAX_VARIANTS])
            del self._by_name[first.name], self.entries[first.plan.routine.pattern]
        elif first and is_on_screen and not _is_another_route(options[0], first):
            del options[1:]
        for entry in options:
            if entry.name not in self._by_name:
                self._by_name[entry.name] = self.entries[routine.pattern] = entry
                return True
        for entry in options[:1]:
            holder = self._by_name[entry.name]
            is_new = all(_is_variant(entry, other) for other in (holder, *holder.variants))
            if is_new and len(holder.variants) < MAX_VARIANTS:
                holder.variants.append(entry)
        return False

    def next_steps(self, runs: Sequence[Occurrence]) -> list[NextStep]:
        """What the runs did on the page that they opened, unless that is a withdrawn skill."""
        steps = find_next_steps(runs)
        shapes = (*(act.shape for act in runs[0].acts), *(step.phrase.shape for step in steps))
        return [] if contains(shapes, self._withdrawn) else steps

    def _form_of(self, plan: Plan) -> list[Phrase]:
        """What every run did in the form that the plan opens, if they all went on to send it."""
        steps = self.next_steps(plan.sample) if plan.steps[-1].gesture == "visit" else []
        is_sent = len(steps) > 1 and steps[-1].runs == len(plan.sample)
        return [step.phrase for step in steps if step.runs == len(plan.sample)] if is_sent else []

    def _is_worth_having(self, plan: Plan) -> bool:
        if self._is_a_step_between(plan):
            return False
        return self._judge.is_worth_having(plan, lambda: self._is_news(plan))

    def _is_news(self, plan: Plan) -> bool:
        """Whether a routine of tool calls tells more than the list of tools and the library do."""
        *lookups, goal = (step.shape.name for step in plan.steps)
        told = {shape.name for pattern in self.entries for shape in pattern[:-1]}
        if self.tools.is_surprising(goal):
            return True
        if goal not in told and told.issuperset(lookups):
            return False
        return is_a_chain(plan) or any(any(self.tools.errors(tool)) for tool in lookups)

    def _menu_of(self, plan: Plan) -> Entry | None:
        """The admitted routine that picks any item of the menu from which this one takes one."""
        opening, *items = plan.routine.pattern
        moves = [each.acts[0].move for each in plan.sample]
        if len(items) > 1 or not all(move.page and move.page == move.next_page for move in moves):
            return None
        menus = (
            entry
            for (first, *picks), entry in self.entries.items()
            if first == opening and len(picks) == 1 and picks[0].is_open
            if picks[0].role == items[0].role == "link"
        )
        return next(menus, None)

    def _is_a_step_between(self, plan: Plan) -> bool:
        """Whether the plan adds, to one call or an admitted routine, a call that is not a goal.

        That is so if the call is a non-final step of some admitted routine, and has no facts to
        tell.
        """
        *earlier, last = plan.routine.pattern
        if last.fixed or (len(earlier) > 1 and tuple(earlier) not in self.entries):
            return False
        is_told = any(last in pattern[:-1] for pattern in self.entries)
        return is_told and not any(self.tools.facts([last.name]))


def _with_list_title(plan: Plan, phrases: list[Phrase]) -> list[Phrase]:
    """A list is better named by its page's title than by a link to it, such as "Alphabetical"."""
    if [phrase.gesture for phrase in phrases[-2:]] != ["visit", "pick"]:
        return phrases
    moves = (run.acts[-1].move for run in plan.sample)
    heading = shared_text(plan.sample, [fixed_heading(m.heading, m.page) for m in moves], USUALLY)
    link, pick = phrases[-2:]
    if heading and pick.subject.lower() not in link.subject.lower():
        link = replace(link, subject=heading)
    return [*phrases[:-2], link, pick]


def _is_another_route(entry: Entry, other: Entry) -> bool:
    """Whether it differs enough, and enough tasks took it, to be a skill beside the other."""
    ours, theirs = entry.plan.routine.pattern, other.plan.routine.pattern
    is_apart = (ours[0], ours[-1]) != (theirs[0], theirs[-1])
    return is_apart and len(set(ours) ^ set(theirs)) > 1 and len(entry.plan.sample) > MIN_TASKS


def _is_a_shortcut(entry: Entry, other: Entry) -> bool:
    """Whether it goes from the same first step to the same last one, and skips only some links."""
    ours, theirs = entry.plan.routine.pattern, other.plan.routine.pattern
    skipped = [phrase for phrase in other.phrases if phrase.shape not in ours]
    has_same_ends = (ours[0], ours[-1]) == (theirs[0], theirs[-1])
    return has_same_ends and set(ours) < set(theirs) and all(p.gesture == "visit" for p in skipped)


def _is_variant(entry: Entry, other: Entry) -> bool:
    """Whether `entry` is another way to the goal of `other`, and not just a subset of its steps."""
    ours, theirs = entry.plan.routine.pattern, other.plan.routine.pattern
    # An extra field in a form changes the result, so it makes a variant. An extra tool call before
    # the same final call does not.
    if entry.phrases[-1].gesture == "call" and set(ours) >= set(theirs):
        return False
    return ours[-1] == theirs[-1] and len(ours) >= len(theirs) and not set(ours) <= set(theirs)


def _own_title(plan: Plan) -> str | None:
    """What the agents called this sub-task, if they agree and the routine is all of it."""
    marks = []
    for occurrence in plan.sample:
        mark = occurrence.acts[0].move.subtask
        size = sum(act.move.subtask == mark for act in occurrence.trace.acts)
        marks.append(mark if size == len(occurrence.acts) else None)
    mark = shared_text(plan.sample, marks) or ""
    is_title = mark and len(mark) <= _MAX_TITLE and not has_digit(mark) and content_words(mark)
    return " ".join(name_words(mark)) if is_title else None
