from collections.abc import Iterable, Sequence
from typing import Literal

from skillyard._calls import Call, Flow, PageFlow, get, listing, operation, pages, send, skill_path
from skillyard._files import File
from skillyard._operations.publishing import files_as_json
from skillyard._refs import SkillLike, number_of
from skillyard.models import Brief, BriefSummary, Claim, Curation, Published

RefinementMethod = Literal["fold", "model", "description"]


class Refining:
    @listing
    def list_briefs(
        self, *, namespace: str | None = None, drafts: bool = False
    ) -> PageFlow[BriefSummary]:
        """Skills that need a revision, and have none under way; or the `drafts` to write up."""
        return pages(BriefSummary, "/v1/briefs", namespace=namespace, drafts=drafts or None)

    @operation
    def get_brief(self, skill: SkillLike) -> Flow[Brief]:
        """What goes wrong with the version served last, how often, for whom, with examples."""
        return get(Brief, f"{skill_path(skill)}/brief")

    @operation
    def claim_brief(self, skill: SkillLike) -> Flow[Claim]:
        """For an hour, no other agent can submit a revision. `Conflict` if another holds it."""
        return send(Claim, "PUT", f"{skill_path(skill)}/brief/claim")

    @operation
    def release_brief(self, skill: SkillLike) -> Flow[None]:
        yield Call("DELETE", f"{skill_path(skill)}/brief/claim")

    @operation
    def revise(
        self,
        brief: SkillLike,
        *,
        reasons: Sequence[str],
        description: str | None = None,
        body: str | None = None,
        files: Iterable[File] = (),
        remove: Sequence[str] = (),
        model: str | None = None,
    ) -> Flow[Published]:
        """Answer a brief with a pending version. What you leave out stays as it is."""
        return send(
            Published,
            "POST",
            f"{skill_path(brief)}/revisions",
            base_version=number_of(brief),
            reasons=[reasons] if isinstance(reasons, str) else list(reasons),
            description=description,
            body=body,
            files=files_as_json(files),
            remove=[remove] if isinstance(remove, str) else list(remove),
            model=model,
        )

    @operation
    def start_refinement(
        self, skill: SkillLike, method: RefinementMethod = "fold"
    ) -> Flow[Curation]:
        """Have the registry answer the brief. Follow it with `get_curation`."""
        return send(Curation, "POST", f"{skill_path(skill)}/refinements", method=method)
