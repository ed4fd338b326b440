"""Namespaces and their settings."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Json

from app.access import namespaces
from app.access.namespaces import NamespaceChange, NamespaceView
from app.errors import Conflict
from app.infra.db.paging import PageRequest
from app.text import counted
from app.web.console.drafts import Draft, Fields
from app.web.console.failures import back_to_form
from app.web.console.signed_in_route import CurrentRequest, console_router

# A browser sends nothing for an unticked box, so a missing one of these fields means false.
_SWITCHES = [name for name, field in NamespaceView.model_fields.items() if field.annotation is bool]

router = console_router()


class _Opened(BaseModel):
    # The settings as they were when the form was opened.
    seen: Json[NamespaceView] | None = None


@router.get("/namespaces")
def show_namespaces(console: CurrentRequest) -> Response:
    console.caller.require("admin")
    page = namespaces.list_namespaces(console.registry, console.caller, console.paging(PageRequest))
    return console.page("admin/namespaces.html", page=page)


@router.post("/namespaces")
def create_namespace(console: CurrentRequest) -> Response:
    request = console.parse(namespaces.NewNamespace)
    created = namespaces.create_namespace(console.registry, console.caller, request)
    return console.redirect(f"/namespaces/{created.name}", f"Created {created.name}.")


@router.get("/namespaces/{namespace}")
def show_namespace(console: CurrentRequest, namespace: str) -> Response:
    settings = namespaces.get_namespace(console.registry, console.caller, namespace)
    console.caller.require("admin")
    return console.page("admin/namespace.html", settings=settings)


@router.post("/namespaces/{namespace}")
def change_namespace(console: CurrentRequest, namespace: str) -> Response:
    """The form sends every setting, but only those that this person changed are applied."""
    about = (console.registry, console.caller, namespace)
    seen = console.parse(_Opened).seen or namespaces.get_namespace(*about)
    console.caller.require("admin")
    sent = console.parse(NamespaceChange, **{name: name in console.form for name in _SWITCHES})
    changes = {name: value for name, value in sent if value not in (None, getattr(seen, name))}
    if not changes:
        return console.back("You changed no setting.")
    try:
        namespaces.change_namespace(*about, NamespaceChange.model_validate(changes), seen)
    except Conflict as error:
        fields = _form_with(changes, namespaces.get_namespace(*about))
        return back_to_form(console, Draft(console.path, fields, error))
    return console.back(f"Saved {counted(len(changes), 'change')}.")


def _form_with(changes: dict[str, Any], current: NamespaceView) -> Fields:
    """The form as if it had been opened just now, and `changes` typed into it."""
    values = current.model_dump(include=set(NamespaceChange.model_fields)) | changes
    fields = [(name, "on" if value is True else str(value)) for name, value in values.items()]
    return [*fields, ("seen", current.model_dump_json())]
