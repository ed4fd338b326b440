"""The one place where errors become HTTP: RFC 9457 problem documents."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import psycopg
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from app.errors import Invalid, SkillyardError, Unavailable
from app.text import clean_text

MEDIA_TYPE = "application/problem+json"
_MAX_LISTED_ERRORS = 10

log = logging.getLogger(__name__)


class Problem(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable: branch on this.")
    detail: str = Field(description="The cause and the remedy, for people.")


def install_problem_handlers(app: FastAPI) -> None:
    """Any other exception is answered by `RequestMiddleware`."""
    for kind in (
        SkillyardError,
        RequestValidationError,
        HTTPException,
        exc.SQLAlchemyError,
        psycopg.Error,
    ):
        app.add_exception_handler(kind, _respond)


def explain(error: Exception) -> SkillyardError:
    """Converts any exception to an error that is safe to show. Our own faults are logged."""
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    if isinstance(cause, SkillyardError):
        return cause
    if isinstance(cause, RequestValidationError):
        return invalid_request(cause.errors())
    if isinstance(cause, psycopg.DataError | psycopg.errors.ProgramLimitExceeded):
        return Invalid("invalid_value", f"A value cannot be stored: {_first_line(cause)}.")
    if isinstance(cause, psycopg.errors.DiskFull | psycopg.errors.ReadOnlySqlTransaction):
        log.error("The database cannot write: %s", _first_line(cause))
        return Unavailable(
            "database_cannot_write",
            "The database's disk is full, or it is read-only. Nothing was changed. Try again "
            "later, and tell the operator.",
        )
    if isinstance(cause, psycopg.OperationalError | exc.TimeoutError):
        log.warning("The database did not answer: %s", _first_line(cause))
        return Unavailable(
            "database_unavailable", "The database is unreachable or busy. Try again shortly."
        )
    log.error("Unexpected error", exc_info=error)
    return SkillyardError("internal_error", "The server failed. Its log has the cause.")


def invalid_request(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    # Each error gives only the field and the reason, since the input may be huge or a secret.
    listed = [
        {
            "field": clean_text(".".join(str(part) for part in error["loc"]))[:200] or "body",
            "message": clean_text(error["msg"]),
        }
        for error in errors[:_MAX_LISTED_ERRORS]
    ]
    detail = "; ".join(f"{error['field']}: {error['message']}" for error in listed)
    return Invalid("invalid_request", f"{detail}.", errors=listed)


def problem_response(
    status: int, code: str, detail: str, *, headers: Mapping[str, str] | None = None, **extra: Any
) -> JSONResponse:
    headers = dict(headers or {}) | error_headers(status, extra)
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=code,
        detail=clean_text(detail),
        **extra,
    )
    return JSONResponse(problem.model_dump(mode="json"), status, headers, MEDIA_TYPE)


def error_headers(status: int, extra: Mapping[str, Any]) -> dict[str, str]:
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return {"Retry-After": str(extra.get("retry_after", 1))}
    return {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else {}


async def _respond(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}: {request.method} {request.scope['path']}. See /openapi.json."
        return problem_response(error.status_code, code, detail, headers=error.headers)
    known = explain(error)
    return problem_response(known.status, known.code, known.detail, **known.extra)


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
