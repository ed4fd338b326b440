from pydantic import Field

from app.access import Caller
from app.infra.db.paging import MAX_PAGE_SIZE
from app.infra.registry import Registry
from app.learning.curation.refinement import briefs, claims
from app.learning.curation.refinement.drafts import draft_as_text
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
    drafts: bool = Field(False, description="Take a mined draft to write up.")


def claim_brief(registry: Registry, caller: Caller, given: ClaimBrief) -> str:
    if given.name is not None:
        path = SkillArguments(namespace=given.namespace, name=given.name).skill(registry, caller)
    elif (neediest := _neediest(registry, caller, given)) is not None:
        path = neediest
    else:
        return f"No {'draft waits' if given.drafts else 'skill needs a revision'} just now."
    brief = briefs.get_brief(registry, caller, path, with_draft=True)
    if not (brief.problems or brief.draft):
        return f"Nothing is known to go wrong with {path}, so it was not claimed."
    if brief.revision is not None:
        return f"Version {brief.revision} already revises {path}, so it was not claimed."
    claims.claim_brief(registry, caller, path)
    return _told(path, brief)


def _told(path: SkillPath, brief: briefs.Brief) -> str:
    subject, text = "What goes wrong with", as_text(brief.problems)
    first = "Read the skill with get_skill"
    if brief.draft:
        subject = "The mined draft of"
        text = f"{text}\n\n{draft_as_text(brief.draft)}".strip()
        first = "Write a description and a body that say only what this shows or you have checked"
    return "\n".join(
        [
            heading(f"{subject} {path} version {brief.version}"),
            frame(text[:PAGE_CHARACTERS]),
            f"It is yours for an hour. {first}, then call revise_skill with "
            f"base_version={brief.version}.",
        ]
    )


def _neediest(registry: Registry, caller: Caller, given: ClaimBrief) -> SkillPath | None:
    query = briefs.BriefsQuery(namespace=given.namespace, drafts=given.drafts, limit=MAX_PAGE_SIZE)
    listed = briefs.list_briefs(registry, caller, query).items
    free = [brief for brief in listed if brief.claimed_by in (None, caller.name)]
    # The caller's own claim comes first, so that a repeated call does not claim a second skill.
    free.sort(key=lambda brief: (brief.claimed_by is None, -brief.complaints))
    paths = (SkillPath(brief.namespace, brief.name) for brief in free[:_MAX_READ])
    if given.drafts:
        return next(paths, None)
    # A brief is empty while its notes wait for a reviewer, so such skills are skipped.
    return next((path for path in paths if briefs.get_brief(registry, caller, path).problems), None)


TOOL = Tool(
    "claim_brief",
    "Claim a skill to repair",
    "Only if asked to improve the library: take on a failing skill or a draft.",
    ClaimBrief,
    claim_brief,
    role="agent",
)
