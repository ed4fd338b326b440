"""The types of steps in tools' arguments.

The schemas say text, since every model's API can describe that. Models also pass on a tool's JSON
result or a recalled call unchanged, so those are accepted too.
"""

from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema

from app.episodes.steps import Action, as_text
from app.text import CleanText, clean_if_text
from app.wire import RequestBody


def _given(action: object) -> object:
    if action == "":
        raise ValueError("it is empty")
    return clean_if_text(action)


Seen = Annotated[CleanText, BeforeValidator(as_text)]
Done = Annotated[Action, BeforeValidator(_given), WithJsonSchema({"type": "string"})]


class ReportedStep(RequestBody):
    observation: Seen | None = None
    action: Done
    result: Seen | None = None
    subtask: CleanText | None = None
