"""Stage 13: write a plan up as a workflow skill."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from app.learning.induction.drafts import Pin, SkillDraft, Source, fingerprint
from app.learning.induction.mining.composing import Composition, Part, action_of, template
from app.learning.induction.mining.moves import Origin, text_of
from app.learning.induction.mining.plans import Found, Plan, Variable, shared_text
from app.learning.induction.mining.routines import Routine, pattern_key
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.titles import gist
from app.learning.induction.mining.topics import GAP, Topics, Wording
from app.learning.induction.mining.wording import Phrase, summary
from app.learning.induction.mining.words import content_words, listing, name_words, sentence_case

EXAMPLES_IN_DESCRIPTION = 3
EXAMPLES_IN_BODY = 20
TASKS_READ = 100
MAX_SUMMARY = 400
# A workflow is said to be on a site if more than this share of its occurrences were.
_SITE_SHARE = 0.75
_ERRORS_PER_STEP = 2
_INSTANCE_VALUE = re.compile(r"""\S*[\d@/_]\S*|"[^"]*"|(?<!\w)'[^']*'""")


@dataclass(frozen=True, kw_only=True)
class WorkflowDraft(SkillDraft):
    variables: list[dict[str, Any]]
    # A call has the callee's key as its `skill`, and so has the body, until the name is known.
    steps: list[dict[str, Any]]

    def fields(self, pins: Mapping[str, Pin]) -> dict[str, Any]:
        body, steps = self.body, []
        for step in self.steps:
            if "skill" in step:
                pin = pins[step["skill"]]
                body = body.replace(step["skill"], pin.name)
                step = step | {"skill": pin.name, "version": pin.version}
            steps.append(step)
        return super().fields(pins) | {"body": body, "variables": self.variables, "steps": steps}

    def substance(self, pins: Mapping[str, Pin]) -> str:
        return fingerprint([self.variables, self.fields(pins)["steps"]])


def write_workflow(
    plan: Plan,
    composition: Composition,
    phrases: list[Phrase],
    title: str,
    names: Sequence[str],
    topics: Topics,
) -> WorkflowDraft:
    occurrences = plan.routine.occurrences
    sources = {
        o.trace.episode.id: Source(
            o.trace.episode.id, o.acts[0].move.position, o.acts[-1].move.position
        )
        for o in reversed(occurrences)
    }
    support = len({occurrence.trace.task for occurrence in occurrences})
    site = site_of(plan)
    about = set(content_words(" ".join([site or "", *(phrase.subject for phrase in phrases)])))
    examples = topics.examples(_wordings(plan.routine), about, EXAMPLES_IN_BODY)
    variables = [_variable(*item) for item in composition.variables.items()]
    steps = [_step(plan, part) for part in composition.parts]
    # A callee's steps stay in the callee, so that withdrawing it takes them away.
    own = {part.start: phrases[part.start] for part in composition.parts if not part.callee}
    stages = [
        f"follow `{step['skill']}`" if part.callee else _one_line(own[part.start].text)
        for part, step in zip(composition.parts, steps, strict=True)
    ]
    outline = [
        replace(phrase, text=gist(phrase)) if phrase.shape.command and index not in own else phrase
        for index, phrase in enumerate(phrases)
    ]
    sections = [
        "Procedure: " + " → ".join(stages),
        _section("Steps", [_step_line(plan, part, phrases) for part in composition.parts], "1."),
        _section("Variables", [_variable_line(variable) for variable in variables]),
        _section("Errors that runs met", list(_pitfalls(plan, own))),
        _section("Tasks that used it", examples),
        f"Induced from {len(sources)} runs of {support} tasks.",
    ]
    return WorkflowDraft(
        key=pattern_key(plan.routine.pattern),
        names=names,
        description=_description(title, site, outline, examples),
        body="\n\n".join(filter(None, sections)) + "\n",
        kind="workflow",
        variables=variables,
        steps=steps,
        calls=frozenset(step["skill"] for step in steps if "skill" in step),
        sources=list(sources.values()),
        support=support,
        traits=frozenset(map(fingerprint, plan.routine.pattern)),
    )


def site_of(plan: Plan) -> str | None:
    if "url" in plan.steps[-1].arguments:
        return None
    return shared_text(plan, [each.acts[-1].move.site for each in plan.sample], _SITE_SHARE)


def _description(title: str, site: str | None, phrases: list[Phrase], examples: list[str]) -> str:
    where, how = f" on {site}" if site else "", summary(phrases)[:MAX_SUMMARY]
    # A title made of the steps' own words would only say them twice.
    is_redundant = set(content_words(title)) <= set(content_words(how))
    text = (
        f"{how}{where}."
        if is_redundant and phrases[0].gesture == "call"
        else f"{title}{where}: {how}."
    )
    if quoted := [f'"{example}"' for example in examples[:EXAMPLES_IN_DESCRIPTION]]:
        text += f" Use it for tasks such as {listing(quoted, 'or')}."
    return sentence_case(text)


def _wordings(routine: Routine) -> dict[Task, Wording]:
    by_task = {o.trace.task: o for o in (*routine.occurrences, *routine.attempts)}
    return {
        task: Wording(found.acts[0].move.request or task.text, _given_words(found.trace))
        for task, found in islice(by_task.items(), TASKS_READ)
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


def _variable_line(variable: dict[str, Any]) -> str:
    if "step" in variable:
        origin = f"from the result of step {variable['step']}"
        origin += f", at `{variable['path']}`" if "path" in variable else ""
    else:
        origin = f"from the task {variable.get('description', '')}".strip()
    return f"`{{{variable['name']}}}`: {origin}"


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
        line = f"`{_one_line(action)}`"
    else:
        line = f"Call `{action['name']}`"
        line += f" with {_arguments(action['arguments'])}" if action["arguments"] else ""
    return line + (" (repeat as needed)" if plan.steps[part.start].repeats else "")


def _arguments(arguments: Mapping[str, Any]) -> str:
    texts = {key: _one_line(text_of(value)) for key, value in arguments.items()}
    plain = {key: "{" + "_".join(name_words(key)) + "}" for key in texts}
    return listing([text if text == plain[k] else f"{k} = {text}" for k, text in texts.items()])


def _one_line(text: str) -> str:
    """Joining a script's lines with spaces would make another command, so each break is shown."""
    return " ⏎ ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _pitfalls(plan: Plan, phrases: Mapping[int, Phrase]) -> Iterator[str]:
    """Only errors that unrelated tasks met, so that none holds one person's values."""
    for index, phrase in phrases.items():
        met_by = defaultdict(list)
        for occurrence in plan.sample:
            if error := occurrence.acts[index].move.error:
                text = _INSTANCE_VALUE.sub(GAP, error.splitlines()[0])
                met_by[text].append(occurrence.trace.task)
        commonest_first = sorted(met_by.items(), key=lambda item: -len(item[1]))
        for error, tasks in commonest_first[:_ERRORS_PER_STEP]:
            if phrase.gesture == "call" and are_unrelated(tasks):
                yield f'A first try at "{phrase.subject}" failed in {len(tasks)} tasks: {error}'


def _section(heading: str, lines: list[str], bullet: str = "-") -> str:
    marks = [bullet if bullet == "-" else f"{number}." for number in range(1, len(lines) + 1)]
    items = "\n".join(f"{mark} {line}" for mark, line in zip(marks, lines, strict=True))
    return items and f"## {heading}\n\n{items}"
