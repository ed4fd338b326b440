"""`workflow.json`, which carries a workflow's steps wherever its folder goes."""

import json

from app.skill_format.decoding import decode
from app.skill_format.files import File
from app.skill_format.workflows.format import Workflow, build_workflow, invalid_workflow

WORKFLOW_JSON = "workflow.json"
MAX_BYTES = 1024 * 1024


def workflow_file(workflow: Workflow) -> File:
    """The canonical form. It has no JSON escapes that could hide a word from the checks."""
    content = (json.dumps(workflow.model_dump(), ensure_ascii=False, indent=2) + "\n").encode()
    _check_size(content)
    return File(WORKFLOW_JSON, content)


def read_workflow(content: bytes) -> Workflow:
    _check_size(content)
    try:
        fields = json.loads(decode(content).text)
    except (ValueError, RecursionError) as error:
        raise invalid_workflow(f"{WORKFLOW_JSON} is not JSON ({error})") from None
    if not isinstance(fields, dict) or fields.keys() - {"variables"} != {"steps"}:
        raise invalid_workflow(
            f"{WORKFLOW_JSON} must hold `steps`, perhaps `variables`, and nothing else. If it is "
            "meant for another program, rename it"
        )
    return build_workflow(fields["steps"], fields.get("variables"))


def _check_size(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise invalid_workflow(f"{WORKFLOW_JSON} is over {MAX_BYTES:,} bytes. Split it")
