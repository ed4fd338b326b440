"""A workflow: variables, and steps that act or call another skill."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from app.errors import Invalid
from app.skill_format.workflows.templates import NAME, placeholders
from app.text import clean_text
from app.wire import VersionNumber

MAX_STEPS = 2000
MAX_VARIABLES = 500
# Expanding calls can nest arguments more deeply. This limit keeps the result well within what
# pydantic and the json module can serialise.
MAX_NESTING = 32


def _when_set(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Variable(_Part):
    name: str = Field(pattern=f"^{NAME}$", max_length=80)
    source: Literal["task", "result"] = Field(
        "task", description="Whether its value comes from the task or from a step's result."
    )
    step: Annotated[int, Field(ge=1)] | None = _when_set("Whose result, counting from 1.")
    path: str | None = _when_set("Where in that result, such as `orders[].id`.")
    description: str | None = _when_set("What it stands for.")

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"name": data}
        if isinstance(data, dict) and data.get("source") is None:
            return data | {"source": "task" if data.get("step") is None else "result"}
        return data


class ToolAction(_Part):
    name: str = Field(min_length=1)
    arguments: dict[str, Any] = Field(default={})


class Act(_Part):
    action: Annotated[
        Annotated[str, Field(min_length=1), Tag("text")] | Annotated[ToolAction, Tag("tool")],
        Discriminator(lambda value: "text" if isinstance(value, str) else "tool"),
    ]
    note: str | None = _when_set("Plain text for the reader.")

    @property
    def template(self) -> Any:
        action = self.action
        return action if isinstance(action, str) else [action.name, action.arguments]


class Call(_Part):
    skill: str = Field(min_length=1, max_length=200, description="A name in the same namespace.")
    version: VersionNumber
    arguments: dict[str, Any] = Field(default={}, description="A value for each of its variables.")
    note: str | None = _when_set("Plain text for the reader.")

    @property
    def template(self) -> Any:
        return self.arguments

    @property
    def target(self) -> tuple[str, int]:
        """The skill's name and version. People paste "namespace/name", so a prefix is dropped."""
        return self.skill.rpartition("/")[2], self.version


def _kind_of_step(value: Any) -> str:
    is_call = isinstance(value, Call) or (isinstance(value, dict) and "skill" in value)
    return "call" if is_call else "act"


Step = Annotated[
    Annotated[Act, Tag("act")] | Annotated[Call, Tag("call")], Discriminator(_kind_of_step)
]


class Workflow(_Part):
    """Make one with `build_workflow`, which checks that its parts agree."""

    variables: list[Variable] = Field(default=[], max_length=MAX_VARIABLES)
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]


def build_workflow(steps: Any, variables: Any = None) -> Workflow:
    """Takes models or plain JSON. If `variables` is None, every variable comes from the task."""
    try:
        workflow = Workflow.model_validate(storable({"steps": steps, "variables": variables or []}))
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid_workflow(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    first_uses: dict[str, int] = {}
    for number, step in enumerate(workflow.steps, 1):
        try:
            for name in placeholders(step.template):
                first_uses.setdefault(name, number)
        except ValueError as error:
            raise invalid_workflow(f"in step {number}, {error}") from None
    if variables is None:
        return build_workflow(workflow.steps, list(first_uses))
    _check_variables(workflow, first_uses)
    return workflow


def invalid_workflow(cause: str) -> Invalid:
    return Invalid("invalid_workflow", f"The workflow is not valid: {cause}.")


def storable(value: Any, depth: int = 0) -> Any:
    """The value as plain JSON, with clean text. It refuses NaN, infinity and deep nesting."""
    if depth > MAX_NESTING:
        raise invalid_workflow(f"it is nested more than {MAX_NESTING} deep. Flatten its arguments")
    if isinstance(value, BaseModel):
        value = {key: item for key, item in value if item is not None}
    if isinstance(value, dict):
        return {clean_text(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, float) and value - value != 0:
        raise invalid_workflow(f"{value} is not a JSON number. Write it as a string")
    return clean_text(value) if isinstance(value, str) else value


def _check_variables(workflow: Workflow, first_uses: dict[str, int]) -> None:
    declared: set[str] = set()
    for variable in workflow.variables:
        name, step = variable.name, variable.step
        if name in declared:
            raise invalid_workflow(f"the variable {name} is declared twice. Keep one")
        declared.add(name)
        if (variable.source == "result") != (step is not None):
            raise invalid_workflow(f"{name} needs a `step` if, and only if, its source is `result`")
        if step is not None and step >= first_uses.get(name, len(workflow.steps) + 1):
            raise invalid_workflow(
                f"{name} comes from step {step}, which does not run before it is needed. "
                "Steps count from 1"
            )
    for name, number in first_uses.items():
        if name not in declared:
            raise invalid_workflow(
                f"step {number} uses {{{name[:80]}}}, which is not among the variables. Declare "
                "it, or double the braces to make them literal"
            )
