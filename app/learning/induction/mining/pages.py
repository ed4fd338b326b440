"""What a routine's steps do not tell about a web site: where they lead, and what misleads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.plans import USUALLY, Plan, commonest, shared_text
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.wording import Phrase
from app.learning.induction.mining.words import GAP, VERBS, listing, plain_label

# A workflow is said to be on a site if more than this share of its occurrences were.
_SITE_SHARE = 0.75
# Up to this many pages are named, if this share of the runs were on one of them.
_MAX_PAGES = 3
_MOST = 0.7
_MAX_SEGMENTS = 7
# An id is one thing's or one person's own, as is the name in `/users/NAME` and `/r/NAME`.
_OWN = re.compile(r"(/(?:[a-z]|users?|people|profile)/(?=[^/])|/(?=\d+(?:/|$)))[^/]+")
_SEGMENT = re.compile(r"[a-z_*-]{0,40}")


def name_sites(traces: Sequence[Trace]) -> dict[str, str]:
    """For each host, the name that its pages' titles most often end in, if tasks share it."""
    seen: defaultdict[str, defaultdict[str, set[Task]]] = defaultdict(lambda: defaultdict(set))
    for trace in traces:
        for site in filter(None, {move.site for move in trace.episode.moves}):
            seen[site.host][site.name].add(trace.task)
    names = {host: max(sorted(own), key=lambda name: len(own[name])) for host, own in seen.items()}
    return {host: name for host, name in names.items() if are_unrelated(seen[host][name])}


def site_of(plan: Plan, names: Mapping[str, str]) -> str | None:
    sites = (each.acts[-1].move.site for each in plan.sample)
    return commonest((site and names.get(site.host) for site in sites), _SITE_SHARE)


def section_of(plan: Plan) -> str:
    """The part of the site in which it ends, from the last noun in the path that tasks share."""
    nouns = []
    for each in plan.sample:
        segments = re.findall(r"(?<=/)[a-z][a-z_]{2,}(?=/|$)", each.acts[-1].move.page or "")
        plain = (name for name in reversed(segments) if name not in VERBS)
        nouns.append(next(plain, "").removesuffix("_id").replace("_", " ") or None)
    return shared_text(plan, nouns, USUALLY) or ""


def find_page_facts(runs: Sequence[Occurrence], phrases: Mapping[int, Phrase]) -> Iterator[Fact]:
    """`runs` has one occurrence for each episode, and `phrases` the routine's own steps."""
    start = _usual_pages(runs, [run.acts[0].move.page for run in runs], "starts")
    end = _usual_pages(runs, [run.acts[-1].move.next_page for run in runs], "ends")
    if start and end and start.claim.partition("`")[2] == end.claim.partition("`")[2]:
        end = None
    yield from filter(None, (start, _way_there(runs), end, _false_timeouts(runs, phrases)))


def can_be_found(runs: Sequence[Occurrence]) -> bool:
    """On the web, steps that open with a form are of no use without a way to that form."""
    pages = [run.acts[0].move.page for run in runs]
    if gesture_of(runs[0].acts[0]) != "enter" or not any(pages):
        return True
    return bool(_usual_pages(runs, pages, "starts") or _way_there(runs))


def _usual_pages(runs: Sequence[Occurrence], paths: list[str | None], verb: str) -> Fact | None:
    """A few pages if those are most of them, or else the pattern that most of them fit."""
    known = {
        run.trace.episode.id: (run.trace.task, _OWN.sub(r"\1*", path.rstrip("/")).split("/"))
        for run, path in zip(runs, paths, strict=True)
        if path
    }
    for kind_of, limit in ((tuple, _MAX_PAGES), (len, 1)):
        groups: defaultdict[object, list[int]] = defaultdict(list)
        for id, (_, segments) in known.items():
            groups[kind_of(segments)].append(id)
        patterns = {
            pattern: ids
            for ids in sorted(groups.values(), key=len, reverse=True)[:limit]
            if are_unrelated(known[id][0] for id in ids)
            if (pattern := _pattern_of([known[id][1] for id in ids]))
        }
        there = frozenset(id for ids in patterns.values() for id in ids)
        if len(there) >= _MOST * len(runs):
            pages = listing([f"`{pattern}`" for pattern in patterns], "or")
            how_often = "" if len(there) == len(runs) else "usually "
            return Fact(f"It {how_often}{verb} on the page {pages}.", "", there)
    return None


def _pattern_of(paths: list[list[str]]) -> str | None:
    """What comes before a name that varies may be its owner, and is left out with it."""
    kept: list[str] = []
    for column in zip(*paths, strict=True):
        is_plain = len(set(column)) == 1 and _SEGMENT.fullmatch(column[0])
        kept = [*kept, column[0]] if is_plain else [GAP]
    pattern = "/".join(kept)
    return pattern if re.search("[a-z]", pattern) and len(kept) <= _MAX_SEGMENTS else None


def _way_there(runs: Sequence[Occurrence]) -> Fact | None:
    """A routine that opens with a form says little unless it says where that form is."""
    if gesture_of(runs[0].acts[0]) not in ("enter", "push"):
        return None
    shape = commonest(run.before.shape if run.before else None for run in runs)
    came = {
        run.trace.episode.id: run.before for run in runs if run.before and run.before.shape == shape
    }
    if shape is None or not shape.is_literal or not (label := plain_label(shape.label or "")):
        return None
    if gesture_of(next(iter(came.values()))) not in ("visit", "push"):
        return None
    claim = f'{"All" if len(came) == len(runs) else "Most"} runs got there through "{label}".'
    return Fact(claim, "", frozenset(came))


def _false_timeouts(runs: Sequence[Occurrence], phrases: Mapping[int, Phrase]) -> Fact | None:
    labels, episodes = [], set()
    for index, phrase in phrases.items():
        moves = {run.trace.episode.id: run.acts[index].move for run in runs}
        misled = [
            id for id, m in moves.items() if m.timed_out and m.next_page not in (None, m.page)
        ]
        if len(misled) >= max(UNRELATED_TASKS, len(runs) / 2) and phrase.shape.is_literal:
            labels.append(f'"{phrase.subject}"')
            episodes.update(misled)
    claim = (
        f"{listing(list(dict.fromkeys(labels)))} can report a timeout although the next page has "
        "opened. Look before you try again."
    )
    return Fact(claim, "", frozenset(episodes)) if labels else None
