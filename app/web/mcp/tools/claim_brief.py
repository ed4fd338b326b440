from pydantic import Field

from app.access import Caller
from app.infra.db.paging import MAX_PAGE_SIZE
from app.infra.registry import Registry
from app.learning.curation.refinement import briefs, claims
from app.learning.curation.refinement.problems import as_text
from app.skills.lookup import SkillPath
from app.web.mcp.lookup import SkillArguments
from app.web.mcp.tool import Arguments, Tool
from app.web.mcp.untrusted_text import PAGE_CHARACTERS, frame, heading
from app.wire import Reference

_MAX_READ = 20


class ClaimBrief(Arguments):
    namespace: Reference | None = None
    name: Reference | None = Field(None, description="Leave it out for the skill in most need.")


def claim_brief(registry: Registry, caller: Caller, given: ClaimBrief) -> str:
    if given.name is not None:
        path = SkillArguments(namespace=given.namespace, name=given.name).skill(registry, caller)
    elif (neediest := _most_complained_about(registry, caller, given.namespace)) is not None:
        path = neediest
    else:
        return "No skill needs a revision just now."
    brief = briefs.get_brief(registry, caller, path)
    if not brief.problems:
        return f"Nothing is known to go wrong with {path}, so it was not claimed."
    if brief.revision is not None:
        return f"Version {brief.revision} already revises {path}, so it was not claimed."
    claims.claim_brief(registry, caller, path)
    return "\n".join(
        [
            heading(f"What goes wrong with {path} version {brief.version}"),
            frame(as_text(brief.problems)[:PAGE_CHARACTERS]),
            "It is yours for an hour. Read the skill with get_skill, then call revise_skill with "
            f"base_version={brief.version}.",
        ]
    )


def _most_complained_about(
    registry: Registry, caller: Caller, namespace: str | None
) -> SkillPath | None:
    query = briefs.BriefsQuery(namespace=namespace, limit=MAX_PAGE_SIZE)
    listed = briefs.list_briefs(registry, caller, query).items
    free = [brief for brief in listed if brief.claimed_by in (None, caller.name)]
    # The caller's own claim comes first, so that a repeated call does not claim a second skill.
    free.sort(key=lambda brief: (brief.claimed_by is None, -brief.complaints))
    paths = (SkillPath(brief.namespace, brief.name) for brief in free[:_MAX_READ])
    # A brief is empty while its notes wait for a reviewer, so such skills are skipped.
    return next((path for path in paths if briefs.get_brief(registry, caller, path).problems), None)


TOOL = Tool(
    "claim_brief",
    "Claim a skill to repair",
    "Only if asked to improve the library: take on a failing skill, and read why.",
    ClaimBrief,
    claim_brief,
    role="agent",
)
