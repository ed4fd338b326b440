"""An eval whose answers come from a script. The grades and the lift are the registry's own."""

import json
import re
from collections.abc import Sequence

from app.access import Caller
from app.cli.demo.story import EvalCase
from app.evidence.evals.runs import start_for_version
from app.evidence.evals.steps import next_steps, submit_result
from app.evidence.evals.views import EvalStep, RunOptions, StepResult
from app.infra.registry import Registry
from app.skills.lookup import SkillPath
from app.skills.submission import SubmittedFile


def evals_file(cases: Sequence[EvalCase]) -> SubmittedFile:
    evals = [
        {"assertions": [{"text": f"It says {case.fact}", "pattern": re.escape(case.fact)}]}
        | {"prompt": case.prompt}
        if case.fact
        else {"prompt": case.prompt, "should_trigger": False}
        for case in cases
    ]
    return SubmittedFile(path="evals/evals.json", content=json.dumps({"evals": evals}, indent=2))


def simulate_eval(
    registry: Registry, author: Caller, path: SkillPath, number: int, cases: Sequence[EvalCase]
) -> None:
    options = RunOptions(mode="chat", model="example-script", repeats=1)
    id = str(start_for_version(registry, author, path, number, options).id)
    for step in next_steps(registry, author, id, limit=3 * len(cases)).steps:
        submit_result(registry, author, id, step.position, _answer(step, cases))


def _answer(step: EvalStep, cases: Sequence[EvalCase]) -> StepResult:
    """Quotes the line of the skill that holds the fact, if it was given one."""
    given = "\n".join(message["content"] for message in step.messages)
    fact = next(case.fact for case in cases if case.fact and case.prompt in given)
    lines = (line.removeprefix("- ") for line in given.splitlines() if fact in line)
    output = next(lines, "I do not know this shop's rule for that.")
    return StepResult(kind="task", output=output, tokens=len(given + output) // 4)
