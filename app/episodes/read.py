"""Reading episodes. Agents see their own, and reviewers all in their namespaces."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Integer, Select, SQLColumnExpression, cast, select, true
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, within_reach
from app.episodes.finding import is_recent, matching
from app.episodes.ownership import find_episode
from app.episodes.skills import skills_of
from app.episodes.storage import load_steps
from app.episodes.trial_outcomes import MAY_BE_SILENT, WENT_SILENT, went_silent
from app.episodes.views import EpisodeDetail, EpisodePath, EpisodeSummary, summarise
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import IS_STUB, Episode, Namespace, Principal
from app.infra.registry import Registry
from app.text import CleanText
from app.wire import MAX_INT32, Reference


class EpisodesQuery(PageRequest):
    namespace: Reference | None = None
    q: Annotated[CleanText, Field(max_length=500)] | None = Field(
        None,
        description="The starts of words in its task, id, agent, model or project, or its owner's "
        "name, or a trace's id. An episode with just this id comes first.",
    )
    owner: Reference | None = None
    success: bool | None = None
    silent: bool | None = Field(None, description="Whether a trial counts its silence as failure.")
    model: Reference | None = None
    agent: Reference | None = None
    project: Reference | None = None
    has_steps: bool | None = Field(None, description="True leaves out those with only counts.")


class StepsQuery(BaseModel):
    start: int = Field(0, ge=0, le=MAX_INT32, description="The position of the first step to give.")
    limit: int | None = Field(None, ge=0, le=MAX_INT32, description="By default, all steps.")


def get_episode(
    registry: Registry,
    caller: Caller,
    path: EpisodePath,
    query: StepsQuery,
    max_chars: int | None = None,
) -> EpisodeDetail:
    """`max_chars` cuts each of a step's texts, but not its action."""
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace)
        episode = find_episode(session, caller, namespace.id, path.id)
        summary = summarise(namespace.name, episode, went_silent(session, episode))
        end = None if query.limit is None else min(query.start + query.limit, MAX_INT32)
        steps = load_steps(session, episode, query.start, end, max_chars)
        return EpisodeDetail(
            **dict(summary), steps=steps, skills=skills_of(session, caller, episode)
        )


def list_episodes(registry: Registry, caller: Caller, query: EpisodesQuery) -> Page[EpisodeSummary]:
    with registry.db.read() as session:
        episodes = (
            select(Namespace.name, Episode, WENT_SILENT)
            .join_from(Namespace, Episode)
            .where(within_reach(session, caller, Episode.namespace_id, query.namespace))
            .where(*_conditions(caller, query))
        )
        # Stubs are normally hidden. An agent that crashed after its search has left only a stub, so
        # a list of silent episodes includes them, and so does a search for the whole id.
        is_listed: ColumnElement[bool] = true() if query.silent else ~IS_STUB
        if not (text := (query.q or "").strip()):
            return _page(session, episodes.where(is_listed), query, [Episode.id])
        is_named = Episode.key == text
        episodes = episodes.where(is_listed | is_named, matching(session, text))
        # `run-1` is also the start of `run-10`, which is newer.
        order = [cast(is_named, Integer), Episode.id]
        # All matches are sorted, which is slow for a common word. Recent ones fill its page.
        page = _page(session, episodes.where(is_recent(session, text)), query, order)
        return page if page.next_cursor else _page(session, episodes, query, order)


def _page(
    session: Session,
    episodes: Select[*tuple[Any, ...]],
    query: PageRequest,
    order: Sequence[SQLColumnExpression[Any]],
) -> Page[EpisodeSummary]:
    return paginate(
        session, episodes, query, by=order, descending=True, render=lambda row: summarise(*row[:3])
    )


def _conditions(caller: Caller, query: EpisodesQuery) -> list[ColumnElement[bool]]:
    conditions = [
        getattr(Episode, name) == wanted
        for name in ("success", "model", "agent", "project")
        if (wanted := getattr(query, name)) is not None
    ]
    if not caller.has_role("reviewer"):
        conditions.append(Episode.owner_id == caller.principal_id)
    if query.owner is not None:
        owner = select(Principal.id).filter_by(name=query.owner)
        conditions.append(Episode.owner_id == owner.scalar_subquery())
    if query.silent is not None:
        conditions.append(WENT_SILENT & MAY_BE_SILENT if query.silent else ~WENT_SILENT)
    if query.has_steps is not None:
        conditions.append((Episode.step_count > 0) == query.has_steps)
    return conditions
