"""Each kind of item as text for a model."""

import json

from app.episodes.steps import Action
from app.retrieval.context.views import FittingSkill, PastStep
from app.retrieval.recall import RecalledAction, RecallWarning
from app.retrieval.working_memory.examples import ExampleRun
from app.retrieval.working_memory.history import HistoryMessage
from app.skill_format.workflows import step_line, variable_line

LESSON_OPENING = "An agent reported: "
_ACTION_CHARACTERS = 400
_DETAIL_CHARACTERS = 200
_EXAMPLE_ACTIONS = 20


def skill_text(skill: FittingSkill) -> str:
    lines = [f"{skill.namespace}/{skill.name} version {skill.version}: {skill.description}"]
    lines += [f"Warning: {warning.message}" for warning in skill.warnings]
    if skill.steps:
        lines += [f"{number}. {step_line(step)}" for number, step in enumerate(skill.steps, 1)]
        lines += map(variable_line, skill.variables)
    else:
        lines.append(skill.body)
    lines += [LESSON_OPENING + lesson for lesson in skill.lessons]
    return "\n".join(lines)


def example_text(example: ExampleRun) -> str:
    task = f'"{_line(example.task)}"' if example.task else "a similar task"
    actions = [_line(_action(action)) for action in example.actions[:_EXAMPLE_ACTIONS]]
    if more := example.step_count - len(actions):
        actions.append(f"and {more} more")
    return "\n".join([f"A run that succeeded at {task}:", *actions])


def message_text(message: HistoryMessage) -> str:
    return f"{message.role}: {message.content}"


def step_characters(max_tokens: int, *, latest: bool) -> int:
    """How much of a thought or a result is shown, so that one page cannot displace other steps."""
    return max(_DETAIL_CHARACTERS, max_tokens // (4 if latest else 10))


def step_text(step: PastStep, characters: int) -> str:
    action = _action(step.action, max(characters, _ACTION_CHARACTERS))
    thought = f" (thought: {_start(step.thought, characters)})" if step.thought else ""
    result = f" => {_start(step.result, characters)}" if step.result else ""
    return f"Step {step.position + 1}: {action}{thought}{result}"


def recalled_text(recalled: RecalledAction) -> str:
    advice = "Avoid" if isinstance(recalled, RecallWarning) else "Consider"
    element = f" on {_line(recalled.element)}" if recalled.element else ""
    ended = recalled.succeeded + recalled.failed
    record = f" ({recalled.succeeded} of {ended} runs succeeded)" if ended else ""
    result = f" => {_line(recalled.result)}" if recalled.result else ""
    return f"{advice}: {_action(recalled.action)}{element}{record}{result}"


def _action(action: Action, characters: int = _ACTION_CHARACTERS) -> str:
    if not isinstance(action, str):
        given = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in action.arguments.items())
        action = f"{action.name}({', '.join(given)})"
    return _line(action, characters)


def _start(text: str, characters: int) -> str:
    """Only the text's start was loaded, so the cut is detected before spaces are collapsed."""
    return _line(text[:characters], characters) + ("..." if len(text) > characters else "")


def _line(text: str, characters: int = _DETAIL_CHARACTERS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= characters else line[: characters - 3] + "..."
