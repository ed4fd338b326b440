"""What a tool is: arguments, a function, and the description that a model reads."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import mcp_types as types
from pydantic import ValidationError, model_validator

from app.access import Caller, RequestKey
from app.infra.db.tables import Role
from app.infra.providers.schemas import plain_schema
from app.infra.registry import Registry
from app.web.http.error_replies import invalid_request
from app.wire import RequestBody

_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = types.ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)


class Arguments(RequestBody):
    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        # Some models fill in every argument, with "" for those that they do not need.
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        optional.discard("namespace")  # An empty one is refused, as it is over REST.
        return {name: value for name, value in data.items() if value != "" or name not in optional}

    def fingerprint(self) -> bytes:
        return hashlib.sha256(f"{type(self).__name__}{self.model_dump_json()}".encode()).digest()


Given = TypeVar("Given", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[Given]):
    name: str
    title: str
    description: str
    arguments: type[Given]
    # Returns text for the model to read, or data, whose null fields are then left out.
    run: Callable[[Registry, Caller, Given], str | dict[str, Any]]
    # Tools for the reader role are announced as read-only. All others must only add data, and be
    # safe to repeat.
    role: Role = "reader"

    @cached_property
    def listing(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema=_outline(plain_schema(self.arguments)),
            annotations=_READS if self.role == "reader" else _ADDS,
        )

    def call(
        self, registry: Registry, caller: Caller, arguments: dict[str, Any]
    ) -> str | dict[str, Any]:
        caller.require(self.role)
        try:
            given = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise invalid_request(error.errors()) from None
        if caller.request_key:
            # A retry may come under another JSON-RPC id, so the body does not identify it.
            key = RequestKey(caller.request_key.key, given.fingerprint())
            caller = replace(caller, request_key=key)
        return self.run(registry, caller, given)


def _outline(schema: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """Some agents send every schema with each request to their model, so a schema stays short.

    It keeps names, types, choices, defaults and the descriptions of the arguments themselves.
    Limits are left to the error that a call gets if it passes one.
    """
    kept = {"type", "enum", "default", "required"} | ({"description"} if depth == 1 else set())
    outline = {key: value for key, value in schema.items() if key in kept}
    if "items" in schema:
        outline["items"] = _outline(schema["items"], depth + 1)
    if "properties" in schema:
        parts = schema["properties"].items()
        outline["properties"] = {name: _outline(part, depth + 1) for name, part in parts}
    elif schema.get("additionalProperties"):
        outline["additionalProperties"] = True
    return outline
