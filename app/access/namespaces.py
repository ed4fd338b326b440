"""Creating, changing and listing namespaces."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.idempotency import write
from app.access.scope import find_namespace, within_reach
from app.errors import Conflict, Invalid
from app.infra import jobs
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, ReviewMode
from app.infra.job_types import AdvanceCandidates
from app.infra.registry import Registry
from app.skill_format import is_valid_name
from app.wire import Reference, Reply, RequestBody, example


class NamespaceChange(RequestBody):
    model_config = example(review="auto")

    review: ReviewMode | None = Field(
        None,
        description="`auto` lets versions and notes out once their checks pass. At first `manual`.",
    )
    trials: bool | None = Field(
        None, description="Measure what skills do by withholding them at random. At first off."
    )
    holdout: Annotated[float, Field(ge=0, le=0.5)] | None = Field(
        None, description="The share of episodes that get no skill, to measure impact. At first 0."
    )
    review_notes: bool | None = Field(
        None, description="Every note waits for a reviewer, whatever `review` is. At first off."
    )
    trial_min_principals: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        None, description="How many must report for an automatic quarantine. At first 3."
    )
    trial_max_episodes: Annotated[int, Field(ge=10, le=100_000)] | None = Field(
        None, description="A trial's budget of episodes. At first 2,000."
    )
    trial_max_days: Annotated[int, Field(ge=1, le=3650)] | None = Field(
        None, description="A trial's budget of time. At first 30."
    )
    episode_deadline_seconds: Annotated[int, Field(ge=1, le=30 * 86_400)] | None = Field(
        None, description="Silence for this long after a draw counts as failure. At first 7,200."
    )
    episode_retention_days: Annotated[int, Field(ge=0, le=36_500)] | None = Field(
        None, description="Delete episodes after this long. At first 0, which keeps them."
    )
    induce_online: bool | None = Field(
        None, description="Induce workflows as finished episodes arrive. At first off."
    )
    share_verbatim: bool | None = Field(
        None, description="Recall and examples show other runs' values. At first off."
    )
    require_evals: bool | None = Field(
        None, description="Hold a version until an eval shows no regression. At first off."
    )
    curation: bool | None = Field(
        None, description="Propose merges, retirements and revisions each day. At first on."
    )
    unused_days: Annotated[int, Field(ge=1, le=36_500)] | None = Field(
        None, description="Propose retiring a skill that is unused for this long. At first 90."
    )


class NewNamespace(NamespaceChange):
    model_config = example(name="data-team", review="manual")

    name: Reference


class NamespaceView(Reply):
    name: str
    review: ReviewMode
    trials: bool
    holdout: float
    review_notes: bool
    trial_min_principals: int
    trial_max_episodes: int
    trial_max_days: int
    episode_deadline_seconds: int
    episode_retention_days: int
    induce_online: bool
    share_verbatim: bool
    require_evals: bool
    curation: bool
    unused_days: int
    created_at: datetime


@write
def create_namespace(session: Session, caller: Caller, request: NewNamespace) -> NamespaceView:
    caller.require("admin")
    if not is_valid_name(request.name):
        raise Invalid(
            "invalid_name",
            f"{request.name!r} cannot name a namespace. "
            "Use 1 to 64 lowercase letters, digits and single inner hyphens.",
        )
    given = request.model_dump(exclude_none=True)
    namespace = session.scalar(
        insert(Namespace).values(given).on_conflict_do_nothing().returning(Namespace)
    )
    if namespace is None:
        raise Conflict(
            "namespace_exists",
            f"The namespace {request.name!r} exists. Choose another name, or update that one.",
        )
    audit.record(
        session, caller.principal_id, "namespace.create", namespace_id=namespace.id, **given
    )
    return NamespaceView.model_validate(namespace)


@write
def change_namespace(
    session: Session,
    caller: Caller,
    name: str,
    request: NamespaceChange,
    seen: NamespaceView | None = None,
) -> NamespaceView:
    """If the caller gives the settings as `seen`, no change made since then is overwritten."""
    namespace = find_namespace(session, caller, name, "admin")
    changes = request.model_dump(exclude_none=True)
    if seen is not None:
        session.refresh(namespace, with_for_update={"key_share": True})
        _refuse_contested(namespace, changes, seen)
    for setting, value in changes.items():
        setattr(namespace, setting, value)
    if request.trials is not None:
        jobs.enqueue(session, AdvanceCandidates())
    audit.record(
        session, caller.principal_id, "namespace.change", namespace_id=namespace.id, **changes
    )
    return NamespaceView.model_validate(namespace)


def _refuse_contested(
    namespace: Namespace, changes: Mapping[str, Any], seen: NamespaceView
) -> None:
    contested = {
        setting: getattr(namespace, setting)
        for setting, wanted in changes.items()
        if getattr(namespace, setting) not in (wanted, getattr(seen, setting))
    }
    if contested:
        told = " and ".join(f"{name.replace('_', ' ')} to {now}" for name, now in contested.items())
        raise Conflict(
            "setting_changed",
            f"Someone else has meanwhile changed {told}. Nothing was saved. "
            "Save again to replace that with your choice.",
            current=contested,
        )


def get_namespace(registry: Registry, caller: Caller, name: str) -> NamespaceView:
    with registry.db.read() as session:
        return NamespaceView.model_validate(find_namespace(session, caller, name))


def list_namespaces(registry: Registry, caller: Caller, page: PageRequest) -> Page[NamespaceView]:
    with registry.db.read() as session:
        return paginate(
            session,
            select(Namespace).where(within_reach(session, caller, Namespace.id, None)),
            page,
            by=[Namespace.name],
            render=lambda row: NamespaceView.model_validate(row.Namespace),
        )


def list_names(registry: Registry, caller: Caller) -> list[str]:
    with registry.db.read() as session:
        names = select(Namespace.name).where(within_reach(session, caller, Namespace.id, None))
        return list(session.scalars(names.order_by(Namespace.name)))
