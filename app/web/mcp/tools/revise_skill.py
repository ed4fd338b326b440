from typing import Any

from app.access import Caller
from app.infra.registry import Registry
from app.learning.curation.refinement.methods import Revision, submit_revision
from app.web.mcp import rejections
from app.web.mcp.lookup import SkillArguments
from app.web.mcp.tool import Arguments, Tool
from app.wire import Reference


class ReviseSkill(Revision, Arguments):
    namespace: Reference | None = None
    name: Reference


def revise_skill(registry: Registry, caller: Caller, given: ReviseSkill) -> dict[str, Any]:
    path = SkillArguments(namespace=given.namespace, name=given.name).skill(registry, caller)
    published = submit_revision(registry, caller, path, given)
    return published.model_dump(include={"namespace", "name", "version", "status", "created"}) | {
        "rejection": rejections.behind(registry, caller, published),
        "next": "A reviewer decides on it; do not send it again."
        if published.status == "pending"
        else f"This same content is {published.status}. Do not send it again unchanged.",
    }


TOOL = Tool(
    "revise_skill",
    "Propose a repair",
    "Answer claim_brief. Send only the fields that change, each whole.",
    ReviseSkill,
    revise_skill,
    role="agent",
)
