"""What a routine's steps do not tell about a web site: where they lead, and what misleads."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.moves import Move
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.plans import USUALLY, Plan, commonest, shared_text
from app.learning.induction.mining.rows import find_row
from app.learning.induction.mining.shapes import Shape, Trace
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.wording import Phrase
from app.learning.induction.mining.words import (
    GAP,
    STOP_WORDS,
    VERBS,
    listing,
    plain_label,
    singular,
    words,
)

# A workflow is said to be on a site if more than this share of its occurrences were.
_SITE_SHARE = 0.75
# Up to this many pages are named, if this share of the runs were on one of them.
_MAX_PAGES = 3
_MOST = 0.7
_MAX_SEGMENTS = 7
_NAMING_SEGMENTS = 3
_LEAD_UP_STEPS = 8
_PLAIN_HEADING = re.compile(r"[^\W\d_]+(?: [^\W\d_]+){0,3}")
# Matches path segments that identify one thing or person: numeric ids, and the name in
# `/users/NAME` or `/r/NAME`.
_OWN = re.compile(r"(/(?:[a-z]|users?|people|profile)/(?=[^/])|/(?=\d+(?:/|$)))[^/]+")
_SEGMENT = re.compile(r"[a-z_*-]{0,40}")

# A host, and how many segments a path has.
PageKind = tuple[str, int]


def name_sites(traces: Sequence[Trace]) -> dict[str, str]:
    """For each host, the name that its pages' titles most often end in, if tasks share it."""
    seen: defaultdict[str, defaultdict[str, set[Task]]] = defaultdict(lambda: defaultdict(set))
    for trace in traces:
        for site in filter(None, {move.site for move in trace.episode.moves}):
            seen[site.host][site.name].add(trace.task)
    names = {host: max(sorted(own), key=lambda name: len(own[name])) for host, own in seen.items()}
    return {host: name for host, name in names.items() if are_unrelated(seen[host][name])}


def name_page_kinds(traces: Sequence[Trace]) -> dict[PageKind, str]:
    """What tasks call the thing that a page shows: "project", if they say "the acme project"."""
    seen: defaultdict[PageKind, defaultdict[str, set[Task]]] = defaultdict(lambda: defaultdict(set))
    for trace in traces:
        said = f" {' '.join(words(trace.task.text))} "
        for kind, page in {(_kind_of(move), move.page) for move in trace.episode.moves}:
            name = " ".join(words((page or "").rstrip("/").rpartition("/")[2]))
            noun = said.partition(f" {name} ")[2].partition(" ")[0] if name else ""
            if noun.isalpha() and noun not in STOP_WORDS and noun not in trace.task.values:
                seen[kind][singular(noun)].add(trace.task)
    nouns = {kind: max(sorted(own), key=lambda noun: len(own[noun])) for kind, own in seen.items()}
    return {kind: noun for kind, noun in nouns.items() if are_unrelated(seen[kind][noun])}


def _kind_of(move: Move) -> PageKind:
    return move.site.host if move.site else "", (move.page or "").rstrip("/").count("/")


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
    return shared_text(plan.sample, nouns, USUALLY) or ""


def headings_of(plan: Plan) -> tuple[str, str]:
    """The titles of the pages on which it starts and ends. Each is empty unless tasks share it."""

    firsts, lasts = ([each.acts[at].move for each in plan.sample] for at in (0, -1))
    start = shared_text(plan.sample, [fixed_heading(m.heading, m.page) for m in firsts], _MOST)
    end = shared_text(
        plan.sample, [fixed_heading(m.next_heading, m.next_page) for m in lasts], _MOST
    )
    return start or "", end or ""


def fixed_heading(heading: str | None, path: str | None) -> str | None:
    """The heading, if it belongs to the site and not to a person or a post.

    A heading is taken to belong to the site if it shares a word with the end of the page's path.
    """
    if not (heading and path and _PLAIN_HEADING.fullmatch(heading)):
        return None
    fixed = words(" ".join(_OWN.sub(r"\1*", path).strip("/").split("/")[-_NAMING_SEGMENTS:]))
    return heading if set(map(singular, fixed)) & set(map(singular, words(heading))) else None


