"""Taking an episode's own values out of what a model wrote about it."""

import json
from collections.abc import Iterator

from app.skill_format.episode_values import Instance, instances_in


def generalised(text: str, task: str, run: str | None = None) -> str:
    for value, variable in _own_values(text, task, run):
        text = text.replace(value, f"{{{variable}}}")
    return text


def generalised_code(code: str, task: str, run: str) -> str:
    """A plain word may also be an identifier in the code, so it is replaced only where quoted."""
    for value, variable in _own_values(code, task, run):
        for quote in ("'", '"') if value.isalpha() else ("",):
            code = code.replace(f"{quote}{value}{quote}", f"{quote}{{{variable}}}{quote}")
    return code


def _own_values(text: str, task: str, run: str | None) -> Iterator[Instance]:
    """The values in a model's text that belong to the episode, longest first.

    Models leave such values in, whatever they are told. A plain word counts only if the task has
    it. A fact or code may need a sample value to show the format of a date or an id. For those,
    pass the episode's text as `run`: a value that is not in it was made up, and may stay.
    """
    for found in sorted(instances_in(text), key=lambda one: -len(one.value)):
        value = found.value
        is_sample = run is not None and json.dumps(value, ensure_ascii=False)[1:-1] not in run
        is_personal = value in task or "@" in value or found.variable == "path"
        if is_personal or (any(map(str.isdigit, value)) and not is_sample):
            yield found
