"""Keyset pagination: a page costs the same wherever it is, and writes do not shift it."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Label, Row, Select, SQLColumnExpression, literal, tuple_
from sqlalchemy.orm import Session
from sqlalchemy.types import TypeEngine

from app.errors import Invalid

Item = TypeVar("Item")

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


class PageRequest(BaseModel):
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = DEFAULT_PAGE_SIZE
    cursor: Annotated[str | None, Field(description="`next_cursor` of the page before.")] = None


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


def paginate(
    session: Session,
    query: Select[*tuple[Any, ...]],
    request: PageRequest,
    *,
    by: Sequence[SQLColumnExpression[Any]],
    render: Callable[[Row[*tuple[Any, ...]]], Item],
    descending: bool = False,
) -> Page[Item]:
    """One page of `query`, ordered by the columns `by`, which together must be unique."""
    if request.cursor:
        position, after = tuple_(*by), tuple_(*_decode(request.cursor, by))
        query = query.where(position < after if descending else position > after)
    keys: list[Label[Any]] = [column.label(f"page_key_{i}") for i, column in enumerate(by)]
    query = query.add_columns(*keys).order_by(*(key.desc() if descending else key for key in keys))
    rows = session.execute(query.limit(request.limit + 1)).all()
    shown = rows[: request.limit]
    next_cursor = _encode(shown[-1][-len(by) :]) if len(rows) > len(shown) else None
    return Page(items=[render(row) for row in shown], next_cursor=next_cursor)


def _encode(values: Sequence[object]) -> str:
    return base64.urlsafe_b64encode(to_json(tuple(values))).decode().rstrip("=")


def _decode(cursor: str, columns: Sequence[SQLColumnExpression[Any]]) -> list[Any]:
    try:
        values = TypeAdapter(list[str | int]).validate_json(base64.urlsafe_b64decode(cursor + "=="))
        types: list[TypeEngine[Any]] = [column.label(None).type for column in columns]
        return [
            literal(TypeAdapter(type_.python_type).validate_python(value), type_)
            for value, type_ in zip(values, types, strict=True)
        ]
    except ValueError:
        raise Invalid(
            "invalid_cursor", "This cursor is not from this list. Send its `next_cursor` unchanged."
        ) from None
