"""Write a routine up as a workflow skill."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from app.learning.induction.drafts import MAX_SOURCES, Source, fingerprint
from app.learning.induction.mining.composing import Composition, Part, action_of, template
from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.fields import find_unlabelled_fields
from app.learning.induction.mining.guidance import Guidance, find_guidance
from app.learning.induction.mining.library import Entry, Library
from app.learning.induction.mining.moves import Origin, text_of
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.origins import describe_variables, find_missing_calls
from app.learning.induction.mining.pages import find_false_timeouts, stand_in_note
from app.learning.induction.mining.plans import Found, Plan, Variable
from app.learning.induction.mining.routines import pattern_key
from app.learning.induction.mining.sequels import is_detour
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.surprises import Tools
from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.titles import gist, with_article
from app.learning.induction.mining.topics import Example, Topics, Wording
from app.learning.induction.mining.wording import Phrase, one_line, summary
from app.learning.induction.mining.words import (
    content_words,
    listing,
    name_words,
    sentence_case,
    slug,
)
from app.learning.induction.mining.workflow_draft import WorkflowDraft, section

EXAMPLES_IN_DESCRIPTION = 3
EXAMPLES_IN_BODY = 8
TASKS_READ = 100
MAX_SUMMARY = 400


def write_workflow(
    entry: Entry, composition: Composition, library: Library, topics: Topics
) -> WorkflowDraft:
    plan = entry.plan
    runs = {each.trace.episode.id: each for each in (*plan.routine.occurrences, *plan.sample)}
    taken = list(runs.values())
    support = len({occurrence.trace.task for occurrence in plan.routine.occurrences})
    guide = find_guidance(entry, taken, library)
    phrases = guide.phrases
    about = set(content_words(" ".join([entry.site or "", *(each.subject for each in phrases)])))
    examples = topics.examples(_wordings(entry), about, EXAMPLES_IN_BODY)
    steps = [_step(plan, part) for part in composition.parts]
    # A callee's steps stay in the callee, so that withdrawing it takes them away.
    own = {part.start: phrases[part.start] for part in composition.parts if not part.callee}
    stages = [
        f"follow `{step['skill']}`" if part.callee else one_line(own[part.start].text)
        for part, step in zip(composition.parts, steps, strict=True)
    ]
    outline = [
        replace(phrase, text=gist(phrase)) if phrase.shape.command and index not in own else phrase
        for index, phrase in enumerate(phrases)
    ]
    lines = [
        _step_line(plan, part, phrases) + ("" if part.callee else stand_in_note(taken, part.start))
        for part in composition.parts
    ]
    if (opening := guide.opening) and 0 in own:
        lines[0] = f"{sentence_case(opening)}, then {lines[0][0].lower()}{lines[0][1:]}"
        stages.insert(0, opening)
        outline.insert(0, replace(phrases[0], gesture="push", text=opening))
    stages += [phrase.text for phrase in entry.form]
    outline += entry.form
    facts = [*_tool_facts(entry, own.values(), library.tools), *guide.notes]
    facts += filter(None, [find_false_timeouts(taken, own)])
    facts += find_unlabelled_fields(plan, lambda own: _example(own, topics))
    start = [*guide.start, *find_missing_calls(plan)]
    stated = [*start, *facts, *guide.sequel, *guide.menu]
    sources = _sources(entry, runs, [*stated, *guide.variants])
    sections = [
        "Procedure: " + " → ".join(stages),
        section("Where to start", [fact.text for fact in start]),
        section("Steps", lines, "1."),
        section("What runs did next, on that page", [fact.text for fact in guide.sequel], "1."),
        section("Variables", list(describe_variables(plan, composition.variables, len(sources)))),
        section("Where the choices lead", [fact.text for fact in guide.menu]),
        section("Good to know", [fact.text for fact in facts]),
        section("Other ways that runs took", [fact.text for fact in guide.variants]),
        section("Tasks that used it", [example.text for example in examples]),
        _provenance(taken, support, len(sources)),
    ]
    return WorkflowDraft(
        key=pattern_key(plan.routine.pattern),
        names=[entry.name, slug(f"how to {entry.name}")],
        description=_description(entry, outline, examples, facts, guide),
        body="\n\n".join(filter(None, sections)) + "\n",
        kind="workflow",
        variables=[_variable(*item) for item in composition.variables.items()],
        steps=steps,
        claims=sorted(fact.claim for fact in stated),
        calls=frozenset(step["skill"] for step in steps if "skill" in step),
        sources=sources,
        support=support,
        traits=frozenset(map(fingerprint, plan.routine.pattern)),
    )


def _provenance(taken: Sequence[Occurrence], tasks: int, sources: int) -> str:
    text = f"Induced from {len(taken)} runs of {tasks} tasks"
    if sources > len(taken):
        text = (
            f"Induced from {sources} runs. At least {len(taken)} took these steps, in {tasks} tasks"
        )
    failed = sum(run.trace.episode.success is False for run in taken)
    text += f", and {failed} of those failed all the same." if failed else "."
    return text + (f" Only {MAX_SOURCES} runs are linked." if sources > MAX_SOURCES else "")


def _example(runs: Sequence[Occurrence], topics: Topics) -> str | None:
    wordings = {
        run.trace.task: Wording(run.trace.task.text, _given_words(run.trace)) for run in runs
    }
    return next((each.text for each in topics.examples(wordings, set(), 1)), None)


def _tool_facts(entry: Entry, own: Iterable[Phrase], tools: Tools) -> list[Fact]:
    """Facts about its own tools, and the errors of those that only another way to it calls."""

    def names(phrases: Iterable[Phrase]) -> list[str]:
        return [p.shape.name for p in phrases if p.gesture == "call" and not p.shape.command]

    others = {name for variant in entry.variants for name in names(variant.phrases)}
    others -= set(names(entry.phrases))
    return [*tools.facts(names(own)), *(f for tool in sorted(others) for f in tools.errors(tool))]


def _sources(entry: Entry, runs: Mapping[int, Occurrence], facts: Sequence[Fact]) -> list[Source]:
    """The episodes behind a workflow, newest first.

    A version links only `MAX_SOURCES` episodes, so a few episodes for each fact are put in front.
    """
    varied = {o.trace.episode.id: o for each in entry.variants for o in each.plan.sample}
    spans = {
        id: Source(id, each.acts[0].move.position, each.acts[-1].move.position)
        for id, each in (varied | dict(runs)).items()
    }
    share = MAX_SOURCES // 2 // max(len(facts), 1)
    witnesses = [id for fact in facts for id in sorted(fact.episodes, reverse=True)[:share]]
    others = sorted({id for fact in facts for id in fact.episodes}, reverse=True)
    ids = dict.fromkeys([*witnesses, *sorted(runs, reverse=True), *others])
    return [spans.get(id, Source(id)) for id in ids]


def _description(
    entry: Entry,
    phrases: list[Phrase],
    examples: list[Example],
    facts: Sequence[Fact],
    guide: Guidance,
) -> str:
    where, how = f" on {entry.site}" if entry.site else "", summary(phrases)[:MAX_SUMMARY]
    goal, start = with_article(entry.title), entry.start_heading
    if start and guide.start and phrases[0].gesture != "visit":
        how = f'start on the page "{start}", {how}'
    text, occasion = f"To {goal}{where}, {how}.", ""
    if guide.address:
        text += f" The {'form is at' if entry.form else 'direct address is'} `{guide.address}`."
    if all(phrase.gesture == "call" and not phrase.shape.command for phrase in phrases):
        *first, last = (f"`{phrase.shape.name}`" for phrase in phrases)
        text = f"To {goal}, call {', '.join(first)[:MAX_SUMMARY]}, then {last}."
        pitfalls = " and what to check" if facts else ""
        occasion = f"before you call {last}, to know where its arguments come from{pitfalls}"
    elif phrases[-1].shape.command:
        text, occasion = f"{sentence_case(how)}.", f"when a task needs you to {entry.title}"
    if typical := [f'"{example.text}"' for example in examples if example.is_typical]:
        occasion = f"for tasks such as {listing(typical[:EXAMPLES_IN_DESCRIPTION], 'or')}"
    return f"{text} Use it {occasion}." if occasion else text


def _wordings(entry: Entry) -> dict[Task, Wording]:
    """The tasks that a routine or its variants served. A detour served none."""
    runs = (
        *(o for each in entry.variants for o in each.plan.sample),
        *entry.plan.routine.occurrences,
    )
    by_task = {run.trace.task: run for run in runs if not is_detour(run)}
    return {
        task: Wording(found.acts[0].move.request or task.text, _given_words(found.trace))
        for task, found in islice(reversed(by_task.items()), TASKS_READ)
    }


def _given_words(trace: Trace) -> frozenset[str]:
    """What an episode typed or chose belongs to its task alone, however many tasks share it."""
    return frozenset(
        word
        for act in trace.acts
        for text in map(text_of, act.values.values())
        if act.move.origins.get(text) == Origin(None) and not act.shape.command
        for word in content_words(text)
    )


def _variable(variable: Variable, found: Found | None) -> dict[str, Any]:
    if found:
        place = {"path": found.path} if found.path else {}
        return {"name": variable.name, "source": "result", "step": found.step + 1, **place}
    hint = {} if variable.in_task else {"description": "or from what you have seen so far"}
    return {"name": variable.name, "source": "task", **hint}


def _step(plan: Plan, part: Part) -> dict[str, Any]:
    if part.callee is None:
        return {"action": action_of(plan.steps[part.start])}
    arguments = {name: template(value) for name, value in (part.arguments or {}).items()}
    return {"skill": pattern_key(part.callee.routine.pattern), "arguments": arguments}


def _step_line(plan: Plan, part: Part, phrases: list[Phrase]) -> str:
    step, phrase = _step(plan, part), phrases[part.start]
    if part.callee:
        given = _arguments(step["arguments"])
        return f"Follow the skill `{step['skill']}`" + (f" with {given}" if given else "")
    action = step["action"]
    if phrase.gesture != "call":
        line = sentence_case(phrase.text)
    elif isinstance(action, str):
        line = f"`{one_line(action)}`"
    else:
        line = f"Call `{action['name']}`"
        line += f" with {_arguments(action['arguments'])}" if action["arguments"] else ""
    return line + (" (repeat as needed)" if plan.steps[part.start].repeats else "")


def _arguments(arguments: Mapping[str, Any]) -> str:
    texts = {key: one_line(text_of(value)) for key, value in arguments.items()}
    plain = {key: "{" + "_".join(name_words(key)) + "}" for key in texts}
    return listing([text if text == plain[k] else f"{k} = {text}" for k, text in texts.items()])
