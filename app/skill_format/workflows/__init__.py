"""The structured steps of a workflow skill: their format, their file, and inlining calls."""

from app.skill_format.workflows.expansion import check_arguments, expand
from app.skill_format.workflows.file import WORKFLOW_JSON, read_workflow, workflow_file
from app.skill_format.workflows.format import (
    Act,
    Call,
    Step,
    ToolAction,
    Variable,
    Workflow,
    build_workflow,
)
from app.skill_format.workflows.templates import escape, fill, placeholders
from app.skill_format.workflows.wording import step_line, variable_line

__all__ = [
    "WORKFLOW_JSON",
    "Act",
    "Call",
    "Step",
    "ToolAction",
    "Variable",
    "Workflow",
    "build_workflow",
    "check_arguments",
    "escape",
    "expand",
    "fill",
    "placeholders",
    "read_workflow",
    "step_line",
    "variable_line",
    "workflow_file",
]