def find_start_facts(runs: Sequence[Occurrence], kinds: Mapping[PageKind, str]) -> Iterator[Fact]:
    start = _usual_pages(runs, [run.acts[0].move.page for run in runs], "starts")
    row = find_row(runs)
    # A routine that opens within a page says little unless it says how that page is reached.
    is_within = gesture_of(runs[0].acts[0]) != "visit" or (row and row.step == 0)
    way = _way_there(runs) if is_within else None
    yield from filter(None, (start or _start_within(runs, kinds), way))


def find_openers(runs: Sequence[Occurrence]) -> list[str]:
    """The buttons that most runs pressed on the first step's page, to bring up its form."""
    if gesture_of(runs[0].acts[0]) not in ("enter", "search"):
        return []
    way, _ = _usual_way(runs, [_lead_up(run, is_on_page=True) for run in runs])
    return [plain_label(shape.label or "") for shape in way[-1:]]


def find_end(runs: Sequence[Occurrence]) -> Fact | None:
    """The page on which most runs ended, unless they started there."""
    start = _usual_pages(runs, [run.acts[0].move.page for run in runs], "starts")
    end = _usual_pages(runs, [run.acts[-1].move.next_page for run in runs], "ends")
    stays = start and end and start.claim.partition("`")[2] == end.claim.partition("`")[2]
    return None if stays else end


def page_pattern(move: Move, *, after: bool = False) -> str | None:
    """The host and path of the page before or after a move, without ids and people's names."""
    path = move.next_page if after else move.page
    return path and (move.site.host if move.site else "") + _OWN.sub(r"\1*", path.rstrip("/"))


def is_the_sites_own(path: str) -> bool:
    """Whether a path has only plain words, and none that names a person or a record."""
    return not _OWN.search(path) and all(map(_SEGMENT.fullmatch, path.split("/")))


def can_be_found(runs: Sequence[Occurrence]) -> bool:
    """On the web, steps that open with a form are of no use without a way to that form."""
    pages = [run.acts[0].move.page for run in runs]
    if gesture_of(runs[0].acts[0]) != "enter" or not any(pages):
        return True
    return any(find_start_facts(runs, {})) or bool(find_openers(runs))


def _usual_pages(runs: Sequence[Occurrence], paths: list[str | None], verb: str) -> Fact | None:
    """Names the few pages that cover most runs, or else one path pattern that most runs fit."""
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
    """The common pattern of paths of equal length.

    The segments before a varying segment may name its owner, so they become part of the same gap.
    """
    kept: list[str] = []
    for column in zip(*paths, strict=True):
        is_plain = len(set(column)) == 1 and _SEGMENT.fullmatch(column[0])
        kept = [*kept, column[0]] if is_plain else [GAP]
    pattern = "/".join(kept)
    return pattern if re.search("[a-z]", pattern) and len(kept) <= _MAX_SEGMENTS else None


def _start_within(runs: Sequence[Occurrence], kinds: Mapping[PageKind, str]) -> Fact | None:
    """Links such as a project's "Issues" lead below the page they are on, which varies by task."""
    starts = {
        run.trace.episode.id: start
        for run in runs
        if (start := (run.acts[0].move.page or "").rstrip("/"))
        if (run.acts[-1].move.next_page or "").startswith(f"{start}/")
    }
    if len(starts) < _MOST * len(runs) or len(set(starts.values())) == 1:
        return None
    noun = kinds.get(commonest((_kind_of(run.acts[0].move) for run in runs), 0) or ("", 0), "item")
    claim = f"First open the page of the {noun} that the task is about."
    return Fact(claim, "", frozenset(starts))


