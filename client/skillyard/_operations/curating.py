from typing import Literal

from skillyard._calls import Flow, PageFlow, get, listing, operation, pages, send, skill_path
from skillyard._polling import poll
from skillyard._refs import SkillLike
from skillyard.models import Curation, Proposal, Published, Retirement

ProposalDecision = Literal["accept", "dismiss"]


class Curating:
    @operation
    def start_curation(self, *, namespace: str | None = None) -> Flow[Curation]:
        """Look now for skills to merge, retire or revise, as the daily round does."""
        return send(Curation, "POST", "/v1/curations", namespace=namespace)

    @operation
    def get_curation(self, id: int) -> Flow[Curation]:
        """The state of a curation or a refinement: `queued`, `done` or `failed`."""
        return _get(id)

    @listing
    def list_proposals(
        self, *, namespace: str | None = None, kind: str | None = None, status: str | None = None
    ) -> PageFlow[Proposal]:
        """Proposals to merge or retire skills, oldest first; by default the open ones."""
        return pages(Proposal, "/v1/proposals", namespace=namespace, kind=kind, status=status)

    @operation
    def review_proposal(
        self, id: int, decision: ProposalDecision, *, comment: str | None = None
    ) -> Flow[Proposal]:
        path = f"/v1/proposals/{id:d}/reviews"
        return send(Proposal, "POST", path, decision=decision, comment=comment)

    @operation
    def retire(self, skill: SkillLike) -> Flow[Retirement]:
        """Stop serving a skill. Nothing is deleted."""
        return send(Retirement, "POST", f"{skill_path(skill)}/retire")

    @operation
    def merge(self, skill: SkillLike, *, into: str) -> Flow[Retirement]:
        """Retire it in favour of `into`, a bare name in its namespace."""
        return send(Retirement, "POST", f"{skill_path(skill)}/merge", into=into)

    @operation
    def reinstate(self, skill: SkillLike) -> Flow[Retirement]:
        """Undo a retirement or a merge."""
        return send(Retirement, "POST", f"{skill_path(skill)}/reinstate")

    @operation
    def promote_to(
        self, skill: SkillLike, namespace: str, *, name: str | None = None
    ) -> Flow[Published]:
        """Propose a proven skill to another namespace, as a pending version there."""
        return send(Published, "POST", f"{skill_path(skill)}/promotions", to=namespace, name=name)


def wait_for(curation: Curation) -> Flow[Curation]:
    return poll(curation, lambda: _get(curation.id), until=lambda now: now.state != "queued")


def _get(id: int) -> Flow[Curation]:
    return get(Curation, f"/v1/curations/{id:d}")
