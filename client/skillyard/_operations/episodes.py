from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    as_json,
    get,
    listing,
    operation,
    pages,
    segment,
    send,
)
from skillyard._objects import plain_record
from skillyard._parts import put_episode
from skillyard._refs import DEFAULT_NAMESPACE
from skillyard.models import (
    Episode,
    EpisodeState,
    EpisodeSummary,
    HistoryMessage,
    PastStep,
    RecordedEpisode,
    Signs,
    Step,
    TokenCounts,
)

Steps = Sequence[Mapping[str, Any] | Step | PastStep]
Messages = Sequence[Mapping[str, Any] | HistoryMessage]


class Episodes:
    @operation
    def record_episode(
        self,
        id: str,
        *,
        namespace: str | None = None,
        task: str | None = None,
        model: str | None = None,
        success: bool | None = None,
        score: float | None = None,
        steps: Steps | None = None,
        messages: Sequence[object] | None = None,
        agent: str | None = None,
        project: str | None = None,
        started_at: datetime | None = None,
        expects_outcome: bool | None = None,
        tokens: int | Mapping[str, Any] | TokenCounts | None = None,
        cost_usd: float | None = None,
        duration_seconds: float | None = None,
        tool_calls: int | None = None,
        signs: Mapping[str, Any] | Signs | None = None,
        skills_used: Sequence[str] | None = None,
    ) -> Flow[RecordedEpisode]:
        """Record an episode, or add to it. A new one needs `task` or `agent`.

        `success` ends it for good. Trials take a `score`, from 0 to 1, in its place. Totals, such
        as `tokens`, replace those sent before.

        `messages` is an alternative to `steps`: a transcript, as dicts or as a framework's own
        objects. A long run is sent in parts. If it is too large even so, the outcome is recorded
        before the error.
        """
        return record_episode(
            id,
            namespace,
            task=task,
            model=model,
            success=success,
            score=score,
            steps=steps,
            messages=messages,
            agent=agent,
            project=project,
            started_at=started_at and started_at.isoformat(),
            expects_outcome=expects_outcome,
            tokens=tokens,
            cost_usd=cost_usd,
            duration_seconds=duration_seconds,
            tool_calls=tool_calls,
            signs=signs,
            skills_used=skills_used,
        )

    @operation
    def get_episode(
        self,
        id: str,
        *,
        namespace: str | None = None,
        start: int | None = None,
        limit: int | None = None,
    ) -> Flow[Episode]:
        """With all of its steps, or with `limit` of them from position `start` on."""
        return get(Episode, episode_path(id, namespace), start=start, limit=limit)

    @listing
    def list_episodes(
        self,
        *,
        namespace: str | None = None,
        success: bool | None = None,
        model: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        has_steps: bool | None = None,
        silent: bool | None = None,
        q: str | None = None,
        owner: str | None = None,
    ) -> PageFlow[EpisodeSummary]:
        """Newest first. Agents see their own, and reviewers all.

        `q` holds words of the task, or the start of an id.
        """
        filters = {"success": success, "model": model, "agent": agent, "project": project}
        return pages(
            EpisodeSummary,
            "/v1/episodes",
            namespace=namespace,
            has_steps=has_steps,
            silent=silent,
            q=q,
            owner=owner,
            **filters,
        )

    @operation
    def delete_episode(self, id: str, *, namespace: str | None = None) -> Flow[None]:
        yield Call("DELETE", episode_path(id, namespace))

    @operation
    def hand_over_episode(
        self, id: str, to: str, *, namespace: str | None = None
    ) -> Flow[EpisodeState]:
        """Make the principal `to` its owner, who then gets the same draws."""
        return hand_over(id, namespace, to)


def hand_over(id: str, namespace: str | None, to: str) -> Flow[EpisodeState]:
    return send(EpisodeState, "POST", f"{episode_path(id, namespace)}/handover", to=to)


def record_episode(id: str, namespace: str | None, **fields: Any) -> Flow[RecordedEpisode]:
    return put_episode(episode_path(id, namespace), as_json(fields, plain_record))


def episode_path(id: str, namespace: str | None) -> str:
    namespace = DEFAULT_NAMESPACE if namespace is None else namespace
    return f"/v1/episodes/{segment(namespace)}/{segment(id)}"