def _way_there(runs: Sequence[Occurrence]) -> Fact | None:
    way, takers = _usual_way(runs, [_lead_up(run, is_on_page=False) for run in runs])
    if all(shape.is_open for shape in way):
        return None
    labels = ", then ".join(
        "a link that depends on the task"
        if shape.is_open
        else f'"{plain_label(shape.label or "")}"'
        for shape in way
    )
    claim = f"{'All' if len(takers) == len(runs) else 'Most'} runs got there through {labels}."
    return Fact(claim, "", takers)


def _usual_way(
    runs: Sequence[Occurrence], lead_ups: list[list[Shape]]
) -> tuple[list[Shape], frozenset[int]]:
    """The clicks that most runs made before the routine, in order, and the runs that made all."""
    leads = {run.trace.episode.id: lead for run, lead in zip(runs, lead_ups, strict=True)}
    way: list[Shape] = []
    # The way is traced backwards, for as long as most runs still took all of it.
    while nearest := Counter(shape for lead in leads.values() for shape in lead).most_common():
        usual = {shape for shape, count in nearest if count > len(runs) / 2} - set(way)
        lasts = (next((s for s in lead if s in usual), None) for lead in leads.values())
        if (shape := commonest((each for each in lasts if each), 0)) is None:
            break
        way.append(shape)
        leads = {id: lead[lead.index(shape) + 1 :] for id, lead in leads.items() if shape in lead}
    return way[::-1], frozenset(leads)


def _lead_up(run: Occurrence, *, is_on_page: bool) -> list[Shape]:
    """The links and buttons shortly before a run of the routine, the nearest first.

    They are either the buttons on the routine's first page, or the clicks that led to that page.
    The search stops where anything else changed the page, since the way would have a gap there.
    """
    first = run.acts[0].move
    earlier = [act for act in run.trace.acts if act.move.position < first.position]
    shapes: list[Shape] = []
    has_left = False
    for act in reversed(earlier[-_LEAD_UP_STEPS:]):
        is_named = act.shape.is_literal and plain_label(act.shape.label or "")
        is_click = (is_named or act.shape.role == "link") and "url" not in act.move.arguments
        gesture = gesture_of(act) if is_click else None
        has_moved = act.move.page != act.move.next_page
        has_left |= has_moved or not first.page
        if is_on_page and has_left:
            break
        is_button = gesture == "push" and has_left != is_on_page and not (has_moved and shapes)
        is_link = has_left and (gesture == "visit" or (gesture == "pick" and not shapes))
        if is_button or is_link:
            shapes.append(act.shape)
        elif has_moved:
            break
    return list(dict.fromkeys(shapes))


def stand_in_note(runs: Sequence[Occurrence], index: int) -> str:
    """What to do about a control that does not take a click, such as one that its label covers."""
    roles = [run.acts[index].stand_in for run in runs if run.acts[index].stand_in is not None]
    if len(roles) <= len(runs) / 2:
        return ""
    other = "its label" if "label" in (commonest(roles) or "") else "an unlabelled element"
    how_often = "always" if all(run.acts[index].move.timed_out for run in runs) else "usually"
    who = "runs" if len(roles) == len(runs) else "most runs"
    return f". That {how_often} timed out, so {who} then clicked {other}"


def find_false_timeouts(runs: Sequence[Occurrence], phrases: Mapping[int, Phrase]) -> Fact | None:
    """`runs` has one occurrence for each episode, and `phrases` the routine's own steps."""
    labels, episodes = [], set()
    for index, phrase in phrases.items():
        moves = {run.trace.episode.id: run.acts[index].move for run in runs}
        misled = [
            id for id, m in moves.items() if m.timed_out and m.next_page not in (None, m.page)
        ]
        if len(misled) >= max(UNRELATED_TASKS, len(runs) / 2) and phrase.shape.is_literal:
            labels.append(f'"{phrase.subject}"' if phrase.subject else f"The step to {phrase.text}")
            episodes.update(misled)
    claim = (
        f"{listing(list(dict.fromkeys(labels)))} can report a timeout although the next page has "
        "opened. Look before you try again."
    )
    return Fact(claim, "", frozenset(episodes)) if labels else None
