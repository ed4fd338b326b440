"""Any workflow.json gives a workflow that survives a round trip, or one of our errors."""

import json

from hypothesis import given
from hypothesis import strategies as st

from app.errors import Invalid
from app.skill_format.workflows import (
    expand,
    read_workflow,
    step_line,
    variable_line,
    workflow_file,
)
from tests.support.strategies import any_json, any_text, damaged, noise, seeded

VALID = {
    "variables": ["a", {"name": "b", "step": 1, "path": "orders[].id"}],
    "steps": [
        {"action": {"name": "find", "arguments": {"who": "{a}", "n": [1.5, None]}}},
        {"skill": "refund", "version": 1, "arguments": {"order": "{b}"}, "note": "{{x}}"},
    ],
}
templates = st.sampled_from(["go", "go {a}", "{{a}}"]) | any_text
arguments = st.dictionaries(any_text, any_json, max_size=2)
actions = templates | st.fixed_dictionaries({"name": templates, "arguments": arguments})
steps = st.fixed_dictionaries({"action": actions}, optional={"note": any_text})
steps |= st.fixed_dictionaries({"skill": templates, "version": st.just(1), "arguments": arguments})
variables = st.fixed_dictionaries({"name": st.just("a")}, optional={"step": any_json})
documents = st.fixed_dictionaries(
    {"steps": st.lists(steps, min_size=1, max_size=3)},
    optional={"variables": st.lists(variables, max_size=2) | any_json},
)


@seeded
@given(
    (documents | st.fixed_dictionaries({"steps": any_json})).map(json.dumps).map(str.encode)
    | damaged(json.dumps(VALID).encode(), noise)
)
def test_any_workflow_json(content):
    try:
        workflow = read_workflow(content)
    except Invalid:
        return
    assert read_workflow(workflow_file(workflow).content) == workflow
    lines = [*map(step_line, expand(workflow, {}).steps), *map(variable_line, workflow.variables)]
    assert b"\0" not in "".join(lines).encode()
