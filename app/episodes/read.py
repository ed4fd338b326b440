"""Reading episodes. Agents see their own, and reviewers all in their namespaces."""

from pydantic import BaseModel, Field
from sqlalchemy import select

from app.access import Caller, find_namespace, within_reach
from app.episodes.ownership import find_episode
from app.episodes.skills import skills_of
from app.episodes.storage import load_steps
from app.episodes.trial_outcomes import WENT_SILENT, went_silent
from app.episodes.views import EpisodeDetail, EpisodePath, EpisodeSummary, summarise
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import IS_STUB, Episode, Namespace
from app.infra.registry import Registry
from app.wire import MAX_INT32, Reference


class EpisodesQuery(PageRequest):
    namespace: Reference | None = None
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
    registry: Registry, caller: Caller, path: EpisodePath, query: StepsQuery
) -> EpisodeDetail:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace)
        episode = find_episode(session, caller, namespace.id, path.id)
        summary = summarise(namespace.name, episode, went_silent(session, episode))
        end = None if query.limit is None else min(query.start + query.limit, MAX_INT32)
        steps = load_steps(session, episode, query.start, end)
        return EpisodeDetail(
            **dict(summary), steps=steps, skills=skills_of(session, caller, episode)
        )


def list_episodes(registry: Registry, caller: Caller, query: EpisodesQuery) -> Page[EpisodeSummary]:
    with registry.db.read() as session:
        episodes = (
            select(Namespace.name, Episode, WENT_SILENT)
            .join_from(Namespace, Episode)
            .where(within_reach(session, caller, Episode.namespace_id, query.namespace))
        )
        # Stubs are normally hidden. An agent that crashed after its search has left only a stub, so
        # a list of silent episodes includes them.
        episodes = episodes.where(WENT_SILENT if query.silent else ~IS_STUB)
        if query.silent is False:
            episodes = episodes.where(~WENT_SILENT)
        if not caller.has_role("reviewer"):
            episodes = episodes.where(Episode.owner_id == caller.principal_id)
        for name in ("success", "model", "agent", "project"):
            if (wanted := getattr(query, name)) is not None:
                episodes = episodes.where(getattr(Episode, name) == wanted)
        if query.has_steps is not None:
            episodes = episodes.where((Episode.step_count > 0) == query.has_steps)
        return paginate(
            session,
            episodes,
            query,
            by=[Episode.id],
            descending=True,
            render=lambda row: summarise(*row[:3]),
        )
