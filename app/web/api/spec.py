"""The OpenAPI document, with the authentication and the shared errors that FastAPI cannot see."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic.json_schema import models_json_schema

from app.skills.submission import Submission
from app.web.http.error_replies import MEDIA_TYPE, Problem
from app.web.http.tokenless_route import TokenlessRoute

_DESCRIPTION = (
    "A skill registry for LLM agents. Errors are RFC 9457 problem documents with a stable `code`. "
    "An optional field may be null. Replies may gain fields."
)

_ERROR_EXAMPLES = {
    401: ("token_required", "This needs a token. Send it as `Authorization: Bearer <token>`."),
    403: ("role_required", "This needs the reviewer role, and your token has agent."),
    404: ("skill_not_found", "There is no skill default/hello that you can read."),
    408: ("request_too_slow", "The body came too slowly. Nothing was changed. Send it again."),
    409: ("invalid_transition", "Cannot approve hello version 1: it is rejected, not pending."),
    410: ("version_purged", "An admin purged the content of hello version 1."),
    413: ("request_too_large", "The request body is over the limit of 4,194,304 bytes."),
    415: ("unsupported_media_type", "This route takes JSON."),
    422: ("invalid_request", "body.description: Field required."),
    429: ("rate_limited", "This is over the limit of 30,000 requests a minute."),
    503: ("database_unavailable", "The database is unreachable or busy. Try again shortly."),
}

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key gets the first reply and changes nothing.",
    "schema": {"type": "string", "maxLength": 255},
}


def build_spec(app: FastAPI) -> dict[str, Any]:
    for route in app.routes:
        if isinstance(route, APIRoute):
            route.operation_id = route.name
    spec = get_openapi(
        title="Skillyard",
        version=version("skillyard-server"),
        description=_DESCRIPTION,
        servers=app.servers,
        license_info={"name": "Apache-2.0", "identifier": "Apache-2.0"},
        routes=app.routes,
    )
    components = spec["components"]
    _, extra = models_json_schema(
        [(Submission, "validation"), (Problem, "serialization")],
        ref_template="#/components/schemas/{model}",
    )
    schemas = components["schemas"] | extra["$defs"]
    for name, schema in components["schemas"].items():
        if schema.get("properties", {}).keys() != schemas[name].get("properties", {}).keys():
            raise TypeError(f"Two wire types are called {name}. Rename one.")
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    components["schemas"] = dict(sorted(schemas.items()))
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["parameters"] = {"IdempotencyKey": _IDEMPOTENCY_KEY}
    components["responses"] = {f"Problem{status}": _problem(status) for status in _ERROR_EXAMPLES}
    tokenless = {route.path for route in app.routes if isinstance(route, TokenlessRoute)}
    for path, operations in spec["paths"].items():
        needs_token = path.startswith("/v1/") and path not in tokenless
        for method, operation in operations.items():
            _complete(operation, method, needs_token=needs_token)
    return spec


def _complete(operation: dict[str, Any], method: str, *, needs_token: bool) -> None:
    # A route with a default response speaks another protocol, and describes its own errors.
    if "default" in operation["responses"]:
        operation["security"] = [{"token": []}]
        operation["responses"].pop("422", None)
        return
    statuses = {503, *(int(status) for status in operation["responses"])}
    if needs_token:
        operation["security"] = [{"token": []}]
        statuses |= {401, 403, 404, 413, 422, 429}
    if method != "get":
        statuses |= {408, 415}
    if method != "get" and needs_token:
        key = {"$ref": "#/components/parameters/IdempotencyKey"}
        operation.setdefault("parameters", []).append(key)
    for status in statuses & _ERROR_EXAMPLES.keys():
        operation["responses"][str(status)] = {"$ref": f"#/components/responses/Problem{status}"}
    operation["responses"] = dict(sorted(operation["responses"].items()))


def _problem(status: int) -> dict[str, Any]:
    code, detail = _ERROR_EXAMPLES[status]
    # Python's phrases for these two statuses differ between releases, and the spec must not.
    title = {413: "Content Too Large", 422: "Unprocessable Content"}.get(
        status, HTTPStatus(status).phrase
    )
    example = Problem(title=title, status=status, code=code, detail=detail).model_dump()
    schema = {"$ref": "#/components/schemas/Problem"}
    return {"description": title, "content": {MEDIA_TYPE: {"schema": schema, "example": example}}}
