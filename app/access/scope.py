"""The one place that confines a caller to their namespaces."""

from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, select, true
from sqlalchemy.orm import Session

from app.access.caller import Caller
from app.errors import NotFound
from app.infra.db.tables import Namespace, Role
from app.text import clean_text

DEFAULT_NAMESPACE = "default"


def find_namespace(
    session: Session, caller: Caller, name: str | None, role: Role = "reader"
) -> Namespace:
    """The namespace in which the caller wants to act as `role`; `default` if none is named."""
    name = DEFAULT_NAMESPACE if name is None else clean_text(name)
    namespace = session.scalar(
        select(Namespace).where(Namespace.name == name, _reachable(caller, Namespace.id))
    )
    if namespace is None:
        raise namespace_not_found(name)
    caller.require(role)
    return namespace


def within_reach(
    session: Session, caller: Caller, namespace_id: SQLColumnExpression[Any], name: str | None
) -> ColumnElement[bool]:
    """A filter for rows in the named namespace, or in all that the caller may read."""
    if name is None:
        return _reachable(caller, namespace_id)
    return namespace_id == find_namespace(session, caller, name).id


def namespace_names(session: Session) -> dict[int, str]:
    return {row.id: row.name for row in session.execute(select(Namespace.id, Namespace.name))}


def namespace_not_found(name: str) -> NotFound:
    # A namespace that is out of reach gets the same answer as one that does not exist, so that
    # nobody can find out names by trying them.
    return NotFound(
        "namespace_not_found",
        f"There is no namespace {name!r} that your token can read. "
        "GET /v1/namespaces lists those that it can.",
    )


def _reachable(caller: Caller, namespace_id: SQLColumnExpression[Any]) -> ColumnElement[bool]:
    return true() if caller.namespace_ids is None else namespace_id.in_(caller.namespace_ids)
