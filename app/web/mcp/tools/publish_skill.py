from typing import Any

from pydantic import Field

from app.access import Caller
from app.evidence.utility.version_scores import publish_and_score
from app.infra.registry import Registry
from app.skill_format import Granularity, Kind, Limits
from app.skill_format.workflows import Variable, build_workflow
from app.skills.publish import Published, require_publisher
from app.skills.submission import Submission, SubmittedFile
from app.web.mcp import rejections
from app.web.mcp.lookup import place_to_publish
from app.web.mcp.tool import Arguments, Tool
from app.wire import MAX_INT32, ModelName, Reference

_MAX_LISTED = 10


class PublishSkill(Arguments):
    name: str | None = Field(None, description="Such as retry-after-429.")
    description: str = Field(description="What it does and when to use it.")
    body: str = Field(description="Markdown: steps, pitfalls, and how to check the result.")
    namespace: Reference | None = None
    kind: Kind = "text"
    granularity: Granularity | None = None
    files: list[SubmittedFile] = Field([], description="Scripts and references, without SKILL.md.")
    steps: list[dict[str, Any]] | None = Field(
        None,
        description="Only for a workflow: each is {action}, whose strings may hold {variable}, "
        "or {skill, version, arguments}.",
    )
    variables: list[Variable] | None = None
    # Unlike over REST, it defaults to 0, which means a new skill. So neither a late retry nor a
    # clash of names can replace newer work.
    base_version: int = Field(
        0, ge=0, le=MAX_INT32, description="To revise: the version read. Resend all, files too."
    )
    model: ModelName | None = Field(None, description="Your model's name.")


def publish_skill(registry: Registry, caller: Caller, given: PublishSkill) -> dict[str, Any]:
    namespace, name = place_to_publish(registry, caller, given.namespace, given.name)
    require_publisher(registry, caller, namespace)
    fields = dict(given) | {"name": name}
    if given.steps:
        fields |= dict(build_workflow(given.steps, given.variables))
    package = Submission(**fields).to_package(Limits.from_settings(registry.settings))
    published = publish_and_score(
        registry, caller, namespace, package, given.base_version, given.model
    )
    findings = [
        f"{finding.file}:{finding.line}: {finding.message}"
        for finding in sorted(published.findings, key=lambda finding: not finding.blocking)
    ]
    return published.model_dump(include={"namespace", "name", "version", "status", "created"}) | {
        "warnings": [warning.message for warning in published.warnings][:_MAX_LISTED] or None,
        "findings": findings[:_MAX_LISTED] or None,
        "similar": [f"{other.namespace}/{other.name}" for other in published.similar] or None,
        "rejection": rejections.behind(registry, caller, published),
        "next": _advice(published) or None,
    }


def _advice(published: Published) -> str:
    if published.status not in ("pending", "approved"):
        return f"This same content is {published.status}. Do not send it again unchanged."
    advice = [published.rollout_notice] if published.rollout_notice else []
    if published.status == "pending":
        advice.append("Search gives it once a reviewer approves; do not send it again.")
        advice.append("If it is rejected, get_skill with this version says why.")
        advice += [hold.message for hold in published.holds]
    if published.utility_verdict == "too_specific":
        advice.append("Its description fits very few tasks: consider a more general revision.")
    elif published.utility_verdict == "off_topic":
        advice.append("Its description fits none of this namespace's tasks.")
    if published.similar:
        advice.append("It resembles other skills: next time, revise or report on one of those.")
    return " ".join(advice)


TOOL = Tool(
    "publish_skill",
    "Publish a skill",
    "Share a reusable procedure for one sub-task, with placeholders for values and no secrets.",
    PublishSkill,
    publish_skill,
    role="agent",
)
