from functools import partial

from skillyard._calls import (
    Flow,
    PageFlow,
    get,
    listing,
    operation,
    pages,
    send,
    version_path,
)
from skillyard._polling import poll
from skillyard._refs import SkillLike
from skillyard.models import Induction, InductionEstimate, InductionSummary, SourceEpisode


class Inducing:
    @operation
    def induce(
        self,
        *,
        namespace: str | None = None,
        method: str | None = None,
        max_workflows: int | None = None,
        max_episodes: int | None = None,
        max_tokens: int | None = None,
        wait: float = 600,
    ) -> Flow[Induction]:
        """Turn a namespace's episodes into skills, which then go through review.

        Check `state`: it may be `failed`, or after `wait` seconds still `queued` or `running`.
        """
        limits = {
            "max_workflows": max_workflows,
            "max_episodes": max_episodes,
            "max_tokens": max_tokens,
        }
        induction = yield from send(
            Induction, "POST", "/v1/inductions", namespace=namespace, method=method, **limits
        )
        read = partial(_get, induction.id)
        return (yield from poll(induction, read, until=_has_finished, wait=wait))

    @operation
    def estimate_induction(
        self,
        *,
        namespace: str | None = None,
        method: str = "notes",
        max_episodes: int | None = None,
    ) -> Flow[InductionEstimate]:
        """The requests and tokens that `induce` would take. Nothing starts."""
        return send(
            InductionEstimate,
            "POST",
            "/v1/inductions/estimates",
            namespace=namespace,
            method=method,
            max_episodes=max_episodes,
        )

    @operation
    def get_induction(self, id: int) -> Flow[Induction]:
        return _get(id)

    @listing
    def list_inductions(self, *, namespace: str | None = None) -> PageFlow[InductionSummary]:
        """Newest first. Agents see those that they started, and reviewers all."""
        return pages(InductionSummary, "/v1/inductions", namespace=namespace)

    @listing
    def list_sources(self, skill: SkillLike) -> PageFlow[SourceEpisode]:
        """The episodes that a version was induced from. For reviewers."""
        return pages(SourceEpisode, f"{version_path(skill)}/sources")


def _has_finished(induction: Induction) -> bool:
    return induction.finished_at is not None


def _get(id: int) -> Flow[Induction]:
    return get(Induction, f"/v1/inductions/{id:d}")
