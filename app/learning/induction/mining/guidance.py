"""Gather what a workflow says around its steps: how to get there, how to go on, and other ways."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.addresses import find_address, find_page_address
from app.learning.induction.mining.facts import Fact, episodes_of, share_of
from app.learning.induction.mining.fields import find_other_fields, find_qualifiers
from app.learning.induction.mining.library import Entry, Library
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.origins import menu_items
from app.learning.induction.mining.pages import (
    find_end,
    find_openers,
    find_start_facts,
    is_the_sites_own,
    page_pattern,
)
from app.learning.induction.mining.plans import commonest
from app.learning.induction.mining.rows import find_row, find_row_search
from app.learning.induction.mining.sequels import is_detour
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.wording import Phrase, one_line
from app.learning.induction.mining.words import GAP, sentence_case


@dataclass
class Guidance:
    # The routine's steps, as they are told.
    phrases: list[Phrase]
    start: list[Fact]
    # What has to be done on the first page before the first step.
    opening: str = ""
    address: str = ""
    notes: list[Fact] = field(default_factory=list)
    sequel: list[Fact] = field(default_factory=list)
    # For a routine that picks from a menu, the items that runs picked.
    menu: list[Fact] = field(default_factory=list)
    variants: list[Fact] = field(default_factory=list)


def find_guidance(entry: Entry, runs: Sequence[Occurrence], library: Library) -> Guidance:
    """`runs` has one occurrence for each episode."""
    guide = Guidance(list(entry.phrases), list(find_start_facts(runs, library.page_kinds)))
    for label in find_openers(runs):
        guide.opening = f'click "{label}" if the form is not open'
    _tell_row(guide, runs)
    _tell_end(guide, entry, runs)
    _tell_fields(guide, entry, library)
    if len(guide.start) == 1 and guide.phrases[0].gesture == "enter":
        guide.start += islice(_other_ways_there(runs, library), 1)
    pattern = entry.plan.routine.pattern
    goes_on = any(other != pattern == other[: len(pattern)] for other in library.entries)
    if entry.form or (entry.phrases[-1].gesture == "visit" and not goes_on):
        guide.sequel = [
            Fact(sentence_case(step.phrase.text), share_of(step.runs, len(runs)), episodes_of(runs))
            for step in library.next_steps(runs)
        ]
    if entry.phrases[-1].gesture == "pick":
        guide.menu = list(_menu(entry, runs, library))
    if not guide.menu:
        guide.variants = [_variant(variant) for variant in entry.variants]
    return guide


def _tell_row(guide: Guidance, runs: Sequence[Occurrence]) -> None:
    if (row := find_row(runs)) is None:
        return
    phrase = guide.phrases[row.step]
    text = f"{phrase.text} in the row of the {row.noun} that you want"
    guide.phrases[row.step] = replace(phrase, gesture="push", text=text)
    if search := find_row_search(runs, row):
        guide.start.append(search)
        guide.opening = f"find the {row.noun} in the list"


def _tell_fields(guide: Guidance, entry: Entry, library: Library) -> None:
    others = [run for variant in entry.variants for run in variant.plan.sample]
    for other in find_other_fields(entry.plan, others, library.nouns):
        guide.notes.append(other.fact)
        if other.comes_first and not guide.opening:
            guide.opening = f'set "{other.label}"'
    guide.notes += filter(None, [find_qualifiers(entry.plan)])


def _tell_end(guide: Guidance, entry: Entry, runs: Sequence[Occurrence]) -> None:
    gestures = [phrase.gesture for phrase in entry.phrases]
    only_clicks = gestures[-1] == "visit" and set(gestures) <= {"visit", "push"}
    # A button that leaves its page has probably changed something, and one that stays opens a menu.
    buttons = (act for act, each in zip(runs[0].acts, gestures, strict=True) if each == "push")
    only_clicks &= all(act.move.page == act.move.next_page for act in buttons)
    address = find_address(entry.plan) or (find_page_address(runs) if only_clicks else None)
    if address is None:
        guide.notes += filter(None, [_shortcut(entry, runs), find_end(runs)])
        return
    guide.address = address.claim
    if below := address.claim.partition(GAP)[2]:
        claim = f"Adding `{below}` to the first page's address may save these clicks."
    else:
        claim = f"Opening `{address.claim}` directly may save the steps."
        # Where the runs happened to be does not matter for an address that works from anywhere.
        guide.start.clear()
    guide.notes.append(address._replace(claim=claim))


def _shortcut(entry: Entry, runs: Sequence[Occurrence]) -> Fact | None:
    """The address to which the first steps of a routine lead."""
    # No address stands in for a step that may change something.
    harmless = takewhile(lambda each: each.gesture not in ("enter", "push"), entry.phrases[:-1])
    for length in range(len(list(harmless)), 1, -1):
        if page := find_address(entry.plan, length):
            claim = f"Opening `{page.claim}` directly may save the first steps."
            return page._replace(claim=claim)
    links = list(takewhile(lambda phrase: phrase.gesture == "visit", entry.phrases))
    starts = [replace(run, acts=run.acts[: len(links)]) for run in runs]
    if len(links) < 2 or not (address := find_page_address(starts)) or GAP in address.claim:
        return None
    way = " > ".join(phrase.subject for phrase in links)
    return address._replace(claim=f"Opening `{address.claim}` directly may save going to {way}.")


def _other_ways_there(runs: Sequence[Occurrence], library: Library) -> Iterator[Fact]:
    """The routines that end on the page on which these runs were placed from the start."""
    pages = {page_pattern(run.acts[0].move) for run in runs}
    if len(pages) > 1 or any(run.before for run in runs):
        return
    for other in library.entries.values():
        ends = {page_pattern(run.acts[-1].move, after=True) for run in other.plan.sample}
        if ends == pages != {None} and other.phrases[0].gesture == "visit":
            way = _variant(other)
            yield way._replace(claim=f"Other runs reached that page this way: {way.claim}")


def _menu(entry: Entry, runs: Sequence[Occurrence], library: Library) -> Iterator[Fact]:
    """Each item of a menu leads to a page of its own, so what holds for one is told of it alone."""
    items = menu_items(runs)
    for variant in entry.variants if items else ():
        items[variant.phrases[-1].subject] = variant.plan.sample
    for label, own in items.items():
        page = commonest(run.acts[-1].move.next_page for run in own)
        # A menu may also list one person's things.
        is_shared = len(own) >= UNRELATED_TASKS and are_unrelated(run.trace.task for run in own)
        if page and is_the_sites_own(page) and is_shared:
            steps = " → ".join(step.phrase.text for step in library.next_steps(own))
            claim = f'"{label}" opens `{page}`.'
            claim += f" What most runs did there: {steps}." if steps else ""
            if left := sum(map(is_detour, own)):
                claim += f" {'Most' if left > len(own) / 2 else 'Some'} runs then looked elsewhere."
            yield Fact(claim, "", episodes_of(own))


def _variant(variant: Entry) -> Fact:
    steps = " → ".join(one_line(phrase.text) for phrase in variant.phrases)
    return Fact(
        steps, f"at least {len(variant.plan.sample)} tasks", episodes_of(variant.plan.sample)
    )
