"""Steps and variables as lines of text."""

import json
from typing import Any

from app.skill_format.workflows.format import Call, Step, Variable


def step_line(step: Step) -> str:
    if isinstance(step, Call):
        line = f"call {step.skill} version {step.version} ({_arguments(step.arguments)})"
    elif isinstance(step.action, str):
        line = step.action
    else:
        line = f"{step.action.name}({_arguments(step.action.arguments)})"
    return f"{line}  # {step.note}" if step.note else line


def variable_line(variable: Variable) -> str:
    source = f"the result of step {variable.step}" if variable.step else "the task"
    where = f", at {variable.path}" if variable.path else ""
    meaning = f": {variable.description}" if variable.description else ""
    return f"{{{variable.name}}}, from {source}{where}{meaning}"


def _arguments(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
