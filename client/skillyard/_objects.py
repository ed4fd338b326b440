"""Turning the objects in a run into JSON, without importing the frameworks that made them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def plain_record(value: Any) -> object:
    """The `default` hook of `json.dumps`, which calls it again for objects in the result.

    A tool may return any object, and the episode must still be recorded. So an object of an unknown
    type becomes its `str`.
    """
    # An item of the OpenAI Agents SDK also holds its whole agent.
    if hasattr(value, "to_input_item"):
        return value.to_input_item()
    if isinstance(value, BaseModel):
        return value.model_dump(warnings=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray):
        return f"[{len(value)} bytes]"
    # NumPy's arrays and numbers.
    if hasattr(value, "tolist"):
        return value.tolist()
    return to_jsonable_python(value, fallback=str)
