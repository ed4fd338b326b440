"""A skill sent as JSON fields rather than as a file or an archive."""

import base64
from typing import Annotated, Literal

from pydantic import Field

from app.errors import Invalid
from app.skill_format import File, Granularity, Kind, Limits, Package, from_fields
from app.skill_format.workflows import Step, Variable, build_workflow
from app.wire import MAX_INT32, ModelName, Reference, RequestBody, example

BaseVersion = Annotated[
    int,
    Field(
        ge=0,
        le=MAX_INT32,
        description="The version that this one revises, or 0 for a new skill. 409 if it is stale.",
    ),
]


class SubmittedFile(RequestBody):
    path: str
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"
    executable: bool = False

    def decode(self) -> File:
        try:
            if self.encoding == "base64":
                content = base64.b64decode("".join(self.content.split()), validate=True)
            else:
                content = self.content.encode()
        except ValueError:
            raise Invalid(
                "invalid_file_content",
                f"The content of {self.path[:200]!r} is not valid {self.encoding}. "
                'Send binary files as base64, with "encoding": "base64".',
            ) from None
        return File(self.path, content, self.executable)


class Submission(RequestBody):
    model_config = example(
        name="retry-after-429",
        description="Retry an HTTP call that was rate limited, without making it worse.",
        body="Procedure: read Retry-After → wait that long plus jitter → stop after five tries.",
        granularity="subtask",
    )

    namespace: Reference | None = None
    name: str | None = Field(None, description="Derived from the description if missing.")
    description: str
    body: str
    kind: Kind = "text"
    granularity: Granularity | None = None
    files: list[SubmittedFile] = Field(default=[])
    variables: list[Variable] | None = Field(
        None, description="By default, all that the steps use, with values from the task."
    )
    steps: list[Step] | None = Field(None, description="They make it a workflow.")
    base_version: BaseVersion | None = None
    model: ModelName | None = Field(None, description="The model that wrote it.")

    def to_package(self, limits: Limits) -> Package:
        has_steps = bool(self.steps or self.variables)
        return from_fields(
            limits,
            name=self.name,
            description=self.description,
            body=self.body,
            kind=self.kind,
            granularity=self.granularity,
            files=[file.decode() for file in self.files],
            workflow=build_workflow(self.steps or [], self.variables) if has_steps else None,
        )
